"""Columns of Python objects. Each distinct one is converted once."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Complex, Real
from typing import Any

import numpy as np

from fsic.read.table import EXACT_INTEGERS, Column, Kind
from fsic.read.vectors import COMPLEX, NESTED, Unreadable, Vector, from_array


def from_objects(values: Sequence[Any], column: Column) -> Vector:
    try:
        index = {value: code for code, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise Unreadable(TypeError, NESTED) from None
    codes = np.fromiter(map(index.__getitem__, values), np.intp, len(values))
    return from_distinct(list(index), column).take(codes)


def from_distinct(values: Sequence[Any], column: Column) -> Vector:
    missing = np.array([_is_missing(value) for value in values], dtype=bool)
    present = [value for value, gone in zip(values, missing.tolist(), strict=True) if not gone]
    return _converted(present, column).with_missing(missing)


def _is_missing(value: Any) -> bool:
    if value is None or isinstance(value, str):
        return value is None
    # NaN and NaT differ from themselves, and pandas' NA will not say.
    differs = value != value
    return not isinstance(differs, bool | np.bool_) or bool(differs)


def _converted(values: list[Any], column: Column) -> Vector:
    by_type = dict(zip(map(type, values), values, strict=True))
    examples = {_kind_of(value): value for value in by_type.values()}
    if len(examples) > 1:
        first, second = list(examples.values())[:2]
        raise Unreadable(
            TypeError,
            f"mixes kinds of values, such as {first!r} and {second!r}. "
            "Convert it to one type, with missing values as NaN or None.",
        )
    match next(iter(examples), "number"):
        case "number":
            is_boolean = bool(by_type) and by_type.keys() <= {bool, np.bool_}
            return _from_numbers(values, replace(column, is_boolean=is_boolean))
        case "time" | "duration":
            column = replace(column, zone=getattr(values[0], "tzinfo", None))
            return from_array(np.array([_numpy_time(value) for value in values]), column)
    levels = tuple(v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values)
    originals = {k: v for k, v in zip(levels, values, strict=True) if not isinstance(v, str)}
    text = replace(column, kind="category", levels=levels, is_text=True, originals=originals)
    return Vector(text, np.arange(len(values)))


def _kind_of(value: Any) -> Kind:
    if isinstance(value, dt.timedelta | dt.time | np.timedelta64):
        return "duration"
    if isinstance(value, dt.date | np.datetime64):
        return "time"
    if isinstance(value, Real | Decimal | np.bool_):
        return "number"
    if isinstance(value, Complex | tuple | frozenset):
        raise Unreadable(TypeError, COMPLEX if isinstance(value, Complex) else NESTED)
    return "category"


def _from_numbers(values: list[Any], column: Column) -> Vector:
    """Those too large for floats to tell apart are measured from the smallest."""
    floats = np.array(values, dtype=float)
    size = np.abs(floats).max(initial=0)
    if EXACT_INTEGERS < size < np.inf and np.ptp(floats) < size / 2:
        least = int(min(values))
        offsets = np.array([float(value - least) for value in values])
        return Vector(replace(column, origin=float(least)), offsets)
    return from_array(floats, column)


def _numpy_time(value: Any) -> Any:
    if hasattr(value, "to_numpy"):  # pandas' scalars, which hold nanoseconds
        return value.to_numpy()
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date.min, value.replace(tzinfo=None)) - dt.datetime.min
    if isinstance(value, dt.timedelta | np.timedelta64):
        return np.timedelta64(value)
    if isinstance(value, dt.datetime) and value.tzinfo:
        value = value.astimezone(dt.UTC).replace(tzinfo=None)
    return np.datetime64(value)
