"""A screen's columns, each encoded once for all of its pairs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fsic.inputs.axis import Axis
from fsic.inputs.table import Table
from fsic.multiscale.codes import Codes, coded
from fsic.multiscale.margins import Margin
from fsic.runtime.arrays import Indices, Mask
from fsic.runtime.workers import Workers

#: Ties are broken at random where no value has more than this share of the rows.
LIGHT_TIES = 0.025


@dataclass(frozen=True, eq=False)
class Column:
    table: Table
    #: The rows that have a value, unless all do.
    present: Mask | None
    codes: Indices
    has_levels: bool

    @classmethod
    def of(cls, table: Table, axis: Axis, rng: np.random.Generator) -> Self:
        alone, missing = table.column(axis), table.missing.get(axis.position)
        rows = slice(None) if missing is None else np.flatnonzero(~missing)
        values = alone.values(axis)[rows]
        if missing is None and not axis.is_category:
            values = _untied(values, rng)
        found = coded(Table((axis,), {axis.position: values}), rng, Workers(1))
        codes = np.zeros(table.n, dtype=np.uint8)
        codes[rows] = found.matrix[:, 0]
        return cls(alone, None if missing is None else ~missing, codes, found.margins[0].has_levels)

    def on(self, rows: Indices | slice = slice(None)) -> Codes:
        """The codes of some rows that have a value, numbered without gaps."""
        codes = self.codes[rows]
        counts = np.bincount(codes)
        if not counts.all():
            codes, counts = ((counts > 0).cumsum() - 1).astype(np.uint8)[codes], counts[counts > 0]
        return Codes(codes[:, None], [Margin(counts, np.empty(0), self.has_levels)])


def _untied(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Without light ties, columns have the same margin, and their pairs one null distribution."""
    ordered, reach = np.sort(values), max(1, int(LIGHT_TIES * len(values)))
    if not (ordered[1:] == ordered[:-1]).any() or (ordered[reach:] == ordered[:-reach]).any():
        return values
    return np.lexsort((rng.random(len(values)), values)).argsort()


def spearman(x: Codes, y: Codes) -> float:
    if x.margins[0].has_levels or y.margins[0].has_levels:
        return np.nan
    a, b = (_standard_ranks(side.margins[0].counts).take(side.matrix[:, 0]) for side in (x, y))
    return min(max(float(a @ b), -1.0), 1.0)


def _standard_ranks(counts: Indices) -> np.ndarray:
    """Each code's mid-rank, with mean 0 and squares that add up to 1 over the rows."""
    ends = counts.cumsum()
    ranks = ends - (counts + ends[-1]) / 2
    return ranks / np.sqrt(counts @ ranks**2)
