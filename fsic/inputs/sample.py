"""Two tables, paired row by row and checked."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from fsic.inputs.columns import by_appearance, subject
from fsic.inputs.lazy import collected
from fsic.inputs.read import check_indexes, read
from fsic.inputs.table import Table
from fsic.runtime.arrays import Floats, Indices, Rows
from fsic.runtime.checks import check_choice

MIN_ROWS = 4


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows of x and y."""

    x: Table
    y: Table
    #: Each row's stratum or group, as a code, under the name of its argument.
    labels: Mapping[str, Indices] = field(default_factory=dict)
    n_dropped: int = 0
    #: The missing values behind those rows, by how a message refers to their column.
    gaps: Counter[str] = field(default_factory=Counter)

    @property
    def n(self) -> int:
        return self.x.n

    def take(self, rows: Rows) -> Self:
        return replace(self, x=self.x.take(rows), y=self.y.take(rows), labels=self.labels_at(rows))

    def demeaned(self, values: Floats) -> Floats:
        """Values with a row of the sample in each column, less their mean within any strata."""
        if "strata" not in self.labels:
            return values - values.mean(axis=-1, keepdims=True)
        _, codes, sizes = np.unique(self.labels["strata"], return_inverse=True, return_counts=True)
        sums = np.add.reduceat(values[..., np.argsort(codes)], np.cumsum(sizes) - sizes, axis=-1)
        return values - (sums / sizes).astype(values.dtype)[..., codes]

    def varying(self) -> Self | None:
        """Without the constant columns, or None if that empties a side."""
        x, y = (t.select(a for a in t.axes if not t.is_constant(a)) for t in (self.x, self.y))
        return replace(self, x=x, y=y) if x.axes and y.axes else None

    def labels_at(self, rows: Rows) -> dict[str, Indices]:
        return {name: codes[rows] for name, codes in self.labels.items()}

    def lagged(self, lag: int) -> Self:
        """Each row of x with the row of y that comes ``lag`` later."""
        early, late = max(0, -lag), max(0, lag)
        return type(self)(
            self.x.take(slice(early, self.n - late)), self.y.take(slice(late, self.n - early))
        )


def read_sample(
    x: Any, y: Any, nan_policy: str = "raise", *, least: int = MIN_ROWS, **labels: Any
) -> Sample:
    """Read x, y and any row labels (``strata=``, ``groups=``), and settle missing values."""
    check_nan_policy(nan_policy)
    given = collected({"x": x, "y": y} | labels)
    tables = {name: read(value, name) for name, value in given.items()}
    check_aligned(given, tables)
    if tables["x"].device != tables["y"].device:
        tables = {name: table.on_host() for name, table in tables.items()}
    n, gaps, masks = tables["x"].n, Counter[str](), []
    for name, table in tables.items():
        for axis, missing in table.gaps():
            gaps[subject(name, axis)] += int(missing.sum())
            masks.append(missing)
    check_gaps(gaps, nan_policy)
    if masks:
        kept = np.flatnonzero(~np.logical_or.reduce(masks))
        tables = {name: table.take(kept) for name, table in tables.items()}
    left = tables["x"].n
    if left < least:
        after = ""
        for column, count in gaps.most_common(1):
            after = f" after dropping {n - left} with missing values ({column} has {count})"
        raise ValueError(f"x and y have {left} rows{after}. A test needs at least {MIN_ROWS}.")
    x_table, y_table = (_levels_by_appearance(tables.pop(side)) for side in "xy")
    codes = {name: row_codes(table) for name, table in tables.items()}
    return Sample(x_table, y_table, codes, n - left, gaps)


def check_nan_policy(nan_policy: str) -> None:
    check_choice("nan_policy", nan_policy, ("raise", "omit"))


def check_gaps(gaps: Counter[str], nan_policy: str) -> None:
    if gaps and nan_policy == "raise":
        column, count = next(iter(gaps.items()))
        raise ValueError(
            f"{column} has {count} missing value{'s' * (count > 1)}. "
            'Pass nan_policy="omit" to drop the rows that have any.'
        )


def check_aligned(given: Mapping[str, Any], tables: Mapping[str, Table]) -> None:
    """Arguments, as given and as read, must describe the same rows in the same order."""
    check_lengths({name: table.n for name, table in tables.items()})
    check_indexes(given)


def check_lengths(lengths: Mapping[str, int]) -> None:
    (first, n), *others = lengths.items()
    for name, length in others:
        if length != n:
            raise ValueError(
                f"{first} has {n} rows but {name} has {length}. "
                "Pass one row of each per observation."
            )


def _levels_by_appearance(table: Table) -> Table:
    """Again, since rows may have been dropped."""
    if not table.is_category.any():
        return table
    axes, data = list(table.axes), dict(table.data)
    for j in np.flatnonzero(table.is_category):
        axes[j], data[axes[j].position], _ = by_appearance(axes[j], table.values(axes[j]))
    return Table(tuple(axes), data)


def row_codes(table: Table) -> Indices:
    """One code for each distinct row."""
    table, codes = _levels_by_appearance(table.on_host()), np.zeros(table.n, dtype=np.intp)
    for axis in table.axes:
        distinct, column = np.unique(table.values(axis), return_inverse=True)
        codes = np.unique(codes * len(distinct) + column, return_inverse=True)[1]
    return codes
