"""Sign flips of cases that are only counted. A multinomial shares each count among the buckets."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import cast

import numpy as np

from fsic.resample.buckets import BUCKETS, BucketSums, bucket_sums
from fsic.resample.flips import SignFlips
from fsic.resample.products import CrossProducts
from fsic.resample.scheme import Job
from fsic.resample.scores import Scores
from fsic.residualise.counted import Counted
from fsic.runtime.arrays import Features, Floats, Indices, slices
from fsic.runtime.workers import Workers

#: So many of the user's rows make a task.
TASK_ROWS = 512


@dataclass(frozen=True, eq=False)
class CountedFlips(SignFlips):
    """``units`` has the user's row of which each row at hand is a copy, in order."""

    held: Counted

    # As for a stream: a few cases that share a rare value tie with many flips.
    bound_rank = 1.0

    @cached_property
    def n_units(self) -> int:
        return self.n

    @property
    def bound_df(self) -> float:
        return np.inf

    def scores(self, job: Job, lag: int, variances: list[Floats]) -> list[Scores]:
        """The variances are those over the cases, which within strata need not factorise."""
        products, (rows, counts) = cast(CrossProducts, job.products), self._distinct
        sums, strata = self.bucket_sums(job, lag), self.held.codes[rows]
        x, y = (self._squares(side, rows, counts) for side in (products.x, products.y))
        sizes, found = np.bincount(strata, counts)[:, None], []
        variances = [x.sum(axis=0) / self.n, y.sum(axis=0) / self.n]
        for k, (a, b) in enumerate(products.spans):
            span = Scores.of(sums, k, (a, b), self.n, variances)
            # Over the permutations within strata, against what the components' moments assume.
            exact = x[:, a].T @ (y[:, b] / np.maximum(sizes - 1, 1))
            assumed = self.n * np.outer(variances[0][a], variances[1][b])
            scale = np.sqrt(np.minimum(assumed / (exact + 1e-30), 1), dtype=np.float32)
            lacking = span.lacking * np.sqrt(np.minimum(exact / (assumed + 1e-30), 1), dtype="f")
            standardised = span.standardised * scale
            found.append(
                Scores(
                    span.sums * scale, lacking * scale, span.observed, standardised, standardised
                )
            )
        return found

    def bucket_sums(self, job: Job, lag: int) -> BucketSums:
        products, (rows, counts) = cast(CrossProducts, job.products), self._distinct

        def sums(part: slice, rng: np.random.Generator) -> BucketSums:
            split = rng.multinomial(counts[part], np.full(BUCKETS, 1 / BUCKETS))
            at, buckets = split.nonzero()
            roots = np.sqrt(split[at, buckets], dtype=np.float32)[:, None]

            def weighted(values: Floats) -> Features:
                return lambda entries: values[at[entries]] * roots[entries]

            f, g = (weighted(side(rows[part])) for side in (products.x, products.y))
            entries, both = np.tile(np.arange(len(at)), (2, 1)), CrossProducts(f, g, products.spans)
            found = bucket_sums(both, entries, buckets, BUCKETS, Workers(1))
            # The features are centred over all the cases already, so their sums are not needed.
            return found._replace(sizes=1.0 * split.sum(axis=0), x=0 * found.x, y=0 * found.y)

        parts = job.workers.map_seeded(sums, slices(len(rows), TASK_ROWS), job.rng)
        return reduce(BucketSums.merged, parts)._replace(inflation=self._inflation.repeat(BUCKETS))

    @cached_property
    def _inflation(self) -> Floats:
        """Each stratum's mean takes one degree of freedom from the residuals."""
        return np.array([self.n / (self.n - self.held.codes.max() - 1)])

    @cached_property
    def _distinct(self) -> tuple[Indices, Indices]:
        """One copy of each of the user's rows, and its count."""
        rows = np.flatnonzero(np.diff(self.units, prepend=-1))
        return rows, np.add.reduceat(self.held.counts, rows)

    def _squares(self, features: Features, rows: Indices, counts: Indices) -> Floats:
        """Strata × features: the sums of their squares over the cases."""
        sums = np.zeros((self.held.codes.max() + 1, features(rows[:1]).shape[1]))
        for part in slices(len(rows), TASK_ROWS):
            squares = np.square(features(rows[part]), dtype=float) * counts[part, None]
            np.add.at(sums, self.held.codes[rows[part]], squares)
        return sums
