"""Two tables, paired row by row and checked."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from fsic.read.containers import check_indexes, is_lazy, is_query, read
from fsic.read.missing import with_missing_kept, without_repeated_indicators
from fsic.read.queries import Spool, fetched
from fsic.read.table import Column, Table
from fsic.read.text import with_text_parsed
from fsic.runtime.arrays import Indices, Mask, Rows
from fsic.runtime.checks import check_choice

MIN_ROWS = 4
NAN_POLICIES = ("raise", "omit", "keep")


class Cases(NamedTuple):
    """For each row of a miniature (see ``read.counts``)."""

    #: The cases that it stands for, the user's row that it copies, and its stratum.
    counts: Indices
    origins: Indices
    strata: Indices


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows of x and y."""

    x: Table
    y: Table
    #: The same rows of what the design needs, such as ``strata``, under the argument's name.
    others: Mapping[str, Table] = field(default_factory=dict)
    n_dropped: int = 0
    #: The missing values behind the dropped rows, by how a message refers to their column.
    missing: Counter[str] = field(default_factory=Counter)
    #: Series keep every row, with stand-ins for missing values: the rows where x has values, and y.
    present: tuple[Mask, Mask] | None = None
    #: If the rows stand for many more.
    cases: Cases | None = None

    @property
    def n(self) -> int:
        return self.x.n

    def take(self, rows: Rows) -> Self:
        others = {name: table.take(rows) for name, table in self.others.items()}
        present = self.present and (self.present[0][rows], self.present[1][rows])
        return replace(
            self, x=self.x.take(rows), y=self.y.take(rows), others=others, present=present
        )

    def template(self) -> Self:
        """One row, which keeps the columns' schemas and none of the user's memory."""
        return type(self)(self.x.snapshot(np.arange(1)), self.y.snapshot(np.arange(1)))

    def with_missing_kept(self) -> Self:
        """With missing values as values of their own."""
        named = {"x": self.x, "y": self.y, **self.others}
        tables = {name: with_missing_kept(table) for name, table in named.items()}
        if "given" in tables:
            tables |= without_repeated_indicators({k: tables[k] for k in ("x", "y", "given")})
        return replace(self, x=tables.pop("x"), y=tables.pop("y"), others=tables)

    def varying(self) -> Self | None:
        """Without the constant columns, or None if that empties a side."""
        x, y = (t.select(c for c in t.columns if not t.is_constant(c)) for t in (self.x, self.y))
        return replace(self, x=x, y=y) if x.columns and y.columns else None


def read_sample(x: Any, y: Any, nan_policy: str = "raise", **others: Any) -> Sample:
    return paired(read_tables({"x": x, "y": y} | others), nan_policy)


def read_tables(arguments: Mapping[str, Any], streams: bool = False) -> dict[str, Any]:
    """Arguments that must describe the same rows in the same order, as tables.

    For a call that ``streams``, a long query gives a ``Spool`` instead.
    """
    nested = (v.values() if isinstance(v, Mapping) else [v] for v in arguments.values())
    if any(is_lazy(values) for columns in nested for values in columns):
        from fsic.read.lazy import loaded  # needs the dask extra

        arguments = loaded(arguments)
    if any(map(is_query, arguments.values())):
        arguments = fetched(arguments, streams)
    tables = {k: v if isinstance(v, Spool) else read(v, k) for k, v in arguments.items()}
    (first, n), *others = ((name, table.n) for name, table in tables.items())
    for name, length in others:
        if length != n:
            raise ValueError(
                f"{first} has {n} rows but {name} has {length}. "
                "Pass one row of each per observation."
            )
    check_indexes(arguments)
    return tables


def paired(tables: Mapping[str, Table], nan_policy: str, serial: bool = False) -> Sample:
    """The complete rows. The text of x, y and given is parsed, but never labels of rows."""
    sample = complete_rows(tables, nan_policy)
    check_missing(sample.missing, nan_policy)
    if sample.n < MIN_ROWS:
        after = ""
        for column, count in sample.missing.most_common(1):
            after = f" after dropping {sample.n_dropped} with missing values ({column} has {count})"
        raise ValueError(f"x and y have {sample.n} rows{after}. A test needs at least {MIN_ROWS}.")
    if serial and sample.n_dropped:
        sample = replace(_in_place(tables), n_dropped=sample.n_dropped)
    x, y = (with_text_parsed(t) if t.is_category.any() else t for t in (sample.x, sample.y))
    if "given" in sample.others:
        given = with_text_parsed(sample.others["given"])
        sample = replace(sample, others={**sample.others, "given": given})
    sample = replace(sample, x=x, y=y)
    return sample.with_missing_kept() if nan_policy == "keep" else sample


def complete_rows(tables: Mapping[str, Table], nan_policy: str = "omit") -> Sample:
    """With ``"keep"`` all rows count, and their gaps stay marked until any text is parsed."""
    tables = {name: table.checked() for name, table in tables.items()}
    if tables["x"].device != tables["y"].device or nan_policy == "keep":
        tables = {name: table.on_host() for name, table in tables.items()}
    n, missing, masks = tables["x"].n, Counter[str](), []
    for name, table in tables.items():
        for column, mask in table.missing_rows():
            missing[column.subject(name)] += int(mask.sum())
            masks.append(mask)
    if masks and nan_policy != "keep":
        kept = np.flatnonzero(~np.logical_or.reduce(masks))
        tables = {name: table.take(kept) for name, table in tables.items()}
    tables = {name: levels_by_appearance(table) for name, table in tables.items()}
    x, y = tables.pop("x"), tables.pop("y")
    return Sample(x, y, tables, n - x.n, missing)


def _in_place(tables: Mapping[str, Table]) -> Sample:
    """Every row that has its labels. Where a side lacks a value, its last whole row stands in."""
    filled = dict(tables)
    for side in "xy":
        is_whole = np.ones(tables[side].n, dtype=bool)
        for _, mask in tables[side].missing_rows():
            is_whole &= ~mask
        last = np.flatnonzero(is_whole)[np.maximum(is_whole.cumsum() - 1, 0)]
        filled |= {
            side: tables[side].take(last),
            f"has {side}": Table((Column(""),), is_whole[:, None]),
        }
    sample = complete_rows(filled)
    *others, (_, x), (_, y) = sample.others.items()
    return replace(
        sample, others=dict(others), present=(x.values(x.columns[0]), y.values(y.columns[0]))
    )


def check_missing(missing: Counter[str], nan_policy: str) -> None:
    check_choice("nan_policy", nan_policy, NAN_POLICIES)
    if missing and nan_policy == "raise":
        column, count = next(iter(missing.items()))
        raise ValueError(
            f"{column} has {count} missing value{'s' * (count > 1)}. "
            'Pass nan_policy="omit" to drop the rows that have any, or nan_policy="keep" to count '
            "being missing as a value."
        )


def levels_by_appearance(table: Table) -> Table:
    """Number the levels in use as they first appear, so that their names play no part."""
    if not table.is_category.any():
        return table
    columns, data, n = list(table.columns), dict(table.data), table.n
    for j in np.flatnonzero(table.is_category):
        column, codes = columns[j], table.values(columns[j])
        first, rows = np.full(len(column.levels) or 1, n), np.arange(n)
        rows[table.missing.get(column.position, slice(0))] = n
        np.minimum.at(first, codes, rows)
        order = first.argsort()
        levels = tuple(column.levels[code] for code in order[: np.count_nonzero(first < n)])
        columns[j], data[column.position] = replace(column, levels=levels), order.argsort()[codes]
        data[column.position][table.missing.get(column.position, slice(0))] = 0
    return Table(tuple(columns), data, table.missing)


def row_codes(table: Table) -> Indices:
    """One code for each distinct row, from 0."""
    table, codes = table.on_host(), np.zeros(table.n, dtype=np.intp)
    for j, column in enumerate(table.columns):
        distinct, own = np.unique(table.values(column), return_inverse=True)
        codes = np.unique(codes * len(distinct) + own, return_inverse=True)[1] if j else own
    return codes
