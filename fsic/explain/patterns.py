"""The features that the test saw best, which may be too fine or too tangled for the grids."""

from dataclasses import replace

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.boxes import Box, Faces, Search, inside
from fsic.explain.effect import effect_between
from fsic.explain.information import Effect, Estimate
from fsic.explain.observations import Columns, Observations
from fsic.explain.scan import allowance
from fsic.read.table import Column
from fsic.search.family import Pattern

#: A box starts with about so many rows.
START_ROWS = 15


def pattern_effect(pattern: Pattern, rows: Observations, pvalue: float) -> Effect:
    """For a search's features, which leave out each row's own response."""
    units = None if rows.units is None else rows.units[pattern.rows[0]]
    x, y = (Binned.of(Column("pattern"), values) for values in pattern.features)
    effect = _of_summaries(Observations([x], [y], units=units), rows, pvalue)
    # A feature that was fitted to neighbouring rows may be as noisy as the response itself.
    unattenuated = Estimate(-0.5 * np.log1p(-min(effect.size, 0.999)), effect.best.df, 1)
    return effect._replace(finer=[*effect.finer, unattenuated])


def box_effect(box: Box, rows: Observations, pvalue: float) -> Effect:
    """For being inside a box's faces, less what choosing those gives by chance."""
    sides = zip(box, rows.sides, strict=True)
    x, y = (Binned.of(Column("inside"), inside(*side).view(np.uint8)) for side in sides)
    df = float(allowance(box.counts(rows).expected, rows.n).item() ** 2) + 2 * sum(map(len, box))
    return _of_summaries(replace(rows, x=[x], y=[y], population=None), rows, pvalue, df)


def _of_summaries(
    summaries: Observations, rows: Observations, pvalue: float, df: float = 0
) -> Effect:
    """A summary may have only two values, where its columns have many."""
    effect = effect_between(summaries.x[0], summaries.y[0], summaries, pvalue, df)
    return effect._replace(entropy=min(sum(c.entropy for c in side) for side in rows.sides))


def search_from(pattern: Pattern | None, rows: Observations) -> Search:
    """For boxes, with a lead where the grids may be too coarse to show the pattern."""
    is_plain = pattern and pattern.is_fitted and len(rows.x) == len(rows.y) == 1
    lead = _lead(pattern, rows) if pattern and not is_plain else None
    if rows.held:  # a stream's tally has no covariates
        return Search(replace(rows, population=None), lead)
    return Search((rows.population or rows).tallied(), lead)


def _lead(pattern: Pattern, rows: Observations) -> Box:
    """Around the row that shows it best: narrow on the pattern's side, and wide on the other."""
    f, g = (values - values.mean() for values in pattern.features)
    best, boxes = int(np.argmax(f * g * np.sign(f @ g))), []
    for side, (columns, paired) in enumerate(zip(rows.sides, pattern.rows, strict=True)):
        share = START_ROWS / len(f) if side == pattern.side else 0.5
        boxes.append(_around(columns, paired[best], share ** (1 / len(columns))))
    return Box(*boxes)


def _around(columns: Columns, row: int, width: float) -> Faces:
    faces = {}
    for j, column in enumerate(columns):
        distances = np.abs(column.ranks - column.ranks[column.codes[row]])
        is_near = distances <= (width / 2 if not column.column.is_category else 0)
        if (bins := is_near & column.has_values & column.is_named).any() and not bins.all():
            faces[j] = bins
    return faces
