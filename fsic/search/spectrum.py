"""Kernels on the exact order of a column's rows, down to a few rows: waves and windows.

Chatterjee's coefficient compares each row with the next. These compare at every scale.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fsic.combine.statistic import bennett
from fsic.features.margins import Codes
from fsic.runtime.arrays import Floats, Indices
from fsic.search.family import Family, Shuffled
from fsic.search.tails import normal_log_tail, quadratic_log_tail

MAX_TRANSFORMS = 64
#: The cycles that T's own cosines see well: for a single column, and for one among several.
SEEN_ALONE, SEEN_TOGETHER = 22, 7
#: On few rows they see a cycle for about every so many.
SEEN_ROWS = 7
#: The shares of the low-pass kernels, the bands, the single frequencies and the windows.
LOW_PASS, BAND, PEAK, WINDOW = 0.45, 0.35, 0.05, 0.15
#: A window holds from so many rows to this share of them.
MIN_WINDOW, MAX_WINDOW = 6, 1 / 20


class Filters(NamedTuple):
    """Kernels that weigh the frequencies of a periodogram, which are pooled in narrow bins."""

    length: int
    starts: Indices
    #: Bins × kernels, scaled so that each kernel's statistic has mean 0 and variance 1.
    weights: Floats
    #: Of a gamma as skewed as each statistic; and the size of each kernel's large entries.
    shapes: Floats
    entries: Floats
    log_shares: Floats


class Spectrum(Family):
    share = 0.04
    #: The least number of cycles that counts, and of rows.
    lowest, min_rows = 1, 24

    @classmethod
    def columns_of(cls, codes: Codes, columns: Indices, responses: int) -> Indices:
        margins, least = codes.margins, 3 * _seen(codes)
        if codes.n < cls.min_rows or len(columns) * responses > 4 * MAX_TRANSFORMS:
            return columns[:0]
        fine = columns[
            [not margins[j].has_levels and len(margins[j].counts) > least for j in columns]
        ]
        return fine if len(fine) * responses <= MAX_TRANSFORMS else fine[:0]

    def __init__(self, side: Shuffled, columns: Indices) -> None:
        self.columns, self.cost, n = columns, 6 * len(columns), len(side.rows)
        self.orders = np.array([*map(side.order, columns)])
        self.filters = _filters(n, _seen(side.codes), self.lowest)
        self.widths = MIN_WINDOW << np.arange(max(int(np.log2(2 * MAX_WINDOW * n / MIN_WINDOW)), 1))

    def logs(self, responses: Floats, coarseness: Floats) -> Floats:
        ordered, filters = responses.take(self.orders, axis=-1), self.filters
        n, size = ordered.shape[-1], coarseness[:, None, None]
        powers = self._periodogram(ordered)[..., self.lowest :]
        z = np.add.reduceat(powers, filters.starts - self.lowest, axis=-1) @ filters.weights
        waves = quadratic_log_tail(z, filters.shapes, size**2 * filters.entries)
        peak = bennett(powers.max(axis=-1, keepdims=True), size / n**0.5)
        # Rows that alternate, as in a balanced design or two copies of a table, are mixed more
        # evenly than by chance. That shifts power to fast waves too, but is no dependence.
        is_even = np.vecdot(ordered[..., 1:], ordered[..., :-1])[..., None] < -2 * n**0.5
        waves, peak = (np.where(is_even, 0, logs) for logs in (waves, peak))
        z = np.stack([np.abs(sums).max(axis=-1) for sums in self._windows(ordered)], axis=-1)
        widths = self.widths.astype(np.float32)
        windows = normal_log_tail(z / np.sqrt(widths), size / np.sqrt(widths))
        logs = [
            waves + filters.log_shares,
            peak + np.log(PEAK / (n / 2)),
            windows + np.log(WINDOW / len(widths) * widths / (2 * n)),
        ]
        return np.concatenate(logs, axis=-1).reshape(*z.shape[:2], -1) - np.log(len(self.columns))

    def feature(self, response: Floats, kernel: int) -> tuple[Floats, Indices]:
        filters, n = self.filters, len(response)
        count = len(filters.shapes)
        column, kernel = divmod(kernel, count + 1 + len(self.widths))
        ordered, feature = response[self.orders[column]], np.zeros(n)
        if kernel > count:
            width = self.widths[kernel - count - 1]
            start = np.abs(self._windows(ordered)[kernel - count - 1]).argmax() * (width // 3)
            feature[self.orders[column, start : start + width]] = 1
            return feature, self.columns[[column]]
        powers = self._periodogram(ordered)
        gains = np.zeros(len(powers))
        if kernel == count:
            gains[self.lowest + powers[self.lowest :].argmax()] = 1
        else:
            sizes = np.diff(filters.starts, append=len(powers))
            gains[self.lowest :] = filters.weights[:, kernel].repeat(sizes)
        smooth = np.fft.irfft(np.fft.rfft(ordered, filters.length) * gains, filters.length)
        # Less each row's own part in it, which would flatter the fit.
        feature[self.orders[column]] = smooth[:n] - ordered * gains.mean()
        return feature, self.columns[[column]]

    def _periodogram(self, ordered: Floats) -> Floats:
        """Each value is about a standard exponential, under independence."""
        waves = np.fft.rfft(ordered, self.filters.length)
        return np.asarray((waves * waves.conj()).real / np.float32(ordered.shape[-1]))

    def _windows(self, ordered: Floats) -> list[Floats]:
        """For each width, the sums in windows that start every third of it."""
        thirds, found = ordered, list[Floats]()
        for _ in self.widths:
            thirds = thirds[..., :-1:2] + thirds[..., 1::2]
            found.append(thirds[..., :-2] + thirds[..., 1:-1] + thirds[..., 2:])
        return found


class FineSpectrum(Spectrum):
    """For designs, in which a column's slow waves may follow what is held fixed."""

    lowest, min_rows = 6, 100


def _seen(codes: Codes) -> int:
    return min(SEEN_ALONE if len(codes.margins) == 1 else SEEN_TOGETHER, codes.n // SEEN_ROWS)


@lru_cache(maxsize=8)
def _filters(n: int, seen: int, lowest: int) -> Filters:
    """A low-pass kernel and a band at every half octave, from the cycles already ``seen``."""
    step = 1 << max(n.bit_length() - 5, 0)
    length = -(-n // step) * step  # a length with only small factors has a fast transform
    starts = np.unique(np.geomspace(lowest, length // 2, 6 * n.bit_length())[:-1].astype(int))
    sizes = np.diff(starts, append=length // 2 + 1)
    scales = seen * 2 ** np.arange(0, max(np.log2(n / 4 / seen), 0.1), 0.5)
    ratios = (starts + (sizes - 1) / 2)[:, None] / scales
    weights = np.exp(-(np.hstack([ratios, np.log2(ratios) / 0.6]) ** 2))
    # No pairing changes the periodogram's total.
    weights -= sizes @ weights / sizes.sum()
    padding = length / n  # which correlates neighbouring frequencies
    weights /= np.sqrt(padding * sizes @ weights**2)
    steps = padding * np.maximum(padding * sizes @ weights**3, weights.max(axis=0) / 2)
    # The kernel's entry for two rows in sequence.
    entries = 2 / n * np.abs(sizes * np.cos(2 * np.pi * starts / length) @ weights)
    log_shares = np.log(np.repeat([LOW_PASS, BAND], len(scales)) / len(scales))
    parts = (part.astype(np.float32) for part in (weights, steps**-2, entries, log_shares))
    return Filters(length, starts, *parts)
