"""How a side's views vary over its rows, which sets their members' null distributions."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from fsic.multiscale.views import Run, Views
from fsic.nulls.moments import KernelMoments
from fsic.nulls.products import VALUES_PER_TASK, Features
from fsic.runtime.arrays import Floats, Rows, blocks_of, on_host
from fsic.runtime.workers import Workers

#: A view with more features than this gets a rough bound instead of its largest eigenvalue.
MOST_EXACT = 256
#: Where a feature's moment-generating function is compared with a normal one.
SLOPES = np.outer([-1, 1], [0.4, 0.7, 1.2, 2]).ravel()


class Tail(NamedTuple):
    """What rules the far tail of a view's members."""

    #: At least the variance along any one of its directions.
    largest_variance: float
    #: The size of its kernel's large entries: for an indicator, its peak.
    large_entry: float
    #: For a view of one feature: its tails are within a normal's with this many times its variance.
    proxy: float


class _RowSums(NamedTuple):
    #: Each feature's mean square.
    variances: Floats
    #: For each view's kernel: the mean of its squared diagonal, and the diagonal's peak.
    diagonal_square: Floats
    peak: Floats

    @classmethod
    def of(cls, views: Views, features: Floats, shares: Floats) -> Self:
        squares = features * features
        diagonal = np.concatenate([run.down(squares[:, run.features].T) for run in views.runs])
        peak = diagonal.max(axis=1)
        diagonal *= diagonal
        return cls(shares @ squares, diagonal @ shares, peak)


class Spread:
    @classmethod
    def of_table(cls, views: Views) -> Self:
        """For a lone column, whose table holds all that its centred features can be."""
        assert views.side.counts is not None
        shares = (views.side.counts / views.side.counts.sum()).astype(np.float32)
        sums = _RowSums.of(views, views.table, shares)
        return cls(views, [sums], views.table, shares, noise=0, as_built=True)

    @classmethod
    def of_rows(
        cls,
        views: Views,
        features: Features,
        n: int,
        sampled: Rows,
        pool: Workers,
        as_built: bool = True,
    ) -> Self:
        """Correlations come from the ``sampled`` rows, and all else from every row."""

        def sums(rows: slice) -> _RowSums:
            shares = np.full(rows.stop - rows.start, 1 / n, dtype=np.float32)
            return _RowSums.of(views, on_host(features(rows)), shares)

        sample = on_host(features(sampled))
        shares = np.full(len(sample), 1 / len(sample), dtype=np.float32)
        parts = pool.map(sums, blocks_of(n, views.width, VALUES_PER_TASK))
        return cls(views, parts, sample, shares, 1 / len(sample) - 1 / n, as_built)

    def __init__(
        self,
        views: Views,
        sums: Iterable[_RowSums],
        sample: Floats,
        shares: Floats,
        noise: float,
        as_built: bool,
    ) -> None:
        """``noise`` is what sampling adds to a squared correlation. ``as_built`` features are
        those that the views were fitted to, so that orthogonal ones still are."""
        self.views, self._sample, self._as_built = views, sample, as_built
        self._is_complete = not noise
        self._roots = np.sqrt(shares)[:, None]
        variances, diagonal_squares, peaks = (
            np.array(part, float) for part in zip(*sums, strict=True)
        )
        self.variances = variances.sum(axis=0)
        mean, square = np.concatenate([self._traces(run, noise) for run in views.runs], axis=1)
        self.moments = KernelMoments(mean, square, diagonal_squares.sum(axis=0))
        self._large = np.sqrt(peaks.max(axis=0) * self.moments.diagonal_square / (mean + 1e-30))
        self._tails: dict[int, Tail] = {}

    def deviation(self, run: Run, direction: Floats) -> float:
        """The standard deviation of a combination of a run's features."""
        return float(np.linalg.norm(self._sample[:, run.features] @ direction * self._roots[:, 0]))

    def tail_of(self, view: int) -> Tail:
        if view not in self._tails:
            self._tails[view] = self._tail(view)
        return self._tails[view]

    def _tail(self, view: int) -> Tail:
        run = self.views.run_of(view)
        weights = run.weights_of(view)
        used = np.flatnonzero(weights)
        features = self._sample[:, run.features][:, used] * np.sqrt(weights[used])
        largest, proxy = float((weights * self.variances[run.features]).max()), np.inf
        if len(used) > 1 and not self._is_orthogonal(run):
            largest = self._largest_eigenvalue(view, features)
        elif len(used) == 1 and self._is_complete and largest > 0:
            proxy = self._proxy(features[:, 0] / np.sqrt(largest))
        return Tail(largest, self._large[view], proxy)

    def _largest_eigenvalue(self, view: int, features: Floats) -> float:
        mean, square = self.moments.mean[view], self.moments.square[view]
        if features.shape[1] > MOST_EXACT:
            return np.sqrt(square)
        features = features * self._roots
        largest = np.linalg.eigvalsh(features.T @ features)[-1]
        return min(max(largest, square / mean), np.sqrt(square))

    def _proxy(self, feature: Floats) -> float:
        growth = np.exp(np.minimum(SLOPES[:, None] * feature, 600)) @ self._roots[:, 0] ** 2
        return max(1.0, (2 * np.log(growth) / SLOPES**2).max())

    def _is_orthogonal(self, run: Run) -> bool:
        return run.weights is None or (self._as_built and run.bank.orthogonal)

    def _traces(self, run: Run, noise: float) -> tuple[Floats, Floats]:
        """Of each view's covariance matrix, and of its square."""
        variances, weights = self.variances[run.features], run.weights
        if weights is None:
            return variances, variances**2
        mean, square = weights @ variances, weights**2 @ variances**2
        if not self._is_orthogonal(run):
            features = self._sample[:, run.features] * self._roots
            gram = features.T @ features
            full = (weights @ (gram * gram) * weights).sum(axis=1)
            square = np.maximum(square, full - mean**2 * noise)
        return mean, square
