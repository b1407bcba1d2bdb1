"""Frames as named columns, and one column of any library as a ``Column``."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from fsic.inputs import columns, objects
from fsic.inputs.axis import Axis
from fsic.inputs.columns import Column
from fsic.inputs.libraries import library_of


def named_columns(data: Any, argument: str) -> Iterable[tuple[Any, Any]]:
    """Those of a frame or a series from one of the ``FRAME_LIBRARIES``."""
    library = library_of(data)
    module = import_module(library)
    match library:
        case "pandas" if isinstance(data, module.DataFrame):
            return data.items()
        case "pandas" if isinstance(data, module.MultiIndex):
            return data.to_frame(allow_duplicates=True).items()
        case "polars" if isinstance(data, module.DataFrame):
            return zip(data.columns, data.get_columns(), strict=True)
        case "polars" if isinstance(data, module.LazyFrame):
            raise TypeError(f"{argument} is a lazy frame. Call .collect() on it first.")
        case "pyarrow" if isinstance(data, module.Table | module.RecordBatch):
            return zip(data.column_names, data.columns, strict=True)
    if not hasattr(type(data), "__array__"):
        raise _type_error(data, argument)
    name = getattr(data, "name", None)
    return [(None if name == "" else name, data)]


def from_series(values: Any, axis: Axis, argument: str) -> Column:
    match library_of(values):
        case "pandas":
            return _from_pandas(values, axis, argument)
        case "polars":
            return _from_polars(values, axis, argument)
        case "pyarrow":
            plain = values.to_pandas(date_as_object=False, integer_object_nulls=True)
            return _from_pandas(plain, axis, argument)
    array = as_array(values, argument)
    if array.ndim != 1:
        raise columns.nested_error(axis, argument)
    return objects.from_any_array(array, axis, argument)


def as_array(data: Any, argument: str) -> Any:
    if isinstance(data, np.ndarray):
        return data if np.ma.is_masked(data) else np.asarray(data)
    is_sequence = isinstance(data, Sequence) and not isinstance(data, str | bytes)
    if not (is_sequence or hasattr(data, "__array__")):
        raise _type_error(data, argument)
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(
            f"The rows of {argument} differ in length. Give every row the same columns."
        ) from None
    # NumPy turns numbers that stand beside text into text, and rounds large integers beside NaN.
    rounded = array.dtype.kind == "f" and (np.abs(array) > columns.EXACT_INTEGERS).any()
    return np.asarray(data, dtype=object) if rounded or array.dtype.kind in "US" else array


def _from_pandas(values: Any, axis: Axis, argument: str) -> Column:
    import pandas as pd

    dtype = values.dtype
    if isinstance(dtype, np.dtype | pd.SparseDtype):
        return objects.from_any_array(np.asarray(values), axis, argument)
    array = getattr(values, "array", values)
    if isinstance(dtype, pd.ArrowDtype):
        return from_series(array.__arrow_array__(), axis, argument)
    if isinstance(dtype, pd.CategoricalDtype):
        return columns.from_levels(array.categories, array.codes, array.ordered, axis)
    if isinstance(dtype, pd.PeriodDtype):
        return _from_pandas(array.to_timestamp(), axis, argument)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _from_pandas(array.tz_convert(None), axis, argument)
    if dtype.kind in "biuf":
        missing = np.asarray(array.isna())
        present = columns.from_array(array[~missing].to_numpy(), axis, argument)
        return columns.with_gaps(present, missing)
    codes, distinct = pd.factorize(array, use_na_sentinel=False)
    return objects.from_distinct(distinct.tolist(), codes, axis, argument)


def _from_polars(series: Any, axis: Axis, argument: str) -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype.is_nested():
        raise columns.nested_error(axis, argument)
    if series.has_nulls() and dtype != pl.Null:
        present = _from_polars(series.drop_nulls(), axis, argument)
        return columns.with_gaps(present, series.is_null().to_numpy())
    if dtype == pl.Enum:
        return columns.from_levels(dtype.categories, series.to_physical().to_numpy(), True, axis)
    if dtype in (pl.String, pl.Categorical):
        text = series.cast(pl.String)
        distinct = text.unique(maintain_order=True)
        codes = text.cast(pl.Enum(distinct)).to_physical().to_numpy()
        if dtype == pl.Categorical:
            return columns.from_levels(distinct, codes, False, axis)
        return objects.from_distinct(distinct.to_list(), codes, axis, argument)
    if dtype == pl.Decimal and dtype.scale:
        return _from_polars(series.cast(pl.Float64), axis, argument)
    if dtype in (pl.Decimal, pl.Time, pl.Null) or str(dtype).endswith("Int128"):
        return objects.from_objects(series.to_list(), axis, argument)  # NumPy has no such types
    return objects.from_any_array(series.to_numpy(), axis, argument)


def _type_error(data: Any, argument: str) -> TypeError:
    return TypeError(
        f"{argument} must be a list, an array, a series or a data frame; "
        f"got {type(data).__name__}. Pass the column's values."
    )
