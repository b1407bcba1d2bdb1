"""One column of any library, as a ``Vector``."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fsic.read.objects import from_distinct, from_objects
from fsic.read.table import EXACT_INTEGERS, Column
from fsic.read.vectors import NESTED, Unreadable, Vector, from_array, from_levels

#: The libraries whose frames and series are read. narwhals reads all but pandas.
FRAME_LIBRARIES = ("pandas", "polars", "pyarrow")


def library_of(data: Any) -> str:
    """The top-level package of its type, or the frame library that its type extends."""
    packages = [kind.__module__.partition(".")[0].lstrip("_") for kind in type(data).__mro__]
    return next((package for package in packages if package in FRAME_LIBRARIES), packages[0])


def from_series(values: Any, column: Column) -> Vector:
    if (library := library_of(values)) in FRAME_LIBRARIES:
        return (_from_pandas if library == "pandas" else _from_narwhals)(values, column)
    array = as_array(values, column.name)
    if array.ndim != 1:
        raise Unreadable(TypeError, NESTED)
    if np.ma.isMaskedArray(array):
        missing = np.ma.getmaskarray(array)
        return from_series(np.ma.getdata(array)[~missing], column).with_missing(missing)
    if array.dtype.kind in "biufcmM":
        return from_array(array, column)
    return from_objects(array.tolist(), column)


def as_array(data: Any, argument: str) -> Any:
    if isinstance(data, np.ndarray):
        return data if np.ma.is_masked(data) else np.asarray(data)
    is_sequence = isinstance(data, Sequence) and not isinstance(data, str | bytes)
    if not (is_sequence or hasattr(data, "__array__")):
        raise TypeError(
            f"{argument} must be a list, an array, a series or a data frame; "
            f"got {type(data).__name__}. Pass the column's values."
        )
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(
            f"The rows of {argument} differ in length. Give every row the same columns."
        ) from None
    # NumPy turns numbers that stand beside text into text, and rounds large integers beside NaN.
    rounded = array.dtype.kind == "f" and (np.abs(array) > EXACT_INTEGERS).any()
    return np.asarray(data, dtype=object) if rounded or array.dtype.kind in "US" else array


def _from_pandas(values: Any, column: Column) -> Vector:
    """narwhals knows no indexes, bare extension arrays, periods or sparse columns."""
    import pandas as pd

    dtype, array = values.dtype, getattr(values, "array", values)
    if isinstance(dtype, np.dtype | pd.SparseDtype):
        return from_series(np.asarray(values), column)
    if isinstance(dtype, pd.ArrowDtype):
        return _from_narwhals(array.__arrow_array__(), column)
    if isinstance(dtype, pd.CategoricalDtype):
        return from_levels(array.categories.tolist(), array.codes, array.ordered, column)
    if isinstance(dtype, pd.PeriodDtype):
        return _from_pandas(array.to_timestamp(), column)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _from_pandas(array.tz_convert(None), replace(column, zone=dtype.tz))
    if dtype.kind in "biuf":
        missing = np.asarray(array.isna())
        return from_array(array[~missing].to_numpy(), column).with_missing(missing)
    codes, distinct = pd.factorize(array, use_na_sentinel=False)
    return from_distinct(distinct.tolist(), column).take(codes)


def _from_narwhals(values: Any, column: Column) -> Vector:
    import narwhals.stable.v2 as nw

    if not nw.dependencies.is_into_series(values):  # an Arrow array in one piece
        import pyarrow as pa

        values = pa.chunked_array([values])
    series = nw.from_native(values, series_only=True)
    dtype = series.dtype
    if dtype.is_nested():
        raise Unreadable(TypeError, NESTED)
    series = series.cast(nw.String) if dtype == nw.String else series  # Arrow cannot filter views
    missing, present = series.is_null().to_numpy(), series.drop_nulls()
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        is_ordered, text = nw.is_ordered_categorical(present), present.cast(nw.String)
        if isinstance(dtype, nw.Enum):
            levels = list(dtype.categories)
        elif is_ordered:
            levels = series.cat.get_categories().cast(nw.String).to_list()
        else:
            levels = text.unique(maintain_order=True).to_list()
        codes = text.replace_strict(levels, range(len(levels)), return_dtype=nw.Int64).to_numpy()
        codes = codes.astype(np.intp, copy=False)  # without any levels, Polars returns text
        if dtype == nw.String:
            return from_distinct(levels, column).take(codes).with_missing(missing)
        return from_levels(levels, codes, is_ordered, column).with_missing(missing)
    if dtype in (nw.Int128, nw.UInt128):  # NumPy has no such types
        return from_objects(series.to_list(), column)
    if isinstance(dtype, nw.Decimal) and getattr(dtype, "scale", None):
        present = present.cast(nw.Float64)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone and len(present):
        column = replace(column, zone=present.head(1).to_list()[0].tzinfo)
    return from_series(present.to_numpy(), column).with_missing(missing)
