"""What a result keeps of a side's rows, to describe them later.

It is cheap to set aside, and nothing that the user then does to the data can change it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fsic.explain.binned import Binned
from fsic.features.margins import Codes
from fsic.read.table import Column, Table
from fsic.runtime.arrays import Floats, Indices, is_sparse, namespace, on_host

#: Columns are copied, or made dense, up to so many values. The leading few always are.
MAX_COPIED, MAX_DENSE, LEADING = 2**22, 2**27, 4


@dataclass(frozen=True, eq=False)
class Kept:
    #: Its numbers have no rows if they are in the ``codes``.
    table: Table
    #: The columns that the test drew on, most important first.
    hints: tuple[Column, ...]
    #: A few rows of the table's columns, exactly, for a picture.
    dots: Floats
    codes: Codes | None = None

    @classmethod
    def of_codes(cls, codes: Codes, hints: tuple[Column, ...], dots: Indices) -> Self:
        """A category's values are fsic's own copy already."""
        table = codes.table
        empty = table.take(np.arange(0)).on_host()
        if table.is_category.any() or table.indicators:
            levels = {c.position: table.values(c) for c in table.columns if c.is_category}
            empty = replace(empty, data={**empty.data, **levels, **table.indicators})
        return cls(empty, hints, np.array(table.host_numbers(dots)), replace(codes, table=empty))

    @classmethod
    def of_table(cls, table: Table, hints: tuple[Column, ...], dots: Indices) -> Self:
        hints = hints[: max(LEADING, MAX_COPIED // table.n)]
        if table.device:  # the rows come to the host only if they are ever described
            copy = Table(hints, namespace(table.data).asarray(table.data, copy=True))
        else:
            data = {c.position: table.only(c).data[c.position].copy() for c in hints}
            copy = Table(hints, data | table.indicators)
        return cls(copy, hints, copy.host_numbers(dots))

    def binned(self) -> list[Binned]:
        table, codes = self.table, self.codes
        if codes is None:
            return [
                Binned.of(c, on_host(table.values(c)), table.unit(c)).with_gap(table.filled(c))
                for c in table.columns
            ]
        is_vast = is_sparse(codes.matrix) and codes.n * len(table.columns) > MAX_DENSE
        return binned_columns(
            codes, sorted(map(table.columns.index, self.hints)) if is_vast else ()
        )

    def dots_of(self, column: Column) -> Floats:
        return self.dots[:, self.table.columns.index(column)]


def binned_columns(codes: Codes, places: Sequence[int] = ()) -> list[Binned]:
    """Those at some places, or all. A margin without ends leaves the binning to the values."""
    table, places = codes.table, list(places or range(len(codes.margins)))
    if codes.zeros is None:
        matrix = on_host(codes.matrix)
    else:
        matrix = codes.matrix[:, places].toarray() ^ codes.zeros[places]
    found = []
    for j, bins in zip(places, matrix.T, strict=True):
        column, margin = table.columns[j], codes.margins[j]
        if column.is_category or not margin.ends.size:
            found.append(Binned.of(column, table.values(column), table.unit(column)))
        else:
            found.append(Binned.of_margin(column, bins, margin, table.unit(column)))
    return [binned.with_gap(table.filled(binned.column)) for binned in found]
