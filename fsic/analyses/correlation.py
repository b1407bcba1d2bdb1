"""Spearman's correlation of a screen's pair, under the design of the pair's own test."""

from functools import lru_cache

import numpy as np

from fsic.engine.driver import MultiscaleTest
from fsic.features.margins import Codes
from fsic.resample.products import CrossProducts
from fsic.resample.pvalue import STAGES, resampling_test
from fsic.resample.scheme import Job
from fsic.runtime.arrays import Floats, midranks
from fsic.runtime.workers import Workers


def spearman(test: MultiscaleTest, lag: int, rng: np.random.Generator) -> tuple[float, float]:
    """The correlation and its p-value. SciPy's would take as long as the pair's whole test."""
    from scipy.special import stdtr

    if not all(map(_has_order, test.codes)):
        return np.nan, np.nan
    (a, b), held, n = map(_standard_ranks, test.codes), test.design.held, test.codes[0].n
    if test.design.is_exchangeable:
        r = min(max(float(np.vdot(a, b)) / n, -1.0), 1.0)
        return r, 2 * stdtr(n - 2, -abs(r) * ((n - 2) / max(1 - r * r, 1e-300)) ** 0.5)
    f, g = (
        held.of_side(k).residualised(v.__getitem__, 1, Workers(1)) for k, v in enumerate((a, b))
    )
    products = CrossProducts(f, g, [(slice(0, 1), slice(0, 1))])
    job = Job(products, lambda sums: np.abs(sums[0]).ravel(), rng, Workers(1))
    a, b = (features(rows) for features, rows in zip((f, g), held.pairs(lag), strict=True))
    if (scale := float(np.linalg.norm(a) * np.linalg.norm(b))) < 1e-6 * n:
        return np.nan, np.nan
    pvalue = resampling_test(test.design.scheme.general, job)[0].value
    # Resampling cannot follow a tail bound down, and must not seem to miss what is plain.
    return float(np.vdot(a, b)) / scale, 0.0 if pvalue <= 1 / STAGES[-1][0] else pvalue


def _has_order(codes: Codes) -> bool:
    """A missing value that is kept has no place in it."""
    column = codes.table.columns[-1]
    return not (
        codes.margins[0].has_levels or column.is_indicator or column.labels != column.levels
    )


def _standard_ranks(codes: Codes) -> Floats:
    """With mean 0 and variance 1. Of two levels, the later in sort order is high."""
    (column,), ranks = codes.table.columns, _ranks_by_code(codes.margins[0].key[0])
    is_reversed = column.is_category and column.levels[0] > column.levels[-1]
    return np.take(-ranks if is_reversed else ranks, codes.matrix[:, 0])[:, None]


@lru_cache(maxsize=128)  # margins recur
def _ranks_by_code(key: bytes) -> Floats:
    counts = np.frombuffer(key, dtype=np.intp)
    ranks = midranks(counts) - 0.5
    return np.asarray(ranks / np.sqrt(counts @ ranks**2 / counts.sum()))
