"""Views of several columns that are polynomials of their scores, fitted to a sample of the rows."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb

import numpy as np

from fsic.multiscale.banks import Bank, View
from fsic.multiscale.bases import Tables
from fsic.multiscale.codes import Codes
from fsic.multiscale.sources import Source, owners, reader
from fsic.runtime.arrays import Array, Floats, blocks_of, like, namespace, on_host
from fsic.runtime.workers import interruptible

#: Past this many scores, only the leading principal components are sought.
MOST_EXACT, LEADING = 64, 24
#: For products of so many columns: their kind of view, and how many there may be.
PRODUCTS = {
    2: ("pair", 2016),
    3: ("triple", 600),
    4: ("many", 15),
    5: ("many", 15),
    6: ("many", 15),
}
MOST_UNFOLDED = 4096


def principal_axes(points: Floats) -> tuple[Floats, Floats]:
    """Leading variances and directions of centred points, largest first."""
    n, width = points.shape
    span = np.eye(width, dtype=np.float32) if width <= MOST_EXACT else _leading_span(points)
    projected = points @ span
    values, vectors = np.linalg.eigh((projected.T @ projected).astype(float) / n)
    kept = np.flatnonzero(values > 1e-4 * values[-1])[::-1]
    return values[kept], span @ vectors[:, kept]


def _leading_span(points: Floats) -> Floats:
    """Orthonormal directions, by subspace iteration."""
    n, width = points.shape
    span = np.random.default_rng(0).standard_normal((width, min(n, LEADING)), dtype=np.float32)
    for _ in range(3):
        span = np.linalg.qr(points.T @ (points @ (points.T @ (points @ span))) / n**2)[0]
    return span


def factors(scales: Floats, variances: Floats, axes: Floats, reach: Floats) -> Iterator[Bank]:
    """The squared radius, then the whitened principal components."""
    loadings = (scales[:, None] * axes / np.sqrt(variances)).astype(np.float32)
    radial = (scales**2 / np.sqrt(2 * (scales**4).sum()))[:, None].astype(np.float32)

    def compute(_: Array, scores: Array) -> Array:
        radius = (scores * scores) @ like(radial, scores)
        return namespace(scores).concat([radius, scores @ like(loadings, scores)], axis=1)

    shares = np.concatenate([scales[None] ** 2 / (scales**2).sum(), axes.T**2], dtype=np.float32)
    source = Source(compute, shares @ reach)
    views = [View.run("radius", 0, 1)]
    views += [View.run(f"factors-{k}", 1, 1 + k) for k in (1, 4) if k < len(variances)]
    yield Bank(source, min(source.width, 5), views, orthogonal=True)
    views = [
        View("factors-all", slice(1, None)),
        View("factors-root", slice(1, None), np.sqrt(variances / variances[0])),
    ]
    if len(variances) > 10:
        views.append(View.run("factors-8", 1, 9))
    yield Bank(source, source.width, views, orthogonal=True)


def products(reach: Floats, order: int) -> Bank | None:
    """Each product of ``order`` scores of different columns, unless there are too many."""
    kind, most = PRODUCTS[order]
    if not 0 < comb(len(reach), order) <= most:
        return None
    column = reach.argmax(axis=1).tolist()
    terms = [
        term
        for term in combinations(range(len(reach)), order)
        if len({column[j] for j in term}) == order
    ]
    if not terms:
        return None
    # Picking columns by a matrix product is several times faster than by indexing.
    picks = (np.arange(len(reach))[:, None] == np.array(terms).T[:, None]).astype(np.float32)

    def compute(_: Array, scores: Array) -> Array:
        if order > 2:  # long products of unbounded scores would be ruled by a few rows
            scores = namespace(scores).tanh(scores)
        product = scores @ like(picks[0], scores)
        for pick in picks[1:]:
            product *= scores @ like(pick, scores)
        return product

    return Bank.singly(kind, Source(compute, picks.sum(axis=0).T @ reach / order))


def unfolded_factors(tables: Sequence[Tables], sample: Array, codes: Codes) -> Iterator[Bank]:
    """Leading principal components of all the scores of a wide side, which folding would blur."""
    read, columns = reader(tables), owners(tables)
    if len(columns) > MOST_UNFOLDED:
        return
    scores = read(sample, None)
    variances, axes = principal_axes(scores - scores.mean(axis=0))
    # With as many columns as sampled rows, a weak factor shows only in all the rows.
    for _pass in range(2 if codes.n > len(sample) else 0):
        basis, pulled = axes.astype(np.float32), np.zeros(axes.shape)
        for rows in interruptible(blocks_of(codes.n, len(columns))):
            block = read(on_host(codes(rows)), None)
            pulled += block.T @ (block @ basis) / codes.n
        axes, variances, _ = np.linalg.svd(pulled, full_matrices=False)
    loadings = (axes / np.sqrt(variances))[:, :8].astype(np.float32)
    reach = np.array([np.bincount(columns, axis**2, sample.shape[1]) for axis in axes.T[:8]])
    source = Source(lambda codes, _: read(codes, None) @ like(loadings, codes), reach)
    yield Bank(source, source.width, [View.run(f"factors-{k}", 0, k) for k in (1, 4, 8)])
