"""Covariates, as the engine sees them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from fsic.features.blocks import MERGED_WIDTH, Batch, Block, FeatureMap, Side
from fsic.read.table import Table
from fsic.residualise.covariates.adjustment import Adjustment, Residuals, normal_equations
from fsic.residualise.covariates.pair import Expansion, ModelFeatures
from fsic.residualise.covariates.scales import Columns, Data
from fsic.residualise.covariates.serial import AdjustedSeries
from fsic.residualise.covariates.smoother import BATCH_ROWS, Smoother
from fsic.residualise.held import STORED_VALUES, Held
from fsic.residualise.series import Series
from fsic.runtime.arrays import Features, Floats, Indices, Rows, slices, take_rows
from fsic.runtime.workers import Workers


@dataclass(frozen=True, eq=False)
class Covariates(Held):
    """Features lose their regression on a basis of z."""

    data: Data
    adjustment: Adjustment
    #: The same regression, for features other than the model's own.
    smoother: Smoother
    #: What is held fixed after them, such as a series' own past.
    then: Held
    #: Those of all rows, if they fit in memory.
    stored: Residuals | None = None
    side: int = 0

    @classmethod
    def of(cls, data: Data, adjustment: Adjustment, series: Series | None = None) -> Self:
        design = partial(_design, adjustment.features, data.z)
        smoother = Smoother(data.n, design, adjustment.features.penalties)
        then = AdjustedSeries.of(series, smoother) if series else Held(data.n)
        return cls(data.n, data, adjustment, smoother, then)

    @classmethod
    def regressed(
        cls,
        data: Data,
        features: ModelFeatures,
        sampled: Expansion,
        series: Series | None,
        seed: int,
        workers: Workers,
    ) -> Self:
        """With the last regression fitted to these rows, less any that a series lacks.

        ``sampled`` are the rows on which the models were chosen, which may be all.
        """
        width = len(features.columns(0)) + len(features.columns(1))
        is_whole = features.n == data.n
        is_small = is_whole or data.n * (width + len(features.penalties)) <= STORED_VALUES
        parts, kept = slices(data.n, data.n if is_whole else BATCH_ROWS), dict[int, Expansion]()

        def equations(rows: slice) -> Floats:
            found = sampled if is_whole else features(data.take(rows))
            if is_small:
                kept[rows.start] = found
            if series:
                is_complete = series.present[0][rows] & series.present[1][rows]
                found = found._replace(design=found.design * is_complete)
            return normal_equations(found)

        def residuals(rows: slice) -> Residuals:
            found = kept.pop(rows.start) if is_small else features(data.take(rows))
            return adjustment(found, rows.start)

        adjustment = Adjustment(features, sum(workers.map(equations, parts), np.zeros(1)), seed)
        held = cls.of(data, adjustment, series)
        if data.n * width > STORED_VALUES:
            return held
        return replace(held, stored=Residuals.joined(list(workers.map(residuals, parts))))

    @property
    def rest(self) -> Held:
        return self.then

    def take(self, rows: Indices) -> Self:
        return self.of(self.data.take(rows), self.adjustment)

    def of_side(self, side: int) -> Self:
        return replace(self, then=self.then.of_side(side), side=side)

    def pairs(self, lag: int) -> Indices:
        return self.then.pairs(lag)

    def leverage(self, units: Indices) -> Floats:
        """That of single rows. The scheme restores what the regression takes from units' means."""
        return np.maximum(self.smoother.leverage(np.arange(self.n)), self.then.leverage(units))

    def own_side(self) -> Side:
        """Residuals of the model's features. Nested blocks let the budget drop the later sorts."""
        features, side = self.adjustment.features, self.side

        def compute(batch: Batch) -> Floats:
            assert batch.rows is not None
            if self.stored:
                return np.asarray(take_rows(self.stored[side], batch.rows))
            parts = (batch.rows[part] for part in slices(len(batch.rows), BATCH_ROWS))
            return np.concatenate([self.at(rows)[side] for rows in parts])

        residuals = FeatureMap(compute, np.eye(len(self.data[side]))[features.columns(side)])
        sorts = list(filter(None, features.kernels(side, self.adjustment.means[side])))
        if residuals.width <= MERGED_WIDTH:
            sorts = [[kernel for kernels in sorts for kernel in kernels]]
        return Side(tuple(Block.of(residuals, kernels, kernels[-1].stop or 0) for kernels in sorts))

    def fit(self, features: Features, width: int, workers: Workers) -> Callable[[Rows], Floats]:
        return self.smoother.fit(features, width, workers)

    def residualised(self, features: Features, width: int, workers: Workers) -> Features:
        adjusted = super().residualised(features, width, workers)
        return self.then.residualised(adjusted, width, workers)

    def at(self, rows: Rows) -> Residuals:
        """For one batch of rows."""
        if self.stored:
            return self.stored.take(rows)
        first = rows.start if isinstance(rows, slice) else int(rows[0])
        return self.adjustment(self.adjustment.features(self.data.take(rows)), first)

    def shown(self, few: Table, whole: Table, rows: Indices) -> Table:
        """Numbers as they would be at an average z, as in an added-variable plot."""
        features, data, values = self.adjustment.features, self.data.take(rows), dict(few.data)
        model = features.models[self.side]
        responses = model.responses(data[self.side])
        means = model.errors(features.basis(data.z), responses).means
        for column in few.columns:
            owner = whole.columns.index(column)
            outcome, row = model.outcomes[owner], model.owners.searchsorted(owner)
            if not (outcome.is_discrete or column.levels):
                mean = means[model.numbers.searchsorted(row)]
                values[column.position] = outcome.in_units(responses[row] - mean + mean.mean())
        return replace(few, data=values)


def _design(features: ModelFeatures, z: Columns, rows: Rows) -> Floats:
    return features.basis([values[rows] for values in z]).stack(features.terms).T
