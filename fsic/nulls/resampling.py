"""Statistics under the pairings that a design allows, the observed pairing first."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from fsic.nulls.designs import Design, Serial
from fsic.nulls.pvalue import STAGES, Stages
from fsic.nulls.swaps import Products
from fsic.runtime.arrays import Floats, Indices, row_blocks
from fsic.runtime.workers import Workers

#: One statistic for each resample, from each block's resamples × p × q cross-products.
Statistic: TypeAlias = Callable[[list[Floats]], Floats]

#: The values in one orbit's products at most, and in a batch of orbits as a rule.
MOST_PRODUCTS, BATCH_VALUES = 2**23, 2**21
#: A pass over this many values of features is worth sharing among threads.
LONG_PASS = 2**24
#: With this many rows in each group, more shifts hardly lengthen a pass.
DEEP = 200


class ProductDraw:
    """Resamples a statistic of cross-products, by shifts of whole groups of rows where it can."""

    def __init__(
        self,
        products: Products,
        statistic: Statistic,
        design: Design,
        rng: np.random.Generator,
        workers: Workers,
    ) -> None:
        self.products, self.statistic, self.design = products, statistic, design
        self.rng, self.workers = rng, workers
        self._observed: list[Floats] = []
        #: The shift in time at which the observed statistic is largest.
        self.lag = 0
        if isinstance(design, Serial) and design.lags:
            lags = np.arange(-design.lags, design.lags + 1)
            self.lag = int(lags[self._in_time(design, lags).argmax()])

    @property
    def observed(self) -> list[Floats]:
        """The cross-products of the data as they are paired."""
        if not self._observed:
            design = self.design
            pairing: Indices = np.arange(design.n)[None]
            if isinstance(design, Serial):
                pairing = design.shifted(np.array([self.lag]))
            self._observed = self.products.paired(pairing, self.workers)
        return self._observed

    def stages(self, stages: Stages = STAGES) -> Stages:
        """The stages worth running: a pass over many rows costs the same with more shifts."""
        if not self.design.is_free or self.products.counts_faster(self.design.n, stages[0][0]):
            return stages
        free = min(self.design.n // DEEP, BATCH_VALUES // self.products.entries)
        return stages[max((j for j, (count, _) in enumerate(stages) if count <= free), default=0) :]

    def __call__(self, count: int) -> Floats:
        if isinstance(self.design, Serial):
            return self._windows(self.design, count)
        return self._orbits(count)

    def _windows(self, design: Serial, count: int) -> Floats:
        """Distinct shifts in time, each with the same search over lags as the data had."""
        others = 1 + self.rng.choice(
            design.period - 1, min(count, design.period) - 1, replace=False
        )
        windows = np.append(0, others)[:, None] + np.arange(-design.lags, design.lags + 1)
        shifts, index = np.unique(windows % design.period, return_inverse=True)
        return self._in_time(design, shifts)[index].max(axis=1)

    def _in_time(self, design: Serial, shifts: Indices) -> Floats:
        def statistics(part: slice) -> Floats:
            return self.statistic(self.products.paired(design.shifted(shifts[part]), self.workers))

        parts = row_blocks(len(shifts), self._batch(1))
        return np.concatenate(list(self.workers.map(statistics, parts)))

    def _orbits(self, count: int) -> Floats:
        # Every orbit has the same size, and all but the first start from a fresh pairing. So
        # under the null no position among the statistics is special, and the test is exact.
        deal = self.design.deal(min(count, self._most_groups), self.rng)
        parts = row_blocks(-(-count // deal.groups), self._batch(deal.groups))

        def orbits(part: slice, rng: np.random.Generator) -> Floats:
            y_rows = self.design.pairings(part.stop - max(part.start, 1), rng)
            if not self.design.is_free:
                y_rows = y_rows[:, deal.rows]
            if not part.start:
                y_rows = (
                    np.concatenate([deal.rows[None], y_rows]) if len(y_rows) else deal.rows[None]
                )
            products = self.products.shifted(deal, y_rows, self.workers)
            if not part.start:
                self._observed = [product[:1].copy() for product in products]
            return self.statistic(products)

        # With many rows the threads share each pass instead, which keeps their tasks short.
        pool = Workers(1) if self.design.n * self.products.width > LONG_PASS else self.workers
        return np.concatenate(list(pool.map_seeded(orbits, parts, self.rng)))

    @property
    def _most_groups(self) -> int:
        return max(1, MOST_PRODUCTS // self.products.entries)

    def _batch(self, groups: int) -> int:
        values = groups * self.products.entries + self.design.n * self.products.width
        return max(1, BATCH_VALUES // values)
