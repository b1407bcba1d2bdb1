"""Columns as R sends and receives them: bare doubles, with a name, a kind and any levels."""

from dataclasses import replace
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from fsic.read.matrices import sparse_table
from fsic.read.objects import from_distinct
from fsic.read.series import from_series
from fsic.read.table import Column, Table
from fsic.read.vectors import Unreadable, Vector, from_array, from_levels, table_of
from fsic.runtime.arrays import Floats

Encoded: TypeAlias = dict[str, Any]


def decode(encoded: list[Encoded], argument: str) -> Table:
    if encoded and encoded[0]["kind"] == "sparse":
        return _sparse(encoded[0], argument)
    columns = [
        (Column(entry["name"], named=entry["named"], position=j), np.ravel(entry["values"]))
        for j, entry in enumerate(encoded)
    ]
    return table_of(columns, lambda _, c: from_encoded(encoded[c.position], c), argument)


def from_encoded(entry: Encoded, column: Column) -> Vector:
    kind, levels, values = entry["kind"], listed(entry["levels"]), np.ravel(entry["values"])
    if "unreadable" in entry:
        raise Unreadable(TypeError, entry["unreadable"])
    if kind == "integer64":
        integers = np.ma.masked_equal(values.view(np.int64), np.iinfo(np.int64).min)
        return from_series(integers, column)
    if kind in ("number", "time", "duration"):
        held_as, zone = entry.get("class"), entry.get("zone")
        column = replace(column, is_boolean=held_as == "logical", is_date=held_as == "Date")
        return from_array(values, replace(column, kind=kind, zone=ZoneInfo(zone) if zone else None))
    codes = np.nan_to_num(values).astype(np.intp) - 1
    if kind == "text":
        return from_distinct([*levels, None], column).take(codes)
    return from_levels(levels, codes, kind == "ordered", column)


def encode(column: Column, numbers: Floats) -> Encoded:
    return {
        "name": column.name,
        "named": column.named,
        "kind": column.kind,
        "levels": list(column.levels),
        "values": np.asarray(numbers + (1 if column.levels else column.origin), dtype=float),
    }


def listed(value: Any) -> list[Any]:
    """R has no scalars, so a vector of one element arrives as that element."""
    return [] if value is None else value if isinstance(value, list) else [value]


def _sparse(matrix: Encoded, argument: str) -> Table:
    from scipy.sparse import csc_array

    values, rows, starts, shape = (np.asarray(matrix[part]) for part in ("x", "i", "p", "dim"))
    columns = tuple(Column(name, position=j) for j, name in enumerate(listed(matrix["names"])))
    return sparse_table(csc_array((values, rows, starts), shape=tuple(shape)), columns, argument)
