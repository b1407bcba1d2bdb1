"""How the rows were sampled, and so which new pairings of x and y the null allows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fsic.nulls.swaps import Deal
from fsic.runtime.arrays import Floats, Indices, ranges

#: From this many rows, a shuffle of them no longer fits in cache.
LONG = 2**21
#: The shares of the rows that an orbit may leave in place, and whose evidence may be lost by it.
MOST_STAYING, MOST_LOST = 1 / 4, 1 / 32


@dataclass(frozen=True, eq=False)
class Design:
    """Independent rows: any row of y may go with any row of x."""

    n: int

    hypothesis = "x and y are independent"
    resampling = "permutations"

    @property
    def is_free(self) -> bool:
        return type(self) is Design

    @property
    def blocks(self) -> Indices | None:
        """A code for each row, if rows only ever trade places with rows of the same code."""
        return None

    def pairings(self, count: int, rng: np.random.Generator) -> Indices:
        """``count`` × n rows of y for the rows of x, each uniform over what the null allows."""
        return rng.permuted(np.broadcast_to(np.arange(self.n), (count, self.n)), axis=1)

    def pilot(self, count: int, rng: np.random.Generator) -> Indices:
        """Pairings that show the null's spread, whether or not x and y are dependent."""
        return self.pairings(count, rng)

    def deal(self, most: int, count: int, rng: np.random.Generator) -> Deal:
        """Deal the rows at random into at most ``most`` groups, for ``count`` resamples in all."""
        size = orbit_size(min(most, self.n // 4), count, np.array([self.n]), np.ones(1))
        depth = self.n // size
        if self.n < LONG:
            return Deal(rng.permutation(self.n), size, size * depth)
        # A full shuffle would miss the cache at every row. Instead each run takes one row from
        # each stretch of the data, from a random start, and is shuffled by itself.
        rows = np.arange(self.n)
        runs = rows[: size * depth].reshape(depth, size)
        runs[:] = np.arange(depth)[:, None] + rng.integers(depth, size=size)
        runs %= depth
        runs += depth * np.arange(size)
        rng.permuted(runs, axis=1, out=runs)
        return Deal(rows, size, size * depth)

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """Training rows and held-out rows that are independent of them."""
        training = np.zeros(self.n, dtype=bool)
        training[rng.choice(self.n, round(fraction * self.n), replace=False)] = True
        return np.flatnonzero(training), np.flatnonzero(~training)

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows))


@dataclass(frozen=True, eq=False)
class Strata(Design):
    """Rows trade places within their stratum."""

    codes: Indices

    hypothesis = "x and y are independent within each stratum"
    resampling = "permutations within strata"

    @property
    def blocks(self) -> Indices:
        return self.codes

    def pairings(self, count: int, rng: np.random.Generator) -> Indices:
        return shuffles_within(self.codes, count, rng)

    def deal(self, most: int, count: int, rng: np.random.Generator) -> Deal:
        sizes = np.bincount(self.codes)
        size = orbit_size(most, count, sizes, np.ones(len(sizes)))
        dealt, staying = dealt_within(self.codes, size, rng)
        return Deal(np.concatenate([dealt, staying]), size, len(dealt))

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows), self.codes[rows])


def shuffles_within(codes: Indices, count: int, rng: np.random.Generator) -> Indices:
    shuffles = np.empty((count, len(codes)), dtype=np.intp)
    shuffles[:, np.argsort(codes, kind="stable")] = np.argsort(
        codes + rng.random(shuffles.shape), axis=1
    )
    return shuffles


def orbit_size(most: int, count: int, members: Indices, rows: Floats) -> int:
    """The largest orbit that leaves few rows in place, given each class's members and their rows.

    Those rows add the same to every statistic of their orbit, so the observed one's evidence in
    them is lost against that orbit's share of the ``count`` resamples.
    """
    size, n = 1 << (max(most, 1).bit_length() - 1), members @ rows
    while members % size @ rows > n * min(MOST_STAYING, MOST_LOST * count / size):
        size //= 2
    return size


def dealt_within(codes: Indices, size: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Hands of ``size`` positions with one code each, end to end, and the positions left over."""
    counts, order = np.bincount(codes), np.argsort(codes + rng.random(len(codes)))
    dealt = ranges(np.zeros_like(counts), counts) < (counts - counts % size).repeat(counts)
    return order[dealt], order[~dealt]
