"""The multiscale test, step by step. A single test, a screen and a stream all run this."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, Self, cast

import numpy as np

from fsic.combine.components import Components
from fsic.combine.statistic import CombinedStatistic, Leading
from fsic.engine.design import Design
from fsic.engine.searches import Searches
from fsic.engine.sides import both_sides, encoded, residualised, sides_of
from fsic.explain.dependence import ROWS, Dependence, SideRows, dependence_of, pattern_dependence
from fsic.features.blocks import Block, Side
from fsic.features.margins import Codes
from fsic.read.sample import Sample
from fsic.resample.permutations import PILOT_RESAMPLES
from fsic.resample.products import CrossProducts, Tabulated
from fsic.resample.pvalue import STOPPING, PValue, Stopping, bounded, rank_pvalues, resampling_test
from fsic.resample.scheme import Draw, Job
from fsic.resample.streamed import StreamedFlips, StreamedSide
from fsic.residualise.held import STORED_VALUES
from fsic.runtime.arrays import Floats, Indices
from fsic.runtime.workers import Workers
from fsic.search.family import Pattern
from fsic.search.side import Searched


class Observed(NamedTuple):
    """What the data show as they are paired, at the lag where they show most."""

    statistic: float
    products: list[Floats]
    leading: Leading
    lag: int = 0
    #: If a search found more than T did.
    pattern: Pattern | None = None

    def with_pattern(self, pattern: Pattern | None) -> "Observed":
        return self._replace(pattern=pattern, lag=pattern.lag) if pattern else self


@dataclass(frozen=True, eq=False)
class MultiscaleTest:
    codes: tuple[Codes, Codes]
    design: Design
    products: CrossProducts
    statistic: CombinedStatistic

    @classmethod
    def of(cls, sample: Sample, design: Design, rng: np.random.Generator, workers: Workers) -> Self:
        x, y = encoded(sample, rng, workers)
        test = cls.of_codes(x, y, design, rng, workers)
        if (stream := design.stream) is None:
            return test
        components, sides = test.statistic.components, []
        for schema, codes, side in ((stream.x, x, components.x), (stream.y, y, components.y)):
            schema = schema._replace(columns=codes.table.columns)
            sides.append(StreamedSide(schema, codes.margins, side, stream.n))
        scheme = replace(cast(StreamedFlips, design.scheme), sides=sides)
        return replace(test, design=replace(design, scheme=scheme))

    @classmethod
    def of_codes(
        cls, x: Codes, y: Codes, design: Design, rng: np.random.Generator, workers: Workers
    ) -> Self:
        return cls.of_sides((x, y), sides_of((x, y), design, workers), design, rng, workers)

    @classmethod
    def of_sides(
        cls,
        codes: tuple[Codes, Codes],
        sides: tuple[Side, Side],
        design: Design,
        rng: np.random.Generator,
        workers: Workers,
        among: frozenset[Block] | None = None,
    ) -> Self:
        (x, y), (a, b), n = codes, sides, design.scheme.n
        # Choose the pairs of kernels.
        is_tabulated = a.counts is not None and b.counts is not None
        components = (_cached_components if is_tabulated else Components)(
            a, b, n, design.linear_share, design.weigh, among
        )
        # Residualise their features.
        held, width = design.held.rest, max(components.x.width, components.y.width)
        is_busy = x.n * width > STORED_VALUES  # each side's own passes then take all threads
        both = map if is_busy else both_sides(workers, x.n, len(x.margins), len(y.margins))
        (f, x_moments), (g, y_moments) = both(
            lambda side: residualised(side[0], side[1], held.of_side(side[2]), workers),
            [(components.x, x, 0), (components.y, y, 1)],
        )
        products = CrossProducts(f, g, components.spans)
        # Combine the components, by their moments under the scheme's null.
        if is_tabulated and design.is_exchangeable:
            statistic = _cached_statistic(components, x_moments, y_moments, n)
            return cls(codes, design, products, statistic)
        job = Job(products, components.values, rng, workers)
        pilot = design.scheme.pilot(job, PILOT_RESAMPLES) if design.scheme.needs_pilot else None
        statistic = CombinedStatistic(
            components, x_moments, y_moments, n, pilot, design.scheme.mean_error
        )
        return cls(codes, design, products, statistic)

    def of_alike(self, x: Codes, y: Codes) -> Self:
        """The same test, of other single columns with the same margins."""
        f, g = (
            replace(cast(Tabulated, features), codes=codes.matrix[:, 0])
            for features, codes in ((self.products.x, x), (self.products.y, y))
        )
        return replace(self, codes=(x, y), products=CrossProducts(f, g, self.products.spans))

    def run(
        self, rng: np.random.Generator, workers: Workers, stopping: Stopping = STOPPING
    ) -> tuple[PValue, Observed]:
        return self.searched(*self.resampled(rng, workers, stopping), rng, workers, stopping)

    def resampled(
        self, rng: np.random.Generator, workers: Workers, stopping: Stopping
    ) -> tuple[PValue, Observed]:
        """T's own result."""
        seen: list[Observed] = []  # every stage has the same

        def observed(draw: Draw) -> Observed:
            seen[:] = seen or [self._observed(draw)]
            return seen[0]

        def bound(draw: Draw) -> float:
            statistic, scheme = self.statistic, self.design.scheme
            if scheme.bound_df == np.inf:
                return statistic.tail_bound(observed(draw).leading)
            values = statistic.components.values(draw.robust or draw.observed)[0]
            return len(scheme.lags) * statistic.tail_bound(
                statistic.largest(values), scheme.bound_df
            )

        job = Job(self.products, self.statistic, rng, workers)
        pvalue, draw = resampling_test(self.design.scheme, job, stopping, bound)
        return pvalue, observed(draw)

    @cached_property
    def searches(self) -> Searches:
        (x, y), components = self.codes, self.statistic.components
        sides = (
            Searched(0, x, components.x, self.products.x),
            Searched(1, y, components.y, self.products.y),
        )
        return Searches(sides, self.design)

    def searched(
        self,
        pvalue: PValue,
        seen: Observed,
        rng: np.random.Generator,
        workers: Workers,
        stopping: Stopping,
    ) -> tuple[PValue, Observed]:
        """From T's result to the test's."""
        pvalue, pattern = self.searches.combined(pvalue, rng, workers, stopping)
        return pvalue, seen.with_pattern(pattern)

    def run_pairings(self, pairings: Indices, null: Floats) -> Iterable[tuple[PValue, Observed]]:
        """Test many pairings of these two margins against one sorted null distribution."""
        products = self.products.paired(pairings, Workers(1))
        values = self.statistic.components.values(products)
        statistics = self.statistic.of_values(values)
        ranks = rank_pvalues(statistics, null).tolist()
        for k, leading in enumerate(self.statistic.leading(values)):
            pvalue = bounded(ranks[k], len(null), partial(self.statistic.tail_bound, leading))
            yield pvalue, Observed(statistics[k], [span[k : k + 1] for span in products], leading)

    def draw(self, count: int, rng: np.random.Generator, workers: Workers) -> Draw:
        return self.design.scheme.sampler(Job(self.products, self.statistic, rng, workers))(count)

    def observe(self, rng: np.random.Generator, workers: Workers) -> Observed:
        """Without any resampling."""
        seen = self._observed(self.draw(1, rng, workers))
        bound = PValue(self.statistic.tail_bound(seen.leading))
        return seen.with_pattern(self.searches.linked(bound, rng, workers)[1])

    def explain(self, seen: Observed, rng: np.random.Generator, max_rows: int = ROWS) -> Dependence:
        """What the test saw, on a few of its rows."""
        pattern = seen.pattern and seen.pattern.thinned(max_rows, rng)
        x_rows, y_rows = (
            pattern.rows if pattern else self.design.some_pairs(seen.lag, max_rows, rng)
        )
        x = SideRows(self.codes[0], self.products.x, x_rows)
        y = SideRows(self.codes[1], self.products.y, y_rows)
        if pattern:
            found = pattern_dependence(pattern, self.design.n, x, y)
        else:
            found = dependence_of(self.statistic, seen.products, seen.leading, x, y)
        if self.design.holds_nothing:
            return found
        held = self.design.held
        x_shown = held.of_side(0).shown(found.sample.x, x.codes.table, x_rows)
        y_shown = held.of_side(1).shown(found.sample.y, y.codes.table, y_rows)
        return replace(found, sample=Sample(x_shown, y_shown), held=held.take(x_rows))

    def _observed(self, draw: Draw) -> Observed:
        values = self.statistic.components.values(draw.standardised or draw.observed)
        (leading,) = self.statistic.leading(values)
        return Observed(draw.statistics[0], draw.observed, leading, draw.lag)


# For two single columns these depend only on the margins, which recur in screens and simulations.
_cached_components = lru_cache(maxsize=8)(Components)
_cached_statistic = lru_cache(maxsize=8)(CombinedStatistic)
