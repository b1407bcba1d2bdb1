"""The effect size: Linfoot's (1957) informational correlation, normalised as by Joe (1989).

    effect² = (1 - exp(-2 I)) / (1 - exp(-2 H))

I is the mutual information of x and y, and H the lesser of their entropies, which is as much as
they could share. It equals |r| for normal data, and weighs a pattern by its share of the rows.
"""

from functools import cache
from math import expm1, hypot, log1p
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.grids import Grids, Runs
from fsic.runtime.arrays import Floats

FOUND = 0.05
#: A grid's information counts as far as it exceeds so many standard deviations of its noise.
HURDLE = 2.5
#: A finer grid is free while its degrees of freedom stay below so many times the root of the χ².
FREE_DF = 6
#: Grids that n rows can fill miss up to about this share of a curve's information, times √n.
MISSED = 3.5
#: Where no grid is tried, the interval allows for the noise of one of 13 × 13 cells.
UNSEEN_DF = 144


class Estimate(NamedTuple):
    """Of the mutual information, in nats."""

    #: Less the bias that noise gives it, and so at times negative.
    information: float
    #: The noise's degrees of freedom, and the variance of the rest over that of a noncentral χ².
    df: float
    dispersion: float
    #: The share of a normal pair's r² that survives the grid.
    retained: float = 1.0
    #: Whether the grid merges bins or is mostly empty, and may so hide information.
    is_coarse: bool = False

    def limits(self, n: float, z: float) -> tuple[float, float]:
        """2nI is about (√λ + ε)² + χ²(df - 1). The two errors add as in Zou and Donner (2008)."""
        centre, step = max(2 * n * self.information + 1, 0), z * self.dispersion**0.5
        below, above = centre - max(centre**0.5 - step, 0) ** 2, (centre**0.5 + step) ** 2 - centre
        noise = (2 * max(self.df - 1, 0)) ** 0.5
        # A coarse grid is the best of many, and owes some of that to its noise.
        low = centre - hypot(below, (z + self.is_coarse) * noise)
        return low / (2 * n), (centre + hypot(above, z * noise)) / (2 * n)


class Effect(NamedTuple):
    best: Estimate
    #: From somewhat finer grids. They may hold what the best one is too coarse for.
    finer: list[Estimate]
    #: The rows, or as many independent ones as they are worth; and H.
    n: float
    entropy: float
    #: Of the test, with which the interval never disagrees.
    pvalue: float
    #: Of the normal scores, where both columns have an order.
    correlation: float = 0.0
    #: The degrees of freedom of n itself.
    df: float = np.inf

    @property
    def size(self) -> float:
        return self._scaled(self.best.information, self.best.retained)

    def direction(self, share: float, chi2: float) -> int:
        """The correlation's sign, if it has this χ² and accounts for this share of the link."""
        explained = -expm1(-2 * self.best.information)
        is_steady = self.correlation**2 > max(share * explained, chi2 / self.n)
        return int(np.sign(self.correlation)) if is_steady else 0

    def interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        z = NormalDist().inv_cdf((1 + confidence_level) / 2)
        z += (z**3 + z) / (4 * self.df)  # Student's quantile, by Cornish and Fisher
        # A link that looks normal has little left to hide.
        missed = MISSED / self.n**0.5 * (1 if self.best.is_coarse else 0.4)
        high = max(
            self._scaled(e.limits(self.n, z)[1] + e.is_coarse * missed * e.information, e.retained)
            for e in (self.best, *self.finer)
        )
        low = self._scaled(self.best.limits(self.n, z)[0]) * (self.pvalue <= 1 - confidence_level)
        return min(low, self.size), max(high, self.size)

    def _scaled(self, information: float, retained: float = 1.0) -> float:
        shared = -expm1(-2 * max(information, 0))
        # As in Sheppard's correction. A tight link loses less to the grid than a loose one.
        shared /= retained + (1 - retained) * shared**4
        return float(min(1.0, shared / -expm1(-2 * max(self.entropy, 1e-300))) ** 0.5)


def effect_of(
    x: Binned, y: Binned, table: Floats, n: float, pvalue: float, fitted_df: float, r: float | None
) -> Effect:
    """From a bins × bins table that is worth n independent rows.

    Fine grids are tried only if the test rejected. ``fitted_df`` went into making x and y.
    ``r`` is the correlation of their normal scores, if known from finer bins than the table's.
    """
    table = table * (n / table.sum())
    margins = table.sum(axis=1), table.sum(axis=0)
    grids = Grids.of(x, y, n if pvalue <= FOUND else 0)
    information, df, dispersion = _by_grid(grids, table, *margins, n)
    retained = _retained(grids.x, x)[grids.x_partitions] * _retained(grids.y, y)[grids.y_partitions]
    cells = np.diff(grids.firsts, append=len(grids.i))
    is_coarse = (cells < table.size) | (cells > n)
    information -= fitted_df / (2 * n)
    noise = np.sqrt(2 * df) / (2 * n)

    def estimate(k: int) -> Estimate:
        return Estimate(information[k], df[k] + fitted_df, dispersion[k], retained[k], is_coarse[k])

    def refinements(k: int, most: float) -> list[int]:
        a, b = grids.x_partitions, grids.y_partitions
        return list(np.flatnonzero((a >= a[k]) & (b >= b[k]) & (df <= max(most, df[k]))))

    clearest = int(np.argmax(information - HURDLE * noise))
    free = FREE_DF * np.sqrt(2 * n * max(information[clearest], 0))
    chosen = max(refinements(clearest, free), key=lambda k: (df[k], information[k]))
    finer = [estimate(k) for k in refinements(chosen, 6 * df[chosen])]
    effect = Effect(estimate(chosen), finer, n, min(x.entropy, y.entropy), pvalue)
    if not (x.has_order and y.has_order):
        return effect
    r = _correlation(table / n, x.scores, y.scores) if r is None else r
    normal = normal_effect(x, y, r, n, pvalue, fitted_df)
    plain, found = normal.best.information + 1 / (2 * n), information[clearest]
    is_curved = found - HURDLE * noise[clearest] - 1.5 / n > plain
    # If the correlation cannot be what the test saw, a grid needs no further proof.
    is_curved |= pvalue <= FOUND and found > 3 * plain
    is_normal = may_be_normal(x, y) and not is_curved
    return effect._replace(
        best=(normal if is_normal else effect).best, correlation=normal.correlation
    )


def may_be_normal(x: Binned, y: Binned) -> bool:
    """Whether a normal pair's information is a lower bound on theirs."""
    return x.has_order and y.has_order and (x.is_continuous or y.is_continuous)


def normal_effect(
    x: Binned, y: Binned, r: float, n: float, pvalue: float, fitted_df: float
) -> Effect:
    """From the correlation of the normal scores, which has far less noise than any grid."""
    square = min(r * r, 1 - 1e-9) + 1e-12
    plain = -0.5 * log1p(-square)
    dispersion = square / (2 * plain) * n / max(n - 3, 1)  # as in Fisher's interval
    best = Estimate(plain - (1 + fitted_df) / (2 * n), 1 + fitted_df, dispersion)
    unseen = Estimate(best.information, best.df + UNSEEN_DF, dispersion)
    return Effect(best, [unseen], n, min(x.entropy, y.entropy), pvalue, r)


def _by_grid(
    grids: Grids, table: Floats, x_counts: Floats, y_counts: Floats, n: float
) -> tuple[Floats, Floats, Floats]:
    """Each grid's unbiased information, degrees of freedom and dispersion."""
    observed = np.maximum(grids.cells(table), 0)
    rows, columns = grids.x.sums(x_counts)[grids.i], grids.y.sums(y_counts)[grids.j]
    expected = rows * columns / n + 1e-12
    logs = np.log(observed / expected + 1e-300)
    terms = observed * logs
    plain, square = grids.by_grid(terms) / n, grids.by_grid(terms * logs) / n

    # Under independence, a row shares its cell with a hypergeometric number of others. The mean
    # of log(1 + that number) is taken from the Poisson's, in proportion to their variances.
    others = np.maximum(rows - 1, 0) * np.maximum(columns - 1, 0) / max(n - 1, 1)
    narrowing = (1 - rows / n) * (1 - columns / n)
    mean_logs = np.log((1 + others) / expected) - narrowing * _poisson_gap(others)
    bias = np.maximum(grids.by_grid(expected * mean_logs) / n, 1e-12)
    # A dependence empties cells. The bias goes by those in use (Miller, 1955), and doubly by
    # those with a single row.
    in_use = grids.by_grid(np.minimum(observed, 1) + np.maximum(1 - np.abs(observed - 1), 0))
    in_use /= grids.by_grid(1 - (1 - expected) * np.exp(-expected))
    strength = -np.expm1(-2 * np.maximum(plain - bias, 0))
    information = plain - bias * (1 - strength**0.5 * (1 - np.minimum(in_use, 1)))
    dispersion = (square - plain**2 + 1 / n) / (2 * np.abs(plain) + 1 / n)
    # Empty cells hide their variance, so it is taken to be no less than a normal pair's.
    least = -np.expm1(-2 * np.abs(plain) - 1e-9) / (2 * np.abs(plain) + 1e-9)
    return information, 2 * n * bias, np.maximum(dispersion, least) * (1 + 1 / n**0.5)


def _poisson_gap(means: Floats) -> Floats:
    """log(1 + E X) - E log(1 + X)."""
    places = 1 / (1 + means)
    return np.asarray(np.polyval(_gap_polynomial(), places) * places * (1 - places))


@cache
def _gap_polynomial() -> Floats:
    means, counts = np.geomspace(0.01, 50, 40), np.arange(120)
    logs = counts * np.log(means[:, None]) - means[:, None] - np.log(counts.clip(1)).cumsum()
    gaps, places = np.log1p(means) - np.exp(logs) @ np.log1p(counts), 1 / (1 + means)
    return np.append(np.polyfit(places, (gaps / (places * (1 - places)) - 0.5) / places, 4), 0.5)


def _retained(runs: Runs, column: Binned) -> Floats:
    """For each partition: the variance of the mean normal score within its runs."""
    if column.column.is_category:
        return np.ones(len(runs.sizes))
    sums = runs.sums(column.shares * column.scores)
    return np.maximum(runs.by_partition(sums**2 / (runs.sums(column.shares) + 1e-300)), 0.5)


def _correlation(joint: Floats, a: Floats, b: Floats) -> float:
    p, q = joint.sum(axis=1), joint.sum(axis=0)
    a, b = a - p @ a, b - q @ b
    return float(a @ joint @ b / np.sqrt((p @ a**2) * (q @ b**2) + 1e-300))
