"""A screen's arguments, read and checked: which pairs to test, and how."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Unpack

import numpy as np

from fsic.analyses.adjustment import ADJUSTMENTS
from fsic.analyses.pairs import MOST_RESAMPLES, Setting
from fsic.inputs.axis import Axis
from fsic.inputs.lazy import collected
from fsic.inputs.read import read
from fsic.inputs.sample import MIN_ROWS, check_aligned, row_codes
from fsic.inputs.table import Table
from fsic.methods.options import Options, Settings
from fsic.nulls.pvalue import Stages
from fsic.nulls.selection import usable_design
from fsic.runtime.checks import check_choice
from fsic.runtime.workers import Workers

MOST_PAIRS = 2_000_000
#: The target's key among the columns' positions.
TARGET = 2**32


@dataclass(frozen=True, eq=False)
class Plan:
    n: int
    #: The columns to test, by position.
    members: dict[int, tuple[Table, Axis]]
    pairs: list[tuple[int, int]]
    #: Why some columns could not be read.
    refusals: dict[int, str]
    #: The strata and groups.
    labels: dict[str, Any]
    setting: Setting
    adjust: str
    workers: Workers


def plan_screen(
    data: Any, target: Any = None, *, adjust: str = "bh", **options: Unpack[Options]
) -> Plan:
    check_choice("adjust", adjust, ADJUSTMENTS)
    settings = Settings(options)
    arguments = collected({"table": data, "target": target} | settings.labels)
    data, refusals = arguments.pop("table"), dict[int, str]()
    table = read(data, "table", refusals)
    if table.n < MIN_ROWS:
        raise ValueError(f"table has {table.n} rows. A test needs at least {MIN_ROWS}.")
    named, taken = _arguments(data, table, arguments, refusals)
    members = {axis.position: (table, axis) for axis in table.axes if axis.position not in taken}
    pairs = _pairs(members, named.pop("target", None))
    labels = {name: row_codes(values) for name, values in named.items()}
    usable_design(table.n, labels, settings.serial, settings.lags)
    gaps = [missing for values in named.values() for _, missing in values.gaps()]
    setting = Setting(
        labels=labels,
        labelled=~np.logical_or.reduce(gaps) if gaps else None,
        serial=settings.serial,
        lags=settings.lags,
        n_resamples=settings.n_resamples,
        stages=_stages(len(pairs), has_bound=settings.is_free),
        seed=settings.seed,
    )
    workers = Workers.for_jobs(settings.workers, settings.progress)
    return Plan(table.n, members, pairs, refusals, named, setting, adjust, workers)


def _stages(n_pairs: int, has_bound: bool) -> Stages:
    """Only small p-values survive the adjustment, so the resamples go to those."""
    early = ((32, 0.15), (256, 0.06))
    if has_bound or 40 * n_pairs <= 2048:
        return (*early, (2048, 0.0))
    return (*early, (2048, 0.002), (min(40 * n_pairs, MOST_RESAMPLES), 0.0))


def _arguments(
    data: Any, table: Table, arguments: dict[str, Any], refusals: dict[int, str]
) -> tuple[dict[str, Table], set[int]]:
    """Arguments that are names of columns or values of their own, and the columns so named."""
    tables, taken, names = {}, set(), [axis.name for axis in table.axes]
    for argument, value in arguments.items():
        if value is None:
            continue
        keys = [value] if isinstance(value, str | int | np.integer) else value
        if not isinstance(keys, list | tuple) or len(keys) == table.n:
            tables[argument] = read(value, argument)
            check_aligned({"table": data, argument: value}, {"table": table} | tables)
            continue
        axes = []
        for key in keys:
            name = str(key) if table.axes[0].named else f"table[{key}]"
            if names.count(name) != 1:
                raise ValueError(
                    f"{argument} names the column {key!r}, but there are {names.count(name)} of "
                    f"that name. Pass a name that occurs once, or {table.n} values."
                )
            axes.append(table.axes[names.index(name)])
            if axes[-1].position in refusals:
                raise TypeError(refusals[axes[-1].position])
        tables[argument] = table.select(axes)
        taken |= {axis.position for axis in axes}
    return tables, taken


def _pairs(members: dict[int, tuple[Table, Axis]], target: Table | None) -> list[tuple[int, int]]:
    """The pairs to test. A target joins the members."""
    if len(members) < (1 if target else 2):
        raise ValueError("table has too few columns to form a pair. Pass more columns.")
    if target is None:
        if (count := len(members) * (len(members) - 1) // 2) > MOST_PAIRS:
            raise ValueError(
                f"All pairs of {len(members):,} columns are {count:,} tests, and the limit is "
                f"{MOST_PAIRS:,}. Pass a target, or fewer columns."
            )
        return list(combinations(members, 2))
    if len(target.axes) != 1:
        raise ValueError(
            f"target must be one column; got {len(target.axes)}. Screen them one at a time."
        )
    pairs = [(j, TARGET) for j in members]
    members[TARGET] = target, target.axes[0]
    return pairs
