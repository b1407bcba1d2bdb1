"""The one rule that turns resampled statistics into a p-value."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fsic.resample.scheme import Draw, Job, Scheme, Stages
from fsic.runtime.arrays import Floats

STAGES: Stages = ((32, 0.25), (256, 0.11), (2048, 0.0))
#: A stage of the data alone, in which only the tail bound can speak.
BOUND_ONLY = (1, 0.0)
#: A tail bound this small makes further resampling pointless.
DECISIVE = 1e-3
#: One this small needs no resamples to vouch for it, where a test may start without any.
CERTAIN = 1e-6
SMALLEST = 1e-300
TIE_TOLERANCE = 1e-4


class PValue(NamedTuple):
    value: float
    n_resamples: int = 0
    #: True if ``value`` is a bound on the tail, smaller than any that the resamples could give.
    is_bound: bool = False


class Stopping(NamedTuple):
    """When resampling ends."""

    stages: Stages = STAGES
    #: A p-value this small ends it at any stage.
    decisive: float = DECISIVE
    #: The most for the searches, past their first stage.
    search_resamples: int = 1024

    def unless(self, n_resamples: int | None) -> Self:
        """One stage instead, if the user chose its size."""
        return self if n_resamples is None else self._replace(stages=((n_resamples + 1, 0.0),))


STOPPING = Stopping()


def resampling_test(
    scheme: Scheme,
    job: Job,
    stopping: Stopping = STOPPING,
    tail_bound: Callable[[Draw], float] | None = None,
) -> tuple[PValue, Draw]:
    stopping = stopping._replace(stages=scheme.stages(job.products, stopping.stages))
    pvalue, draw = staged(scheme.sampler(job), stopping, tail_bound, scheme.bound_rank)
    return pvalue._replace(value=max(pvalue.value, scheme.smallest_pvalue)), draw


def staged(
    draw: Callable[[int], Draw],
    stopping: Stopping = STOPPING,
    tail_bound: Callable[[Draw], float] | None = None,
    bound_rank: float = 0.0,
) -> tuple[PValue, Draw]:
    """Resample in growing stages, and stop as soon as the answer is plain.

    Each stage is an exact test, and the thresholds fall. So for any α there is one stage whose
    own p-value must be at most α for the reported one to be, and stopping keeps the level.
    """
    for count, unremarkable in stopping.stages:
        found = draw(count)
        if np.isnan(found.statistics).any():
            raise FloatingPointError("The statistic overflowed. Rescale the extreme columns.")
        null = np.sort(found.statistics[1:])
        rank = rank_pvalues(found.statistics[:1], null).item() if len(null) else 1.0
        pvalue = bounded(rank, len(null), tail_bound and partial(tail_bound, found), bound_rank)
        is_small = pvalue.value <= (stopping.decisive if len(null) else CERTAIN)
        if is_small or pvalue.value > unremarkable > 0:
            break
    return pvalue, found


def rank_pvalues(observed: Floats, ordered: Floats) -> Floats:
    """(1 + resamples at least as large) / (1 + resamples). Rounding never breaks a tie."""
    slack = TIE_TOLERANCE * (np.abs(observed) + 0.01 * np.abs(ordered).mean())
    return (1 + len(ordered) - np.searchsorted(ordered, observed - slack)) / (1 + len(ordered))


def bounded(
    rank: float, n_resamples: int, tail_bound: Callable[[], float] | None, bound_rank: float = 0.0
) -> PValue:
    """The p-value by rank, or the tail bound if that lies beyond the resamples' reach."""
    reach = 1 / (n_resamples + 1)
    if tail_bound and rank <= max(reach, bound_rank) and (bound := tail_bound()) < reach:
        return PValue(max(bound, SMALLEST), n_resamples, is_bound=True)
    return PValue(rank, n_resamples)


def gamma_pvalue(value: float, shape: float, scale: float) -> PValue:
    """For the approximate nulls. Without any spread, no value is extreme."""
    from scipy.special import gammaincc

    tail = gammaincc(shape, max(value, 0) / scale) if 0 < shape < 1e12 else 1.0
    return PValue(max(float(tail), SMALLEST))


def chi2_pvalue(value: float, degrees: int) -> PValue:
    return gamma_pvalue(value, degrees / 2, 2)
