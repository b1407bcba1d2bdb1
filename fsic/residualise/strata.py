"""Categories that are held fixed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fsic.features.blocks import Batch, Block, FeatureMap, Kernel, Kind, Side
from fsic.features.marginal import LINEAR, SQUARE
from fsic.features.margins import Codes
from fsic.residualise.held import Held
from fsic.runtime.arrays import (
    TASK_VALUES,
    Array,
    Features,
    Floats,
    Indices,
    Rows,
    batches,
    ranks,
)
from fsic.runtime.workers import Workers

#: So many strata, of at least so many rows, get kernels of their own.
MAX_STRATA, MIN_STRATUM = 16, 8
#: So many columns are ranked within strata too, each with so many cosines.
MAX_RANKED, COSINES = 16, 6


@dataclass(frozen=True, eq=False)
class Strata(Held):
    """Features lose their means within strata."""

    codes: Indices

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows), self.codes[rows])

    def leverage(self, units: Indices) -> Floats:
        """A stratum within one unit is centred by that unit alone, which biases nothing."""
        cells = np.unique(units * (self.codes.max() + 1) + self.codes, return_inverse=True)[1]
        shares = np.bincount(cells)[cells] / np.bincount(self.codes)[self.codes]
        return np.where(shares < 1, shares, 0)

    def extended(self, side: Side, codes: Codes) -> Side:
        """With the ranks within strata, and with the first features in each large stratum."""
        ranked, blocks = self._ranked(codes), side.blocks
        first = side.scores or (ranked and ranked.features) or blocks[0].features
        count = min(first.width, 8 if side.scores or codes.margins[0].has_levels else 2)
        blocks += (ranked,) if ranked else ()
        return replace(side, blocks=blocks + self._in_each(first, count), counts=None)

    def fit(self, features: Features, width: int, workers: Workers) -> Callable[[Rows], Floats]:
        from scipy.sparse import csc_array

        def sums(rows: slice) -> tuple[Indices, Floats]:
            present, index = np.unique(self.codes[rows], return_inverse=True)
            values, starts = features(rows), np.arange(len(index) + 1)
            return present, csc_array((np.ones(len(index), values.dtype), index, starts)) @ values

        sizes, first = np.bincount(self.codes), features(slice(0, 1))
        means = np.zeros((len(sizes), first.shape[1]))
        for present, total in workers.map(sums, batches(self.n, width, TASK_VALUES)):
            means[present] += total / sizes[present, None]
        table = means.astype(np.result_type(first, np.float32))
        return lambda rows: table.take(self.codes[rows], axis=0)

    def _ranked(self, codes: Codes) -> Block | None:
        """Strata that shift a column far leave its overall ranks no resolution within them."""
        from scipy.special import ndtri

        graded = [j for j, m in enumerate(codes.margins) if not m.has_levels and len(m.counts) > 2]
        sizes = np.bincount(self.codes)
        if not 0 < len(graded) <= MAX_RANKED or sizes[self.codes].mean() < 4:
            return None
        table, before = codes.table, (sizes.cumsum() - sizes)[self.codes, None]
        vectors = (table.values(table.columns[j]) for j in graded)
        overall = np.column_stack([ranks(self.codes + ranks(values)) for values in vectors])
        within = ((overall * self.n - before) / sizes[self.codes, None]).astype(np.float32)
        frequencies = np.pi * np.arange(1, COSINES + 1, dtype=np.float32)

        def compute(batch: Batch) -> Array:
            scores = ndtri(u := within[batch.rows][..., None]).clip(-2.75, 2.75)
            features = [scores, scores**2 / 2**0.5, 2**0.5 * np.cos(u * frequencies)]
            return np.concatenate(features, axis=2).reshape(len(u), -1)

        shapes: list[tuple[Kind, int, int]] = [
            (LINEAR, 0, 1),
            (SQUARE, 1, 2),
            (("polynomial", "bend"), 3, 4),
        ]
        shapes += [(("cosine", k), 2, 2 + k) for k in (4, COSINES)]
        starts = range(0, len(graded) * (2 + COSINES), 2 + COSINES)
        kernels = [Kernel(kind, j + a, j + b) for j in starts for kind, a, b in shapes]
        loadings = 1.0 * (np.repeat(graded, 2 + COSINES)[:, None] == range(len(codes.margins)))
        return Block.of(FeatureMap(compute, loadings), kernels)

    def _in_each(self, first: FeatureMap, count: int) -> tuple[Block, ...]:
        """Opposite slopes in two strata would cancel."""
        sizes = np.bincount(self.codes)
        large = np.argsort(-sizes, kind="stable")[: min(MAX_STRATA, np.sum(sizes >= MIN_STRATUM))]
        if len(large) < 2 or sizes[large].sum() < self.n / 4:
            return ()
        indicators = (np.arange(len(sizes))[:, None] == large).astype(np.float32)

        def compute(batch: Batch) -> Array:
            values = first.compute(batch) if batch.scores is None else batch.scores
            masks = indicators[self.codes[batch.rows]]
            products = masks[:, None, :] * values[:, :count, None]
            return products.reshape(len(values), -1)

        features = FeatureMap(compute, first.loadings[:count].repeat(k := len(large), axis=0))
        across = [Kernel(("stratum", "all"), j * k, (j + 1) * k) for j in range(count)]
        return Block.singles(features, ("stratum", "each")), Block.of(
            features, across, orthogonal=True
        )
