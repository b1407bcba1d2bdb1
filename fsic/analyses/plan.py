"""A screen's arguments, read and checked: which pairs to test, and how."""

from collections.abc import Sized
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from fsic.analyses.adjustment import ADJUSTMENTS
from fsic.engine.design import design_of
from fsic.engine.options import Options
from fsic.read.containers import is_query
from fsic.read.inspection import warn_of_variants
from fsic.read.sample import MIN_ROWS, paired, read_tables
from fsic.read.table import Column, Table
from fsic.runtime.checks import check_choice
from fsic.runtime.workers import Workers

MAX_PAIRS = 2_000_000
#: The target's key among the columns' positions.
TARGET = 2**32


@dataclass(frozen=True, eq=False)
class Plan:
    n: int
    #: The columns to test, by position.
    columns: dict[int, tuple[Table, Column]]
    pairs: list[tuple[int, int]]
    #: With tables as their strata and groups. They travel to other processes, so have no workers.
    options: Options
    adjust: str
    workers: Workers


def plan_screen(data: Any, target: Any, adjust: str, options: Options) -> Plan:
    check_choice("adjust", adjust, ADJUSTMENTS)
    named = options.others | ({} if target is None else {"target": target})
    check_choice("nan_policy", options.nan_policy, ("omit", "keep"))
    table, others, taken = _read(data, named)
    columns = {c.position: (table, c) for c in table.columns if c.position not in taken}
    pairs = _pairs(columns, others.pop("target", None))
    warn_of_variants(others)
    # A design that does not suit all the rows is refused at once.
    rows = Table((Column(""),), np.arange(table.n)[:, None])
    sample = paired({"x": rows, "y": rows} | others, options.nan_policy)
    design_of(sample, options.serial, options.lags, options.periods or ())
    workers = Workers.for_jobs(options.workers, options.progress)
    options = replace(options, rng=options.seed, workers=None, **dict[str, Any](others))
    return Plan(table.n, columns, pairs, options, adjust, workers)


def _read(data: Any, arguments: dict[str, Any]) -> tuple[Table, dict[str, Table], set[int]]:
    """The table; arguments that are values or labels of its columns; and the columns so named."""
    values = {
        name: value
        for name, value in arguments.items()
        if (isinstance(value, Sized | Table) or is_query(value))
        and not isinstance(value, str | bytes | list | tuple)
    }
    others = read_tables({"table": data} | values)
    table, taken = others.pop("table"), set()
    if table.n < MIN_ROWS:
        raise ValueError(f"table has {table.n} rows. A test needs at least {MIN_ROWS}.")
    for name in arguments.keys() - values.keys():
        value = arguments[name]
        is_label = not isinstance(value, list | tuple) or (
            isinstance(value, tuple) and _matches(table, value)
        )
        if is_label or len(value) != table.n:
            chosen = [_column(table, label, name) for label in ([value] if is_label else value)]
            others[name] = table.select(chosen)
            taken |= {column.position for column in chosen}
        else:
            others[name] = read_tables({name: value})[name]
    return table, {name: others[name].checked() for name in arguments}, taken


def _matches(table: Table, label: Any) -> list[Column]:
    """A bare matrix's columns go by their positions."""
    return [c for c in table.columns if [c.label if c.named else c.position] == [label]]


def _column(table: Table, label: Any, argument: str) -> Column:
    if len(found := _matches(table, label) or [c for c in table.columns if c.name == label]) != 1:
        raise ValueError(
            f"{argument} names the column {label!r}, but there are {len(found)} of "
            f"that name. Pass a name that occurs once, or {table.n} values."
        )
    return found[0]


def _pairs(columns: dict[int, tuple[Table, Column]], target: Table | None) -> list[tuple[int, int]]:
    """The pairs to test. A target joins the columns."""
    if len(columns) < (1 if target else 2):
        raise ValueError("table has too few columns to form a pair. Pass more columns.")
    if target is None:
        if (count := len(columns) * (len(columns) - 1) // 2) > MAX_PAIRS:
            raise ValueError(
                f"All pairs of {len(columns):,} columns are {count:,} tests, and the limit is "
                f"{MAX_PAIRS:,}. Pass a target, or fewer columns."
            )
        return list(combinations(columns, 2))
    if len(target.columns) != 1:
        raise ValueError(
            f"target must be one column; got {len(target.columns)}. Screen them one at a time."
        )
    pairs = [(j, TARGET) for j in columns]
    columns[TARGET] = target, target.columns[0]
    return pairs
