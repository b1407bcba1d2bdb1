"""Cross-products of x's and y's features under many pairings, for about the price of one.

Rows are dealt into G = 2^k groups, which sit on the corners of a k-dimensional cube. A cyclic
shift along each of its axes sends y's group g to x's group g XOR h. The G shifts form a group,
and their cross-products are one circular correlation, which the Walsh-Hadamard transform (the
Fourier transform of the cube, all real) turns into one matrix product per frequency.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple, TypeAlias, cast

import numpy as np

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
    take_rows,
)
from fsic.runtime.workers import Workers

#: Centred float32 features of the given rows, as rows × features.
Features: TypeAlias = Callable[[Rows], Array]
#: The features of x and of y whose products are wanted.
Block: TypeAlias = tuple[slice, slice]

VALUES_PER_TASK = 2**20
#: With fewer rows from each group in a task, adding up its spectra costs more than making them.
LEAST_DEPTH = 32
#: A histogram's own products cost as much as counting this many rows.
HISTOGRAM_ROWS = 100_000
#: The transform multiplies by Hadamard matrices of at most 2 to this power.
RADIX_BITS = 4


@dataclass(frozen=True, eq=False)
class Tabulated:
    """Features that depend on one byte a row."""

    codes: Array
    table: Array

    def __call__(self, rows: Rows) -> Array:
        return take_rows(self.table, take_rows(self.codes, rows))


class Deal(NamedTuple):
    """Each run of ``groups`` among the first ``dealt`` rows has one row from every group."""

    rows: Indices
    groups: int
    dealt: int

    def parts(self, size: int) -> list[tuple[slice, int]]:
        """Runs of about ``size`` rows and their number of groups; the rows that stay have one."""
        moving = row_blocks(self.dealt, max(1, size // self.groups) * self.groups)
        staying = (slice(at, at + size) for at in range(self.dealt, len(self.rows), size))
        return [(rows, self.groups) for rows in moving] + [(rows, 1) for rows in staying]


class Products(ABC):
    """Sums over paired rows, from which a statistic follows, for many pairings at once."""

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
            return self._counted(deal, y_rows, workers)
        most_rows = VALUES_PER_TASK // (self.width * len(y_rows))
        tasks = deal.parts(max(LEAST_DEPTH, most_rows // deal.groups) * deal.groups)
        parts = (workers.map if len(tasks) > 2 else map)(
            lambda task: self._spectra(deal.rows[task[0]], y_rows[:, task[0]], task[1]), tasks
        )
        spectra = next(parts)
        for part in parts:
            for total, spectrum in zip(spectra, part, strict=True):
                total[: spectrum.shape[0], ...] += spectrum  # rows that stay are frequency 0
        blocks = [on_host(walsh_hadamard(spectrum)) for spectrum in spectra]
        return [block.reshape(-1, *block.shape[2:]) for block in blocks]

    def counts_faster(self, n: int, groups: int) -> bool:
        tabulated = all(isinstance(f, Tabulated) and is_numpy(f.codes) for f in (self.x, self.y))
        return tabulated and groups * (n + HISTOGRAM_ROWS) < self.width * n

    def _counted(self, deal: Deal, y_rows: Indices, workers: Workers) -> list[Floats]:
        x, y = cast(Tabulated, self.x), cast(Tabulated, self.y)
        cells, groups = (len(x.table), len(y.table)), np.arange(deal.groups)
        x_keys, y_keys = x.codes[deal.rows].astype(np.uint16) * np.uint16(cells[1]), y.codes[y_rows]

        def by_group(keys: Indices) -> Indices:
            return keys[..., : deal.dealt].reshape(*keys.shape[:-1], -1, deal.groups).mT.copy()

        x_dealt, y_dealt = by_group(x_keys), by_group(y_keys)

        def products(task: tuple[int, int]) -> Floats:
            shift, pairing = task
            moved = (x_dealt + y_dealt[pairing, groups ^ shift]).ravel()
            pieces = [moved[part] for part in blocks_of(deal.dealt, 1)]
            pieces.append(x_keys[deal.dealt :] + y_keys[pairing, deal.dealt :])
            counts = sum(np.bincount(piece, minlength=prod(cells)) for piece in pieces)
            return x.table.T @ (np.reshape(counts, cells).astype(np.float32) @ y.table)

        tasks = list(product(range(deal.groups), range(len(y_rows))))
        full = np.array(list(workers.map(products, tasks)))
        return [full[:, a, b] for a, b in self.blocks]

    def _spectra(self, x_rows: Indices, y_rows: Indices, groups: int) -> list[Array]:
        def by_group(features: Features, rows: Indices) -> Array:
            rows = rows.reshape(len(rows), -1, groups).transpose(2, 0, 1)
            values = features(rows.ravel())
            return namespace(values).reshape(values, (*rows.shape, -1))

        return spectra_of(by_group(self.x, x_rows[None]), by_group(self.y, y_rows), self.blocks)


def spectra_of(x: Array, y: Array, blocks: Sequence[Block]) -> list[Array]:
    """For features as groups × pairings × rows × features: the transforms of their products.

    They add up over runs of rows, and ``walsh_hadamard`` turns a sum into the products by shift.
    """
    x, y = walsh_hadamard(x, inverse=True).mT, walsh_hadamard(y)
    return [x[..., a, :] @ y[..., b] for a, b in blocks]


def walsh_hadamard(array: Array, inverse: bool = False) -> Array:
    """The transform along the first axis, as products with small Hadamard matrices."""
    xp, shape, before = namespace(array), array.shape, 1
    for matrix in _factors(shape[0], inverse):
        array = like(matrix, array) @ xp.reshape(array, (before, len(matrix), -1))
        before *= len(matrix)
    return xp.reshape(array, shape)


@cache
def _factors(size: int, inverse: bool) -> list[Floats]:
    bits = size.bit_length() - 1
    passes, factors = -(-bits // RADIX_BITS), []
    for done in range(passes):
        index = np.arange(2 ** ((bits + done) // passes))
        signs = np.where(np.bitwise_count(index[:, None] & index) % 2, -1, 1)
        factors.append((signs / len(index) if inverse else signs).astype(np.float32))
    return factors
