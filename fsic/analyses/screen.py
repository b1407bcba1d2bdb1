"""Every column of a table against a target, or all pairs."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fsic.analyses.adjustment import adjusted
from fsic.analyses.columns import Column, encoded_columns
from fsic.analyses.pairs import DESCRIBED, Outcome, outcomes_of
from fsic.analyses.plan import TARGET, Plan, plan_screen
from fsic.inputs.axis import Axis
from fsic.inputs.frames import frame_like
from fsic.inputs.inspection import is_autocorrelated, obstacle, warn_of_row_order
from fsic.inputs.table import Table
from fsic.inputs.text import disguise
from fsic.methods.options import Options
from fsic.runtime.arrays import Seed

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    rng: Seed = None,
    workers: Any = None,
    progress: bool = True,
) -> Any:
    """Run the multiscale test on every column against a target, or on all pairs of columns.

    Missing values are dropped pair by pair. The other options are those of `nfsic_test`.

    Parameters
    ----------
    table
        A data frame, a dict of columns or a matrix.
    target
        A column's name, or one column of values. By default, all pairs are tested.
    adjust
        ``"bh"`` (Benjamini-Hochberg) and ``"by"`` (Benjamini-Yekutieli) control the false
        discovery rate; ``"holm"`` controls the chance of any false discovery.
    strata, groups
        Values, or names of columns of ``table``, which are then not screened.
    workers
        A number of threads, a ``concurrent.futures`` executor or a Dask client.

    Returns
    -------
    data frame
        In the library of ``table`` (else pandas), a row for each pair, the clearest first:
        ``x``, ``y``, ``n``, ``n_dropped``, ``statistic``, ``effect_size``, ``pvalue``,
        ``pvalue_adjusted``, ``where`` (for adjusted p-values up to 0.05), ``lag`` (with ``lags``),
        ``correlation`` (Spearman's), ``missed_by_correlation`` and ``note``.

    Examples
    --------
    >>> import fsic
    >>> fsic.screen(fsic.datasets.anes96(), "vote", rng=0).x[0]
    'PID'
    """
    design = Options(strata=strata, groups=groups, serial=serial, lags=lags)
    effort = Options(n_resamples=n_resamples, rng=rng, workers=workers, progress=progress)
    plan = plan_screen(table, target, adjust=adjust, **(design | effort))
    return frame_like(table, run_screen(plan)[1])


def plot_screen(screened: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw what `screen` returned as a matrix, with a dot on the pairs that correlation misses.

    It shows the 40 columns with the clearest dependence, and returns the matplotlib axes.
    """
    from fsic.plots.screen import plot_screen as draw

    return draw(screened, ax)


def run_screen(plan: Plan) -> tuple[list[tuple[int, int]], dict[str, Any]]:
    """The pairs in the order reported, and the report as plain columns."""
    rng = np.random.default_rng(plan.setting.seed)
    notes = {
        j: note
        for j, member in plan.members.items()
        if (note := plan.refusals.get(j) or _obstacle(*member))
    }
    columns = encoded_columns({j: m for j, m in plan.members.items() if j not in notes}, rng)
    testable = [(i, j) for i, j in plan.pairs if i in columns and j in columns]
    if plan.setting.is_free and testable:
        _check_row_order(columns)
    with plan.workers as pool:
        return _report(plan, dict(outcomes_of(columns, testable, plan.setting, pool)), notes)


def _obstacle(table: Table, axis: Axis) -> str | None:
    if (missing := table.missing.get(axis.position)) is not None:
        if missing.all():
            return f"{axis.name} has no values"
        table = table.column(axis).take(np.flatnonzero(~missing))
    reason = obstacle(table, axis)
    return reason and " and ".join(filter(None, [f"{axis.name} {reason}", disguise(axis)]))


def _check_row_order(columns: dict[int, Column]) -> None:
    def drifts(column: Column) -> bool:
        codes = column.codes if column.present is None else column.codes[column.present]
        return is_autocorrelated(Table((Axis(""),), codes[:, None]))

    # The target comes last; unless it drifts itself, no other column matters.
    flags = map(drifts, reversed(columns.values()))
    if (next(flags, False) if TARGET in columns else any(flags)) and any(flags):
        warn_of_row_order("Several columns are")


def _report(
    plan: Plan, tested: dict[tuple[int, int], Outcome], notes: dict[int, str]
) -> tuple[list[tuple[int, int]], dict[str, Any]]:
    from scipy.special import stdtr

    pairs, members, adjust = plan.pairs, plan.members, plan.adjust
    outcomes = [tested.get(pair, Outcome(0)) for pair in pairs]
    numbers = np.array([outcome[:6] for outcome in outcomes], dtype=float)
    used, statistic, effect, pvalue, correlation, lag = numbers.T
    corrected = adjusted(pvalue, adjust)
    found = corrected <= DESCRIBED
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.abs(correlation) * np.sqrt((used - 2) / np.maximum(1 - correlation**2, 0))
    remarks = {
        j: f"{axis.name} {advice}" for j, (_, axis) in members.items() if (advice := disguise(axis))
    } | notes
    report = {
        "x": [members[i][1].name for i, _ in pairs],
        "y": [members[j][1].name for _, j in pairs],
        "n": used.astype(int),
        "n_dropped": np.where([pair in tested for pair in pairs], plan.n - used, 0).astype(int),
        "statistic": statistic,
        "effect_size": effect,
        "pvalue": pvalue,
        "pvalue_adjusted": corrected,
        "where": [o.where if shown else None for o, shown in zip(outcomes, found, strict=True)],
        **({"lag": lag.astype(int)} if plan.setting.lags else {}),
        "correlation": correlation,
        "missed_by_correlation": found & (adjusted(2 * stdtr(used - 2, -t), adjust) > DESCRIBED),
        "note": [
            "; ".join(filter(None, [remarks.get(i), remarks.get(j), o.note])) or None
            for (i, j), o in zip(pairs, outcomes, strict=True)
        ],
    }
    order = np.lexsort((-effect, pvalue))
    return [pairs[k] for k in order], {
        name: [values[k] for k in order] if isinstance(values, list) else values[order]
        for name, values in report.items()
    }
