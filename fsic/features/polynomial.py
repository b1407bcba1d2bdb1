"""Kernels of several columns that are polynomials of their scores."""

from collections.abc import Iterator
from itertools import combinations
from math import comb

import numpy as np

from fsic.features.blocks import Batch, Block, FeatureMap, Kernel
from fsic.features.margins import Codes
from fsic.runtime.arrays import (
    BATCH_VALUES,
    Array,
    Floats,
    batch_scale,
    batches,
    like,
    namespace,
    on_host,
)
from fsic.runtime.workers import interruptible

#: Past this many scores, only the leading principal components are sought.
MAX_EXACT, LEADING = 64, 24
#: For products of so many columns, how many there may be.
MAX_PRODUCTS = {2: 2016, 3: 600, 4: 15, 5: 15, 6: 15}


def principal_axes(points: Floats) -> tuple[Floats, Floats]:
    """Leading variances and directions of centred points, largest first."""
    n, width = points.shape
    span = np.eye(width, dtype=np.float32) if width <= MAX_EXACT else _leading_span(points)
    projected = points @ span
    values, vectors = np.linalg.eigh((projected.T @ projected).astype(float) / n)
    kept = np.flatnonzero(values > 1e-4 * values[-1])[::-1]
    return values[kept], span @ vectors[:, kept]


def principal_blocks(
    scores: FeatureMap, scales: Floats, variances: Floats, axes: Floats
) -> Iterator[Block]:
    """The squared radius, then the whitened principal components."""
    rotation = (scales[:, None] * axes / np.sqrt(variances)).astype(np.float32)
    radial = (scales**2 / np.sqrt(2 * (scales**4).sum()))[:, None].astype(np.float32)

    def compute(batch: Batch) -> Array:
        z = batch.scores
        return namespace(z).concat([(z * z) @ like(radial, z), z @ like(rotation, z)], axis=1)

    shares = np.concatenate([scales[None] ** 2 / (scales**2).sum(), axes.T**2], dtype=np.float32)
    features = FeatureMap(compute, shares @ scores.loadings)
    kernels = [Kernel(("radius", "squared"), 0, 1)]
    kernels += [Kernel(("principal", k), 1, 1 + k) for k in (1, 4) if k < len(variances)]
    yield Block.of(features, kernels, min(features.width, 5), orthogonal=True)
    kernels = [Kernel(("covariance", "whitened"), 1)]
    kernels += [Kernel(("principal", 8), 1, 9)] * (len(variances) > 10)
    yield Block.of(features, kernels, orthogonal=True)


def wide_principal_block(scores: FeatureMap, codes: Codes) -> Block:
    """The leading principal components of a wide side's scores, which a sketch would blur."""
    sample = scores.compute(Batch(on_host(codes(codes.fit_rows))))
    variances, axes = principal_axes(sample - sample.mean(axis=0))
    runs = batches(codes.n, scores.width, BATCH_VALUES * batch_scale(codes.matrix))
    # With as many columns as sampled rows, a weak factor shows only in all the rows.
    for _pass in range(2 if codes.n > len(sample) else 0):
        basis, image = axes.astype(np.float32), 0
        for rows in interruptible(runs):
            values = scores.compute(Batch(codes(rows)))
            image = image + values.T @ (values @ like(basis, values)) / codes.n
        axes, variances, _ = np.linalg.svd(on_host(image).astype(float), full_matrices=False)
    rotation = (axes / np.sqrt(variances))[:, :8].astype(np.float32)
    loadings = (axes[:, :8] ** 2).T.astype(np.float32) @ scores.loadings
    compute = scores.compute  # the scores' own loadings are large, and need not be kept
    features = FeatureMap(lambda batch: compute(batch) @ like(rotation, batch.codes), loadings)
    # A factor may show as a principal component on one wide side, and only faintly on the other.
    return Block.of(features, [Kernel(("principal", k), 0, k) for k in (1, 4, 8)]).essential()


def product_block(scores: FeatureMap, order: int) -> Block | None:
    """Each product of ``order`` scores of different columns, unless there are too many."""
    if not 0 < comb(scores.width, order) <= MAX_PRODUCTS[order]:
        return None
    owner, every = scores.loadings.argmax(axis=1).tolist(), range(scores.width)
    terms = [js for js in combinations(every, order) if len({owner[j] for j in js}) == order]
    if not terms:
        return None
    # Picking columns by a matrix product is several times faster than by indexing.
    picks = (np.array(every)[:, None] == np.array(terms).T[:, None]).astype(np.float32)

    def compute(batch: Batch) -> Array:
        # Long products of unbounded scores would be ruled by a few rows.
        z = batch.scores if order == 2 else namespace(batch.scores).tanh(batch.scores)
        product = z @ like(picks[0], z)
        for pick in picks[1:]:
            product *= z @ like(pick, z)
        return product

    features = FeatureMap(compute, picks.sum(axis=0).T @ scores.loadings / order)
    return Block.singles(features, ("product", min(order, 4)))


def _leading_span(points: Floats) -> Floats:
    """Orthonormal directions, by subspace iteration (Halko, Martinsson and Tropp, 2011)."""
    n, width = points.shape
    span = np.random.default_rng(0).standard_normal((width, min(n, LEADING)), dtype=np.float32)
    for _ in range(3):
        span = np.linalg.qr(points.T @ (points @ (points.T @ (points @ span))) / n**2)[0]
    return span
