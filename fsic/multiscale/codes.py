"""A side's rows as one byte for each column."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fsic.inputs.table import Table
from fsic.multiscale.margins import BINS, Margin, level_margin, rank_margin, ranked
from fsic.runtime.arrays import (
    Array,
    Indices,
    Rows,
    blocks_of,
    is_sparse,
    like,
    namespace,
    on_host,
    take_rows,
)
from fsic.runtime.workers import Workers, interruptible

#: Joint views are fitted to this many rows at most.
FIT_ROWS = 2048
#: Up to this length, sorting a column's rows is faster than searching for each one's bin.
SHORT = 2**17
#: The levels that a side's categories may keep apart between them, and that each keeps at least.
SHARED_LEVELS, LEAST_LEVELS = 512, 16


@dataclass(frozen=True, eq=False)
class Codes:
    #: Rows × columns. A sparse matrix holds each code XOR the code of zero.
    matrix: Array
    margins: list[Margin]
    zeros: Indices | None = None
    #: One more column, such as each row's stratum.
    extra: Indices | None = None

    @property
    def n(self) -> int:
        return int(self.matrix.shape[0])

    def __call__(self, rows: Rows) -> Array:
        codes = take_rows(self.matrix, rows)
        if self.zeros is not None:
            codes = codes.toarray() ^ self.zeros
        if self.extra is not None:
            codes = namespace(codes).concat([codes, like(self.extra[rows, None], codes)], axis=1)
        return codes

    @cached_property
    def canonical_rows(self) -> Indices:
        """A sample chosen by a hash of the rows' values, and so the same under any row order."""
        width = self.matrix.shape[1] + (self.extra is not None)
        # Whole numbers this small add up exactly, in whatever order BLAS takes them.
        weights = np.random.default_rng(0).integers(2**44 // width, size=width).astype(float)
        blocks = interruptible(blocks_of(self.n, width))
        keys = np.concatenate([on_host(self(rows)) @ weights for rows in blocks]).astype(np.uint64)
        for _ in range(2):
            keys *= np.uint64(0x9E3779B97F4A7C15)
            keys ^= keys >> np.uint64(29)
        return keys.argsort()[:: -(-self.n // FIT_ROWS)]


def coded(table: Table, rng: np.random.Generator, workers: Workers) -> Codes:
    """Fit a margin to each column, and encode the rows."""
    most_levels = min(max(SHARED_LEVELS // len(table.axes), LEAST_LEVELS), BINS - 1)
    margins: dict[int, Margin] = {}
    for j, axis in enumerate(table.axes):
        if axis.is_category and np.count_nonzero(counts := np.bincount(table.values(axis))) > 2:
            margins[j] = level_margin(counts, most_levels, rng)
    numbers = [j for j in range(len(table.axes)) if j not in margins]
    if table.n > SHORT or is_sparse(table.data) or table.device:
        margins |= {j: rank_margin(table.values(table.axes[j])) for j in interruptible(numbers)}
        return encoded(table, [margins[j] for j in range(len(table.axes))])

    codes = np.empty((len(table.axes), table.n), dtype=np.uint8)
    for j, margin in margins.items():
        codes[j] = margin.encode(table.values(table.axes[j]))
    batches = _batches([table.values(axis) for axis in table.axes], numbers)
    sorted_batches = workers.map(lambda batch: ranked(np.array([*batch.values()])), batches)
    for batch, (found, block) in zip(batches, sorted_batches, strict=True):
        margins |= zip(batch, found, strict=True)
        codes[list(batch)] = block
    return Codes(np.ascontiguousarray(codes.T), [margins[j] for j in range(len(table.axes))])


def _batches(columns: list[Any], chosen: list[int]) -> list[dict[int, Any]]:
    """Columns of one type, in batches that can be sorted together."""
    by_type = defaultdict(list)
    for j in chosen:
        by_type[columns[j].dtype].append(j)
    return [
        {j: columns[j] for j in alike[part]}
        for alike in by_type.values()
        for part in blocks_of(len(alike), len(columns[0]), SHORT // 2)
    ]


def encoded(table: Table, margins: list[Margin]) -> Codes:
    """The rows under margins that are fitted already."""
    pairs = zip(interruptible(table.axes), margins, strict=True)
    columns = (margin.encode(table.values(axis)) for axis, margin in pairs)
    if not is_sparse(table.data) or len(margins) == 1:
        found = list(columns)
        return Codes(namespace(found[0]).stack(found, axis=1), margins)
    from scipy.sparse import csc_array

    zeros = np.concatenate([margin.encode(np.zeros(1)) for margin in margins])
    values, rows = [], []
    for column, zero in zip(columns, zeros, strict=True):
        rows.append(np.flatnonzero(column != zero))
        values.append(column[rows[-1]] ^ zero)
    starts = np.cumsum([0, *map(len, rows)])
    matrix = csc_array((np.concatenate(values), np.concatenate(rows), starts), shape=table.shape)
    return Codes(matrix.tocsr(), margins, zeros)
