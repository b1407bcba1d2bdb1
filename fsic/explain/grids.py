"""A table of two binned columns, at many resolutions at once."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from fsic.explain.binned import Binned, Key
from fsic.runtime.arrays import Floats, Indices, ranges

#: A grid may have so many cells for each row, within these limits.
CELLS_PER_ROW, MIN_CELLS, MAX_CELLS = 2, 64, 2**14


class Runs(NamedTuple):
    """A column's partitions into ever twice as many runs of bins, end to end."""

    starts: Indices
    stops: Indices
    sizes: tuple[int, ...]

    @classmethod
    @lru_cache(maxsize=1024)
    def of(cls, column: Key, least: int, most: float) -> Self:
        found, size = [column.edges(count := least)], len(np.frombuffer(column.shares))
        while count < min(size, most):
            edges = column.edges(count := 2 * count)
            if len(edges) > 1.3 * len(found[-1]) or count >= size:
                found.append(edges)
        starts, stops = (np.concatenate([e[k : len(e) - 1 + k] for e in found]) for k in (0, 1))
        return cls(starts, stops, tuple(len(edges) - 1 for edges in found))

    def sums(self, values: Floats) -> Floats:
        """Of a value for each bin, over each run."""
        totals = np.concatenate([[0], values.cumsum()])
        return np.asarray(totals[self.stops] - totals[self.starts])

    def by_partition(self, values: Floats) -> Floats:
        """Of a value for each run, over each partition."""
        return np.add.reduceat(values, np.cumsum([0, *self.sizes[:-1]]))


class Grids(NamedTuple):
    """Each grid crosses a partition of x with one of y. Their cells lie end to end."""

    x: Runs
    y: Runs
    #: Each grid's partitions and its first cell, and each cell's runs.
    x_partitions: Indices
    y_partitions: Indices
    firsts: Indices
    i: Indices
    j: Indices

    @classmethod
    def of(cls, x: Binned, y: Binned, n: float, least: int = 4) -> Self:
        """Those that n rows can fill, from ``least`` runs a side."""
        most = int(min(max(CELLS_PER_ROW * n, MIN_CELLS), MAX_CELLS))
        if n and x.column.is_category and y.column.is_category:  # merged levels can hide anything
            most = max(most, min(x.size * y.size, MAX_CELLS))
        across, up = (
            Runs.of(x.key, least, most / min(y.size, 4)),
            Runs.of(y.key, least, most / min(x.size, 4)),
        )
        return cls(across, up, *_layout(across.sizes, up.sizes, most))

    def cells(self, table: Floats) -> Floats:
        """The sum of a bins × bins table in each cell."""
        totals = np.zeros((len(table) + 1, width := table.shape[1] + 1))
        np.cumsum(table.cumsum(axis=1), axis=0, out=totals[1:, 1:])
        top, bottom = (ends[self.i] * width for ends in (self.x.starts, self.x.stops))
        left, right = (ends[self.j] for ends in (self.y.starts, self.y.stops))
        inner = totals.take(bottom + right) - totals.take(bottom + left)
        return np.asarray(inner - totals.take(top + right) + totals.take(top + left))

    def products(self, x: Floats, y: Floats) -> Floats:
        """The same for the outer product of a value for each bin of x and of y."""
        return np.asarray(self.x.sums(x)[self.i] * self.y.sums(y)[self.j])

    def by_grid(self, values: Floats) -> Floats:
        """The sum over each grid of a value for each cell."""
        return np.add.reduceat(values, self.firsts)


@lru_cache(maxsize=64)
def _layout(
    x_sizes: tuple[int, ...], y_sizes: tuple[int, ...], most: int
) -> tuple[Indices, Indices, Indices, Indices, Indices]:
    heights, widths = np.array(x_sizes), np.array(y_sizes)
    a, b = np.nonzero(np.outer(heights, widths) <= most)
    sizes, row_widths = heights[a] * widths[b], widths[b].repeat(heights[a])
    i = ranges((heights.cumsum() - heights)[a], heights[a]).repeat(row_widths)
    j = ranges((widths.cumsum() - widths)[b].repeat(heights[a]), row_widths)
    return a, b, sizes.cumsum() - sizes, i, j
