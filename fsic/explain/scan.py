"""The scan statistic by which boxes are compared, and the best face for one column."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from fsic.explain.binned import POOLED, Binned
from fsic.runtime.arrays import Floats, Mask

#: From 3 × candidates, their observed rows, expected rows and rows in all: how well each fits.
Fit: TypeAlias = Callable[[Floats], Floats]

MAX_LEVELS = 5
#: What an end must add to a box's score, to stop short of the last value.
END_GAIN = 0.4


def score(observed: Floats, expected: Floats, n: float, sign: int) -> Floats:
    """The Poisson deviate, less what the many boxes of that size reach by chance.

    That allowance is Dümbgen and Spokoiny's (2001). Without it, single rows would win.
    """
    return sign * deviates(observed, expected) - allowance(expected, n)


def deviates(observed: Floats, expected: Floats) -> Floats:
    """Poisson deviance residuals."""
    return np.sqrt(2 * deviance(observed, expected)) * np.sign(observed - expected)


def deviance(observed: Floats, expected: Floats) -> Floats:
    expected = np.maximum(expected, 1e-9)
    return np.abs(observed * np.log(observed / expected + 1e-300) - observed + expected)


def allowance(expected: Floats, n: float) -> Floats:
    return np.sqrt(2 + 2 * np.abs(np.log(n / (expected + 1e-9))))


def best_run(column: Binned, sums: Floats, bins: Mask | None, fit: Fit) -> Mask:
    """Each end in turn takes its best place."""
    sums = sums * column.has_values
    totals, every = np.zeros((3, column.size + 1)), np.arange(column.size)
    np.cumsum(sums, axis=1, out=totals[:, 1:])
    start, stop = (0, column.size) if bins is None else every[bins][[0, -1]] + [0, 1]
    if (fits := fit(totals[:, stop, None] - totals[:, :stop])).max() > -np.inf:
        fits[0] += END_GAIN
        start = fits.argmax()
    if (fits := fit(totals[:, start + 1 :] - totals[:, start, None])).max() > -np.inf:
        fits[-1] += END_GAIN
        stop = start + 1 + fits.argmax()
    found = (start <= every) & (every < stop) & column.has_values
    return np.asarray(found if found.any() else column.has_values)


def best_levels(column: Binned, sums: Floats, bins: Mask | None, fit: Fit) -> Mask:
    """The few that depart most, and each clearly, as in Neill's (2012) subset scan."""
    alone = np.where(column.ends[0] == POOLED, -np.inf, fit(sums))
    order = np.argsort(-alone, kind="stable")[: min(MAX_LEVELS, np.isfinite(alone).sum())]
    order = order[(np.arange(len(order)) == 0) | (np.abs(deviates(*sums[:2, order])) > 2)]
    if not order.size:
        return np.ones(column.size, dtype=bool) if bins is None else bins
    found = np.zeros(column.size, dtype=bool)
    found[order[: 1 + fit(sums[:, order].cumsum(axis=1)).argmax()]] = True
    return found
