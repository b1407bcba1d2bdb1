"""Cross-products of two series under many evenly spaced shifts, for the price of a few.

Cut both series into stretches as long as the step between shifts. The cross-products are then a
correlation over the stretches, which the Fourier transform turns into one matrix product per
frequency.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fsic.nulls.swaps import Block
from fsic.runtime.arrays import Array, Indices, namespace


@dataclass(frozen=True)
class Slide:
    """Under shift t, row i of x goes with row ``partner(i + first + t × step)`` of y."""

    n: int
    partner: Callable[[Indices], Indices]
    first: int
    step: int
    count: int

    def pairings(self, shifts: slice) -> Indices:
        starts = self.first + self.step * np.arange(self.count)[shifts]
        return self.partner(starts[:, None] + np.arange(self.n))

    def rows(self, places: slice) -> tuple[Indices, Indices]:
        """Stretches × places in them, for x and for y. Those of x may run past its end."""
        within = np.arange(places.start, places.stop)
        rows = self.step * np.arange(self._stretches + self.count - 1)[:, None] + within
        return rows[: self._stretches], self.partner(self.first + rows)

    def spectra(self, x: Array, y: Array, blocks: Sequence[Block]) -> list[Array]:
        """For the features of ``rows``, with 0 past x's end. They add up over the places."""
        xp = namespace(x)
        x = xp.conj(xp.fft.rfft(x, n=self._length, axis=0)).mT
        y = xp.fft.rfft(y, n=self._length, axis=0)
        return [x[:, a, :] @ y[..., b] for a, b in blocks]

    def products(self, spectrum: Array) -> Array:
        return namespace(spectrum).fft.irfft(spectrum, n=self._length, axis=0)[: self.count, ...]

    @property
    def _stretches(self) -> int:
        return -(-self.n // self.step)

    @property
    def _length(self) -> int:
        """Long enough that nothing wraps round, and with only small factors."""
        return 16 * -(-(self._stretches + self.count - 1) // 16)
