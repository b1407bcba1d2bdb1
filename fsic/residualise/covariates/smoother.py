"""A ridge regression on a given design, for any features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fsic.residualise.covariates.ridge import JITTER, inverse_root
from fsic.residualise.held import STORED_VALUES, Held
from fsic.residualise.strata import Strata
from fsic.runtime.arrays import Features, Floats, Indices, Rows, on_host, slices
from fsic.runtime.workers import Workers

#: So many rows of a typical design stay in cache.
BATCH_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Smoother(Held):
    #: Rows × functions.
    design: Features
    penalties: Floats | float

    def fit(self, features: Features, width: int, workers: Workers) -> Callable[[Rows], Floats]:
        def products(rows: slice) -> Floats:
            return np.asarray(self.whitened(rows).T @ on_host(features(rows)))

        slopes = sum(workers.map(products, self._batches), np.zeros(1, np.float32))
        return lambda rows: self.whitened(rows) @ slopes

    def leverage(self, units: Indices) -> Floats:
        """Each row's sum of the hat matrix over its unit."""
        means = Strata(self.n, units).fit(self.whitened, len(self._root), Workers(1))
        shares = [np.vecdot(self.whitened(rows), means(rows)) for rows in self._batches]
        return np.asarray(np.bincount(units)[units] * np.concatenate(shares))

    def whitened(self, rows: Rows) -> Floats:
        """Rows × functions, whose products with each other make the hat matrix."""
        is_kept = self.n * len(self._root) <= STORED_VALUES
        return self._whole[rows] if is_kept else self.design(rows) @ self._root.T

    @property
    def _batches(self) -> list[slice]:
        return slices(self.n, BATCH_ROWS)

    @cached_property
    def _whole(self) -> Floats:
        return np.concatenate([self.design(rows) @ self._root.T for rows in self._batches])

    @cached_property
    def _root(self) -> Floats:
        gram = sum((part.T @ part for part in map(self.design, self._batches)), np.zeros(1))
        return inverse_root(gram, self.penalties + JITTER * gram.diagonal()).astype(np.float32)
