"""Columns of Python objects. Each distinct one is converted once."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Complex, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsic.inputs import columns, text
from fsic.inputs.axis import Axis, Kind
from fsic.inputs.columns import EXACT_INTEGERS, Column
from fsic.runtime.arrays import Indices


def from_any_array(values: NDArray[Any], axis: Axis, argument: str) -> Column:
    if np.ma.isMaskedArray(values):
        missing = np.ma.getmaskarray(values)
        present = from_any_array(np.ma.getdata(values)[~missing], axis, argument)
        return columns.with_gaps(present, missing)
    if values.dtype.kind in "biufcmM":
        return columns.from_array(values, axis, argument)
    return from_objects(values.tolist(), axis, argument)


def from_objects(values: Sequence[Any], axis: Axis, argument: str) -> Column:
    try:
        index = {value: code for code, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise columns.nested_error(axis, argument) from None
    codes = np.fromiter(map(index.__getitem__, values), np.intp, len(values))
    return from_distinct(list(index), codes, axis, argument)


def from_distinct(distinct: Sequence[Any], codes: Indices, axis: Axis, argument: str) -> Column:
    """The column whose values are ``distinct[codes]``."""
    absent = np.array([_is_missing(value) for value in distinct], dtype=bool)
    present = [value for value, gone in zip(distinct, absent.tolist(), strict=True) if not gone]
    column = columns.with_gaps(_converted(present, axis, argument), absent)
    missing = None if column.missing is None else column.missing[codes]
    return Column(column.axis, column.values[codes], missing if np.any(missing) else None)


def _is_missing(value: Any) -> bool:
    if value is None or isinstance(value, str):
        return value is None
    # NaN and NaT differ from themselves, and pandas' NA will not say.
    differs = value != value
    return not isinstance(differs, bool | np.bool_) or bool(differs)


def _converted(values: list[Any], axis: Axis, argument: str) -> Column:
    by_type = dict(zip(map(type, values), values, strict=True))
    examples = {_kind_of(value, axis, argument): value for value in by_type.values()}
    if len(examples) > 1:
        first, second = list(examples.values())[:2]
        raise TypeError(
            f"{columns.subject(argument, axis)} mixes kinds of values, such as {first!r} and "
            f"{second!r}. Convert it to one type, with missing values as NaN or None."
        )
    match next(iter(examples), "number"):
        case "number":
            return _from_numbers(values, axis, argument)
        case "time" | "duration":
            return columns.from_array(np.array([_numpy_time(v) for v in values]), axis, argument)
    labels = tuple(v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values)
    if spelled := text.parsed(labels):
        return _converted(spelled, axis, argument)
    return Column(replace(axis, kind="category", levels=labels), np.arange(len(values)))


def _kind_of(value: Any, axis: Axis, argument: str) -> Kind:
    if isinstance(value, dt.timedelta | dt.time | np.timedelta64):
        return "duration"
    if isinstance(value, dt.date | np.datetime64):
        return "time"
    if isinstance(value, Real | Decimal | np.bool_):
        return "number"
    if isinstance(value, Complex):
        raise columns.complex_error(axis, argument)
    if isinstance(value, tuple | frozenset):
        raise columns.nested_error(axis, argument)
    return "category"


def _from_numbers(values: list[Any], axis: Axis, argument: str) -> Column:
    """Those too large for floats to tell apart are measured from the smallest."""
    floats = np.array(values, dtype=float)
    size = np.abs(floats).max(initial=0)
    if EXACT_INTEGERS < size < np.inf and np.ptp(floats) < size / 2:
        least = int(min(values))
        offsets = np.array([float(value - least) for value in values])
        return Column(replace(axis, origin=float(least)), offsets)
    return columns.from_array(floats, axis, argument)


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
