"""Typed columns, held without copying them."""

import datetime as dt
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias, cast

import numpy as np
from array_api_compat import device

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

Kind: TypeAlias = Literal["number", "time", "duration", "ordered", "category"]

SECOND = np.timedelta64(1, "s")
EXACT_INTEGERS = 2**53
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
#: The seconds since then at which Python's calendar starts and ends, less a day for time zones.
CALENDAR = (-62_135_510_400, 253_402_214_400)
#: An indicator of missing values stands this far past the position of its column.
INDICATOR_OFFSET = 2**30


@dataclass(frozen=True)
class Column:
    """A column's schema: what it is, apart from its values.

    Its *numbers* are its values in the data's units: seconds since 1970 (UTC) for times, seconds
    for durations, and positions in ``levels`` for ordered and unordered categories.
    """

    #: As in the user's table, where it need not be text.
    label: Hashable
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    #: False where fsic made the label up, as for a bare array.
    named: bool = True
    position: int = 0
    #: Taken off integers that floats could not tell apart; a number plus this is the true value.
    origin: float = 0.0
    #: Whether it came as plain text, which may spell something other than a category.
    is_text: bool = False
    #: How the user holds the values, which only a result's words and pictures depend on: True and
    #: False, days without a time, a time zone, and any levels that are not text, by their labels.
    is_boolean: bool = field(default=False, compare=False)
    is_date: bool = field(default=False, compare=False)
    zone: dt.tzinfo | None = field(default=None, compare=False)
    originals: Mapping[str, Hashable] = field(default_factory=dict, compare=False)
    #: For an indicator: the number whose missing rows it marks (see ``read.missing``).
    source: "Column | None" = field(default=None, compare=False)

    @property
    def is_indicator(self) -> bool:
        return self.source is not None

    @property
    def name(self) -> str:
        return f"{self.label} missing" if self.is_indicator else str(self.label)

    @property
    def owner(self) -> int:
        """The position of the user's column that this is, or is the indicator of."""
        return self.position - INDICATOR_OFFSET * self.is_indicator

    @property
    def indicator(self) -> "Column":
        position = self.position + INDICATOR_OFFSET
        return Column(self.label, named=self.named, position=position, is_boolean=True, source=self)

    @property
    def labels(self) -> tuple[str, ...]:
        """The levels, less any that stands for a missing value."""
        if None not in self.originals.values():
            return self.levels
        return tuple(level for level in self.levels if self.originals.get(level, level) is not None)

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    def subject(self, argument: str) -> str:
        """How a message refers to the column."""
        return f"Column {self.label!r} of {argument}" if self.named else self.name

    def format_span(self, size: float) -> str:
        """A distance along the column, such as a width."""
        is_time = self.kind in ("time", "duration")
        return Column("", "duration" if is_time else "number").format(size)

    def value(self, number: float) -> Any:
        """A number as the user's table would hold it."""
        if self.levels:
            return self.originals.get(level := self.format(number), level)
        if self.is_boolean:
            return bool(number >= 0.5)
        if self.kind == "duration":
            return dt.timedelta(seconds=number + self.origin)
        if self.kind == "time" and CALENDAR[0] < number + self.origin < CALENDAR[1]:
            time = EPOCH + dt.timedelta(seconds=number + self.origin)
            time = time.astimezone(self.zone) if self.zone else time.replace(tzinfo=None)
            return time.date() if self.is_date else time
        return number + int(self.origin)

    def format(self, number: float, resolution: float = 0.0) -> str:
        """A number as the user would write it, with enough digits to show ``resolution``."""
        value = float(number) + self.origin
        if self.levels:
            return self.levels[int(np.clip(round(value), 0, len(self.levels) - 1))]
        if self.is_boolean and value in (0, 1):
            return str(bool(value))
        if self.kind == "time" and CALENDAR[0] < value < CALENDAR[1]:
            time = self.value(round(value) - self.origin)
            day, clock = time.isoformat()[:10], time.strftime("%H:%M:%S")
            is_day = resolution >= 86_400 or clock == "00:00:00"
            return day if is_day else f"{day} {clock} {time.strftime('%Z')}".strip()
        if self.kind == "duration":
            units = (("days", 86_400), ("hours", 3_600), ("minutes", 60))
            unit, size = next((u for u in units if abs(value) >= 2 * u[1]), ("seconds", 1))
            return f"{value / size:.3g} {unit}"
        magnitude = max(abs(value), 1e-300)
        whole_digits = int(np.log10(magnitude)) + 1 if magnitude < 1e9 else 0
        needed = int(np.log10(magnitude / resolution)) + 2 if 0 < resolution < magnitude else 0
        return f"{value:.{min(max(3, whole_digits, needed), 15)}g}"


@dataclass(frozen=True, eq=False)
class Table:
    """``data`` is one matrix, or separate vectors. All is indexed by ``Column.position``."""

    columns: tuple[Column, ...]
    data: Array | dict[int, Array]
    #: The missing rows of each column that has any.
    missing: dict[int, Mask] = field(default_factory=dict)
    #: Why some columns could not be read. A test raises these, and a screen notes them.
    errors: dict[int, Exception] = field(default_factory=dict)

    @property
    def n(self) -> int:
        rows = next(iter(self.data.values())) if isinstance(self.data, dict) else self.data
        return int(rows.shape[0])

    @cached_property
    def is_category(self) -> Mask:
        return np.array([column.is_category for column in self.columns], dtype=bool)

    @property
    def device(self) -> object:
        """Where the columns are, if not in NumPy."""
        is_numpy_data = isinstance(self.data, dict) or is_numpy(self.data) or is_sparse(self.data)
        return None if is_numpy_data else (type(self.data), device(self.data))

    def on_host(self) -> Self:
        return self if self.device is None else replace(self, data=on_host(self.data))

    def checked(self) -> Self:
        """The table itself, if all of its columns could be read."""
        for column in self.columns if self.errors else ():
            if column.position in self.errors:
                raise self.errors[column.position]
        return self

    def missing_rows(self) -> list[tuple[Column, Mask]]:
        return [(c, self.missing[c.position]) for c in self.columns if c.position in self.missing]

    @cached_property
    def indicators(self) -> dict[int, Array]:
        """The part of ``data`` that marks filled rows. It outlasts any choice of columns."""
        data = self.data if isinstance(self.data, dict) else {}
        return {j: marks for j, marks in data.items() if j >= INDICATOR_OFFSET}

    def filled(self, column: Column) -> Mask | None:
        """The rows in which a number only stands in for a missing value, if it has any."""
        marks = self.indicators.get(column.position + INDICATOR_OFFSET)
        return None if marks is None else marks.astype(bool)

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """Those of the user's columns, for which an indicator stands too."""
        return tuple({column.owner: column.label for column in self.columns}.values())

    def values(self, column: Column) -> Array:
        """A column as stored, at full precision. Never write to it."""
        if isinstance(self.data, dict):
            values = self.data[column.position]  # times are whole ticks, as timedelta64
            return values.view(np.int64) if values.dtype.kind == "m" else values
        if is_sparse(self.data):
            matrix, values = self._by_column, np.zeros(self.n, self.data.dtype)
            entries = slice(*matrix.indptr[column.position : column.position + 2])
            values[matrix.indices[entries]] = matrix.data[entries]
            return values
        return self.data[:, column.position]

    def numbers(self, rows: Rows = slice(None)) -> Array:
        """Rows as a float64 matrix of numbers (see ``Column``), on the data's device."""
        if isinstance(self.data, dict):
            vectors = (self.data[column.position][rows] for column in self.columns)
            return np.array([v / SECOND if v.dtype.kind == "m" else v for v in vectors], float).T
        matrix = take_rows(self.data, rows)
        matrix = matrix.toarray() if is_sparse(matrix) else matrix
        xp = namespace(matrix)
        if self._positions != list(range(matrix.shape[1])):
            matrix = xp.take(matrix, like(np.array(self._positions, dtype=int), matrix), axis=1)
        return xp.astype(matrix, xp.float64, copy=False)

    def unit(self, column: Column) -> float:
        """The number that a stored value of 1 stands for, which for times is a tick's length."""
        values = self.data[column.position] if isinstance(self.data, dict) else np.empty(0)
        return float(np.ones((), values.dtype) / SECOND) if values.dtype.kind == "m" else 1

    def host_numbers(self, rows: Rows = slice(None)) -> Floats:
        return on_host(self.numbers(rows))

    def is_constant(self, column: Column) -> bool:
        values = self.values(column)
        xp = namespace(values)
        return bool(values[0] == values[-1]) and bool(xp.min(values) == xp.max(values))

    def snapshot(self, rows: Indices) -> Self:
        """A copy of a few rows, on the host, that holds no reference to the user's data."""
        vectors = zip(self.columns, self.host_numbers(rows).T, strict=True)
        data = {c.position: v.astype(int) if c.is_category else v for c, v in vectors}
        return type(self)(self.columns, data, self._missing_in(rows))

    def only(self, column: Column) -> Self:
        """One column on the host, with no reference to the others."""
        j = column.position
        values = self.data[j] if isinstance(self.data, dict) else on_host(self.values(column))
        return type(self)((column,), {j: values}, {j: self.missing[j]} if j in self.missing else {})

    def select(self, columns: Iterable[Column]) -> Self:
        columns = tuple(columns)
        return self if columns == self.columns else replace(self, columns=columns)

    def take(self, rows: Rows) -> Self:
        if isinstance(self.data, dict):
            data = {position: values[rows] for position, values in self.data.items()}
        else:
            data = take_rows(self.data, rows)
        return replace(self, data=data, missing=self._missing_in(rows))

    def _missing_in(self, rows: Rows) -> dict[int, Mask]:
        masks = (
            ((c.position, mask[rows]) for c, mask in self.missing_rows()) if self.missing else ()
        )
        return {position: mask for position, mask in masks if mask.any()}

    @cached_property
    def _positions(self) -> list[int]:
        return [column.position for column in self.columns]

    @cached_property
    def _by_column(self) -> Array:
        return cast(Array, self.data).tocsc()


def is_plain(values: Array) -> bool:
    """Whether an array can be held as it is: only finite numbers that floats tell apart."""
    if values.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            return bool(np.isfinite(values.sum()))
    if values.dtype.kind not in "iu":
        return False
    return max(-int(values.min(initial=0)), int(values.max(initial=0))) <= EXACT_INTEGERS
