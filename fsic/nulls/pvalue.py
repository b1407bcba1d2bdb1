"""The one rule that turns resampled statistics into a p-value."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from fsic.runtime.arrays import Floats

#: About this many statistics, the observed one first, that are exchangeable under the null.
Draw: TypeAlias = Callable[[int], Floats]
#: Each stage's number of statistics, and the p-value above which the test stops there.
Stages: TypeAlias = tuple[tuple[int, float], ...]

STAGES: Stages = ((32, 0.25), (256, 0.125), (2048, 0.0))
#: A tail bound this small makes further resampling pointless.
DECISIVE = 1e-3
SMALLEST = 1e-300
TIE_TOLERANCE = 1e-4


class PValue(NamedTuple):
    value: float
    n_resamples: int = 0
    #: True if the data beat every resample and ``value`` is a bound on the tail beyond them.
    is_bound: bool = False


def rank_pvalues(observed: Floats, ordered: Floats) -> Floats:
    """(1 + resamples at least as large) / (1 + resamples). Rounding never breaks a tie."""
    slack = TIE_TOLERANCE * (np.abs(observed) + 0.01 * np.abs(ordered).mean())
    smaller = np.searchsorted(ordered, observed - slack)
    return (1 + len(ordered) - smaller) / (1 + len(ordered))


def resampled_pvalue(
    draw: Draw,
    n_resamples: int | None = None,
    tail_bound: Callable[[], float] | None = None,
    stages: Stages = STAGES,
) -> PValue:
    """Resample in growing stages, and stop as soon as the answer is plain.

    Each stage is an exact test, and the thresholds fall. So for any α there is one stage whose
    own p-value must be at most α for the reported one to be, and stopping keeps the level.
    """
    if n_resamples is not None:
        stages = ((n_resamples + 1, 0.0),)
    for count, unremarkable in stages:
        statistics = draw(count)
        if np.isnan(statistics).any():
            raise FloatingPointError(
                "The statistic overflowed. Rescale the columns with extreme values."
            )
        rank = rank_pvalues(statistics[:1], np.sort(statistics[1:]))
        result = bounded(rank.item(), len(statistics) - 1, tail_bound)
        if result.value > unremarkable > 0 or (result.is_bound and result.value <= DECISIVE):
            break
    return result


def bounded(rank: float, n_resamples: int, tail_bound: Callable[[], float] | None) -> PValue:
    """The p-value by rank, or the tail bound if the data beat every resample and it is smaller."""
    if tail_bound and rank == 1 / (n_resamples + 1) and (bound := tail_bound()) < rank:
        return PValue(max(bound, SMALLEST), n_resamples, is_bound=True)
    return PValue(rank, n_resamples)


def gamma_pvalue(value: float, shape: float, scale: float) -> PValue:
    """For the approximate nulls. Without any spread, no value is surprising."""
    from scipy.special import gammaincc

    tail = gammaincc(shape, max(value, 0) / scale) if 0 < shape < 1e12 else 1.0
    return PValue(max(float(tail), SMALLEST))


def chi2_pvalue(value: float, degrees: int) -> PValue:
    return gamma_pvalue(value, degrees / 2, 2)
