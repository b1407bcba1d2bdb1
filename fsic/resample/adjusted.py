"""Sign flips of the products that are left after covariates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Self, cast

import numpy as np

from fsic.resample.buckets import BUCKETS
from fsic.resample.flips import SignFlips
from fsic.resample.products import CrossProducts
from fsic.resample.scheme import Job
from fsic.resample.scores import Scores
from fsic.resample.tiles import Span
from fsic.residualise.covariates.adjustment import Residuals
from fsic.residualise.covariates.held import Covariates
from fsic.residualise.covariates.smoother import BATCH_ROWS
from fsic.residualise.strata import Strata
from fsic.runtime.arrays import Floats, Rows, slices

#: Of a row, and of a group or a stretch of time.
MAX_LEVERAGE, MAX_UNIT_LEVERAGE = 0.95, 0.8


class RowSums(NamedTuple):
    """For each span: the products' totals, their variances, and the stand-ins' sums by bucket."""

    totals: list[Floats]
    variances: list[Floats]
    buckets: list[Floats]

    @classmethod
    def of(
        cls, rows: Residuals, spans: Sequence[Span], count: int, rng: np.random.Generator
    ) -> Self:
        # Residuals are too small by 1 - leverage, as in HC2 (MacKinnon and White, 1985).
        factors = 1 / np.sqrt(1 - np.minimum(rows.leverage, MAX_LEVERAGE))
        # A sign for each row keeps a real dependence from adding up within its bucket.
        factors[rng.random(len(factors)) < 0.5] *= -1
        f, g = rows.x_stand_ins * factors[:, None], rows.y_stand_ins
        # Rows are dealt to the buckets in turn, and rows of zeros complete the last turn.
        turns = (
            np.concatenate([v, np.zeros_like(v, shape=(-len(v) % count, v.shape[1]))])
            for v in (f, g)
        )
        p, q = (v.reshape(-1, count, v.shape[1]).swapaxes(0, 1) for v in turns)
        f, g = np.square(f), np.square(g)
        return cls(
            [(rows.x[:, a].T @ rows.y[:, b]).astype(float) for a, b in spans],
            [(f[:, a].T @ g[:, b]).astype(float) for a, b in spans],
            [p[..., a].mT @ q[..., b] for a, b in spans],
        )

    def merged(self, other: "RowSums") -> "RowSums":
        return RowSums._make(list(map(np.add, *both)) for both in zip(self, other, strict=True))


@dataclass(frozen=True, eq=False)
class AdjustedFlips(SignFlips):
    """For groups and series. The observed sums alone carry the regression's bias."""

    held: Covariates

    def scores(self, job: Job, lag: int, variances: list[Floats]) -> list[Scores]:
        adjustment, spans = self.held.adjustment, cast(CrossProducts, job.products).spans
        (x, y), found = map(adjustment.features.bias_shares, (0, 1)), []
        for (a, b), span in zip(spans, self._unbiased_scores(job, lag, variances), strict=True):
            excess = (adjustment.bias_allowances[0] - 1) * np.outer(x[a], y[b])
            factor = (1 + excess).astype(np.float32) ** -0.5
            standardised, robust = span.standardised * factor, span.robust * factor
            found.append(span._replace(standardised=standardised, robust=robust))
        return found

    def _unbiased_scores(self, job: Job, lag: int, variances: list[Floats]) -> list[Scores]:
        """The regression shrinks the units' means most, so the flips restore those, as in CR2."""
        products, seed = cast(CrossProducts, job.products), job.rng.integers(2**63)
        means = Strata(self.n, self.units).fit(products.x, products.width, job.workers)
        shares = np.clip(self.held.smoother.leverage(self.units), 0, MAX_UNIT_LEVERAGE)
        lost = (1 - shares) ** -0.5 - 1

        def restored(rows: Rows) -> Floats:
            return np.asarray(products.x(rows) + lost[rows, None] * means(rows), np.float32)

        real, wide = (
            self.bucket_sums(job._replace(products=p, rng=np.random.default_rng(seed)), lag)
            for p in (products, CrossProducts(restored, products.y, products.spans))
        )
        found = []
        for span in enumerate(products.spans):
            seen = Scores.of(real, *span, self.n, variances, self.slack)
            flips = Scores.of(real._replace(products=wide.products), *span, self.n, variances)
            robust = np.minimum(np.abs(seen.robust), np.abs(flips.robust))
            found.append(seen._replace(sums=flips.sums, lacking=flips.lacking, robust=robust))
        return found


@dataclass(frozen=True, eq=False)
class StudentisedFlips(AdjustedFlips):
    """Rows are the units. Each sum gets its own variance, since both spreads may follow z.

    For one pair of features this is the generalised covariance measure (Shah and Peters, 2020).
    """

    @property
    def bound_df(self) -> float:
        return self.n - 1

    @property
    def mean_error(self) -> float:
        return 2 / self.n_units

    @property
    def general(self) -> AdjustedFlips:
        return AdjustedFlips(self.n, self.held, self.units, self.unit_name)

    def row_sums(self, spans: Sequence[Span], job: Job) -> RowSums:
        def sums(rows: slice, rng: np.random.Generator) -> RowSums:
            return RowSums.of(self.held.at(rows), spans, min(self.n, BUCKETS), rng)

        parts = slices(self.n, BATCH_ROWS)
        return reduce(RowSums.merged, job.workers.map_seeded(sums, parts, job.rng))

    def _unbiased_scores(self, job: Job, lag: int, variances: list[Floats]) -> list[Scores]:
        spans, found = cast(CrossProducts, job.products).spans, []
        adjustment = self.held.adjustment
        # Rough spreads bias only the products of features that follow them.
        excess = max(adjustment.bias_allowances[1] / adjustment.bias_allowances[0] - 1, 0)
        x, y = map(adjustment.features.is_shape, (0, 1))
        for (a, b), total, variance, sums in zip(spans, *self.row_sums(spans, job), strict=True):
            variance = variance * (1 + excess * np.outer(x[a], y[b]))
            assumed = self.n * np.outer(variances[0][a], variances[1][b])
            standardised = np.float32(total * np.sqrt(assumed / (variance + 1e-30)))[None]
            sums *= np.sqrt(assumed / (np.square(sums, dtype=float).sum(axis=0) + 1e-30))
            observed, lacking = np.float32(total)[None], np.zeros_like(sums[0])
            found.append(Scores(sums, lacking, observed, standardised, standardised))
        return found
