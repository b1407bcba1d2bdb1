"""The families that apply to two sides, each with its responses, and their one p-value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from fsic.resample.flips import SIGNS, SignFlips
from fsic.resample.permutations import Permutations
from fsic.resample.pvalue import PValue, Stopping, staged
from fsic.resample.scheme import Draw, Scheme
from fsic.runtime.arrays import Floats, Indices, batches
from fsic.runtime.workers import Workers
from fsic.search.family import Family, Pattern

#: Resamples take about so many values in all, and number at least so many.
RESAMPLED_VALUES, MIN_RESAMPLES = 2**26, 32
#: The bound is a rough p-value to the power of 1 over this.
CAUTION = 1.5

#: Turns a side's responses × rows into resamples × responses × rows.
Move: TypeAlias = Callable[[Floats], Floats]


class Responses(NamedTuple):
    """Some of a side's features, standardised, and laid against the other side's rows."""

    #: Responses × rows; and the rows that they come from, or -1 where they have none.
    values: Floats
    partners: Sequence[Indices]
    coarseness: Floats
    log_shares: Floats
    #: Responses × columns.
    loadings: Floats
    lags: Sequence[int]


class Probe(NamedTuple):
    family: Family
    #: The side that the family lies on; the responses are the other's.
    side: int
    responses: Responses
    share: float

    def logs(self, move: Move) -> Floats:
        """Resamples × responses × kernels: log(share / p)."""
        responses = self.responses
        logs = self.family.logs(move(responses.values), responses.coarseness)
        return logs + (responses.log_shares + np.log(self.share))[:, None]


@dataclass(frozen=True, eq=False)
class Probes:
    """Their statistic is -log of the weighted harmonic mean of rough p-values (Wilson, 2019)."""

    probes: Sequence[Probe]
    rows: Indices
    widths: tuple[int, int]
    scheme: Scheme

    def statistics(self, moves: Sequence[Move]) -> Floats:
        """``moves`` act on the responses that meet x's kernels, and on those that meet y's."""
        parts = [probe.logs(moves[probe.side]) for probe in self.probes]
        logs = np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)
        largest = logs.max(axis=1)
        return np.asarray(largest + np.log(np.exp(logs - largest[:, None]).sum(axis=1)))

    def observed(self) -> float:
        return float(self.statistics([_unmoved] * 2)[0])

    def paired(self, pairings: Indices) -> Floats:
        """The statistic under each pairing, which gives the place of y for each place of x."""
        inverses = np.empty_like(pairings)
        np.put_along_axis(inverses, pairings, np.arange(pairings.shape[1]), axis=1)
        return self.statistics([partial(_permuted, p) for p in (pairings, inverses)])

    def pvalue(
        self, needed: float, rng: np.random.Generator, workers: Workers, most: int
    ) -> PValue:
        """By resampling, if the rough p-value is about as small as is ``needed``; or else 1.

        To report 1 in place of a valid p-value is valid, whatever decides it.
        """
        observed = self.observed()
        if observed < -np.log(1.5 * needed):
            return PValue(1.0)
        cost = len(self.rows) * sum(p.family.cost * len(p.responses.values) for p in self.probes)

        def draw(count: int) -> Draw:
            parts = batches(count - 1, cost, 2**22)
            drawn = workers.map_seeded(self._resampled, parts, rng)
            return Draw(np.concatenate([[observed], *drawn]), [])

        def bound(drawn: Draw) -> float:
            # If the p-values are right, the largest of M resamples is about log M.
            null = drawn.statistics[1:]
            return float(np.exp(-observed / CAUTION / max(1, null.max() / np.log(len(null)))))

        last = min(RESAMPLED_VALUES // cost, most)
        # More resamples are pointless if even they could not give a p-value that small.
        has_reach = last > 2 * MIN_RESAMPLES and last * needed > 1
        stages = ((MIN_RESAMPLES, 0.07), (last, 0.0))[: 1 + has_reach]
        pvalue, _ = staged(draw, Stopping(stages, needed / 100), bound)
        if isinstance(self.scheme, Permutations):
            return pvalue
        # Flips would make too much of a few skewed values, which the rough p-value allows for.
        return pvalue._replace(value=max(pvalue.value, float(np.exp(-observed))))

    def pattern(self) -> Pattern:
        """That of the kernel and the response that stand out most."""
        found = ((probe, probe.logs(_unmoved)[0]) for probe in self.probes)
        (family, side, responses, _), logs = max(found, key=lambda pair: pair[1].max())
        k, kernel = divmod(int(logs.argmax()), logs.shape[1])
        feature, columns = family.feature(responses.values[k], kernel)
        is_paired = responses.partners[k] >= 0
        rows = self.rows[is_paired], responses.partners[k][is_paired]
        features = feature[is_paired], responses.values[k, is_paired]
        shares = np.isin(range(self.widths[side]), columns).astype(float), responses.loadings[k]
        if side:
            return Pattern(rows[::-1], features[::-1], shares[::-1], responses.lags[k], side)
        return Pattern(rows, features, shares, responses.lags[k])

    def _resampled(self, part: slice, rng: np.random.Generator) -> Floats:
        count = part.stop - part.start
        if isinstance(self.scheme, Permutations):
            return self.paired(self.scheme.take(self.rows).pairings(count, rng))
        distinct, units = np.unique(cast(SignFlips, self.scheme).units[self.rows], False, True)
        signs = rng.choice(SIGNS, (count, 1, len(distinct))).take(units, axis=-1)
        return self.statistics([signs.__mul__] * 2)


def _unmoved(values: Floats) -> Floats:
    return values[None]


def _permuted(pairings: Indices, values: Floats) -> Floats:
    return values.take(pairings, axis=1).swapaxes(0, 1)
