"""Columns that cannot be tested, and rows that do not look independent."""

from dataclasses import replace

import numpy as np

from fsic.inputs.axis import Axis
from fsic.inputs.columns import subject
from fsic.inputs.sample import Sample
from fsic.inputs.table import Table
from fsic.inputs.text import are_codes, disguise
from fsic.runtime.checks import warn

INSPECTED_ROWS, INSPECTED_COLUMNS = 1000, 16
CONSTANT = "is constant"
IDENTIFIER = "has a different level in nearly every row, like an ID"


def obstacle(table: Table, axis: Axis) -> str | None:
    """Why a column says nothing about dependence, if so."""
    if table.is_constant(axis):
        return CONSTANT
    return IDENTIFIER if axis.is_category and len(axis.levels) > 0.9 * table.n else None


def testable(sample: Sample) -> Sample:
    """The sample without constant and ID columns, with warnings. A side may end up empty."""
    return replace(sample, x=_testable(sample.x, "x"), y=_testable(sample.y, "y"))


def _testable(table: Table, argument: str) -> Table:
    reasons = [(axis, obstacle(table, axis)) for axis in table.axes]
    axes = [axis for axis, reason in reasons if reason is None]
    for axis, reason in reasons:
        if advice := disguise(axis):
            if not axes and not are_codes(axis.levels):  # a p-value of 1 would be wrong
                raise ValueError(f"{subject(argument, axis)} {advice}. Convert it first.")
            warn(f"{subject(argument, axis)} {advice}.")
        if reason == IDENTIFIER:
            warn(f"{subject(argument, axis)} {IDENTIFIER}, and was left out.")
    if not axes:
        warn(
            f"{argument} is constant or holds only IDs, so it cannot show any dependence: "
            "the p-value is 1."
        )
    return table.select(axes)


def is_autocorrelated(table: Table) -> bool:
    """Whether some leading column resembles itself one row later, far beyond chance."""
    rows = slice(0, min(table.n, INSPECTED_ROWS))
    least = max(0.4, 3.5 / rows.stop**0.5)
    for column in table.select(table.axes[:INSPECTED_COLUMNS]).host_numbers(rows).T:
        order = column.argsort()
        ordered, ranks = column[order], np.empty(len(column))
        ranks[order] = ordered.searchsorted(ordered)
        ranks -= ranks.sum() / len(ranks)
        if ranks[1:] @ ranks[:-1] > least * (ranks @ ranks):
            return True
    return False


def warn_of_row_order(subjects: str = "x and y are both") -> None:
    warn(
        f"{subjects} strongly autocorrelated in row order, but the test takes rows to be "
        "independent. Pass serial=True for time series, or groups= for repeated measures. "
        "If the rows are merely sorted, the result stands."
    )
