"""Matrices that are not plain NumPy: sparse, or on another device."""

from typing import Any

import numpy as np
from array_api_compat import is_torch_array

from fsic.inputs import columns
from fsic.inputs.axis import Axis
from fsic.inputs.table import Table
from fsic.runtime.arrays import Array, namespace, on_host


def sparse_table(matrix: Any, axes: tuple[Axis, ...], argument: str) -> Table:
    from scipy.sparse import csr_array

    if matrix.dtype.kind == "c":
        raise columns.complex_error(axes[0], argument)
    rows = csr_array(matrix, dtype=float)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return _with_gaps(Table(axes, rows), np.unique(rows.indices[~np.isfinite(rows.data)]), argument)


def device_table(matrix: Array, axes: tuple[Axis, ...], argument: str) -> Table:
    matrix = matrix.detach() if is_torch_array(matrix) else matrix
    xp = namespace(matrix)
    if xp.isdtype(matrix.dtype, "complex floating"):
        raise columns.complex_error(axes[0], argument)
    if matrix.dtype not in (xp.float32, xp.float64, xp.int64):
        matrix = xp.astype(
            matrix, xp.float64 if xp.isdtype(matrix.dtype, "integral") else xp.float32
        )
    flawed = np.flatnonzero(~on_host(xp.all(xp.isfinite(matrix), axis=0)))
    return _with_gaps(Table(axes, matrix), flawed, argument)


def _with_gaps(table: Table, flawed: Any, argument: str) -> Table:
    """Check the columns that hold something other than finite numbers."""
    checked = (
        columns.from_array(on_host(table.values(table.axes[j])), table.axes[j], argument)
        for j in flawed
    )
    return Table(
        table.axes,
        table.data,
        {c.axis.position: c.missing for c in checked if c.missing is not None},
    )
