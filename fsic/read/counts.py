"""``counts=``: each row of the user's stands for so many *cases*."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fsic.read.sample import Cases, Sample, check_missing, complete_rows, paired, row_codes
from fsic.read.table import Column, Table
from fsic.runtime.arrays import Indices

#: Up to so many cases get a row each, and so an exact test. Designs that need rows get more.
FEW_CASES, MAX_EXPANDED, MAX_EXPANDED_VALUES = 2**20, 2**24, 2**28
#: Past this, sums in single precision would lose the noise that the test measures.
MAX_CASES = 10**12
#: A miniature has at least so many rows, and twice the user's.
MINIATURE_ROWS = 2**15
#: Strata need so many cases on average, for their means to be as good as known.
MIN_STRATUM = 20


def cases_of(
    tables: Mapping[str, Table], nan_policy: str, needs_rows: bool
) -> Sample | dict[str, Table]:
    """Tables with a row for each case; or for many cases, a miniature of those."""
    counts = _checked(tables["counts"])
    rows = np.flatnonzero(counts)
    counts, tables = counts[rows], {name: t.on_host().take(rows) for name, t in tables.items()}
    total, _ = int(counts.sum()), tables.pop("counts")
    if total > FEW_CASES and not needs_rows and (found := _miniature(tables, counts, nan_policy)):
        return found
    width = sum(len(table.columns) for table in tables.values())
    if total > (limit := min(MAX_EXPANDED, MAX_EXPANDED_VALUES // width)):
        reason = "only the default nfsic_test without groups takes more"
        if not needs_rows:
            reason = f"more need {MIN_STRATUM} for each combination of strata and given: bin those"
        raise ValueError(f"counts add up to {total:,}, and the limit is {limit:,}, as {reason}.")
    rows = np.arange(len(counts)).repeat(counts)
    return {name: table.take(rows) for name, table in tables.items()}


def _miniature(tables: dict[str, Table], counts: Indices, nan_policy: str) -> Sample | None:
    """Every row, repeated about in proportion to its count, which its copies share.

    Ranks and kernels that are fitted to these rows then suit the cases.
    """
    sample = complete_rows(tables | {"counts": Table((Column(""),), counts[:, None])}, nan_policy)
    check_missing(sample.missing, nan_policy)
    tables = {"x": sample.x, "y": sample.y, **sample.others}
    own = tables.pop("counts").values(Column(""))
    scale = min(1, max(MINIATURE_ROWS, 2 * len(own)) / max(own.sum(), 1))
    copies = np.ceil(own * scale).astype(int)
    rows = np.arange(len(own)).repeat(copies)
    places = np.arange(len(rows)) - (copies.cumsum() - copies)[rows]
    found = paired({name: table.take(rows) for name, table in tables.items()}, nan_policy)
    strata = np.zeros(found.n, dtype=np.intp)
    for codes in map(row_codes, found.others.values()):
        strata = np.unique(strata * (codes.max() + 1) + codes, return_inverse=True)[1]
    if MIN_STRATUM * strata.max() > own.sum():
        return None
    cases = Cases((own[rows] + places) // copies[rows], rows, strata)
    return replace(found, cases=cases, n_dropped=int(counts.sum() - own.sum()))


def _checked(table: Table) -> Indices:
    (column, *others), table = table.checked().columns, table.on_host()
    if others or column.kind != "number":
        raise ValueError("counts must be one column of whole numbers: how often each row occurs.")
    if table.missing_rows():
        raise ValueError("counts has missing values. Write 0 for a row that never occurs.")
    values = table.host_numbers()[:, 0] + column.origin
    # A count may have come through a proportion, and be off in its last digits.
    if (is_fraction := np.abs(values - values.round()) > 1e-7 + 1e-15 * np.abs(values)).any():
        raise ValueError(
            f"counts must be whole numbers of cases; got {values[is_fraction][0]}. Survey weights "
            "are another thing: they add no observations, so as counts they would give a wrong "
            "p-value, even if rounded. The same holds for proportions and means."
        )
    if values.min(initial=0) < 0:
        raise ValueError(f"counts must be whole numbers of at least 0; got {values.min():.0f}.")
    if values.sum() > MAX_CASES:
        raise ValueError(f"counts add up to {values.sum():.3g}, and the limit is {MAX_CASES:,}.")
    return values.round().astype(np.int64)
