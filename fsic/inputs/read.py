"""Any container of columns, turned into a ``Table``."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from fsic.inputs import columns
from fsic.inputs.axis import Axis
from fsic.inputs.columns import Column
from fsic.inputs.lazy import collected
from fsic.inputs.libraries import FRAME_LIBRARIES, is_lazy, is_on_device, library_of
from fsic.inputs.matrices import device_table, sparse_table
from fsic.inputs.objects import from_any_array
from fsic.inputs.series import as_array, from_series, named_columns
from fsic.inputs.table import Table
from fsic.runtime.arrays import is_sparse


def read(data: Any, argument: str, refusals: dict[int, str] | None = None) -> Table:
    """Read the value of the argument so named. Missing values are marked, not dropped.

    With ``refusals``, a frame's column of an unusable type is entered there instead of raising.
    """
    library = library_of(data)
    if isinstance(data, Table):
        return data
    if library == "rpy2":
        from fsic.r_bridge.embedded import read_r  # R's own code knows R's types

        return read_r(data, argument)
    if library == "narwhals":
        return read(data.to_native(), argument, refusals)
    if is_lazy(data):
        return read(collected({argument: data})[argument], argument, refusals)
    if is_sparse(data):
        return sparse_table(*_as_matrix(data, argument), argument)
    if is_on_device(data):
        return device_table(*_as_matrix(data, argument), argument)
    if library in FRAME_LIBRARIES:
        return _from_named(named_columns(data, argument), argument, refusals)
    if isinstance(data, Mapping):
        values = collected({f"{argument}[{name!r}]": column for name, column in data.items()})
        check_indexes(values)
        return _from_named(zip(data, values.values(), strict=True), argument, refusals)
    array = as_array(data, argument)
    if array.dtype.names:
        return _from_named(((name, array[name]) for name in array.dtype.names), argument, refusals)
    matrix, axes = _as_matrix(array, argument)
    if _is_plain(matrix):
        return Table(axes, matrix)
    return assemble([from_any_array(matrix[:, a.position], a, argument) for a in axes], argument)


def assemble(parts: Sequence[Column], argument: str) -> Table:
    """A table of columns that are already converted."""
    _check_width(len(parts), argument)
    if len(lengths := {len(part.values) for part in parts}) > 1:
        raise ValueError(
            f"The columns of {argument} differ in length ({min(lengths)} to {max(lengths)} rows). "
            "Give each one value per observation."
        )
    axes = (
        p.axis if p.axis.position == j else replace(p.axis, position=j) for j, p in enumerate(parts)
    )
    return Table(
        tuple(axes),
        {j: part.values for j, part in enumerate(parts)},
        {j: part.missing for j, part in enumerate(parts) if part.missing is not None},
    )


def check_indexes(arguments: Mapping[str, Any]) -> None:
    """pandas objects must not hold the same labels in different orders."""
    indexes: dict[str, Any] = {}
    for name, data in arguments.items():
        is_labelled = library_of(data) == "pandas" and hasattr(data, "loc")
        if is_labelled and not any(map(data.index.equals, indexes.values())):
            indexes[name] = data.index
    for (first, one), (second, other) in combinations(indexes.items(), 2):
        if len(one) == len(other) and one.isin(other).all() and other.isin(one).all():
            raise ValueError(
                f"{first} and {second} have the same index labels in different orders. Align them "
                f"first, as in {second}.loc[{first}.index], or reset both indexes to pair the rows "
                "by position."
            )


def _as_matrix(array: Any, argument: str) -> tuple[Any, tuple[Axis, ...]]:
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{argument} must be one column or a table of rows by columns; got an array of shape "
            f"{tuple(array.shape)}. Reshape it to one row per observation."
        )
    matrix = array
    if array.ndim == 1:
        matrix = array.reshape(-1, 1) if is_sparse(array) else array[:, None]
    _check_width(width := matrix.shape[1], argument)
    names = [argument] if width == 1 else [f"{argument}[{j}]" for j in range(width)]
    return matrix, tuple(Axis(name, named=False, position=j) for j, name in enumerate(names))


def _check_width(width: int, argument: str) -> None:
    if not width:
        raise ValueError(f"{argument} has no columns. Pass at least one.")


def _is_plain(matrix: Any) -> bool:
    """Whether a matrix can be used whole, as it is."""
    if np.ma.isMaskedArray(matrix):
        return False
    if matrix.dtype.kind == "f":
        return columns.all_finite(matrix)
    return matrix.dtype.kind in "iu" and columns.fits_floats(matrix)


def _from_named(
    named: Iterable[tuple[Any, Any]], argument: str, refusals: dict[int, str] | None
) -> Table:
    parts: list[Column] = []
    for j, (name, values) in enumerate(named):
        axis = Axis(argument if name is None else str(name), named=name is not None, position=j)
        try:
            parts.append(from_series(values, axis, argument))
        except TypeError as error:
            if refusals is None:
                raise
            refusals[j] = str(error)
            parts.append(Column(axis, np.zeros(len(values))))
    return assemble(parts, argument)
