"""Words for which way a link runs, and for differences between samples."""

from collections.abc import Iterator

import numpy as np

from fsic.explain.binned import POOLED, Binned
from fsic.explain.observations import Cut, Observations

MAX_LEVELS = 3
#: A share of missing values is mentioned if its χ² is at least this for each degree of freedom.
MIN_CHI2 = 10
#: A level's absence is mentioned if so many rows were expected. Fewer may be absent by chance.
MIN_EXPECTED = 2.5


def changes_in(binned: Binned, rows: Observations) -> Iterator[str]:
    """``binned`` is a column of x, and y is each row's sample. The first sample is the baseline."""
    column, (samples,) = binned.column, rows.y
    if not (column.levels or column.is_indicator):
        return
    order = np.argsort(samples.ends[0])  # as the samples were passed
    names = [samples.column.format(level) for level in samples.ends[0, order]]
    observed, expected = (c[:, order] for c in rows.counts(Cut.by(binned), Cut.by(samples)))
    values = [column.value(number) for number in binned.ends[0]]
    is_missing = np.array([value is (True if column.is_indicator else None) for value in values])
    is_missing &= binned.ends[0] != POOLED
    chi2 = (observed - expected) ** 2 / (expected + 1e-9)
    if chi2[is_missing].sum() >= MIN_CHI2 * (len(names) - 1):
        shares = observed[is_missing].sum(axis=0) / observed.sum(axis=0)
        parts = (f"{100 * share:.3g}% of {name}" for share, name in zip(shares, names, strict=True))
        yield f"{column.label} is missing in {' and '.join(parts)}"
    if column.is_indicator:
        return
    is_level = ~is_missing & (binned.ends[0] != POOLED)
    for k, name in enumerate(names[1:], 1):
        for own, other, words in ((k, 0, f"is new in {name}"), (0, k, f"is gone from {name}")):
            only = np.flatnonzero(
                is_level & (observed[:, other] == 0) & (expected[:, other] >= MIN_EXPECTED)
            )
            for j in only[observed[only, own] > 0][:MAX_LEVELS]:
                where = f" in {names[0]}" * (own == 0)
                level, count = column.format(binned.ends[0, j]), observed[j, own]
                yield f"{column.name} {level} {words} ({count:,.0f} rows{where})"


def direction_in_words(x: Binned, y: Binned, sign: int) -> str | None:
    is_flag = [b.size == 2 and bool(b.column.is_category or b.column.is_boolean) for b in (x, y)]
    if not sign or all(is_flag):
        return None
    if not any(is_flag):
        return f"{y.column.name} tends to {'rise' if sign > 0 else 'fall'} with {x.column.name}"
    flag, number = (x, y) if is_flag[0] else (y, x)
    level = flag.column.format(flag.ends[0, int(sign > 0)])
    if source := flag.column.source:
        way = "higher" if sign > 0 else "lower"
        return f"{number.column.name} tends to be {way} where {source.name} is missing"
    return f"{number.column.name} tends to be higher for {flag.column.name} {level}"
