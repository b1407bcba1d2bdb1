"""The columns that y depends on, given each other."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsic.engine.options import Options
from fsic.read.inspection import is_autocorrelated, testable
from fsic.read.sample import Sample, paired, read_tables
from fsic.read.table import Column, Table
from fsic.runtime.arrays import Floats, Mask, Seed, is_sparse
from fsic.runtime.checks import check_count, check_fraction, silenced, warn
from fsic.runtime.console import printable
from fsic.runtime.workers import Workers

#: A sparse matrix is made dense, up to so many values.
MAX_DENSE = 10**8


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The columns that `select` chose.

    Attributes
    ----------
    support
        A boolean for each column of x.
    columns
        The labels of the selected columns, in x's order.
    pvalues
        A number for each column of x. For a selected one, the p-value of its test against y given
        the other selected columns; for the rest, 1. They are not corrected for the search.
    n, n_dropped
        The rows used, and those left out for missing values.
    seed
        Pass it as ``rng`` to repeat the call.
    """

    support: Mask
    columns: tuple[Hashable, ...]
    pvalues: Floats
    n: int
    n_dropped: int
    seed: int

    def __repr__(self) -> str:
        dropped = f"; {self.n_dropped:,} dropped for missing values" * bool(self.n_dropped)
        title = f"{len(self.columns)} of {len(self.support):,} columns selected"
        lines, names = [f"{title} ({self.n:,} rows{dropped})"], [*map(str, self.columns)]
        if names:
            width = max(map(len, names))
            lines.append(f"{'':{width}}  p-value given the others, not corrected for the search")
            pvalues = self.pvalues[self.support]
            lines += (f"{name:{width}}  {p:.2g}" for name, p in zip(names, pvalues, strict=True))
        return printable("\n".join(lines))


def select(
    x: Any,
    y: Any,
    *,
    alpha: float = 0.05,
    max_columns: int | None = None,
    given: Any = None,
    groups: Any = None,
    nan_policy: str = "keep",
    rng: Seed = None,
    workers: int | None = None,
    progress: bool = True,
) -> Selection:
    """Choose the columns of x that y depends on, given each other.

    Redundant copies are left out, and columns that matter only together are found.

    Parameters
    ----------
    x
        A table of candidates, with columns of any type that `nfsic_test` takes.
    y
        The target: numbers or categories, in one or more columns.
    alpha
        The chance of selecting anything where y is independent of x. More lets weaker columns in.
    max_columns
        Stop at so many. By default the data decide.
    given
        Covariates that are always held fixed, so that a column must add to them.
    nan_policy
        ``"keep"`` counts being missing as a value, and drops only the rows that lack y.
        ``"omit"`` drops the rows that have any missing value, and ``"raise"`` refuses them.
    groups, rng, workers, progress
        As for `nfsic_test`.

    Returns
    -------
    Selection
        With ``support``, ``columns`` and ``pvalues``.

    Notes
    -----
    A column enters if its test given those before it passes a threshold that allows for all the
    candidates, and leaves if later ones make it redundant. The rows that chose the columns also
    give their p-values, which are therefore too small to quote: confirm them on other rows.

    Examples
    --------
    >>> import numpy as np, fsic
    >>> a, b, c, d, noise = np.random.default_rng(0).normal(size=(5, 500))
    >>> x = {"a": a, "b": b, "c": c, "d": d, "copy of a": a + 0.5 * d}
    >>> fsic.select(x, a**2 + b * c + noise, rng=0).columns
    ('a', 'b', 'c')
    """
    options, alpha = Options.among(locals()), check_fraction("alpha", alpha)
    limit = None if max_columns is None else check_count("max_columns", max_columns)
    tables = read_tables({"x": x, "y": y} | options.others)
    whole, sample = tables["x"], testable(_labelled_rows(tables, nan_policy), {})
    columns, pvalues = _distinct_columns(sample), np.ones(len(whole.columns))
    support, place = pvalues < 1, {c.position: j for j, c in enumerate(whole.columns)}
    if columns and sample.y.columns:
        from fsic.analyses.selection.search import Search  # loads SciPy

        with Workers(workers, progress) as pool, silenced():
            search = Search(columns, sample, alpha, limit or len(columns), options, pool)
            found = search.run()
        for j, pvalue in found.items():
            at = place[columns[j].columns[0].owner]
            support[at], pvalues[at] = True, pvalue
        if search.obstacles:
            warn(f"Some columns could not be tested, and were left out. {search.obstacles[0]}")
        _check_row_order(sample, [columns[j] for j in found])
    labels = tuple(whole.columns[j].label for j in np.flatnonzero(support))
    return Selection(support, labels, pvalues, sample.n, whole.n - sample.n, options.seed)


def _labelled_rows(tables: dict[str, Table], nan_policy: str) -> Sample:
    x, tables = tables["x"], {name: table.on_host() for name, table in tables.items()}
    if is_sparse(x.data) and x.n * len(x.columns) > MAX_DENSE:
        raise ValueError(
            f"x is sparse, with {x.n * len(x.columns):,} values, and select takes {MAX_DENSE:,}. "
            "Narrow it down with screen first."
        )
    if nan_policy == "keep" and (gaps := [mask for _, mask in tables["y"].missing_rows()]):
        rows = np.flatnonzero(~np.logical_or.reduce(gaps))
        tables = {name: table.take(rows) for name, table in tables.items()}
    return paired(tables, nan_policy)


def _distinct_columns(sample: Sample) -> list[Table]:
    """Each column of x with any indicator of its gaps, unless it ranks the rows as one before."""
    x, parts = sample.x, defaultdict[int, list[Column]](list)
    for column in x.columns:
        parts[column.owner].append(column)

    def key(table: Table) -> int:
        codes = (np.unique(table.values(c), return_inverse=True)[1] for c in table.columns)
        return hash(b"".join(values.tobytes() for values in codes))

    given, distinct = sample.others.get("given"), dict[int, Table]()
    for own in parts.values():
        table = Table(tuple(own), {c.position: x.values(c) for c in own})
        distinct.setdefault(key(table), table)
    for column in given.columns if given else ():
        distinct.pop(key(sample.others["given"].only(column)), None)
    return list(distinct.values())


def _check_row_order(sample: Sample, selected: list[Table]) -> None:
    if "groups" in sample.others or not is_autocorrelated(sample.y):
        return
    if any(map(is_autocorrelated, selected)):
        warn(
            "y and the selected columns are strongly autocorrelated in row order, but the tests "
            "take rows to be independent. Pass groups= for repeated measures, or for stretches of "
            "a time series. If the rows are merely sorted, the result stands."
        )
