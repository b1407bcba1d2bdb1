"""One column of numbers, times or level codes, converted without loss."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsic.read.table import SECOND, Column, Table, is_plain
from fsic.runtime.arrays import Indices, Mask

COMPLEX = "holds complex numbers. Pass the real and imaginary parts as two columns."
NESTED = (
    "holds lists or other nested values. Give every row the same columns, with one value in each."
)


class Vector(NamedTuple):
    column: Column
    values: NDArray[Any]
    missing: Mask | None = None

    def take(self, rows: Indices) -> "Vector":
        missing = None if self.missing is None else self.missing[rows]
        return Vector(self.column, self.values[rows], missing if np.any(missing) else None)

    def with_missing(self, missing: Mask) -> "Vector":
        """Put the values in the rows that are not missing."""
        if not missing.any():
            return self
        values, everywhere = np.zeros(len(missing), self.values.dtype), missing.copy()
        values[~missing] = self.values
        everywhere[~missing] = False if self.missing is None else self.missing
        return Vector(self.column, values, everywhere)


class Unreadable(Exception):
    """A column cannot be read. Holds the type of error to raise, and what to say of the column."""


def table_of(
    columns: Sequence[tuple[Column, Any]], convert: Callable[[Any, Column], Vector], argument: str
) -> Table:
    """Convert each column's values. One that cannot be read is entered among the errors."""
    if not columns:
        raise ValueError(f"{argument} has no columns. Pass at least one.")
    vectors, errors = [], {}
    for column, values in columns:
        try:
            vectors.append(convert(values, column))
        except Unreadable as error:
            error_type, cause = error.args
            errors[column.position] = error_type(f"{column.subject(argument)} {cause}")
            vectors.append(Vector(column, np.zeros(len(values))))
    if len(lengths := {len(vector.values) for vector in vectors}) > 1:
        raise ValueError(
            f"The columns of {argument} differ in length ({min(lengths)} to {max(lengths)} rows). "
            "Give each one value per observation."
        )
    data = {vector.column.position: vector.values for vector in vectors}
    missing = {v.column.position: v.missing for v in vectors if v.missing is not None}
    return Table(tuple(vector.column for vector in vectors), data, missing, errors)


def from_array(values: NDArray[Any], column: Column) -> Vector:
    match values.dtype.kind:
        case "f":
            return _from_floats(values, column)
        case "b":
            return Vector(replace(column, is_boolean=True), values.view(np.uint8))
        case "i" | "u":
            return _from_integers(values, column)
        case "M" | "m":
            return _from_times(values, column)
    raise Unreadable(TypeError, COMPLEX)


def from_levels(levels: Sequence[Any], codes: Indices, ordered: bool, column: Column) -> Vector:
    """A declared category, in which a negative code is a missing value."""
    kind: Any = "ordered" if ordered else "category"
    originals = {str(level): level for level in levels if not isinstance(level, str)}
    column = replace(column, kind=kind, levels=tuple(map(str, levels)), originals=originals)
    return Vector(column, codes[codes >= 0].astype(np.intp)).with_missing(codes < 0)


def _from_floats(values: NDArray[Any], column: Column) -> Vector:
    if is_plain(values):
        return Vector(column, values)
    if np.isinf(values).any():
        remedy = "Replace them with finite numbers, or with NaN to mark them as missing."
        raise Unreadable(ValueError, f"has infinite values. {remedy}")
    missing = np.isnan(values)
    return Vector(column, values, missing if missing.any() else None)


def _from_integers(values: NDArray[Any], column: Column) -> Vector:
    if is_plain(values):
        return Vector(column, values)
    least, most = int(values.min()), int(values.max())
    if most - least > 2**-20 * max(-least, most):
        return Vector(column, values)
    least -= least % 2048  # so that a float holds it exactly
    return Vector(replace(column, origin=float(least)), values - least)


def _from_times(values: NDArray[Any], column: Column) -> Vector:
    if np.datetime_data(values.dtype)[0] in ("Y", "M", "generic"):
        values = values.astype(f"{values.dtype.kind}8[s]")
    step = np.dtype(values.dtype.str.replace("M", "m"))
    missing, kind = np.isnat(values), values.dtype.kind
    ticks = _from_integers(values[~missing].view(np.int64), column)
    origin = ticks.column.origin * float(np.ones((), step) / SECOND)
    column = replace(column, kind="time" if kind == "M" else "duration", origin=origin)
    column = replace(column, is_date=values.dtype == "M8[D]")
    return Vector(column, ticks.values.view(step)).with_missing(missing)
