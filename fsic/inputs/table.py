"""One side's columns, held without copying them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, cast

import numpy as np
from array_api_compat import device

from fsic.inputs.axis import Axis
from fsic.runtime.arrays import (
    Array,
    Floats,
    Indices,
    Mask,
    Rows,
    is_numpy,
    is_sparse,
    like,
    namespace,
    on_host,
    take_rows,
)

SECOND = np.timedelta64(1, "s")


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns. ``data`` is one matrix or separate vectors, indexed by ``Axis.position``."""

    axes: tuple[Axis, ...]
    data: Array | dict[int, Array]
    #: The missing rows of each position that has any.
    missing: dict[int, Mask] = field(default_factory=dict)

    @property
    def n(self) -> int:
        rows = next(iter(self.data.values())) if isinstance(self.data, dict) else self.data
        return int(rows.shape[0])

    @property
    def shape(self) -> tuple[int, int]:
        return self.n, len(self.axes)

    @cached_property
    def is_category(self) -> Mask:
        return np.array([axis.is_category for axis in self.axes], dtype=bool)

    @property
    def device(self) -> object:
        """Where the columns are, if not in NumPy."""
        is_numpy_data = isinstance(self.data, dict) or is_numpy(self.data) or is_sparse(self.data)
        return None if is_numpy_data else (type(self.data), device(self.data))

    def on_host(self) -> Self:
        return self if self.device is None else replace(self, data=on_host(self.data))

    def gaps(self) -> list[tuple[Axis, Mask]]:
        """The columns that have missing values, with their rows."""
        return [(a, self.missing[a.position]) for a in self.axes if a.position in self.missing]

    def values(self, axis: Axis) -> Array:
        """A column as stored, at full precision. Never write to it."""
        if isinstance(self.data, dict):
            column = self.data[axis.position]  # times are whole ticks, as timedelta64
            return column.view(np.int64) if column.dtype.kind == "m" else column
        if is_sparse(self.data):
            columns, values = self._by_column, np.zeros(self.n, self.data.dtype)
            entries = slice(*columns.indptr[axis.position : axis.position + 2])
            values[columns.indices[entries]] = columns.data[entries]
            return values
        return self.data[:, axis.position]

    def numbers(self, rows: Rows = slice(None)) -> Array:
        """Rows as a float64 matrix of numbers (see ``Axis``), on the data's device."""
        if isinstance(self.data, dict):
            columns = (self.data[axis.position][rows] for axis in self.axes)
            seconds = [c / SECOND if c.dtype.kind == "m" else c for c in columns]
            return np.array(seconds, dtype=float).T
        block = take_rows(self.data, rows)
        block = block.toarray() if is_sparse(block) else block
        xp = namespace(block)
        if self._positions != list(range(block.shape[1])):
            block = xp.take(block, like(np.array(self._positions, dtype=int), block), axis=1)
        return xp.astype(block, xp.float64, copy=False)

    def host_numbers(self, rows: Rows = slice(None)) -> Floats:
        return on_host(self.numbers(rows))

    def is_constant(self, axis: Axis) -> bool:
        values = self.values(axis)
        if values[0] != values[-1]:
            return False
        xp = namespace(values)
        return bool(xp.min(values) == xp.max(values))

    def snapshot(self, rows: Indices) -> Self:
        """A copy of a few rows, on the host, that holds no reference to the user's data."""
        columns = zip(self.axes, self.host_numbers(rows).T, strict=True)
        data = {
            a.position: column.astype(int) if a.is_category else column for a, column in columns
        }
        return type(self)(self.axes, data)

    def column(self, axis: Axis) -> Self:
        """One column on the host, with no reference to the others."""
        values = (
            self.data[axis.position] if isinstance(self.data, dict) else on_host(self.values(axis))
        )
        return type(self)((axis,), {axis.position: values})

    def select(self, axes: Iterable[Axis]) -> Self:
        axes = tuple(axes)
        return self if axes == self.axes else replace(self, axes=axes)

    def take(self, rows: Rows) -> Self:
        if isinstance(self.data, dict):
            data = {position: column[rows] for position, column in self.data.items()}
        else:
            data = take_rows(self.data, rows)
        missing = {position: mask[rows] for position, mask in self.missing.items()}
        return replace(self, data=data, missing={p: m for p, m in missing.items() if m.any()})

    @cached_property
    def _positions(self) -> list[int]:
        return [axis.position for axis in self.axes]

    @cached_property
    def _by_column(self) -> Array:
        return cast(Array, self.data).tocsc()
