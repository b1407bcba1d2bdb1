"""Whether ``given`` is held fixed exactly, as strata, or else by a regression."""

import numpy as np

from fsic.read.sample import Sample, row_codes
from fsic.read.table import Column, Table
from fsic.runtime.arrays import Indices

#: A number with at most so many values may serve as a category.
MAX_VALUES = 20
#: Strata need so many rows on average: from one category, from several, and with any number.
MIN_ROWS_ONE, MIN_ROWS_CROSSED, MIN_ROWS_NUMBERS = 2, 5, 20
#: A regression needs so many rows, and so many more for each number and each level past the first.
MIN_ROWS, ROWS_PER_PARAMETER = 20, 3
MAX_PARAMETERS = 1000
#: With fewer rows than this, numbers of few values count as categories do.
FEW_ROWS = 100
GLANCE = 100


class TooFewRowsError(ValueError):
    """For so many covariates. A search for a sample size goes on to more."""


def as_strata(sample: Sample) -> Indices | None:
    """Each row's combination of ``given`` and any ``strata``, if there are few."""
    given = sample.others["given"].on_host()
    numbers = [given.values(column) for column in given.columns if not column.is_category]
    for rows in (slice(GLANCE), slice(None)):
        if any(len(np.unique(values[rows])) > MAX_VALUES for values in numbers):
            return None
    cells = row_codes(given)
    needed = MIN_ROWS_ONE if len(given.columns) == 1 else MIN_ROWS_CROSSED
    if "strata" in sample.others:
        strata = row_codes(sample.others["strata"])
        cells = np.unique(strata * (cells.max() + 1) + cells, return_inverse=True)[1]
        needed = MIN_ROWS_CROSSED
    if sample.n >= FEW_ROWS and any(len(np.unique(values)) > 2 for values in numbers):
        needed = MIN_ROWS_NUMBERS
    return cells if (cells.max() + 1) * needed <= sample.n else None


def regressors(given: Table, strata: Table | None, n: int) -> Table:
    """The covariates for a test of n rows, with any strata as one more category."""
    columns = list(given.columns)
    data = {column.position: given.only(column).data[column.position] for column in columns}
    if strata is not None:
        levels, codes = np.unique(row_codes(strata), return_inverse=True)
        columns.append(Column("strata", "category", tuple(map(str, levels)), position=-1))
        data[-1] = codes
    sizes = [len(column.levels) - 1 if column.is_category else 1 for column in columns]
    count, largest = sum(sizes), columns[int(np.argmax(sizes))]
    remedy = "Pass fewer covariates."
    if largest.is_category and max(sizes) > count / 2:
        remedy = f"{largest.name} has {len(largest.levels):,} levels: pool the rare ones."
    if n < (needed := MIN_ROWS + ROWS_PER_PARAMETER * count):
        raise TooFewRowsError(
            f"Adjusting for given needs at least {needed:,} rows: {MIN_ROWS}, and "
            f"{ROWS_PER_PARAMETER} for each of its numbers and levels; got {n:,}. {remedy}"
        )
    if count > MAX_PARAMETERS:
        raise ValueError(
            f"given has {count:,} numbers and levels, and the limit is {MAX_PARAMETERS:,}. {remedy}"
        )
    return Table(tuple(columns), data)
