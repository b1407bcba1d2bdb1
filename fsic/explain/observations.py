"""The rows of a test, binned, and their counts beside what independence would give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fsic.explain.binned import Binned
from fsic.residualise.held import Held
from fsic.runtime.arrays import TASK_VALUES, Features, Floats, Indices, Rows, batches
from fsic.runtime.workers import Workers

#: Rows are tallied in at most so many cells.
MAX_CELLS = 2**18

Columns: TypeAlias = Sequence[Binned]


class Cut(NamedTuple):
    """Sorts a side's rows into ``size`` classes. A row in none gets ``size`` as its label."""

    labels: Callable[[Columns], Indices]
    size: int

    @classmethod
    def by(cls, column: Binned) -> Self:
        return cls(lambda _: column.codes, column.size)


class Counts(NamedTuple):
    observed: Floats
    expected: Floats


@dataclass(frozen=True, eq=False)
class Observations:
    x: Columns
    y: Columns
    #: What is held fixed, if anything, and the lag at which rows are paired.
    held: Held | None = None
    lag: int = 0
    #: If rows are not independent, those that are: each row's subject or stretch of time.
    units: Indices | None = None
    #: How often each row occurs, if not once.
    weights: NDArray[Any] | None = None
    #: If these rows are a sample: all of the rows, tallied.
    population: "Observations | None" = None

    @property
    def sides(self) -> tuple[Columns, Columns]:
        return self.x, self.y

    @cached_property
    def pairs(self) -> tuple[Rows, Rows]:
        """The rows of x, and their rows of y."""
        if self.held is None:
            return slice(None), slice(None)
        x_rows, y_rows = self.held.pairs(self.lag)
        return x_rows, y_rows

    @cached_property
    def n(self) -> int:
        rows = self.x[0].codes[self.pairs[0]]
        return len(rows) if self.weights is None else int(self.weights.sum())

    def reweighted(self) -> Self:
        """With the columns' own counts brought in line with any weights."""
        if self.weights is None:
            return self
        x, y = (
            [replace(c, counts=np.bincount(c.codes, self.weights, c.size)) for c in columns]
            for columns in self.sides
        )
        return replace(self, x=x, y=y)

    def tallied(self) -> Self:
        """The same rows, with each distinct one once, if that shortens them."""
        columns = [*self.x, *self.y]
        size = prod(shape := [column.size for column in columns])
        if self.held or size > min(MAX_CELLS, len(columns[0].codes) // 2):
            return self
        cells = np.ravel_multi_index([column.codes for column in columns], shape)
        return self.of_tally(np.bincount(cells, self.weights, size).reshape(shape), columns)

    def of_tally(self, tally: NDArray[Any], columns: Columns) -> Self:
        """From the number of rows in each combination of the bins of x's and y's ``columns``."""
        cells = np.nonzero(tally)
        found = [
            replace(column, codes=codes, counts=np.bincount(codes, tally[cells], column.size))
            for column, codes in zip(columns, cells, strict=True)
        ]
        return type(self)(found[: len(self.x)], found[len(self.x) :], weights=tally[cells])

    def counts(self, x: Cut, y: Cut) -> Counts:
        """The rows in each class of x and of y: as they are, and as the null hypothesis has it."""
        a, b = x.labels(self.x), y.labels(self.y)
        cells = a[self.pairs[0]].astype(np.intp) * (y.size + 1) + b[self.pairs[1]]
        table = np.bincount(cells, self.weights, (x.size + 1) * (y.size + 1)).reshape(
            x.size + 1, -1
        )
        observed = table[:-1, :-1].astype(float)
        expected = independent = np.outer(
            table[:-1].sum(axis=1), table[:, :-1].sum(axis=0) / self.n
        )
        if self.held:
            f, g = (
                self._residuals(0, indicators(a, x.size)),
                self._residuals(1, indicators(b, y.size)),
            )
            expected = np.maximum(observed - self.products(f, g)[0], 0)
        if self.population is None:
            return Counts(observed, expected)
        whole = self.population.counts(x, y)
        ratios = np.divide(expected, independent, np.ones_like(expected), where=independent > 0)
        return Counts(whole.observed, whole.expected * ratios)

    def products(self, f: Features, g: Features) -> tuple[Floats, float, float]:
        """Over the pairs of rows: the cross-products of two sides' features, and their squares."""
        x_rows, y_rows = self.pairs
        assert not (isinstance(x_rows, slice) or isinstance(y_rows, slice))
        sums: list[Any] = [0.0, 0.0, 0.0]
        for part in batches(len(x_rows), 256, TASK_VALUES):
            a, b = f(x_rows[part]).astype(float), g(y_rows[part]).astype(float)
            if self.weights is not None:
                a, b = (values * np.sqrt(self.weights[part, None]) for values in (a, b))
            sums = [*map(np.add, sums, (a.T @ b, np.vdot(a, a), np.vdot(b, b)))]
        return sums[0], sums[1], sums[2]

    def fitted(self, side: int, features: Features) -> Callable[[Rows], Floats]:
        """What a side's features would be on average, given what is held fixed."""
        assert self.held is not None
        return self.held.of_side(side).fit(features, features(slice(1)).shape[1], Workers(1))

    def innovations(self, side: int, features: Features) -> Features:
        """What is left of them for the test, which for a series is also less its own past."""
        held, width = self.held or Held(len(self.x[0].codes)), features(slice(1)).shape[1]
        return held.of_side(side).residualised(features, width, Workers(1))

    def _residuals(self, side: int, features: Features) -> Features:
        fitted = self.fitted(side, features)
        return lambda rows: features(rows) - fitted(rows)


def indicators(labels: Indices, size: int) -> Features:
    return lambda rows: (labels[rows, None] == np.arange(size)).astype(float)
