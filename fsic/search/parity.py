"""Interactions of any order: the product of the signs of every set of columns."""

from math import comb

import numpy as np

from fsic.features.margins import Codes
from fsic.resample.products import walsh_hadamard
from fsic.runtime.arrays import Floats, Indices, midranks
from fsic.search.family import Family, Shuffled
from fsic.search.tails import normal_log_tail

MIN_ROWS, MAX_SETS, MAX_RESPONSES = 50, 2**16, 16
#: Lower orders are left to T's own products, as are all orders in fewer columns.
MIN_ORDER, MIN_COLUMNS = 3, 4


class Parity(Family):
    """One Walsh-Hadamard transform of a response's sums by orthant gives all the products."""

    share = 0.015

    @classmethod
    def columns_of(cls, codes: Codes, columns: Indices, responses: int) -> Indices:
        is_affordable = responses << len(columns) <= MAX_SETS and responses <= MAX_RESPONSES
        is_useful = codes.n >= MIN_ROWS and len(columns) >= MIN_COLUMNS
        return columns if is_affordable and is_useful else columns[:0]

    def __init__(self, side: Shuffled, columns: Indices) -> None:
        self.columns, width = columns, len(columns)
        signs = [(midranks(side.codes.margins[j].counts) > 0.5)[side.matrix[:, j]] for j in columns]
        self.orthants = (1 << np.arange(width)) @ np.array(signs)
        self.cost = 4 + (4 << width) // len(side.rows)
        # The sets, by their number of columns.
        orders = np.bitwise_count(np.arange(1 << width))
        counts = np.array([comb(width, k) for k in range(MIN_ORDER, width + 1)])
        self.sets = orders.argsort(kind="stable")[-counts.sum() :]
        self.starts, self.log_shares = counts.cumsum() - counts, -np.log(counts * len(counts))

    def logs(self, responses: Floats, coarseness: Floats) -> Floats:
        *shape, n = responses.shape
        largest = np.maximum.reduceat(self._products(responses.reshape(-1, n)), self.starts)
        z = largest.T.reshape(*shape, -1) / n**0.5
        return normal_log_tail(z, coarseness[:, None] / n**0.5) + self.log_shares

    def feature(self, response: Floats, kernel: int) -> tuple[Floats, Indices]:
        products = np.split(self._products(response[None])[:, 0], self.starts[1:])[kernel]
        best = self.sets[self.starts[kernel] + products.argmax()]
        is_used = (best >> np.arange(len(self.columns))) % 2 == 1
        return np.bitwise_count(self.orthants & best) % 2.0, self.columns[is_used]

    def _products(self, responses: Floats) -> Floats:
        """Sets × responses, without their signs."""
        sums = [np.bincount(self.orthants, row, 1 << len(self.columns)) for row in responses]
        return np.abs(walsh_hadamard(np.stack(sums, axis=1, dtype=np.float32))[self.sets])
