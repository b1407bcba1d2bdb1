"""Time series."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fsic.nulls.designs import Design
from fsic.nulls.slides import Slide
from fsic.runtime.arrays import Indices


@dataclass(frozen=True, eq=False)
class Serial(Design):
    """Two stationary series: y is shifted in time, which keeps its memory.

    Past its end y runs backwards. Wrapping it round instead would put a jump into every shifted
    copy but not into the data, and reject too often on short series with a long memory.
    """

    lags: int = 0

    hypothesis = "the two stationary series are independent"
    resampling = "shifts in time"

    @property
    def period(self) -> int:
        return 2 * self.n

    def pilot(self, count: int, rng: np.random.Generator) -> Indices:
        return self.backwards(rng.integers(self.n, size=(count, 1)) + np.arange(self.n))

    def backwards(self, places: Indices) -> Indices:
        """Reversed time keeps y's memory, and no shift of it lines up with x."""
        return -places % self.n

    def mirrored(self, places: Indices) -> Indices:
        """The rows of y at some places in time."""
        places = places % self.period
        return np.minimum(places, self.period - 1 - places)

    def slide(self, first: int, step: int, count: int) -> Slide:
        return Slide(self.n, self.mirrored, first, step, count)

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[Indices, Indices]:
        # Rows just before the cut remember too much of those after it, so neither part gets them.
        cut = round(fraction * self.n)
        return np.arange(cut - min(cut // 8, 1000)), np.arange(cut, self.n)

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows), self.lags)
