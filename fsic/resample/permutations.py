"""Rows of y trade places: freely, or within strata. Both tests are exact."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from fsic.resample.products import Partition, Products
from fsic.resample.scheme import Draw, Job, Scheme, Stages
from fsic.runtime.arrays import Floats, Indices, batches, ranges
from fsic.runtime.workers import Workers

#: From this many rows, a shuffle of them no longer fits in cache.
LONG = 2**21
#: The shares of the rows that an orbit may leave in place, and whose evidence may be lost by it.
MAX_STAYING, MAX_LOST = 1 / 4, 1 / 32
#: The values in one orbit's products at most, and in a batch of orbits as a rule.
MAX_PRODUCTS, ORBIT_VALUES = 2**23, 2**21
#: A pass over this many values of features is worth sharing among threads.
LONG_PASS = 2**24
#: With such passes, no stage of several has more resamples than this.
LONG_RESAMPLES = 1024
#: With this many rows in each cell, more shifts hardly lengthen a pass.
DEEP = 200
PILOT_RESAMPLES = 128


@dataclass(frozen=True, eq=False)
class Permutations(Scheme):
    """The shifts of one pairing are its *orbit*. The first orbit is the data's own.

    The others have the same size, and start from fresh pairings. So under the null no place among
    the statistics is special.
    """

    name = "permutations"

    def sampler(self, job: Job) -> Callable[[int], Draw]:
        return partial(self._orbits, job, with_data=True)

    def pilot(self, job: Job, count: int) -> Floats:
        return self._orbits(job, count, with_data=False).statistics

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[Indices, Indices]:
        training = np.zeros(self.n, dtype=bool)
        training[rng.choice(self.n, round(fraction * self.n), replace=False)] = True
        return np.flatnonzero(training), np.flatnonzero(~training)

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows))

    def stages(self, products: Products, stages: Stages) -> Stages:
        """A pass over many rows costs the same with more shifts, but further passes are dear."""
        if self.n * products.width > LONG_PASS and len(stages) > 1:
            stages = tuple((min(count, LONG_RESAMPLES), above) for count, above in stages)
        first = min((count for count, _ in stages if count > 1), default=1)
        if type(self) is Permutations and not products.prefers_counting(self.n, first):
            free = min(self.n // DEEP, ORBIT_VALUES // products.entries)
            best = max((count for count, _ in stages if count <= free), default=0)
            stages = tuple(stage for stage in stages if not 1 < stage[0] < best)
        return stages

    def pairings(self, count: int, rng: np.random.Generator) -> Indices:
        """``count`` × n rows of y for the rows of x, each uniform over what the null allows."""
        return rng.permuted(np.broadcast_to(np.arange(self.n), (count, self.n)), axis=1)

    def partition(self, max_cells: int, count: int, rng: np.random.Generator) -> Partition:
        """A random one, for ``count`` resamples in all."""
        if max_cells == 1:
            return Partition(np.arange(self.n), 1, self.n)
        cells = _orbit_size(min(max_cells, self.n // 4), count, np.array([self.n]))
        depth = self.n // cells
        if self.n < LONG:
            return Partition(rng.permutation(self.n), cells, cells * depth)
        # A full shuffle would miss the cache at every row. Instead each run takes one row from
        # each stretch of the data, from a random start, and is shuffled by itself.
        rows = np.arange(self.n)
        runs = rows[: cells * depth].reshape(depth, cells)
        runs[:] = np.arange(depth)[:, None] + rng.integers(depth, size=cells)
        runs %= depth
        runs += depth * np.arange(cells)
        rng.permuted(runs, axis=1, out=runs)
        return Partition(rows, cells, cells * depth)

    def _orbits(self, job: Job, count: int, with_data: bool) -> Draw:
        products, observed = job.products, list[Floats]()
        partition = self.partition(
            min(count, max(1, MAX_PRODUCTS // products.entries)), count, job.rng
        )

        def orbits(part: slice, rng: np.random.Generator) -> Floats:
            is_first = with_data and not part.start
            y_rows = self.pairings(part.stop - part.start - is_first, rng)
            if type(self) is not Permutations:
                y_rows = y_rows[:, partition.rows]
            if is_first:
                y_rows = (
                    np.vstack([partition.rows, y_rows]) if len(y_rows) else partition.rows[None]
                )
            found = products.shifted(partition, y_rows, job.workers)
            if is_first:
                observed.extend(span[:1].copy() for span in found)
            return job.statistic(found)

        values = partition.cells * products.entries + self.n * products.width
        parts = batches(-(-count // partition.cells), values, ORBIT_VALUES)
        # With many rows the threads share each pass instead, which keeps their tasks short.
        workers = Workers(1) if self.n * products.width > LONG_PASS else job.workers
        return Draw(np.concatenate([*workers.map_seeded(orbits, parts, job.rng)]), observed)


@dataclass(frozen=True, eq=False)
class StratifiedPermutations(Permutations):
    codes: Indices

    name = "permutations within strata"
    bound_df = PILOT_RESAMPLES
    needs_pilot = True

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows), self.codes[rows])

    def pairings(self, count: int, rng: np.random.Generator) -> Indices:
        pairings, keys = (
            np.empty((count, self.n), np.intp),
            self.codes + rng.random((count, self.n)),
        )
        pairings[:, np.argsort(self.codes, kind="stable")] = np.argsort(keys, axis=1)
        return pairings

    def partition(self, max_cells: int, count: int, rng: np.random.Generator) -> Partition:
        """Each run of rows lies in one stratum."""
        sizes, order = np.bincount(self.codes), np.argsort(self.codes + rng.random(self.n))
        cells = _orbit_size(max_cells, count, sizes)
        moves = ranges(np.zeros_like(sizes), sizes) < (sizes - sizes % cells).repeat(sizes)
        return Partition(np.concatenate([order[moves], order[~moves]]), cells, int(moves.sum()))


def _orbit_size(most: int, count: int, sizes: Indices) -> int:
    """The largest orbit that leaves few rows in place, given the sizes of the strata.

    Those rows add the same to every statistic of their orbit, so the observed one's evidence in
    them is lost against that orbit's share of the ``count`` resamples.
    """
    size = 1 << (max(most, 1).bit_length() - 1)
    while (sizes % size).sum() > sizes.sum() * min(MAX_STAYING, MAX_LOST * count / size):
        size //= 2
    return size
