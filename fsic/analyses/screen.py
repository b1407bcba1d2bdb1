"""Every column of a table against a target, or all pairs."""

from typing import Any

import numpy as np

from fsic.analyses.adjustment import adjusted
from fsic.analyses.columns import encoded_columns
from fsic.analyses.pair import DESCRIBED, PairResult
from fsic.analyses.pairs import results_of
from fsic.analyses.plan import TARGET, Plan, plan_screen
from fsic.engine.options import Options, Period
from fsic.read.inspection import CONSTANT, is_autocorrelated, obstacle, warn_of_row_order
from fsic.read.sample import levels_by_appearance
from fsic.read.series import FRAME_LIBRARIES, library_of
from fsic.read.table import Table
from fsic.read.text import disguise, variants, with_text_parsed
from fsic.runtime.arrays import Seed


def screen(
    table: Any,
    target: Any = None,
    *,
    adjust: str = "bh",
    n_resamples: int | None = None,
    strata: Any = None,
    groups: Any = None,
    serial: bool = False,
    lags: int = 0,
    period: Period = None,
    given: Any = None,
    nan_policy: str = "omit",
    rng: Seed = None,
    workers: Any = None,
    progress: bool = True,
) -> Any:
    """Run the multiscale test on every column against a target, or on all pairs of columns.

    Parameters
    ----------
    table
        A data frame, a dict of columns or a matrix.
    target
        A column's label, or one column of values. By default, all pairs are tested.
    adjust
        The correction for multiple testing. ``"bh"`` (or ``"fdr"``) and ``"by"`` bound the false
        discovery rate; ``"holm"``, ``"hochberg"``, ``"hommel"`` and ``"bonferroni"`` the chance of
        any false discovery. ``"none"`` makes none.
    strata, groups, given
        Values, or labels of columns of ``table``, which are then not screened.
    nan_policy
        ``"omit"`` drops missing values pair by pair; ``"keep"`` counts being missing as a value.
    n_resamples, serial, lags, period, rng, progress
        As for `nfsic_test`.
    workers
        The number of cores to use, a ``concurrent.futures`` executor or a Dask client.

    Returns
    -------
    data frame
        In the library of ``table`` (else pandas), a row for each pair: ``x``, ``y``, ``n``,
        ``n_dropped``, ``statistic``, ``component_statistic``, ``effect_size``, ``effect_low`` and
        ``effect_high`` (its 95% interval), ``pvalue``, ``pvalue_adjusted``, ``where``,
        ``direction``, ``lag`` (with ``lags``), ``correlation``, ``missed_by_correlation`` and
        ``note``.

    Notes
    -----
    The findings, whose adjusted p-values are at most 0.05, come first, by effect size. Only they
    have a ``where``. The other pairs follow by p-value.

    ``correlation`` is Spearman's, less what the design holds fixed, at the lag found. Of a
    category's two levels, the later in sort order counts as high.

    Examples
    --------
    >>> import fsic
    >>> fsic.screen(fsic.datasets.anes96(), "vote", rng=0).x[0]
    'PID'
    """
    options = Options.among(locals())
    return frame_like(table, run_screen(plan_screen(table, target, adjust, options))[1])


def run_screen(plan: Plan) -> tuple[list[tuple[int, int]], dict[str, Any]]:
    """The pairs in the order reported, and the report as plain columns."""
    tables, present, notes = {}, {}, dict[int, str]()
    for j, (table, column) in plan.columns.items():
        missing = table.missing.get(column.position)
        if column.position in table.errors:
            notes[j] = str(table.errors[column.position])
        elif missing is not None and missing.all():
            notes[j] = f"{column.name} has no values"
        else:
            alone = table.only(column)
            table = alone if missing is None else alone.take(np.flatnonzero(~missing))
            (column,) = (table := with_text_parsed(levels_by_appearance(table))).columns
            reason = obstacle(table, column)
            if reason == CONSTANT and missing is not None and plan.options.nan_policy == "keep":
                reason = None
            if not reason:
                tables[j], present[j] = table if missing is None else alone, table
            if remarks := " and ".join(filter(None, [reason, disguise(column), variants(column)])):
                notes[j] = f"{column.name} {remarks}"
    options, codes = plan.options, {}
    if options.is_exchangeable:
        _check_row_order(present)
        complete = {j: table for j, table in tables.items() if not table.missing}
        codes = encoded_columns(complete, np.random.default_rng(options.seed))
    testable = [(i, j) for i, j in plan.pairs if i in tables and j in tables]
    with plan.workers as pool:
        results = results_of(tables, codes, testable, options, plan.adjust, pool)
    return _report(plan, results, notes)


def frame_like(original: Any, columns: dict[str, Any]) -> Any:
    """Arrays and lists as a frame of the library of ``original``, or else of pandas."""
    import narwhals.stable.v2 as nw

    library: Any = library_of(original)
    if library == "pandas" or library not in FRAME_LIBRARIES:
        return nw.from_dict(columns, backend="pandas").to_native()
    # The others tell a null from a NaN, and have only text for labels.
    texts = {
        k: [v if v is None else str(v) for v in vs]
        for k, vs in columns.items()
        if isinstance(vs, list)
    }
    frame = nw.from_dict(columns | texts, backend=library)
    floats = [name for name, dtype in frame.schema.items() if dtype == nw.Float64]
    return frame.with_columns(
        nw.col(floats).fill_nan(None), nw.col(*texts).cast(nw.String)
    ).to_native()


def _check_row_order(tables: dict[int, Table]) -> None:
    # The target comes last; unless it drifts itself, no other column matters.
    flags = map(is_autocorrelated, reversed(tables.values()))
    if (next(flags, False) if TARGET in tables else any(flags)) and any(flags):
        warn_of_row_order("Several columns are")


def _report(
    plan: Plan, tested: dict[tuple[int, int], PairResult], notes: dict[int, str]
) -> tuple[list[tuple[int, int]], dict[str, Any]]:
    pairs = plan.pairs
    results = [tested.get(pair, PairResult(0)) for pair in pairs]
    numbers = np.array([result[:-3] for result in results], dtype=float).T
    n, statistic, component, effect, low, high, pvalue, correlation, correlation_p, lag = numbers
    corrected = adjusted(pvalue, plan.adjust)
    found = corrected <= DESCRIBED
    report = {
        "x": [plan.columns[i][1].label for i, _ in pairs],
        "y": [plan.columns[j][1].label for _, j in pairs],
        "n": n.astype(int),
        "n_dropped": np.where(n > 0, plan.n - n, 0).astype(int),
        "statistic": statistic,
        "component_statistic": component,
        "effect_size": effect,
        "effect_low": low,
        "effect_high": high,
        "pvalue": pvalue,
        "pvalue_adjusted": corrected,
        "where": [r.where if shown else None for r, shown in zip(results, found, strict=True)],
        "direction": [
            r.direction if shown else None for r, shown in zip(results, found, strict=True)
        ],
        **({"lag": lag.astype(int)} if plan.options.lags else {}),
        "correlation": correlation,
        "missed_by_correlation": found & (adjusted(correlation_p, plan.adjust) > DESCRIBED),
        "note": [
            "; ".join(filter(None, [notes.get(i), notes.get(j), result.note])) or None
            for (i, j), result in zip(pairs, results, strict=True)
        ],
    }
    order = np.lexsort((-effect, pvalue, -np.where(found, effect, 0), ~found))
    return [pairs[k] for k in order], {
        name: [values[k] for k in order] if isinstance(values, list) else values[order]
        for name, values in report.items()
    }
