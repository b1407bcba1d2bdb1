"""Cross-products of x's and y's features under many pairings, for about the price of one.

Rows are partitioned at random into G = 2^k cells. Shift h pairs x's cell g with y's cell g XOR h.
The G shifts form a group, and their cross-products are one dyadic convolution, which the
Walsh-Hadamard transform turns into one real matrix product per frequency.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from math import prod
from typing import NamedTuple, cast

import numpy as np

from fsic.resample.tiles import Span, Tiles
from fsic.runtime.arrays import (
    Array,
    Features,
    Floats,
    Indices,
    Rows,
    batches,
    is_numpy,
    like,
    namespace,
    on_host,
    slices,
    take_rows,
)
from fsic.runtime.workers import Workers

#: With fewer rows from each cell in a task, adding up its spectra costs more than making them.
MIN_DEPTH = 32
#: The transform multiplies by Hadamard matrices of at most 2 to this power.
RADIX_BITS = 4


class Partition(NamedTuple):
    """Among the first ``n_moving`` rows, each run of ``cells`` has one row from every cell."""

    rows: Indices
    cells: int
    n_moving: int

    def parts(self, size: int) -> list[tuple[slice, int]]:
        """Runs of about ``size`` rows and their number of cells; the rows that stay have one."""
        moving = slices(self.n_moving, max(1, size // self.cells) * self.cells)
        staying = (slice(at, at + size) for at in range(self.n_moving, len(self.rows), size))
        return [(rows, self.cells) for rows in moving] + [(rows, 1) for rows in staying]


@dataclass(frozen=True, eq=False)
class Tabulated:
    """Features that depend on one byte a row."""

    codes: Array
    table: Array

    def __call__(self, rows: Rows) -> Array:
        return take_rows(self.table, take_rows(self.codes, rows))


class Products(ABC):
    """Sums over paired rows, from which a statistic follows."""

    #: The values computed for each resample, and for each row.
    entries: int
    width: int

    @abstractmethod
    def shifted(self, partition: Partition, y_rows: Indices, workers: Workers) -> list[Floats]:
        """The sums under every shift, and within each shift for each row of ``y_rows``.

        A row of ``y_rows`` holds the partners of ``partition.rows``. Shift 0 moves nothing.
        """

    def paired(self, pairings: Indices, workers: Workers) -> list[Floats]:
        """The sums under each pairing, which gives the row of y for each row of x."""
        count, n = pairings.shape
        whole, parts = Partition(np.arange(n), 1, n), workers.batches(count, n * self.width)
        found = workers.map(lambda part: self.shifted(whole, pairings[part], workers), parts)
        return list(map(np.concatenate, zip(*found, strict=True)))

    def prefers_counting(self, n: int, count: int) -> bool:
        """Whether a histogram of the rows for each of some pairings costs less than a transform."""
        return False


class CrossProducts(Products):
    """Σ_i f(x_i) g(y_i)ᵀ, in each span."""

    def __init__(self, x: Features, y: Features, spans: Sequence[Span]) -> None:
        self.x, self.y, self.spans = x, y, spans
        self.entries = sum((a.stop - a.start) * (b.stop - b.start) for a, b in spans)
        self.width = max(a.stop for a, _ in spans) + max(b.stop for _, b in spans)

    @cached_property
    def tiles(self) -> Tiles:
        return Tiles(self.spans)

    def shifted(self, partition: Partition, y_rows: Indices, workers: Workers) -> list[Floats]:
        if self.prefers_counting(len(partition.rows), partition.cells):
            full = self._counted(partition, y_rows, workers)
            return [full[:, a, b] for a, b in self.spans]

        def spectra(task: tuple[slice, int]) -> list[Array]:
            rows, cells = task
            x, y = (
                features_at(f, r[:, rows].reshape(len(r), -1, cells).transpose(2, 0, 1))
                for f, r in ((self.x, partition.rows[None]), (self.y, y_rows))
            )
            return self.tiles.products(walsh_hadamard(x, inverse=True), walsh_hadamard(y))

        depth = workers.task_values // (self.width * len(y_rows) * partition.cells)
        tasks = partition.parts(max(MIN_DEPTH, depth) * partition.cells)
        totals = added((workers.map if len(tasks) > 2 else map)(spectra, tasks))
        found = [on_host(walsh_hadamard(total)).reshape(-1, *total.shape[2:]) for total in totals]
        return self.tiles.by_span(found)

    def paired(self, pairings: Indices, workers: Workers) -> list[Floats]:
        """For two single columns, y's features are first summed within each of x's codes."""
        if not (isinstance(x := self.x, Tabulated) and isinstance(y := self.y, Tabulated)):
            return super().paired(pairings, workers)
        from scipy.sparse import csr_array

        order, sizes = x.codes.argsort(), np.bincount(x.codes, minlength=len(x.table))
        found = []
        for part in batches(len(pairings), len(order) + len(sizes) * self.width):
            codes = y.codes[pairings[part].take(order, axis=1)]
            starts = np.append(0, np.tile(sizes, len(codes)).cumsum())
            counts = np.ones(codes.size, np.float32), codes.ravel().astype(starts.dtype), starts
            sums = csr_array(counts, shape=(len(starts) - 1, len(y.table))) @ y.table
            found.append(self.tiles.products(x.table, sums.reshape(len(codes), len(sizes), -1)))
        return self.tiles.by_span([*map(np.concatenate, zip(*found, strict=True))])

    def prefers_counting(self, n: int, count: int) -> bool:
        x, y = self.x, self.y
        if not (isinstance(x, Tabulated) and isinstance(y, Tabulated) and is_numpy(x.codes)):
            return False
        # Measured costs, in units of counting one row.
        return (count + 1) * (n + 2 * len(x.table) * len(y.table) + 5000) < self.width * n

    def _counted(self, partition: Partition, y_rows: Indices, workers: Workers) -> Floats:
        """For two single columns: the products of all features, from their contingency tables."""
        x, y = cast(Tabulated, self.x), cast(Tabulated, self.y)
        (rows, cells, n_moving), shape = partition, (len(x.table), len(y.table))
        x_keys, y_keys = x.codes[rows].astype(np.uint16) * np.uint16(shape[1]), y.codes[y_rows]
        x_cells, y_cells = (
            keys[..., :n_moving].reshape(*keys.shape[:-1], -1, cells).mT.copy()
            for keys in (x_keys, y_keys)
        )

        def products(task: tuple[int, int]) -> Floats:
            shift, pairing = task
            moved = (x_cells + y_cells[pairing, np.arange(cells) ^ shift]).ravel()
            pieces = [moved[part] for part in batches(n_moving, 1)]
            pieces.append(x_keys[n_moving:] + y_keys[pairing, n_moving:])
            counts = sum(np.bincount(piece, minlength=prod(shape)) for piece in pieces)
            return x.table.T @ (np.reshape(counts, shape).astype(np.float32) @ y.table)

        return np.array([*workers.map(products, [*product(range(cells), range(len(y_rows)))])])


def features_at(features: Features, rows: Indices) -> Array:
    """For an array of rows of any shape, with the features along a further axis."""
    values = features(rows.ravel())
    return namespace(values).reshape(values, (*rows.shape, -1))


def added(parts: Iterator[list[Array]]) -> list[Array]:
    totals = next(parts)
    for part in parts:
        for total, more in zip(totals, part, strict=True):
            total[: more.shape[0], ...] += more  # rows that stay have only frequency 0
    return totals


def walsh_hadamard(array: Array, inverse: bool = False) -> Array:
    """The transform along the first axis, as products with small Hadamard matrices."""
    xp, shape, before = namespace(array), array.shape, 1
    for matrix in _hadamard_factors(shape[0], inverse):
        array = like(matrix, array) @ xp.reshape(array, (before, len(matrix), -1))
        before *= len(matrix)
    return xp.reshape(array, shape)


@cache
def _hadamard_factors(size: int, inverse: bool) -> list[Floats]:
    bits = size.bit_length() - 1
    passes, factors = -(-bits // RADIX_BITS), []
    for done in range(passes):
        index = np.arange(2 ** ((bits + done) // passes))
        signs = np.where(np.bitwise_count(index[:, None] & index) % 2, -1, 1)
        factors.append((signs / len(index) if inverse else signs).astype(np.float32))
    return factors
