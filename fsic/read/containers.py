"""Any container of columns, turned into a ``Table``."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from array_api_compat import is_array_api_obj, is_dask_array, is_writeable_array

from fsic.read.matrices import device_table, sparse_table
from fsic.read.series import FRAME_LIBRARIES, as_array, from_series, library_of
from fsic.read.table import Column, Table, is_plain
from fsic.read.vectors import table_of
from fsic.runtime.arrays import is_numpy, is_sparse

#: The most values of one argument that are loaded from a query or a Dask collection.
MAX_LOADED = 100_000_000


def read(data: Any, argument: str) -> Table:
    """Read the value of the argument so named. Missing values are marked, and text stays text."""
    library = library_of(data)
    if isinstance(data, Table):
        return data
    if library == "rpy2":
        from fsic.read.rpy2 import from_rpy2  # needs the r extra

        return from_rpy2(data, argument)
    if library == "narwhals":
        return read(data.to_native(), argument)
    if is_query(data):
        raise TypeError(f"{argument} is a query or a stream. Load it first, as with .collect().")
    if is_sparse(data):
        return sparse_table(*_as_matrix(data, argument), argument)
    if _is_on_device(data):
        return device_table(*_as_matrix(data, argument), argument)
    if library in FRAME_LIBRARIES:
        return _from_labelled(_frame_columns(data, argument), argument)
    if isinstance(data, Mapping):
        if any(map(is_query, data.values())):
            raise TypeError(f"{argument} is a dict of queries. Pass one query for all its columns.")
        check_indexes({f"{argument}[{label!r}]": values for label, values in data.items()})
        return _from_labelled(data.items(), argument)
    array = as_array(data, argument)
    if array.dtype.names:
        return _from_labelled(((name, array[name]) for name in array.dtype.names), argument)
    matrix, columns = _as_matrix(array, argument)
    if not np.ma.isMaskedArray(matrix) and is_plain(matrix):
        return Table(columns, matrix)
    return table_of([(c, matrix[:, c.position]) for c in columns], from_series, argument)


def is_lazy(data: Any) -> bool:
    """Whether it is a Dask array, frame or series."""
    return is_dask_array(data) or type(data).__module__.startswith("dask.dataframe")


def is_query(data: Any) -> bool:
    """Whether its rows are yet to be fetched: a LazyFrame, a relation, a dataset or a stream."""
    kind, library = type(data), library_of(data)
    if library == "narwhals":
        return is_query(data.to_native())
    if library in FRAME_LIBRARIES:
        return kind.__name__ == "LazyFrame" or (
            not hasattr(kind, "__array__")
            and (hasattr(kind, "to_batches") or hasattr(kind, "read_next_batch"))
        )
    is_column = hasattr(kind, "__array__") and not hasattr(kind, "columns")
    return hasattr(kind, "__arrow_c_stream__") and not is_column


def check_indexes(arguments: Mapping[str, Any]) -> None:
    """pandas objects must not hold the same labels in different orders."""
    labelled = [
        (name, data.index)
        for name, data in arguments.items()
        if library_of(data) == "pandas" and hasattr(data, "loc")
    ]
    # Indexes with the same labels have the same sum of hashes, so only those are compared.
    firsts: dict[int, tuple[str, Any]] = {}
    for name, index in labelled if any(not i.equals(labelled[0][1]) for _, i in labelled) else ():
        from pandas.util import hash_pandas_object

        first, other = firsts.setdefault(hash_pandas_object(index).sum(), (name, index))
        if not index.equals(other):
            raise ValueError(
                f"{first} and {name} have the same index labels in different orders. Align them "
                f"first, as in {name}.loc[{first}.index], or reset both indexes to pair the rows "
                "by position."
            )


def _is_on_device(data: Any) -> bool:
    """Whether fsic computes in the array's own library, which must allow updates in place."""
    is_other = not (is_numpy(data) or is_lazy(data)) and is_array_api_obj(data)
    return is_other and is_writeable_array(data)


def _frame_columns(data: Any, argument: str) -> Iterable[tuple[Any, Any]]:
    """Those of a frame or a series. pandas and Arrow allow repeated labels, and narwhals not."""
    if library_of(data) == "pandas":
        import pandas as pd

        data = data.to_frame(allow_duplicates=True) if isinstance(data, pd.MultiIndex) else data
        if isinstance(data, pd.DataFrame):
            return data.items()
    elif hasattr(data, "column_names"):
        return zip(data.column_names, data.columns, strict=True)
    elif hasattr(data, "schema"):
        import narwhals.stable.v2 as nw

        frame = nw.from_native(data, eager_only=True)
        return ((series.name, series.to_native()) for series in frame.iter_columns())
    if not hasattr(type(data), "__array__"):
        raise TypeError(f"{argument} is a {type(data).__name__}. Pass a series or a data frame.")
    label = getattr(data, "name", None)
    return [(None if label == "" else label, data)]


def _from_labelled(labelled: Iterable[tuple[Any, Any]], argument: str) -> Table:
    columns = [
        (Column(argument if label is None else label, named=label is not None, position=j), values)
        for j, (label, values) in enumerate(labelled)
    ]
    if any(library_of(values) == "rpy2" for _, values in columns):
        from fsic.read.rpy2 import mixed_table  # needs the r extra

        return mixed_table(columns, argument)
    return table_of(columns, from_series, argument)


def _as_matrix(array: Any, argument: str) -> tuple[Any, tuple[Column, ...]]:
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{argument} must be one column or a table of rows by columns; got an array of shape "
            f"{tuple(array.shape)}. Reshape it to one row per observation."
        )
    matrix = array
    if array.ndim == 1:
        matrix = array.reshape(-1, 1) if is_sparse(array) else array[:, None]
    if not (width := matrix.shape[1]):
        raise ValueError(f"{argument} has no columns. Pass at least one.")
    names = [argument] if width == 1 else [f"{argument}[{j}]" for j in range(width)]
    return matrix, tuple(Column(name, named=False, position=j) for j, name in enumerate(names))
