"""A screen's complete columns, each encoded once for all of its pairs."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.kept import binned_columns
from fsic.features.margins import Codes, fit_codes
from fsic.read.table import Column, Table
from fsic.runtime.arrays import batches
from fsic.runtime.workers import Workers

#: Ties are broken at random where no value has more than this share of the rows.
LIGHT_TIES = 0.025
_binned: WeakKeyDictionary[Codes, list[Binned]] = WeakKeyDictionary()


def encoded_columns(tables: Mapping[int, Table], rng: np.random.Generator) -> dict[int, Codes]:
    found = {j: fit_codes(t, rng, Workers(1)) for j, t in tables.items() if t.is_category[0]}
    numbers = [(j, table) for j, table in tables.items() if j not in found]
    for part in batches(len(numbers), numbers[0][1].n) if numbers else ():
        own = {j: table.values(table.columns[0]) for j, table in numbers[part]}
        values = {j: _untied(vector, rng) for j, vector in own.items()}
        together = Table(tuple(Column("", position=j) for j in values), values)
        codes = fit_codes(together, rng, Workers(1))
        for j, row, margin in zip(values, codes.matrix.T.copy(), codes.margins, strict=True):
            # The bins of untied values say nothing true about the values themselves.
            ends = margin.ends if values[j] is own[j] else np.empty((2, 0))
            found[j] = Codes(row[:, None], [margin._replace(ends=ends)], tables[j])
    return found


def binned(codes: Codes) -> list[Binned]:
    """A side's columns, as its pairs' descriptions take them."""
    if codes not in _binned:
        _binned[codes] = binned_columns(codes)
    return _binned[codes]


def _untied(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Without light ties, columns have the same margin, and their pairs one null distribution."""
    ordered, reach = np.sort(values), max(1, int(LIGHT_TIES * len(values)))
    if not (ordered[1:] == ordered[:-1]).any() or (ordered[reach:] == ordered[:-reach]).any():
        return values
    return np.lexsort((rng.random(len(values)), values)).argsort()
