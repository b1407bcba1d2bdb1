"""The interface for what is held fixed, and its plainest case: nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from array_api_compat import device

from fsic.features.blocks import Side
from fsic.features.margins import Codes
from fsic.read.table import Table
from fsic.runtime.arrays import (
    Array,
    Features,
    Floats,
    Indices,
    Rows,
    batches,
    column_sums,
    like,
    namespace,
    on_host,
    take_rows,
)
from fsic.runtime.workers import Workers

#: Features up to this many values are computed once and kept.
STORED_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class Held:
    """Nothing is held fixed, so features only lose their means."""

    n: int

    @property
    def rest(self) -> "Held":
        """What the features of ``own_side`` have yet to lose."""
        return self

    @property
    def weights(self) -> Indices | None:
        """The cases that each row stands for, if not one."""
        return None

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows))

    def of_side(self, side: int) -> Self:
        """As it applies to x (0) or to y (1)."""
        return self

    def pairs(self, lag: int) -> Indices:
        """The rows of x, above their rows of y."""
        return np.tile(np.arange(self.n), (2, 1))

    def leverage(self, units: Indices) -> Floats:
        """For each row, the share that its unit has in its fitted values."""
        return np.bincount(units)[units] / self.n

    def own_side(self) -> Side | None:
        """Features to use in place of the usual ones, if those would have no resolution left."""
        return None

    def shown(self, few: Table, whole: Table, rows: Indices) -> Table:
        """A ``few`` of a side's columns on some rows, with the values that a result shows."""
        return few

    def extended(self, side: Side, codes: Codes) -> Side:
        """A side with further kernels, for a dependence that varies with what is held fixed."""
        return replace(side, counts=None)

    def fit(self, features: Features, width: int, workers: Workers) -> Callable[[Rows], Floats]:
        """Regress features on what is held fixed. Returns the fitted values, by rows."""
        sums = workers.map(lambda rows: column_sums(features(rows)), workers.batches(self.n, width))
        means = on_host(sum(sums)) / self.n
        return lambda _: means

    def residualised(self, features: Features, width: int, workers: Workers) -> Features:
        """Features less their fitted values, as float32. They must come in arrays of their own."""
        if self.n * width > STORED_VALUES:
            fitted = self.fit(features, width, workers)
            return lambda rows: less(features(rows), fitted(rows))
        parts = batches(self.n, width, workers.task_values // 2)
        stored = _gathered(features, parts)
        fitted = self.fit(partial(take_rows, stored), width, Workers(1))
        xp = namespace(stored)
        for rows in parts:
            stored[rows, :] -= xp.astype(like(fitted(rows), stored), stored.dtype, copy=False)
        return partial(take_rows, xp.astype(stored, xp.float32, copy=False))

    def residuals(self, values: Floats) -> Floats:
        """The same for values that are at hand, with the rows along their last axis."""
        if type(self) is Held:  # the ascent asks for this at every step
            return values - values.mean(axis=-1, keepdims=True)
        flat = values.reshape(-1, self.n).T
        fitted = self.fit(flat.__getitem__, flat.shape[1], Workers(1))(slice(None))
        return (flat - fitted.astype(values.dtype)).T.reshape(values.shape)


def less(values: Array, fitted: Floats) -> Array:
    """In place, and then as float32."""
    xp = namespace(values)
    values -= xp.astype(like(fitted, values), values.dtype, copy=False)
    return xp.astype(values, xp.float32, copy=False)


def _gathered(features: Features, parts: list[slice]) -> Array:
    """Those of all the rows. Joining the parts at the end would take twice the memory."""
    first = features(parts[0])
    if len(parts) == 1:
        return first
    shape = parts[-1].stop, first.shape[1]
    whole = namespace(first).empty(shape, dtype=first.dtype, device=device(first))
    for rows in parts:
        whole[rows, :] = features(rows) if rows.start else first
    return whole
