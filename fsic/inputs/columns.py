"""One column of numbers, times or level codes, converted without loss."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsic.inputs.axis import Axis
from fsic.inputs.table import SECOND
from fsic.runtime.arrays import Indices, Mask

EXACT_INTEGERS = 2**53


class Column(NamedTuple):
    axis: Axis
    values: NDArray[Any]
    missing: Mask | None = None


def subject(argument: str, axis: Axis) -> str:
    """How a message refers to a column."""
    return f"Column {axis.name!r} of {argument}" if axis.named else axis.name


def from_array(values: NDArray[Any], axis: Axis, argument: str) -> Column:
    match values.dtype.kind:
        case "f":
            return _from_floats(values, axis, argument)
        case "b":
            return Column(axis, values.view(np.uint8))
        case "i" | "u":
            return _from_integers(values, axis)
        case "M" | "m":
            return _from_times(values, axis)
    raise complex_error(axis, argument)


def from_levels(levels: Iterable[Any], codes: Indices, ordered: bool, axis: Axis) -> Column:
    """A declared category, in which a negative code is a missing value."""
    missing = codes < 0
    axis = replace(axis, kind="ordered" if ordered else "category", levels=tuple(map(str, levels)))
    present = Column(axis, codes[~missing].astype(np.intp))
    return with_gaps(present if ordered else by_appearance(axis, present.values), missing)


def by_appearance(axis: Axis, codes: Indices) -> Column:
    """Number the levels in use as they first appear, so that their names play no part."""
    first = np.full(len(axis.levels), len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    order = first.argsort()
    levels = tuple(axis.levels[code] for code in order[: np.count_nonzero(first < len(codes))])
    return Column(replace(axis, levels=levels), order.argsort()[codes])


def with_gaps(present: Column, missing: Mask) -> Column:
    """Spread the values that are present over all rows."""
    if not missing.any():
        return present
    values = np.zeros(len(missing), present.values.dtype)
    values[~missing] = present.values
    if present.missing is not None:
        missing = missing.copy()
        missing[~missing] = present.missing
    return Column(present.axis, values, missing)


def _from_floats(values: NDArray[Any], axis: Axis, argument: str) -> Column:
    if all_finite(values):
        return Column(axis, values)
    if np.isinf(values).any():
        raise ValueError(
            f"{subject(argument, axis)} has infinite values. "
            "Replace them with finite numbers, or with NaN to mark them as missing."
        )
    missing = np.isnan(values)
    return Column(axis, values, missing if missing.any() else None)


def all_finite(values: NDArray[Any]) -> bool:
    """True only if every value is finite. One pass, and no memory that grows with the rows."""
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.isfinite(values.sum()))


def fits_floats(values: NDArray[Any]) -> bool:
    return not values.size or max(-int(values.min()), int(values.max())) <= EXACT_INTEGERS


def _from_integers(values: NDArray[Any], axis: Axis) -> Column:
    if fits_floats(values):
        return Column(axis, values)
    least, most = int(values.min()), int(values.max())
    if most - least > 2**-20 * max(-least, most):
        return Column(axis, values)
    return Column(replace(axis, origin=float(least)), values - least)


def _from_times(values: NDArray[Any], axis: Axis) -> Column:
    if np.datetime_data(values.dtype)[0] in ("Y", "M", "generic"):
        values = values.astype(f"{values.dtype.kind}8[s]")
    step = np.dtype(values.dtype.str.replace("M", "m"))
    missing, kind = np.isnat(values), values.dtype.kind
    ticks = _from_integers(values[~missing].view(np.int64), axis)
    origin = ticks.axis.origin * float(np.ones((), step) / SECOND)
    axis = replace(axis, kind="time" if kind == "M" else "duration", origin=origin)
    return with_gaps(Column(axis, ticks.values.view(step)), missing)


def complex_error(axis: Axis, argument: str) -> TypeError:
    return TypeError(
        f"{subject(argument, axis)} holds complex numbers. "
        "Pass the real and imaginary parts as two columns."
    )


def nested_error(axis: Axis, argument: str) -> TypeError:
    return TypeError(
        f"{subject(argument, axis)} holds lists or other nested values. "
        "Give every row the same columns, with one value in each."
    )
