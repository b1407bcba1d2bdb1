"""The signs of the products are flipped, unit by unit: the wild bootstrap of a score.

Under the null each unit's sum of products has mean 0, whatever its size and wherever it stands. So
one pass serves any number of resamples, and units need never meet. The level is asymptotic.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Self, cast

import numpy as np

from fsic.resample.buckets import BUCKETS, BucketSums, bucket_sums
from fsic.resample.permutations import ORBIT_VALUES
from fsic.resample.products import CrossProducts
from fsic.resample.scheme import Draw, Job, Scheme
from fsic.resample.scores import Scores
from fsic.residualise.held import Held
from fsic.residualise.series import Series
from fsic.runtime.arrays import Features, Floats, Indices, batches, column_sums, on_host
from fsic.runtime.workers import Workers

#: The buckets' sums are kept from stage to stage, for as many lags as fit in so many values.
KEPT_VALUES = 2**26
#: The working variance suits prewhitened series, so a larger one there is mostly a link's doing.
STRETCHES, STRETCH_SLACK = "stretches of time", 1.5
SIGNS = np.array([-1, 1], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class SignFlips(Scheme):
    held: Held
    #: Each row's unit, and what a result calls the units.
    units: Indices
    unit_name: str

    @property
    def name(self) -> str:
        return f"sign flips of {self.unit_name}"

    @cached_property
    def n_units(self) -> int:
        return int(np.count_nonzero(np.bincount(self.units)))

    @property
    def bound_df(self) -> float:
        return min(self.n_units, BUCKETS) - 1

    @property
    def mean_error(self) -> float:
        return 2 * max(1 - 1 / float(self._inflation.mean()), 1 / self.n_units)

    @property
    def smallest_pvalue(self) -> float:  # type: ignore[override]
        return 0.5 ** min(self.n_units - 1, 2000)

    @property
    def slack(self) -> float:
        return STRETCH_SLACK if self.unit_name == STRETCHES else 1.0

    def sampler(self, job: Job) -> Callable[[int], Draw]:
        products, count = cast(CrossProducts, job.products), min(self.n_units, BUCKETS)
        sides = products.x, products.y
        variances = [_variances(f, self.held.n, products.width, job.workers) for f in sides]
        seed = job.rng.integers(2**63)

        @lru_cache(maxsize=max(1, KEPT_VALUES // (count * products.entries)))
        def scores(lag: int) -> list[Scores]:
            return self.scores(job._replace(rng=np.random.default_rng(seed)), lag, variances)

        def flipped(lag: int, signs: Floats, rng: np.random.Generator) -> Floats:
            return job.statistic([span.flipped(signs, rng) for span in scores(lag)])

        def draw(size: int) -> Draw:
            signs, found = job.rng.choice(SIGNS, (size - 1, count)), []
            tasks = [signs[part] for part in batches(size - 1, products.entries, ORBIT_VALUES)]
            for lag in self.lags:  # every resample gets the data's search over the lags
                observed = job.statistic([span.standardised for span in scores(lag)])
                resampled = job.workers.map_seeded(partial(flipped, lag), tasks, job.rng)
                found.append(np.concatenate([observed, *resampled]))
            lag = self.lags[int(np.argmax([statistics[0] for statistics in found]))]
            _, _, totals, standardised, robust, _ = map(list, zip(*scores(lag), strict=True))
            return Draw(np.max(found, axis=0), totals, lag, standardised, robust)

        return draw

    def scores(self, job: Job, lag: int, variances: list[Floats]) -> list[Scores]:
        sums, spans = self.bucket_sums(job, lag), cast(CrossProducts, job.products).spans
        return [Scores.of(sums, *span, self.n, variances, self.slack) for span in enumerate(spans)]

    def bucket_sums(self, job: Job, lag: int) -> BucketSums:
        """Units are shared out among the buckets, evenly and at random."""
        pairs, count = self.held.pairs(lag), min(self.n_units, BUCKETS)
        units = self._shuffled_units(job.rng)[pairs[0]]
        sums = bucket_sums(
            cast(CrossProducts, job.products), pairs, units % count, count, job.workers
        )
        inflation = np.bincount(units % count, self._inflation[pairs[0]], count)
        sizes = np.bincount(units).astype(float)
        return sums._replace(
            pairs=sizes @ (sizes - 1), inflation=inflation / np.maximum(sums.sizes, 1)
        )

    def pilot(self, job: Job, count: int) -> Floats:
        sums = self.bucket_sums(job, self.lags[len(self.lags) // 2]).products
        signs = job.rng.choice(SIGNS, (count, len(sums[0])))
        return job.statistic([np.tensordot(signs, span, 1) for span in sums])

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[Indices, Indices]:
        is_training = self._shuffled_units(rng) < max(1, round(fraction * self.n_units))
        return np.flatnonzero(is_training), np.flatnonzero(~is_training)

    def take(self, rows: Indices) -> Self:
        return replace(self, n=len(rows), held=self.held.take(rows), units=self.units[rows])

    @cached_property
    def _inflation(self) -> Floats:
        return 1 / (1 - np.minimum(self.held.leverage(self.units), 0.8))

    def _shuffled_units(self, rng: np.random.Generator) -> Indices:
        numbers = (np.bincount(self.units) > 0).cumsum() - 1
        return rng.permutation(self.n_units)[numbers[self.units]]


@dataclass(frozen=True, eq=False)
class SeriesFlips(SignFlips):
    held: Series

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """One cut in each series. Rows just before it remember too much of those after it."""
        step, length = self.held.timeline.steps, self.held.timeline.lengths
        cut = np.round(fraction * length)
        return np.flatnonzero(step < cut - np.minimum(cut // 8, 1000)), np.flatnonzero(step >= cut)


def _variances(features: Features, n: int, width: int, workers: Workers) -> Floats:
    parts = workers.map(lambda rows: column_sums(features(rows) ** 2), workers.batches(n, width))
    return on_host(sum(parts)) / n
