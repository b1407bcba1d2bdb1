"""A side of few columns has far fewer combinations of codes than a long table has rows."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple, Self

import numpy as np

from fsic.features.blocks import Side
from fsic.features.margins import Codes, Margin
from fsic.runtime.arrays import Features, Floats, Indices, batches

#: A table pays from so many rows for each cell, and may hold so many values.
MIN_ROWS_PER_CELL, MAX_VALUES = 3, 2**25


class Cells(NamedTuple):
    """The features of every combination. Looking them up takes a fifth of the time."""

    shape: tuple[int, ...]
    table: Floats

    @classmethod
    def of(cls, side: Side, margins: Sequence[Margin], n: int) -> Self | None:
        """If that pays on n rows."""
        size = prod(shape := tuple(len(margin.counts) for margin in margins))
        if size > min(n / MIN_ROWS_PER_CELL, MAX_VALUES / side.width):
            return None
        codes = np.indices(shape, np.uint8).reshape(len(shape), -1).T.copy()
        table = np.empty((size, side.width), np.float32)
        for part in batches(size, side.width):
            table[part] = side.features.compute(side.batch(codes[part]))
        return cls(shape, table)

    def of_rows(self, codes: Codes) -> Indices:
        """Each row's cell."""
        cells = np.zeros(codes.n, np.int32)
        for size, column in zip(self.shape, codes(slice(None)).T, strict=True):
            cells *= size
            cells += column
        return cells

    def features(self, cells: Indices) -> Features:
        return lambda rows: self.table.take(cells[rows], axis=0)
