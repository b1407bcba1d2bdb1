"""Statistics under the pairings that a design allows, the observed pairing first."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from fsic.nulls.designs import Design
from fsic.nulls.products import Products
from fsic.nulls.pvalue import STAGES, Stages
from fsic.nulls.serial import Serial
from fsic.nulls.slides import Slide
from fsic.runtime.arrays import Floats, Indices, blocks_of, row_blocks
from fsic.runtime.workers import Workers

#: One statistic, or a row of them, for each resample, from each block's resamples × p × q products.
Statistic: TypeAlias = Callable[[list[Floats]], Floats]

#: The values in one orbit's products at most, and in a batch of orbits as a rule.
MOST_PRODUCTS, BATCH_VALUES = 2**23, 2**21
#: A pass over this many values of features is worth sharing among threads.
LONG_PASS = 2**24
#: With this many rows in each group, more shifts hardly lengthen a pass.
DEEP = 200
MOST_SLID = 256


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
        self._most_shifts = max(1, MOST_PRODUCTS // products.entries)
        # With many rows the threads share each pass, which keeps their tasks short.
        self._passes = Workers(1) if design.n * products.width > LONG_PASS else workers

    @cached_property
    def lag(self) -> int:
        """The shift in time at which the observed statistic is largest."""
        if not (isinstance(self.design, Serial) and self.design.lags):
            return 0
        lags = np.arange(-self.design.lags, self.design.lags + 1)
        parts = row_blocks(len(lags), self._most_shifts)
        slides = [self.design.slide(int(lags[part][0]), 1, len(lags[part])) for part in parts]
        return int(lags[np.concatenate(self._slid(slides)).argmax()])

    @property
    def observed(self) -> list[Floats]:
        """The cross-products of the data as they are paired."""
        if not self._observed:
            rows: Indices = np.arange(self.design.n)[None]
            if isinstance(self.design, Serial):
                rows = self.design.mirrored(rows + self.lag)
            self._observed = self.products.paired(rows, self.workers)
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
        return self._orbits(count, observed=True)

    def pilot(self, count: int) -> Floats:
        """Statistics that show the null's spread, whether or not x and y are dependent."""
        if not isinstance(self.design, Serial):
            return self._orbits(count, observed=False)
        n = self.design.n
        parts = row_blocks(min(count, n), self._most_shifts)
        sizes = [part.stop - part.start for part in parts]
        firsts = self.rng.integers(n, size=len(sizes)).tolist()
        slides = [
            Slide(n, self.design.backwards, first, n // size, size)
            for first, size in zip(firsts, sizes, strict=True)
        ]
        return np.concatenate(self._slid(slides))

    def _orbits(self, count: int, observed: bool) -> Floats:
        # Every orbit has the same size, and all but the first start from a fresh pairing. So
        # under the null no position among the statistics is special, and the test is exact.
        deal = self.design.deal(min(count, self._most_shifts), count, self.rng)

        def orbits(part: slice, rng: np.random.Generator) -> Floats:
            is_first = observed and not part.start
            y_rows = self.design.pairings(part.stop - part.start - is_first, rng)
            if not self.design.is_free:
                y_rows = y_rows[:, deal.rows]
            if is_first:
                y_rows = np.vstack([deal.rows, y_rows]) if len(y_rows) else deal.rows[None]
            products = self.products.shifted(deal, y_rows, self.workers)
            if is_first:
                self._observed = [product[:1].copy() for product in products]
            return self.statistic(products)

        values = deal.groups * self.products.entries + self.design.n * self.products.width
        parts = blocks_of(-(-count // deal.groups), values, BATCH_VALUES)
        return np.concatenate(list(self._passes.map_seeded(orbits, parts, self.rng)))

    def _windows(self, design: Serial, count: int) -> Floats:
        """Distinct shifts in time, each with the same search over lags as the data had."""
        count, most = min(count, design.period), min(MOST_SLID, self._most_shifts)
        grids = -(-count // most)
        size = min(-(-count // grids), design.period // grids)
        step = design.period // size
        starts = self.rng.choice(step, grids, replace=False)
        shifts = self.rng.permutation((starts[:, None] + step * np.arange(size)).ravel())
        # The data take a random place among the shifts, so theirs is not special.
        windows = (shifts - shifts[0])[:, None] + np.arange(-design.lags, design.lags + 1)

        needed, index = np.unique(windows, return_inverse=True)
        order = np.argsort(needed % step, kind="stable")
        runs = np.split(needed[order], np.flatnonzero(np.diff(needed[order]) != step) + 1)
        slides = [design.slide(int(run[0]), step, len(run)) for run in runs]
        return np.concatenate(self._slid(slides))[order.argsort()][index].max(axis=1)

    def _slid(self, slides: list[Slide]) -> list[Floats]:
        def statistics(slide: Slide) -> Floats:
            return self.statistic(self.products.slid(slide, self.workers))

        return list(self._passes.map(statistics, slides))
