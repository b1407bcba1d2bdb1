"""A screen's columns, each encoded once for all of its pairs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fsic.inputs.axis import Axis
from fsic.inputs.table import Table
from fsic.multiscale.codes import Codes, coded
from fsic.multiscale.margins import Margin
from fsic.runtime.arrays import Indices, Mask, blocks_of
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

    def on(self, rows: Indices | slice = slice(None)) -> Codes:
        """The codes of some rows that have a value, numbered without gaps."""
        codes = self.codes[rows]
        counts = np.bincount(codes)
        if not counts.all():
            codes, counts = ((counts > 0).cumsum() - 1).astype(np.uint8)[codes], counts[counts > 0]
        return Codes(codes[:, None], [Margin(counts, np.empty(0), self.has_levels)])


def encoded_columns(
    members: Mapping[int, tuple[Table, Axis]], rng: np.random.Generator
) -> dict[int, Column]:
    columns, numbers = {}, []
    for j, (table, axis) in members.items():
        if axis.is_category or axis.position in table.missing:
            columns[j] = _encoded_alone(table, axis, rng)
        else:
            numbers.append((j, table.column(axis)))
    for part in blocks_of(len(numbers), numbers[0][1].n) if numbers else ():
        values = [_untied(table.values(table.axes[0]), rng) for _, table in numbers[part]]
        axes = tuple(Axis("", position=k) for k in range(len(values)))
        found = coded(Table(axes, dict(enumerate(values))), rng, Workers(1))
        for (j, table), codes in zip(numbers[part], found.matrix.T.copy(), strict=True):
            columns[j] = Column(table, None, codes, has_levels=False)
    return {j: columns[j] for j in members}


def _encoded_alone(table: Table, axis: Axis, rng: np.random.Generator) -> Column:
    alone, missing = table.column(axis), table.missing.get(axis.position)
    rows = slice(None) if missing is None else np.flatnonzero(~missing)
    found, codes = coded(alone.take(rows), rng, Workers(1)), np.zeros(table.n, dtype=np.uint8)
    codes[rows] = found.matrix[:, 0]
    return Column(alone, None if missing is None else ~missing, codes, found.margins[0].has_levels)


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
