"""Gaussian kernels of several columns together, fitted to a sample of the side's scores."""

from collections.abc import Callable, Iterator

import numpy as np

from fsic.features.blocks import Batch, Block, FeatureMap, Kernel, Kind
from fsic.runtime.arrays import Array, Floats, Indices, like, namespace

#: The smooth kernel's locations, and how many of their principal components it keeps.
SMOOTH_LOCATIONS, SMOOTH_FEATURES = 48, 24
K_MEANS_STEPS, K_MEANS_ROWS = 3, 512
#: So many modes are chosen among so many rows, by their distances to so many others.
MODES, MODE_CANDIDATES, MODE_ROWS = 3, 192, 1024
MODE_NEIGHBOURS = 7
RIDGE = 0.003


class Space:
    """A sample's scores under a metric, which is a scale for each score or a projection."""

    def __init__(self, sample: Batch, metric: Floats, loadings: Floats) -> None:
        self.sample, self.metric, self.loadings = sample, metric.astype(np.float32), loadings
        self.points = (np.multiply if metric.ndim == 1 else np.matmul)(sample.scores, self.metric)
        # Equal rows are neighbours in the sample's order.
        self._distinct = np.append(0, (self.points[1:] != self.points[:-1]).any(axis=1).cumsum())

    def distinct_rows(self, step: int) -> Indices:
        """Every so many rows, less those that repeat a point."""
        return step * np.flatnonzero(np.diff(self._distinct[::step], prepend=-1))

    def gaussians(self, centres: Floats, variance: float | Floats) -> Callable[[Batch], Array]:
        """exp(-|point - centre|² / (2 variance)), with the square expanded."""
        metric, projects = self.metric, self.metric.ndim == 2
        scales = np.ones(metric.shape[1], dtype=np.float32) if projects else metric
        slopes = (centres * scales).T.copy() / variance
        halves = scales[:, None] ** 2 / (2 * variance)
        offsets = (centres**2).sum(axis=1) / (2 * variance)

        def compute(batch: Batch) -> Array:
            points = batch.scores @ like(metric, batch.scores) if projects else batch.scores
            exponent = points @ like(slopes, points)
            exponent -= (points * points) @ like(halves, points)
            exponent -= like(offsets, points)
            return namespace(points).exp(exponent)

        return compute


def landmark_blocks(kind: Kind, space: Space, count: int) -> Iterator[Block]:
    """Whitened Gaussian features at k-means centres, as wide as their clusters or spacing."""
    step = max(1, len(space.points) // max(K_MEANS_ROWS, 8 * count))
    rows = space.distinct_rows(step)
    starts = space.points[rows[:: max(1, len(rows) // count)][:count]]
    centres, within = _k_means(space.points[::step], starts)
    if len(centres) >= 3:
        between = _squared_distances(centres)
        np.fill_diagonal(between, np.inf)
        variance = max(_median(within), max(_median(between.min(axis=1)), 1e-3) / 8)
        yield whitened_block(kind, space.gaussians(centres, variance), space.sample, space.loadings)


def mode_blocks(space: Space) -> Iterator[Block]:
    """A Gaussian feature at each of the few places where rows crowd most, for their surroundings.

    A small, tight cluster has too few rows to draw a k-means centre.
    """
    points = space.points[:: -(-len(space.points) // MODE_ROWS)]
    candidates = points[:: -(-len(points) // MODE_CANDIDATES)]
    distances = candidates @ (-2 * points.T) + (points * points).sum(axis=1)
    distances += (candidates * candidates).sum(axis=1, keepdims=True)
    ordered = np.sort(distances, axis=1)
    near, far = ordered[:, MODE_NEIGHBOURS], ordered[:, max(len(points) // 10, 3 * MODE_NEIGHBOURS)]
    crowding, modes = (far - near) / (np.abs(far) + 0.01 * far.mean() + 1e-3), list[np.intp]()
    while len(modes) < MODES and crowding[best := crowding.argmax()] > 0.1:
        modes.append(best)
        crowding[distances[best, :: -(-len(points) // MODE_CANDIDATES)] < far[best]] = 0
    if modes:
        is_near = (distances[modes] <= near[modes, None]).astype(np.float32)
        centres = is_near @ points / is_near.sum(axis=1, keepdims=True)
        raw = space.gaussians(centres, (far - near / 2)[modes] / 6)
        scales = np.diag((raw(space.sample).std(axis=0) + 1e-6) ** -1)
        yield Block.singles(_mixed(raw, scales, space.loadings), ("mode", "each"))


def smooth_blocks(space: Space) -> Iterator[Block]:
    """Nyström features of the Gaussian kernel of median width, which HSIC uses."""
    rows = space.distinct_rows(max(1, len(space.points) // SMOOTH_LOCATIONS))[:SMOOTH_LOCATIONS]
    if len(rows) < 3:
        return
    between = _squared_distances(space.points[rows]).astype(float)
    variance = max(_median(between[~np.eye(len(rows), dtype=bool)]), 1e-3) / 2
    raw = space.gaussians(space.points[rows], variance)
    nystrom = _inverse_root(np.exp(-between / (2 * variance)), 1e-3)
    values, vectors = np.linalg.eigh(nystrom.T @ _covariance(raw(space.sample)) @ nystrom)
    kept = np.flatnonzero(values > 1e-3 * values[-1])[::-1][:SMOOTH_FEATURES]
    features = _mixed(raw, nystrom @ vectors[:, kept] / np.sqrt(values[kept]), space.loadings)
    # The root of the spectrum lies between HSIC's kernel and the whitened one.
    kernels = [Kernel(("gaussian", "root"), weights=np.sqrt(values[kept] / values[-1]))]
    yield Block.of(features, kernels, orthogonal=True)


def whitened_block(
    kind: Kind, raw: Callable[[Batch], Array], sample: Batch, loadings: Floats
) -> Block:
    """One kernel of some features, made uncorrelated on the sample: NFSIC's normalisation."""
    covariance = _covariance(raw(sample))
    ridge = RIDGE * covariance.trace() / len(covariance) + 1e-12
    return Block.of(_mixed(raw, _inverse_root(covariance, ridge), loadings), [Kernel(kind)])


def _mixed(raw: Callable[[Batch], Array], mixing: Floats, loadings: Floats) -> FeatureMap:
    mixing = mixing.astype(np.float32)
    everywhere = np.broadcast_to(loadings, (mixing.shape[1], len(loadings)))
    return FeatureMap(lambda batch: raw(batch) @ like(mixing, batch.scores), everywhere, True)


def _inverse_root(matrix: Floats, ridge: float) -> Floats:
    """W with Wᵀ(matrix + ridge I)W = I."""
    return np.linalg.inv(np.linalg.cholesky(matrix + ridge * np.eye(len(matrix)))).T


def _covariance(features: Floats) -> Floats:
    features -= np.full(len(features), 1 / len(features), dtype=np.float32) @ features
    return (features.T @ features).astype(float) / len(features)


def _squared_distances(points: Floats) -> Floats:
    """SciPy's ``cdist`` would save microseconds, and load ``scipy.spatial`` on a first test."""
    gram = points @ points.T
    return np.maximum(gram.diagonal() + gram.diagonal()[:, None] - 2 * gram, 0)


def _median(values: Floats) -> float:
    """The upper one, in an eighth of the time that ``np.median`` takes."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _k_means(points: Floats, centres: Floats) -> tuple[Floats, Floats]:
    """Centres after a few of Lloyd's steps, and each point's squared distance to the nearest.

    SciPy's ``kmeans2`` takes up to twice as long, and adds 0.3 s of imports to a first test.
    """
    rows = np.arange(len(points))
    for step in range(K_MEANS_STEPS + 1):
        distances = points @ (-2 * centres.T)  # squared, less the point's own squared length
        distances += (centres * centres).sum(axis=1)
        nearest = distances.argmin(axis=1)
        if step < K_MEANS_STEPS:
            indicators = np.zeros((len(centres), len(points)), dtype=np.float32)
            indicators[nearest, rows] = 1
            sizes = np.bincount(nearest, minlength=len(centres)).astype(np.float32)
            centres = (indicators @ points)[sizes > 0] / sizes[sizes > 0, None]
    return centres, distances[rows, nearest] + np.einsum("ij,ij->i", points, points)
