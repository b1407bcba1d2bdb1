"""Rows that share a subject count for less than independent ones, by Moulton's (1986) factor."""

import numpy as np

from fsic.runtime.arrays import Floats, Indices


class Clusters:
    def __init__(self, units: Indices) -> None:
        self._order = units.argsort(kind="stable")
        self._starts = np.flatnonzero(np.diff(units[self._order], prepend=-1))
        #: The other rows in a row's unit, on average.
        self._others = max(np.square(np.bincount(units)).sum() / len(units) - 1, 1e-9)

    def correlations(self, functions: Floats) -> Floats:
        """Within units, for each function. The rows lie along the last axis."""
        centred = functions.take(self._order, axis=-1) - functions.mean(axis=-1, keepdims=True)
        sums = np.add.reduceat(centred, self._starts, axis=-1)
        ratios = np.vecdot(sums, sums) / (np.vecdot(centred, centred) + 1e-9)
        return np.asarray((ratios - 1) / self._others)

    def design_effects(self, a: Floats | float, b: Floats | float) -> Floats:
        """The factor on the variance of a sum of products, from both factors' correlations."""
        return np.maximum(1 + self._others * a * b, np.ones(1))
