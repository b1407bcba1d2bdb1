"""Which searches a test makes, and how they and the statistic T share its α."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fsic.engine.design import Design
from fsic.resample.flips import SignFlips
from fsic.resample.permutations import Permutations
from fsic.resample.pvalue import SMALLEST, PValue, Stopping
from fsic.resample.scheme import Scheme
from fsic.runtime.arrays import Indices
from fsic.runtime.workers import Workers
from fsic.search import links
from fsic.search.family import Family, Pattern, Shuffled
from fsic.search.grid import Grid, ranks_of
from fsic.search.neighbours import Neighbours
from fsic.search.parity import Parity
from fsic.search.probes import Probe, Probes
from fsic.search.side import Searched
from fsic.search.spectrum import FineSpectrum, Spectrum

#: A search's p-value counts up to this, so larger ones of T lose next to nothing.
REACH = 0.06
#: Below this p-value of T, the searches are not even planned, and get the most that they might.
TINY, MAX_SHARE = 1e-6, 0.5
#: After a regression on covariates their shares shrink by this, as it leaves less to resolve.
ADJUSTED = 0.25
#: For the same reason they shrink below so many rows.
FEW_ROWS = 100
#: Families search up to so many rows, or one in so many; and so many from a device.
MAX_ROWS, THINNING, MAX_DEVICE_ROWS = 2**16, 8, 2**13
#: The flips of fewer units cannot give a p-value that is small enough.
MIN_UNITS = 12


class Plan(NamedTuple):
    family: type[Family]
    side: int
    columns: Indices
    share: float


@dataclass(frozen=True, eq=False)
class Searches:
    sides: tuple[Searched, Searched]
    design: Design

    @cached_property
    def share(self) -> float:
        """Of α, for all the families together."""
        return sum(plan.share for plan in self._plans)

    def discounted(self, pvalue: PValue) -> PValue:
        """T's p-value, once the searches have had their share of α."""
        share = MAX_SHARE if pvalue.value < TINY else self.share + links.SHARE * self._is_wide
        return pvalue._replace(
            value=min(pvalue.value / (1 - share), pvalue.value + share * REACH, 1)
        )

    def combined(
        self, pvalue: PValue, rng: np.random.Generator, workers: Workers, stopping: Stopping
    ) -> tuple[PValue, Pattern | None]:
        """The least p-value after Bonferroni's correction, with its pattern if it is a search's."""
        best, pattern = self.linked(self.discounted(pvalue), rng, workers)
        if best.value <= stopping.decisive or not self._plans:
            return best, pattern
        probes = self.probes(rng)
        needed = self.share * min(best.value, REACH)
        found = probes.pvalue(needed, rng, workers, stopping.search_resamples)
        if found.value >= needed:
            return best, pattern
        value = max(found.value / self.share, self._scheme.smallest_pvalue)
        return found._replace(value=value), probes.pattern()

    def linked(
        self, pvalue: PValue, rng: np.random.Generator, workers: Workers
    ) -> tuple[PValue, Pattern | None]:
        """The same, for the links among wide sides' columns alone."""
        if not self._is_wide:
            return pvalue, None
        codes = self.sides[0].codes, self.sides[1].codes
        bound, pattern = links.Links(codes, self.design.held, self._scheme, workers).search(rng)
        if bound / links.SHARE >= min(pvalue.value, REACH):
            return pvalue, None
        value = max(bound / links.SHARE, self._scheme.smallest_pvalue, SMALLEST)
        return pvalue._replace(value=value, is_bound=True), pattern

    def are_promising(self, pairings: Indices, rng: np.random.Generator) -> list[bool]:
        """For many pairings of the rows: whether a search might find something in each."""
        if not self._plans or pairings.shape[1] > self._max_rows:
            return [bool(self._plans)] * len(pairings)
        probes = self.probes(rng)
        statistics = probes.paired(probes.rows.argsort()[pairings[:, probes.rows]])
        return list(statistics > -np.log(self.share * REACH))

    def probes(self, rng: np.random.Generator) -> Probes:
        n, probes = self.sides[0].codes.n, []
        rows = rng.choice(n, min(n, self._max_rows), replace=False)
        x, y = shuffled = [Shuffled(side.codes, rows, rng) for side in self.sides]
        held, lags, searched = self.design.held, self._scheme.lags, {p.side for p in self._plans}
        responses = {k: self.sides[1 - k].responses(rows, held, lags) for k in searched}
        for family, k, columns, share in self._plans:
            own = responses[k]
            if family is Grid:
                own = own._replace(values=ranks_of(y)[None].astype("f4"), log_shares=np.zeros(1))
            probes.append(Probe(family(shuffled[k], columns), k, own, share / self.share))
        return Probes(probes, rows, (len(x.codes.margins), len(y.codes.margins)), self._scheme)

    @cached_property
    def _plans(self) -> list[Plan]:
        if self.design.held.weights is not None:  # searches take each row for one case
            return []
        if isinstance(self._scheme, SignFlips) and self._scheme.n_units < MIN_UNITS:
            return []
        plans, is_plain = [], type(self._scheme) is Permutations
        for own, other in (self.sides, self.sides[::-1]):
            if own.side.is_sketched or not len(other.linear):
                continue
            left: Indices = np.arange(len(own.codes.margins))
            if not isinstance(self._scheme, Permutations):  # which are exact, whatever is searched
                left = own.columns_left(self.design.held)
            for family in (Spectrum if is_plain else FineSpectrum, Neighbours, Parity):
                # The more there is to search, the less a share of α buys.
                if len(columns := family.columns_of(own.codes, left, len(other.wanted))):
                    share = family.share / (len(columns) * len(other.linear)) ** 0.5
                    share *= min(own.codes.n / FEW_ROWS, 1) ** 0.5
                    share *= ADJUSTED if self.design.covariates else 1
                    plans.append(Plan(family, own.index, columns, share))
        only = np.zeros(1, dtype=int)
        if is_plain and all(len(Grid.columns_of(side.codes, only, 1)) for side in self.sides):
            plans.append(Plan(Grid, 0, only, Grid.share))
        return plans

    @property
    def _is_wide(self) -> bool:
        return self.design.held.weights is None and any(s.side.is_sketched for s in self.sides)

    @cached_property
    def _scheme(self) -> Scheme:
        """A stream is searched in its sample, whose rows are exchangeable."""
        return Permutations(self.design.held.n) if self.design.stream else self.design.scheme

    @property
    def _max_rows(self) -> int:
        codes = self.sides[0].codes
        return MAX_DEVICE_ROWS if codes.table.device else max(MAX_ROWS, codes.n // THINNING)
