"""Sums over paired rows, from which a statistic follows, for many pairings at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, cast

import numpy as np

from fsic.nulls.histograms import Tabulated, counted, histogram_cost
from fsic.nulls.slides import Slide
from fsic.nulls.swaps import Block, Deal, spectra_of, walsh_hadamard
from fsic.runtime.arrays import (
    Array,
    Floats,
    Indices,
    Rows,
    blocks_of,
    is_numpy,
    like,
    namespace,
    on_host,
    row_blocks,
)
from fsic.runtime.workers import Workers

#: Centred float32 features of the given rows, as rows × features.
Features: TypeAlias = Callable[[Rows], Array]

VALUES_PER_TASK = 2**20
#: With fewer rows from each group in a task, adding up its spectra costs more than making them.
LEAST_DEPTH = 32
#: A slide's transform costs about as much as this many single pairings.
SLIDE_COST = 12


class Products(ABC):
    #: The values computed for each resample, and for each row.
    entries: int
    width: int

    @abstractmethod
    def shifted(self, deal: Deal, y_rows: Indices, workers: Workers) -> list[Floats]:
        """The sums under every shift, and within each shift for each row of ``y_rows``.

        A row of ``y_rows`` holds the partners of ``deal.rows``. The first shift moves nothing.
        """

    def paired(self, pairings: Indices, workers: Workers) -> list[Floats]:
        """The sums under each pairing (rows of y for the rows of x)."""
        n = pairings.shape[1]
        return self.shifted(Deal(np.arange(n), 1, n), pairings, workers)

    def slid(self, slide: Slide, workers: Workers) -> list[Floats]:
        """The sums under each of a slide's shifts."""
        parts = blocks_of(slide.count, slide.n * self.width, VALUES_PER_TASK)
        found = workers.map(lambda part: self.paired(slide.pairings(part), workers), parts)
        return list(map(np.concatenate, zip(*found, strict=True)))

    def counts_faster(self, n: int, groups: int) -> bool:
        """Whether a histogram of the rows for each shift costs less than the transform."""
        return False


class CrossProducts(Products):
    """Σ f(x) g(y)ᵀ for each block of features."""

    def __init__(self, x: Features, y: Features, blocks: Sequence[Block]) -> None:
        self.x, self.y, self.blocks = x, y, blocks
        self.entries = sum((a.stop - a.start) * (b.stop - b.start) for a, b in blocks)
        self.width = max(a.stop for a, _ in blocks) + max(b.stop for _, b in blocks)

    def shifted(self, deal: Deal, y_rows: Indices, workers: Workers) -> list[Floats]:
        if self.counts_faster(len(deal.rows), deal.groups):
            full = counted(cast(Tabulated, self.x), cast(Tabulated, self.y), deal, y_rows, workers)
            return [full[:, a, b] for a, b in self.blocks]
        most_rows = VALUES_PER_TASK // (self.width * len(y_rows))
        tasks = deal.parts(max(LEAST_DEPTH, most_rows // deal.groups) * deal.groups)
        parts = (workers.map if len(tasks) > 2 else map)(
            lambda task: self._spectra(deal.rows[task[0]], y_rows[:, task[0]], task[1]), tasks
        )
        blocks = [on_host(walsh_hadamard(spectrum)) for spectrum in _added(parts)]
        return [block.reshape(-1, *block.shape[2:]) for block in blocks]

    def slid(self, slide: Slide, workers: Workers) -> list[Floats]:
        passes, spans_series = slide.count // SLIDE_COST, 2 * slide.count * slide.step >= slide.n
        if not (passes and spans_series) or self.counts_faster(slide.n, passes):
            return super().slid(slide, workers)

        def spectra(places: slice) -> list[Array]:
            x_rows, y_rows = slide.rows(places)
            x = _shaped(self.x, np.minimum(x_rows, slide.n - 1))
            x = x * like((x_rows < slide.n)[..., None].astype(np.float32), x)
            return slide.spectra(x, _shaped(self.y, y_rows), self.blocks)

        depth = max(LEAST_DEPTH, VALUES_PER_TASK // (self.width * slide.count))
        parts = workers.map(spectra, row_blocks(slide.step, depth))
        return [on_host(slide.products(spectrum)) for spectrum in _added(parts)]

    def counts_faster(self, n: int, groups: int) -> bool:
        x, y = self.x, self.y
        if not (isinstance(x, Tabulated) and isinstance(y, Tabulated) and is_numpy(x.codes)):
            return False
        # In the same units, the transform costs about ``width`` a row.
        return (groups + 1) * histogram_cost(x, y, n) < self.width * n

    def _spectra(self, x_rows: Indices, y_rows: Indices, groups: int) -> list[Array]:
        x = _shaped(self.x, x_rows.reshape(1, -1, groups).transpose(2, 0, 1))
        y = _shaped(self.y, y_rows.reshape(len(y_rows), -1, groups).transpose(2, 0, 1))
        return spectra_of(x, y, self.blocks)


def _shaped(features: Features, rows: Indices) -> Array:
    values = features(rows.ravel())
    return namespace(values).reshape(values, (*rows.shape, -1))


def _added(parts: Iterator[list[Array]]) -> list[Array]:
    totals = next(parts)
    for part in parts:
        for total, spectrum in zip(totals, part, strict=True):
            total[: spectrum.shape[0], ...] += spectrum  # rows that stay have only frequency 0
    return totals
