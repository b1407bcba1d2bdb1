"""``nan_policy="keep"``: being missing is a value of its own.

A category gets one more level. A number's gaps are filled with its median, which favours neither
end, and a second column, its *indicator*, tells those rows apart.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fsic.read.table import Column, Table
from fsic.runtime.arrays import is_sparse, on_host


def with_missing_kept(table: Table) -> Table:
    if not (gaps := dict(table.missing_rows())):
        return table
    if is_sparse(table.data):
        raise ValueError('nan_policy="keep" needs dense columns. Convert the sparse matrix first.')
    columns, data = [], {}
    for column in table.columns:
        j = column.position
        data[j] = values = table.only(column).data[j]
        if (mask := gaps.get(column)) is None:
            columns.append(column)
        elif column.is_category:
            data[j] = np.where(mask, len(column.levels), values)
            columns.append(_with_missing_level(column))
        else:
            present = np.zeros(1, values.dtype) if mask.all() else values[~mask]
            middle = len(present) // 2
            data[j] = np.where(mask, np.partition(present, middle)[middle], values)
            data[column.indicator.position] = mask.view(np.uint8)
            columns += [column, column.indicator]
    return Table(tuple(columns), data)


def without_repeated_indicators(tables: Mapping[str, Table]) -> dict[str, Table]:
    """Columns often lack the same rows. An indicator that ``given`` holds already says nothing."""
    given = tables["given"]
    if not any(column.is_indicator for table in tables.values() for column in table.columns):
        return dict(tables)

    def pattern(table: Table, column: Column) -> bytes:
        return np.packbits(on_host(table.values(column)) == 1).tobytes()

    def is_binary(column: Column) -> bool:
        return bool(np.isin(on_host(given.values(column)), (0, 1)).all())

    # The user's own columns come first, so that none of them gives way to an indicator.
    held: dict[bytes, Column] = {}
    for column in sorted(filter(is_binary, given.columns), key=lambda c: c.is_indicator):
        held.setdefault(pattern(given, column), column)
    return {
        name: table.select(
            c for c in table.columns if not c.is_indicator or held.get(pattern(table, c), c) is c
        )
        for name, table in tables.items()
    }


def _with_missing_level(column: Column) -> Column:
    label, taken = "missing", {level.strip(" .").casefold() for level in column.levels}
    while label in taken:
        label = f"({label})"
    return replace(
        column, levels=(*column.levels, label), originals={**column.originals, label: None}
    )
