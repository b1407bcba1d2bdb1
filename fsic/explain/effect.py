"""The effect size of two columns under a test's design."""

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.information import FOUND, Effect, effect_of, may_be_normal, normal_effect
from fsic.explain.observations import Cut, Observations, indicators
from fsic.runtime.arrays import Features, Floats, Rows, batches

#: So many bins serve a smooth link; and where something is held fixed, as each costs a regression.
FEW_BINS = 32
MAX_KURTOSIS = 4.5
#: The χ² that shows a trend, or a single bin that departs from it.
CLEAR = 20


def effect_between(
    x: Binned, y: Binned, rows: Observations, pvalue: float, fitted_df: float = 0
) -> Effect:
    """x and y are columns of the ``rows``, or summaries of them with ``fitted_df`` parameters."""
    if rows.held is None and rows.units is None and pvalue > FOUND and may_be_normal(x, y):
        # Most of a screen's pairs end here, and are spared the grids.
        return normal_effect(x, y, _correlation(x, y, rows), rows.n, pvalue, fitted_df)
    r = None
    if rows.held is None:
        if r := smooth_correlation(x, y, rows):
            x, y = x.coarsened(FEW_BINS), y.coarsened(FEW_BINS)
        table = rows.counts(Cut.by(x), Cut.by(y)).observed
    else:
        is_new = x.is_continuous, y.is_continuous
        x, y = (_left_of(column, k, rows).coarsened(FEW_BINS) for k, column in enumerate((x, y)))
        table = _partial_table(x, y, rows, is_new)
    n, df = _effective_rows(x, y, rows)
    return effect_of(x, y, table, n, pvalue, fitted_df, r)._replace(df=df)


def smooth_correlation(x: Binned, y: Binned, rows: Observations) -> float | None:
    """That of a clear trend to which no bin adds, if any. Finer grids would only cost time."""
    if rows.weights is not None or not all(c.is_continuous and c.gap is None for c in (x, y)):
        return None
    if rows.n * (r := _correlation(x, y, rows)) ** 2 < CLEAR:
        return None
    for column, other in ((x, y), (y, x)):
        left = other.scores[other.codes] - r * column.scores[column.codes]
        for values in (left, np.abs(left)):
            sums = np.bincount(column.codes, values - values.mean(), column.size)
            chi2 = sums * sums / (column.counts * values.var() + 1e-300)
            if chi2.max() > CLEAR or chi2.sum() > column.size + 3 * (2 * column.size) ** 0.5:
                return None
    return r


def _correlation(x: Binned, y: Binned, rows: Observations) -> float:
    """Of the normal scores."""
    a, b = x.scores.take(x.codes), y.scores.take(y.codes)
    return float((a if rows.weights is None else a * rows.weights) @ b / rows.n)


def _left_of(column: Binned, side: int, rows: Observations) -> Binned:
    """A number is binned anew by its residuals, since a strong z would leave it no resolution."""
    if not column.is_continuous:
        return column
    values = column.ends.mean(axis=0, dtype=float)
    values = (values - column.shares @ values) / np.abs(values).max()
    values /= np.sqrt(column.shares @ values**2) + 1e-300
    # Shifts add up in a column's own units, unless its tails are so long as to rule their means.
    values = values if column.shares @ values**4 < MAX_KURTOSIS else column.scores
    residuals = rows.innovations(side, lambda some: values[column.codes[some], None])
    parts = batches(len(column.codes), 64)
    return Binned.of(column.column, np.concatenate([residuals(part)[:, 0] for part in parts]))


def _partial_table(x: Binned, y: Binned, rows: Observations, is_new: tuple[bool, bool]) -> Floats:
    """The table whose bins have the same correlations as these have partial correlations."""
    f, g = (rows.innovations(k, indicators(c.codes, c.size)) for k, c in enumerate((x, y)))
    products, *squares = rows.products(f, g)
    # Gaps and lags leave rows out, over which the residuals no longer add up to 0.
    products -= np.outer(x.shares, products.sum(axis=0))
    covariances = (products - np.outer(products.sum(axis=1), y.shares)) / rows.n
    for column, square, was_binned_anew in zip((x, y), squares, is_new, strict=True):
        if not was_binned_anew:  # what is held fixed has taken a share of its variance
            covariances *= np.sqrt(rows.n * (1 - column.shares @ column.shares) / (square + 1e-9))
    return np.asarray(np.outer(x.shares, y.shares) + covariances)


def _effective_rows(x: Binned, y: Binned, rows: Observations) -> tuple[float, float]:
    """The rows over Kish's design effect, and the degrees of freedom of that."""
    held = rows.held
    n = rows.n * (1 - min(float(held.leverage(np.arange(held.n)).mean()), 0.9) if held else 1)
    if rows.units is None:
        return max(n, 4), np.inf
    f, g = (rows.innovations(k, _scores(c))(rows.pairs[k]) for k, c in enumerate((x, y)))
    products, units = (f * g)[:, 0] - np.mean(f * g), rows.units[rows.pairs[0]]
    count = int(np.count_nonzero(np.bincount(units)))
    between = np.sum(np.bincount(units, products) ** 2) * count / max(count - 1, 1)
    return max(min(n, rows.n * (products @ products) / (between + 1e-300)), 4), max(count - 1, 1)


def _scores(column: Binned) -> Features:
    def scores(rows: Rows) -> Floats:
        return column.scores[column.codes[rows], None]

    return scores
