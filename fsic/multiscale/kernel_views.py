"""Gaussian locations in several columns together, fitted to a sample of the side's scores."""

from collections.abc import Callable, Iterator

import numpy as np

from fsic.multiscale.banks import Bank, View
from fsic.multiscale.sources import Source
from fsic.runtime.arrays import Array, Floats, like, namespace

#: The smooth kernel's locations, and how many of their principal components it keeps.
SMOOTH_LOCATIONS, SMOOTH_FEATURES = 48, 24
K_MEANS_STEPS, K_MEANS_ROWS = 3, 512
RIDGE = 0.003


class Space:
    """A sample's scores under a metric, which is a scale for each score or a projection."""

    def __init__(self, scores: Floats, metric: Floats, reach: Floats) -> None:
        self.scores, self.metric, self.reach = scores, metric.astype(np.float32), reach
        self.points = scores * self.metric if metric.ndim == 1 else scores @ self.metric
        # Equal rows are neighbours in the sample's order.
        self.is_new = np.concatenate([[True], (self.points[1:] != self.points[:-1]).any(axis=1)])

    def gaussians(self, centres: Floats, variance: float) -> Callable[[Array, Array], Array]:
        """exp(-|point - centre|² / (2 variance)), as a function of scores."""
        metric, projects = self.metric, self.metric.ndim == 2
        scales = np.ones(metric.shape[1], dtype=np.float32) if projects else metric
        slopes = (centres * scales / variance).T.copy()
        halves = (scales**2 / (2 * variance))[:, None]
        offsets = (centres**2).sum(axis=1) / (2 * variance)

        def compute(_: Array, scores: Array) -> Array:
            points = scores @ like(metric, scores) if projects else scores
            exponent = points @ like(slopes, scores)
            exponent -= (points * points) @ like(halves, scores)
            exponent -= like(offsets, scores)
            return namespace(scores).exp(exponent)

        return compute


def landmarks(kind: str, space: Space, count: int) -> Iterator[Bank]:
    """Whitened Gaussian locations at k-means centres, as wide as the gaps between them."""
    rows = slice(None, None, max(1, len(space.points) // max(K_MEANS_ROWS, 8 * count)))
    points = space.points[rows]
    firsts = np.flatnonzero(np.diff(space.is_new.cumsum()[rows], prepend=0))
    centres, gaps = _k_means(points, points[firsts[:: max(1, len(firsts) // count)][:count]])
    if len(centres) < 3:
        return
    between = _squared_distances(centres)
    np.fill_diagonal(between, np.inf)
    variance = max(_middle(gaps), max(_middle(between.min(axis=1)), 1e-3) / 8)
    raw = space.gaussians(centres, variance)
    yield whitened(kind, raw, raw(None, space.scores), space.reach)


def smooth_kernel(space: Space) -> Iterator[Bank]:
    """Locations of median width, heavily regularised: an approximation of HSIC's kernel."""
    rows = np.arange(0, len(space.points), max(1, len(space.points) // SMOOTH_LOCATIONS))
    rows = rows[np.diff(space.is_new.cumsum()[rows], prepend=0) > 0][:SMOOTH_LOCATIONS]
    if len(rows) < 3:
        return
    centres = space.points[rows]
    between = _squared_distances(centres).astype(float)
    variance = max(_middle(between[~np.eye(len(rows), dtype=bool)]), 1e-3) / 2
    raw = space.gaussians(centres, variance)
    nystrom = _inverse_root(np.exp(-between / (2 * variance)), 1e-3)
    values, vectors = np.linalg.eigh(nystrom.T @ _covariance(raw(None, space.scores)) @ nystrom)
    kept = np.flatnonzero(values > 1e-3 * values[-1])[::-1][:SMOOTH_FEATURES]
    source = _mixed(raw, nystrom @ vectors[:, kept] / np.sqrt(values[kept]), space.reach)
    views = [
        View(kind, slice(None), (values[kept] / values[-1]) ** power)
        for kind, power in (("kernel", 1), ("kernel-root", 0.5))
    ]
    yield Bank(source, source.width, views, orthogonal=True)


def whitened(
    kind: str, raw: Callable[[Array, Array], Array], sample: Floats, reach: Floats
) -> Bank:
    """One view of some features, which makes them uncorrelated on the sample."""
    covariance = _covariance(sample)
    ridge = RIDGE * covariance.trace() / len(covariance) + 1e-12
    source = _mixed(raw, _inverse_root(covariance, ridge), reach)
    return Bank(source, source.width, [View(kind, slice(None))])


def _mixed(raw: Callable[[Array, Array], Array], mixing: Floats, reach: Floats) -> Source:
    mixing = mixing.astype(np.float32)
    return Source(
        lambda codes, scores: raw(codes, scores) @ like(mixing, scores),
        np.broadcast_to(reach, (mixing.shape[1], len(reach))),
        is_diffuse=True,
    )


def _inverse_root(matrix: Floats, ridge: float) -> Floats:
    """W with Wᵀ(matrix + ridge I)W = I."""
    return np.linalg.inv(np.linalg.cholesky(matrix + ridge * np.eye(len(matrix)))).T


def _covariance(features: Floats) -> Floats:
    features -= np.full(len(features), 1 / len(features), dtype=np.float32) @ features
    return (features.T @ features).astype(float) / len(features)


def _squared_distances(points: Floats) -> Floats:
    gram = points @ points.T
    return np.maximum(gram.diagonal() + gram.diagonal()[:, None] - 2 * gram, 0)


def _middle(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _k_means(points: Floats, centres: Floats) -> tuple[Floats, Floats]:
    """Centres after a few steps, and each point's squared distance to the nearest."""
    rows = np.arange(len(points))
    for step in range(K_MEANS_STEPS + 1):
        distances = points @ (-2 * centres.T)  # squared, less the point's own squared length
        distances += (centres * centres).sum(axis=1)
        nearest = distances.argmin(axis=1)
        if step < K_MEANS_STEPS:
            members = np.zeros((len(centres), len(points)), dtype=np.float32)
            members[nearest, rows] = 1
            sizes = np.bincount(nearest, minlength=len(centres)).astype(np.float32)
            centres = (members @ points)[sizes > 0] / sizes[sizes > 0, None]
    return centres, distances[rows, nearest] + np.einsum("ij,ij->i", points, points)
