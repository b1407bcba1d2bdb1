"""Time series, whose trends, cycles and own past are held fixed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from fsic.features.blocks import Side
from fsic.features.margins import Codes
from fsic.residualise.held import STORED_VALUES, Held
from fsic.residualise.timeline import WINDOWS, Timeline, harmonics
from fsic.runtime.arrays import (
    TASK_VALUES,
    Features,
    Floats,
    Indices,
    Mask,
    Rows,
    batches,
    take_rows,
)
from fsic.runtime.workers import Workers

#: Each feature's regression on its own past is fitted to about so many rows at most.
FIT_ROWS = 2**15
#: Each of its two filters is pulled towards the common one, with the weight of so many rows.
PRIOR_ROWS = 10


@dataclass(frozen=True, eq=False)
class Series(Held):
    """Rows with a missing value keep their place in time, with features of 0."""

    #: What else is held fixed, such as the strata of a panel.
    inner: Held
    timeline: Timeline
    #: Each row's step in the whole of its series, which sets the phase of the cycles.
    times: Indices
    periods: tuple[float, ...]
    #: Whether x has a value in each row, and y; and which of them these features belong to.
    present: tuple[Mask, Mask]
    side: int = 0

    def take(self, rows: Indices) -> Self:
        timeline, present = (
            Timeline(self.timeline.series[rows]),
            tuple(p[rows] for p in self.present),
        )
        inner, times = self.inner.take(rows), self.times[rows]
        return type(self)(len(rows), inner, timeline, times, self.periods, (present[0], present[1]))

    def of_side(self, side: int) -> Self:
        return replace(self, side=side)

    def pairs(self, lag: int) -> Indices:
        pairs = self.timeline.pairs(lag)
        return pairs[:, self.present[0][pairs[0]] & self.present[1][pairs[1]]]

    def leverage(self, units: Indices) -> Floats:
        return self.inner.leverage(units) + self.seasonal(slice(0, 1)).shape[1] / self.n

    def extended(self, side: Side, codes: Codes) -> Side:
        return self.inner.extended(side, codes)

    def fit(self, features: Features, width: int, workers: Workers) -> Callable[[Rows], Floats]:
        """What the strata, a quadratic trend and the cycles explain, on the rows with a value."""
        present = self.present[self.side][:, None]

        def stacked(rows: Rows) -> Floats:
            values = features(rows)
            columns = [np.ones_like(values[:, :1]), self.seasonal(rows), values]
            return np.hstack(columns, dtype=values.dtype) * present[rows]

        # By Frisch and Waugh, the means within strata come out of both sides of the regression.
        count, sums = self.seasonal(slice(0, 1)).shape[1], self.inner.fit(stacked, width, workers)

        def means(rows: Rows) -> tuple[Floats, Floats]:
            found = np.atleast_2d(sums(rows))
            found = found[:, 1:] / np.maximum(found[:, :1], 1e-12)
            return (self.seasonal(rows) - found[:, :count]) * present[rows], found[:, count:]

        def products(rows: slice) -> Floats:
            design, _ = means(rows)
            return design.T @ np.hstack([design, features(rows)])

        gram = sum(workers.map(products, batches(self.n, width, TASK_VALUES)), np.zeros(1))
        slopes = np.linalg.lstsq(gram[:, :count], gram[:, count:], rcond=1e-8)[0]

        def fitted(rows: Rows) -> Floats:
            design, levels = means(rows)
            return levels + design @ slopes

        return fitted

    def residualised(self, features: Features, width: int, workers: Workers) -> Features:
        """Prewhitened too, which leaves little memory for stretches of time to hold."""
        adjusted, line = super().residualised(features, width, workers), self.timeline
        present, windows = (
            self.present[self.side],
            WINDOWS[max(1, line.lengths.max() / 6) >= WINDOWS],
        )

        def with_past(rows: Rows) -> Floats:
            """The features, and then their sums over each window: windows × rows × features."""
            rows = np.arange(*rows.indices(self.n)) if isinstance(rows, slice) else rows
            needed, at = line.with_past(rows, windows[-1])
            values = adjusted(needed) * present[needed, None]
            sums = np.zeros((len(values) + 1, width))
            np.cumsum(values, axis=0, out=sums[1:])
            starts = at - np.minimum(windows[:, None], line.steps[rows])
            past = (sums[at] - sums[starts]).astype(np.float32) * present[rows, None]
            return np.concatenate([values[None, at], past])

        def grams(places: slice) -> Floats:
            rows = line.order[places]
            values = with_past(rows).transpose(2, 0, 1).astype(float, order="C")
            own = [values[..., follows[rows] == kind] for kind in (0, 1)]
            return np.array([part @ part.mT for part in own])

        # The first row of a series, and the first after a gap, are far less predictable. They get
        # a filter of their own, which also weighs them less, as in Prais and Winsten's transform.
        follows = ((line.steps > 0) & present[line.order[line.places - 1]]).astype(int)
        parts = batches(self.n, 4 * width, TASK_VALUES)
        fitted = parts[:: -(-self.n // FIT_ROWS)]
        gram = sum(workers.map(grams, fitted), np.zeros(1))
        counts = np.bincount(follows, present, 2) * len(fitted) / len(parts)
        gram += gram.sum(axis=0) * PRIOR_ROWS / counts.sum()
        ridge = np.eye(len(windows)) * (1e-6 * gram[..., 1:, 1:] + 1e-12)
        slopes = np.linalg.solve(gram[..., 1:, 1:] + ridge, gram[..., 1:, :1])[..., 0]
        filters = np.concatenate([np.ones((2, width, 1)), -slopes], axis=2)
        variances = np.vecdot(filters, gram[..., 0]) / (counts[:, None] + PRIOR_ROWS) + 1e-12
        filters = (filters * np.sqrt(variances[1] / variances)[..., None]).mT.astype(np.float32)

        def innovations(rows: Rows) -> Floats:
            values, is_first = with_past(rows), follows[rows] == 0
            found = np.einsum("kij,kj->ij", values, filters[1])
            found[is_first] = np.einsum("kij,kj->ij", values[:, is_first], filters[0])
            return found

        if self.n * width > STORED_VALUES:
            return innovations
        return partial(take_rows, np.concatenate([*workers.map(innovations, parts)]))

    def seasonal(self, rows: Rows) -> Floats:
        """Rows × functions: the trend and the cycles."""
        times, (first, last) = self.times[rows], self._span
        scaled = (2 * times - first - last)[:, None] / max(last - first, 1)
        cycles = [harmonics(times, period, self.n) for period in self.periods]
        return np.hstack([scaled, scaled**2, *cycles, *(scaled * waves[:, :4] for waves in cycles)])

    @cached_property
    def _span(self) -> tuple[int, int]:
        return int(self.times.min()), int(self.times.max())
