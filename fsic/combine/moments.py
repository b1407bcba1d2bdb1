"""How a side's kernels vary over its rows, which sets their components' null distributions."""

from functools import lru_cache, reduce
from operator import add
from typing import NamedTuple, Self

import numpy as np

from fsic.features.blocks import Block, Side
from fsic.runtime.arrays import Array, Features, Floats, Indices, like, namespace, on_host
from fsic.runtime.workers import Workers

#: A kernel with more features than this gets a rough bound instead of its largest eigenvalue.
MAX_EXACT = 256
#: Where a feature's moment-generating function is compared with a normal one.
SLOPES = np.outer([-1, 1], [0.4, 0.7, 1.2, 2]).ravel()


class RowSums(NamedTuple):
    """Each feature's mean and mean square; each kernel's mean squared diagonal, and its peak."""

    means: Array
    squares: Array
    diagonal_squares: Array
    peaks: Array

    @classmethod
    def of(cls, side: Side, features: Array, shares: Array) -> Self:
        xp, squares = namespace(features), features * features
        diagonal = xp.concat([b.sum_rows(squares[:, side.span(b)].T) for b in side.blocks])
        peaks = xp.max(diagonal, axis=1)
        diagonal *= diagonal
        sums = shares @ features, shares @ squares, diagonal @ shares, peaks
        return cls(*(xp.astype(values, xp.float64) for values in sums))

    def merged(self, other: "RowSums") -> "RowSums":
        peaks = namespace(self.peaks).maximum(self.peaks, other.peaks)
        return RowSums._make([*map(add, self[:3], other[:3]), peaks])


def row_sums(side: Side, features: Features, shares: Floats, workers: Workers) -> RowSums:
    """Over rows that have these shares of the whole."""

    def sums(rows: slice) -> RowSums:
        values = features(rows)
        return RowSums.of(side, values, like(shares[rows].astype(np.float32), values))

    return reduce(RowSums.merged, workers.map(sums, workers.batches(len(shares), side.width)))


class Traces(NamedTuple):
    """Of doubly centred n × n kernel matrices, which need never be formed."""

    #: The means of the diagonal, of all squared entries, and of the squared diagonal.
    mean: Floats
    square: Floats
    diagonal_square: Floats


class Tail(NamedTuple):
    """What rules the far tail of a kernel's components."""

    #: At least the variance along any one direction of its features.
    largest_variance: float
    #: For a single feature, its sub-Gaussian variance proxy over its variance.
    proxy: float


def permutation_moments(
    x: Traces, y: Traces, i: Indices, j: Indices, n: int
) -> tuple[Floats, Floats, Floats]:
    """The exact mean of Q / n over all pairings, and the two terms of its exact variance.

    These are the RV coefficient's moments (Kazi-Aoual et al., 1995). The second term comes from
    rows of high leverage, and so tells how sparse the two kernels are.
    """
    (x_regular, x_sparse), (y_regular, y_sparse) = (
        (
            np.maximum((n - 1) * square - mean**2, 0),
            (n + 1) * diagonal_square - (n - 1) * (mean**2 + 2 * square),
        )
        for mean, square, diagonal_square in (x, y)
    )
    return (
        (x.mean * (n / (n - 1)))[i] * y.mean[j],
        (x_regular * (2 * n**2 / ((n - 1) ** 2 * (n + 1) * (n - 2))))[i] * y_regular[j],
        (x_sparse * (n / ((n + 1) * (n - 1) * (n - 2) * (n - 3))))[i] * y_sparse[j],
    )


class KernelMoments:
    @classmethod
    @lru_cache(maxsize=128)
    def of_table(cls, side: Side) -> Self:
        """For a single column, whose table holds all that its features can be."""
        assert side.counts is not None
        shares = (side.counts / side.counts.sum()).astype(np.float32)
        return cls(side, RowSums.of(side, side.table, shares), side.table, shares, noise=0)

    @classmethod
    def of_rows(cls, side: Side, sums: RowSums, sample: Array, weights: Floats, n: int) -> Self:
        """Correlations come from a ``sample`` of the features, and all else from all n rows."""
        shares = (weights / weights.sum()).astype(np.float32)
        return cls(side, sums, on_host(sample), shares, noise=1 / len(shares) - 1 / n)

    def __init__(
        self, side: Side, sums: RowSums, sample: Floats, shares: Floats, noise: float
    ) -> None:
        """``noise`` is what sampling adds to a squared correlation."""
        self.side, self._sample, self._noise = side, sample, noise
        self._roots = np.sqrt(shares)[:, None]
        means, mean_squares, squares, peaks = map(on_host, sums)
        #: Of each feature.
        self.variances = np.maximum(mean_squares - means**2, 0)
        mean, square = np.concatenate([*map(self._traces, side.blocks)], axis=1)
        self.traces = Traces(mean, square, squares)
        #: The size of each kernel's large entries: for an indicator, its peak.
        self.large_entries = np.sqrt(peaks * self.traces.diagonal_square / (mean + 1e-30))
        self._tails: dict[int, Tail] = {}

    def deviation(self, block: Block, direction: Floats) -> float:
        """The standard deviation of a combination of a block's features."""
        values = self._sample[:, self.side.span(block)] @ direction
        return float(np.linalg.norm(values * self._roots[:, 0]))

    def tail(self, kernel: int) -> Tail:
        if kernel not in self._tails:
            self._tails[kernel] = self._tail(kernel)
        return self._tails[kernel]

    def _tail(self, kernel: int) -> Tail:
        block, weights = self.side.locate(kernel)
        used, weights = self.side.span(block).start + np.flatnonzero(weights), weights[weights > 0]
        largest, proxy = float((weights * self.variances[used]).max()), np.inf
        if len(used) > 1 and not block.orthogonal:
            mean, square = self.traces.mean[kernel], self.traces.square[kernel]
            largest = np.sqrt(square)
            if len(used) <= MAX_EXACT:
                features = self._sample[:, used] * np.sqrt(weights) * self._roots
                eigenvalue = np.linalg.eigvalsh(features.T @ features)[-1]
                largest = min(max(eigenvalue, square / mean), largest)
        elif len(used) == 1 and not self._noise and largest > 0:
            feature = self._sample[:, used[0]] / np.sqrt(self.variances[used[0]])
            growth = np.exp(np.minimum(SLOPES[:, None] * feature, 600)) @ self._roots[:, 0] ** 2
            proxy = max(1.0, (2 * np.log(growth) / SLOPES**2).max())
        return Tail(largest, proxy)

    def _traces(self, block: Block) -> tuple[Floats, Floats]:
        """Of the covariance matrix of each kernel's weighted features, and of its square."""
        variances, weights = self.variances[self.side.span(block)], block.weights
        if weights is None:
            return variances, variances**2
        mean, square = weights @ variances, weights**2 @ variances**2
        if not block.orthogonal:
            features = self._sample[:, self.side.span(block)] * self._roots
            gram = features.T @ features
            full = (weights @ (gram * gram) * weights).sum(axis=1)
            square = np.maximum(square, full - mean**2 * self._noise)
        return mean, square
