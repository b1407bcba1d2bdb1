"""Cross-products of two single columns, from a 2-D histogram of their codes."""

from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from fsic.nulls.swaps import Deal
from fsic.runtime.arrays import Array, Floats, Indices, Rows, blocks_of, take_rows
from fsic.runtime.workers import Workers


@dataclass(frozen=True, eq=False)
class Tabulated:
    """Features that depend on one byte a row."""

    codes: Array
    table: Array

    def __call__(self, rows: Rows) -> Array:
        return take_rows(self.table, take_rows(self.codes, rows))


def histogram_cost(x: Tabulated, y: Tabulated, n: int) -> int:
    """For one pairing, in units of counting one row, as measured."""
    return n + 2 * len(x.table) * len(y.table) + 5000


def counted(x: Tabulated, y: Tabulated, deal: Deal, y_rows: Indices, workers: Workers) -> Floats:
    """The products of all features, for the resamples of ``Products.shifted``."""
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
    return np.array(list(workers.map(products, tasks)))
