"""Rows that each stand for many cases, in one stratum or in several."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fsic.features.blocks import Side
from fsic.features.margins import Codes
from fsic.residualise.held import Held
from fsic.residualise.strata import Strata
from fsic.runtime.arrays import Features, Floats, Indices, Rows
from fsic.runtime.workers import Workers


@dataclass(frozen=True, eq=False)
class Counted(Strata):
    """Features lose their means over the cases."""

    counts: Indices

    @property
    def weights(self) -> Indices:
        return self.counts

    @property
    def is_whole(self) -> bool:
        """Whether there is only one stratum."""
        return not self.codes.any()

    def leverage(self, units: Indices) -> Floats:
        """That of single cases, which are the units."""
        return np.asarray(1 / np.bincount(self.codes, self.counts)[self.codes])

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows), self.codes[rows], self.counts[rows])

    def extended(self, side: Side, codes: Codes) -> Side:
        return (Held if self.is_whole else Strata).extended(self, side, codes)

    def fit(self, features: Features, width: int, workers: Workers) -> Callable[[Rows], Floats]:
        cases = np.bincount(self.codes, self.counts)[self.codes]
        weights = self.counts * (np.bincount(self.codes)[self.codes] / cases)
        return super().fit(lambda rows: features(rows) * weights[rows, None], width, workers)
