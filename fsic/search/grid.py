"""Fine cells on both sides at once, for a pattern that moves no mean and no spread.

Any dependence makes rows share the cells of a fine enough grid more often than chance does.
"""

from dataclasses import replace
from math import exp, expm1, lgamma

import numpy as np

from fsic.combine.statistic import bennett
from fsic.features.margins import Codes
from fsic.runtime.arrays import Floats, Indices
from fsic.search.family import Family, Shuffled

#: The coarsest grid has √n cells a side, or as many as T's cosines; the others so many times more.
MIN_CELLS, REFINEMENTS = 64, (1, 3, 9)
#: The rows in a cell of one side.
MIN_DEPTH = 8


class Grid(Family):
    """Counts the occupied cells. For two single columns; the response is the other one's rank."""

    share = 0.005

    @classmethod
    def columns_of(cls, codes: Codes, columns: Indices, responses: int) -> Indices:
        margin, is_long = codes.margins[0], codes.n >= MIN_CELLS * MIN_DEPTH
        is_fine = not margin.has_levels and len(margin.counts) > MIN_CELLS
        return columns if len(codes.margins) == 1 and is_long and is_fine else columns[:0]

    def __init__(self, side: Shuffled, columns: Indices) -> None:
        self.columns, self.ranks, n = columns, ranks_of(side), len(side.rows)
        depths = [int(n / max(MIN_CELLS, n**0.5) / factor) for factor in REFINEMENTS]
        self.depths = [depth for depth in depths if depth >= MIN_DEPTH]
        self.means, self.deviations = np.array([_occupancy(n, d) for d in self.depths]).T
        self.cost = 3 * len(self.depths)

    def logs(self, responses: Floats, coarseness: Floats) -> Floats:
        cells = (np.sort(self._cells(responses, depth), axis=-1) for depth in self.depths)
        occupied = np.stack([1 + (c[..., 1:] != c[..., :-1]).sum(axis=-1) for c in cells], axis=-1)
        z = np.maximum(self.means - occupied, 0) / self.deviations
        return bennett(z * z / 2 + np.log(2 + 2 * z), 1 / self.deviations) - np.log(
            len(self.depths)
        )

    def feature(self, response: Floats, kernel: int) -> tuple[Floats, Indices]:
        """The response in the fullest cell of each row's strip."""
        depth = self.depths[kernel]
        cells, size = self._cells(response, depth), len(response) // depth + 1
        distinct, counts = np.unique(cells, return_counts=True)
        fullest = np.zeros(size)
        strips, places = np.divmod(distinct[counts.argsort()], size)
        fullest[strips] = places
        return fullest[self.ranks // depth], self.columns

    def _cells(self, ranks: Floats, depth: int) -> Indices:
        size = len(self.ranks) // depth + 1
        return self.ranks // depth * size + ranks.astype(np.int32) // depth


def ranks_of(side: Shuffled) -> Indices:
    """Of a single column, from 0, with ties broken at random."""
    ranks = np.empty(len(side.rows), dtype=np.int32)
    # Both sides have the rows in one order, which must not break the ties of both.
    again = side.rng.permutation(len(ranks))
    ranks[again[replace(side, rows=side.rows[again]).order(0)]] = np.arange(
        len(ranks), dtype=np.int32
    )
    return ranks


def _occupancy(n: int, depth: int) -> tuple[float, float]:
    """The exact mean of the number of occupied cells, and about its standard deviation."""

    def occupied(a: int, b: int) -> float:  # from the hypergeometric chance of no row
        return -expm1(lgamma(n - a + 1) + lgamma(n - b + 1) - lgamma(n - a - b + 1) - lgamma(n + 1))

    (count, rest), rate = divmod(n, depth), depth**2 / n
    mean = count**2 * occupied(depth, depth) + 2 * count * occupied(depth, rest)
    variance = n / rate * exp(-rate) * (1 - (1 + rate) * exp(-rate))
    return mean + occupied(rest, rest), variance**0.5
