"""The banks that suit a side's columns.

They depend on the side's values alone, never on their order or on the other side's values, so
re-pairing the rows leaves them unchanged.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fsic.multiscale import column_views, kernel_views, score_views
from fsic.multiscale.banks import Bank, View, bundled
from fsic.multiscale.bases import Bases, Tables
from fsic.multiscale.codes import Codes
from fsic.multiscale.kernel_views import Space
from fsic.multiscale.sources import Source, folded, joined, lookup
from fsic.runtime.arrays import Array, Floats, Indices, on_host

#: The scores of x times the scores of y stay near this; a side keeps from 256 to 2,048.
SCORE_PRODUCTS, LEAST_SCORES, MOST_SCORES = 2**16, 256, 2048
#: So many landmarks, for sides with at most so many scores.
LANDMARKS = {16: MOST_SCORES, 48: 12, 128: 6}
MOST_QUADRATIC = 210


@dataclass(frozen=True, eq=False)
class Side:
    banks: list[Bank]
    #: For several columns: the standardised linear features that joint views are built on.
    scores: Source | None = None
    #: For a lone column, whose features are a table: the rows in each code.
    counts: Indices | None = None
    #: Whether there are so many columns that each score is a sum of several.
    is_folded: bool = False


def fit_side(codes: Codes, other_columns: int) -> Side:
    if len(codes.margins) == 1:
        return _lone_column(*codes.margins[0].pattern)
    most = min(max(SCORE_PRODUCTS // other_columns, LEAST_SCORES), MOST_SCORES)
    return _several_columns(codes, most)


@lru_cache(maxsize=128)
def _lone_column(pattern: bytes, has_levels: bool) -> Side:
    counts = np.frombuffer(pattern, dtype=np.intp)
    bases = Bases([counts])
    if has_levels:
        return Side(list(column_views.lone_category(bases)), counts=counts)
    return Side(list(column_views.lone_number(bases, int(counts.sum()))), counts=counts)


def _several_columns(codes: Codes, most: int) -> Side:
    bases, sample = Bases([m.counts for m in codes.margins]), on_host(codes(codes.canonical_rows))
    has_levels = np.array([margin.has_levels for margin in codes.margins])
    numbers, categories = np.flatnonzero(~has_levels), np.flatnonzero(has_levels)
    graded = numbers[bases.sizes[numbers] > 2]
    is_folded = bool(len(numbers) + bases.sizes[categories].sum() > most)
    if is_folded:
        banks = _folded_lines(bases, numbers, categories, sample, codes, most)
        scales: Floats = np.ones(most)
    else:
        banks, scales = _lines(bases, numbers, categories)
    source = banks[0].source
    everywhere = np.full(len(has_levels), 1 / len(has_levels))
    space = Space(source.compute(sample, None), scales, everywhere)

    variances, axes = score_views.principal_axes(space.points - space.points.mean(axis=0))
    banks += score_views.factors(scales, variances, axes, source.reach)
    squares = column_views.squares(bases, graded, most)
    if squares:
        banks.append(Bank.singly("each-square", squares))
    products = [score_views.products(source.reach, order) for order in score_views.PRODUCTS]
    banks += filter(None, products)
    banks += column_views.curves(bases, numbers, codes.n)
    banks += column_views.spots(bases, graded)
    banks = list(bundled(banks, source))

    if pairs := products[0]:
        both = joined([squares, pairs.source]) if squares else pairs.source
        if both.width <= min(MOST_QUADRATIC, len(sample) // 3):
            values, reach = both.compute(sample, space.scores), both.reach.mean(axis=0)
            banks.append(kernel_views.whitened("quadratic", both.compute, values, reach))
    banks += kernel_views.smooth_kernel(space)
    for count, most_scores in LANDMARKS.items():
        if count <= codes.n // 2 and source.width <= most_scores:
            banks += kernel_views.landmarks(f"landmarks-{count}", space, count)
    if len(variances) > 4 and codes.n >= 48:
        leading, reach = axes[:, :3], (axes[:, :3] ** 2).mean(axis=1) @ source.reach
        plane = Space(space.scores, scales[:, None] * leading, reach)
        banks += kernel_views.landmarks("clusters", plane, 12)
    return Side(banks, source, is_folded=is_folded)


def _lines(bases: Bases, numbers: Indices, categories: Indices) -> tuple[list[Bank], Floats]:
    """The bank of the scores, and the scale for each that makes every column count alike."""
    tables = [bases.powers(numbers, slice(1))] if len(numbers) else []
    source = lookup([*tables, *map(bases.indicators, categories)], len(bases.sizes))
    scales, views, start = np.ones(source.width), [], len(numbers)
    for shares in map(bases.shares, categories):
        levels = slice(start, start := start + len(shares))
        scales[levels] = column_views.level_scales(shares)
        views.append(View("each-levels", levels, 1 - shares))
    views.append(View("lines", slice(None), scales**2))
    alone = ["each-line"] * len(numbers) + ["each-level"] * (source.width - len(numbers))
    return [Bank(source, source.width, views, alone)], scales


def _folded_lines(
    bases: Bases, numbers: Indices, categories: Indices, sample: Array, codes: Codes, most: int
) -> list[Bank]:
    """The bank of the scores, first, and that of their principal components before folding."""
    tables = [bases.powers(numbers, slice(1))] if len(numbers) else []
    for j in categories:
        scales = column_views.level_scales(bases.shares(j))
        tables.append(Tables.of(j, bases.indicators(j).values[0] * scales))
    source = folded(tables, len(bases.sizes), most)
    lines = Bank(source, most, [View("lines", slice(None))], ["each-line"] * most)
    return [lines, *score_views.unfolded_factors(tables, sample, codes)]
