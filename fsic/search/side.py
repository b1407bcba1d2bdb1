"""A side of a test, as the searches see it: columns to search along, and responses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fsic.features.blocks import Side
from fsic.features.marginal import CHI_SQUARED, LEVEL, LINEAR, SQUARE
from fsic.features.margins import Codes
from fsic.resample.products import Tabulated
from fsic.residualise.held import Held
from fsic.runtime.arrays import (
    TASK_VALUES,
    Features,
    Floats,
    Indices,
    batches,
    like,
    midranks,
    namespace,
    on_host,
    subsample,
)
from fsic.search.probes import Responses
from fsic.search.tails import Shape, power_sums

#: Up to so many linear responses, their squares join them, with this weight beside 1.
MAX_SQUARED, SQUARE_WEIGHT = 4, 0.15
#: Under a design, a column is searched if it has this correlation with what is left of it.
MIN_LEFT, CHECKED_ROWS = 0.5, 512


@dataclass(frozen=True, eq=False)
class Searched:
    #: 0 for x, and 1 for y.
    index: int
    codes: Codes
    side: Side
    #: The side's own, residualised.
    features: Features

    @cached_property
    def linear(self) -> Indices:
        return self.side.features_of(LINEAR, LEVEL, CHI_SQUARED)

    @cached_property
    def wanted(self) -> Indices:
        """The features that serve as responses."""
        if len(self.linear) > MAX_SQUARED:
            return self.linear
        return np.concatenate([self.linear, self.side.features_of(SQUARE)])

    def columns_left(self, held: Held) -> Indices:
        """Those that the design leaves much of.

        Only the responses are residualised. So a search along any other column would follow what is
        held fixed, and find whatever the other side's regression on that has missed.
        """
        rows = held.pairs(0)[self.index]
        rows = rows[subsample(len(rows), CHECKED_ROWS, np.random.default_rng(0))]
        places = zip(self.codes.margins, on_host(self.codes(rows)).T, strict=True)
        ranks = np.array([midranks(margin.counts)[column] for margin, column in places])
        left = _standardised(self._values(self.linear, rows).T)
        correlations = _standardised(ranks) @ left.T / len(rows)
        return np.flatnonzero((correlations**2).sum(axis=1) > MIN_LEFT**2)

    def responses(self, rows: Indices, held: Held, lags: Sequence[int]) -> Responses:
        """Against some rows of the other side, at each lag."""
        wanted, partners = self.wanted, [self._partners(rows, held, lag) for lag in lags]
        parts = [self._values(wanted, np.maximum(p, 0)).T * (p >= 0) for p in partners]
        values = _standardised(np.concatenate(parts))
        weights = np.where(np.arange(len(wanted)) < len(self.linear), 1, SQUARE_WEIGHT)
        return Responses(
            values,
            [partner for partner in partners for _ in wanted],
            Shape.of(len(rows), *power_sums(values.T)).coarseness.astype(np.float32),
            np.log(np.tile(weights / weights.sum() / len(lags), len(lags))),
            np.tile(self.side.features.loadings[wanted], (len(lags), 1)),
            np.repeat(lags, len(wanted)).tolist(),
        )

    def _partners(self, rows: Indices, held: Held, lag: int) -> Indices:
        if type(held) is Held:
            return rows
        pairs, partners = held.pairs(lag), np.full(held.n, -1)
        partners[pairs[1 - self.index]] = pairs[self.index]
        return partners[rows]

    def _values(self, wanted: Indices, rows: Indices) -> Floats:
        if isinstance(features := self.features, Tabulated):
            table = like(self.side.table[:, wanted].copy(), features.table)
            return np.asarray(on_host(replace(features, table=table)(rows)))
        parts = (features(rows[part]) for part in batches(len(rows), self.side.width, TASK_VALUES))
        taken = (namespace(part).take(part, like(wanted, part), axis=1) for part in parts)
        return np.concatenate([*map(on_host, taken)])


def _standardised(values: Floats) -> Floats:
    """Along the last axis, on which they come to lie side by side."""
    values = np.ascontiguousarray(values)
    values = values - values.mean(axis=-1, keepdims=True)
    return np.asarray(values / np.sqrt((values * values).mean(axis=-1, keepdims=True) + 1e-12))
