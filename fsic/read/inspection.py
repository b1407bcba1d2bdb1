"""Columns that cannot be tested, and rows that do not look independent."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fsic.read.sample import Sample
from fsic.read.table import Column, Table
from fsic.read.text import are_codes, disguise, variants
from fsic.runtime.checks import warn

INSPECTED_ROWS, INSPECTED_COLUMNS = 1000, 16
#: A category with more levels than this for each row is an ID.
MAX_LEVEL_SHARE = 0.9
CONSTANT = "is constant"
IDENTIFIER = "has a different level in nearly every row, like an ID"


def obstacle(table: Table, column: Column, level_share: float | None = None) -> str | None:
    """Why a column says nothing about dependence, if so."""
    if table.is_constant(column):
        return CONSTANT
    level_share = level_share or len(column.levels) / table.n
    return IDENTIFIER if column.is_category and level_share > MAX_LEVEL_SHARE else None


def testable(
    sample: Sample, level_shares: Mapping[tuple[str, int], float], x_name: str = "x"
) -> Sample:
    """The sample without constant and ID columns, with warnings. A side may end up empty.

    For a sample of a stream, ``level_shares`` has the whole stream's levels for each row.
    """
    warn_of_variants({x_name: sample.x, "y": sample.y, **sample.others})

    def side(table: Table, key: str, argument: str) -> Table:
        reasons = [obstacle(table, c, level_shares.get((key, c.position))) for c in table.columns]
        kept = [c for c, reason in zip(table.columns, reasons, strict=True) if reason is None]
        for column, reason in zip(table.columns, reasons, strict=True):
            if column.is_text and (advice := disguise(column)):
                if not kept and not are_codes(column.labels):  # a p-value of 1 would be wrong
                    raise ValueError(f"{column.subject(argument)} {advice}. Convert it first.")
                warn(f"{column.subject(argument)} {advice}.")
            if reason == IDENTIFIER:
                warn(f"{column.subject(argument)} {IDENTIFIER}, and was left out.")
        if not kept:
            warn(
                f"{argument} is constant or holds only IDs, so it cannot show any dependence: "
                "the p-value is 1."
            )
        return table.select(kept)

    return replace(sample, x=side(sample.x, "x", x_name), y=side(sample.y, "y", "y"))


def warn_of_variants(tables: Mapping[str, Table]) -> None:
    for argument, table in tables.items():
        for column in table.columns:
            if column.levels and (advice := variants(column)):
                warn(f"{column.subject(argument)} {advice}.")


def is_autocorrelated(table: Table) -> bool:
    """Whether some leading column resembles itself one row later, far beyond chance."""
    n, table = min(table.n, INSPECTED_ROWS), table.select(table.columns[:INSPECTED_COLUMNS])
    threshold = max(0.4, 3.5 / n**0.5)
    for column, values in zip(table.columns, table.host_numbers(slice(0, n)).T, strict=True):
        if column.is_category:  # levels have no order, so this is Cohen's kappa
            chance = float(((np.bincount(values.astype(int)) / n) ** 2).sum())
            covariance, variance = float(np.mean(values[1:] == values[:-1])) - chance, 1 - chance
        else:  # the lowest rank among ties, without the import that scipy.stats would cost
            order, ranks = values.argsort(), np.empty(n)
            ranks[order] = values[order].searchsorted(values[order])
            ranks -= ranks.sum() / n
            covariance, variance = float(ranks[1:] @ ranks[:-1]), float(ranks @ ranks)
        if covariance > threshold * variance:
            return True
    return False


def warn_of_row_order(subjects: str = "x and y are both") -> None:
    warn(
        f"{subjects} strongly autocorrelated in row order, but the test takes rows to be "
        "independent. Pass serial=True for time series, or groups= for repeated measures. "
        "If the rows are merely sorted, the result stands."
    )
