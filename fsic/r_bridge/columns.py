"""Columns as R sends and receives them: bare doubles, with a name, a kind and any levels."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from fsic.inputs.axis import Axis
from fsic.inputs.columns import Column, from_array, from_levels
from fsic.inputs.objects import from_any_array, from_distinct
from fsic.inputs.read import assemble, read
from fsic.inputs.table import Table
from fsic.runtime.arrays import Floats

Encoded: TypeAlias = dict[str, Any]


def decode(columns: list[Encoded], argument: str) -> Table:
    if columns and columns[0]["kind"] == "sparse":
        return _sparse(columns[0], argument)
    return assemble([_column(column, argument) for column in columns], argument)


def encode(axis: Axis, numbers: Floats) -> Encoded:
    values = np.asarray(numbers + (axis.origin if not axis.levels else 1), dtype=float)
    return {
        "name": axis.name,
        "named": axis.named,
        "kind": axis.kind,
        "levels": list(axis.levels),
        "values": values,
    }


def listed(value: Any) -> list[Any]:
    """R has no scalars, so a vector of one element arrives as that element."""
    return [] if value is None else value if isinstance(value, list) else [value]


def _column(column: Encoded, argument: str) -> Column:
    kind, values = column["kind"], np.asarray(column["values"]).ravel()
    axis = Axis(column["name"], named=column["named"])
    if kind == "integer64":
        integers = np.ma.masked_equal(values.view(np.int64), np.iinfo(np.int64).min)
        return from_any_array(integers, axis, argument)
    if kind in ("number", "time", "duration"):
        return from_array(values, replace(axis, kind=kind), argument)
    levels, codes = listed(column["levels"]), np.nan_to_num(values).astype(np.intp) - 1
    if kind == "text":
        return from_distinct([*levels, None], codes, axis, argument)
    return from_levels(levels, codes, kind == "ordered", axis)


def _sparse(matrix: Encoded, argument: str) -> Table:
    from scipy.sparse import csc_array

    values, rows, starts, shape = (np.asarray(matrix[part]) for part in ("x", "i", "p", "dim"))
    table = read(csc_array((values, rows, starts), shape=tuple(shape)), argument)
    names = zip(table.axes, listed(matrix["names"]), strict=True)
    return table.select(replace(axis, name=name, named=True) for axis, name in names)
