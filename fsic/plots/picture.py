"""A result's picture as plain shapes in the data's units, for matplotlib and R to draw."""

from typing import NamedTuple, Self

import numpy as np

from fsic.engine.result import LEVEL, NO_FINDING, Result
from fsic.explain.crosscut import Crosscut
from fsic.explain.region import about
from fsic.explain.scan import deviates
from fsic.plots.scales import Scale
from fsic.runtime.arrays import Floats, Mask

#: The full colour takes at least this deviance residual, so that noise stays pale.
MIN_LIMIT = 5.0
#: A table shows its counts if it has at most so many classes across and up.
MAX_WRITTEN = (9, 14)
#: Distributions show their rows too, up to so many.
MAX_DOTS = 500


class Picture(NamedTuple):
    title: str
    caption: str
    x: Scale
    y: Scale
    #: Rectangles are rows of left, right, bottom and top.
    tiles: Floats
    #: Each tile's deviance residual, and the size of one that gets the full colour.
    residuals: Floats
    limit: float
    #: What is written in each tile, if anything.
    texts: list[str]
    #: The leading region, if a dependence was found.
    outlines: Floats
    dots: Floats

    @classmethod
    def of_result(cls, result: Result, has_asinh: bool = True) -> Self:
        if result.finding is None:
            raise ValueError(f"This result has nothing to plot: {NO_FINDING}.")
        is_found = result.pvalue <= LEVEL and result.where is not None
        verdict = (
            result.where if is_found else f"no {result.link} was found, so the colours may be noise"
        )
        if result.qualifier and not is_found:
            verdict = f"{result.qualifier}, {verdict}"
        title = f"p {'<' if result.pvalue_is_bound else '='} {result.pvalue:.2g}: {verdict}"
        return cls.of(result.finding.crosscut, title, is_found, has_asinh)

    @classmethod
    def of(cls, cut: Crosscut, title: str, is_found: bool, has_asinh: bool) -> Self:
        x, y = Scale.of(cut.x, has_asinh), Scale.of(cut.y, has_asinh)
        i, j = np.indices(cut.observed.shape).reshape(2, -1)
        tiles, rng = np.vstack([x.spans[:, i], y.spans[:, j]]).T, np.random.default_rng(0)
        dots, texts = np.column_stack([x.jittered(rng), y.jittered(rng)]), []
        residuals = deviates(cut.observed + 0.25, cut.expected + 0.25).ravel()
        notes = [f"Only the rows with {cut.condition}."] * bool(cut.condition)
        if x.is_discrete and y.is_discrete:
            dots = dots[:0]
            if np.all(np.less_equal(cut.observed.shape, MAX_WRITTEN)):
                counts = zip(cut.observed.ravel(), cut.expected.ravel().tolist(), strict=True)
                texts = [f"{seen:,.0f}\n({about(expected, 0.5)})" for seen, expected in counts]
                notes.append("Rows, and in brackets the number expected.")
        elif any(is_levels := [_has_levels(scale) for scale in (x, y)]):
            side = is_levels.index(True)
            levels, number = (x, y) if side == 0 else (y, x)
            bars = _bars(levels, number, cut.observed.T if side else cut.observed)
            tiles[:, 2 * side : 2 * side + 2] = (bars.transpose(1, 0, 2) if side else bars).reshape(
                -1, 2
            )
            tiles, residuals = (v[cut.observed.ravel() > 0] for v in (tiles, residuals))
            dots = dots if cut.observed.sum() <= MAX_DOTS else dots[:0]
            notes.append(f"The distribution of {number.column.name} for each {levels.column.name}.")
        elif len(dots) < (total := int(cut.observed.sum())):
            notes.append(
                f"The dots are {len(dots):,} of the {total:,} rows; the colours count all."
            )
        across, up = _runs(x, cut.x.in_region), _runs(y, cut.y.in_region)
        outlines = np.array([[*a, *b] for a in across for b in up if is_found]).reshape(-1, 4)
        limit = max(MIN_LIMIT, float(np.abs(residuals).max())) * (1 if is_found else 1.5)
        return cls(title, " ".join(notes), x, y, tiles, residuals, limit, texts, outlines, dots)

    @property
    def middles(self) -> Floats:
        """Of the tiles, as they look."""
        sides = (self.x, self.tiles[:, :2]), (self.y, self.tiles[:, 2:])
        return np.column_stack([s.inverse(s.forward(ends).mean(axis=1)) for s, ends in sides])


def _has_levels(scale: Scale) -> bool:
    return bool(scale.column.levels) or len(scale.labels) == 2


def _bars(levels: Scale, number: Scale, counts: Floats) -> Floats:
    """Levels × classes × 2: a histogram of the number about each level's place."""
    densities = counts / np.diff(number.forward(number.spans), axis=0)
    heights = densities / (densities.max(axis=1, keepdims=True) + 1e-300)
    heights = 0.45 * np.maximum(heights, 0.04)
    low, high = levels.forward(levels.spans)[..., None, None]
    return levels.inverse((low + high) / 2 + (high - low) * heights[..., None] * [-1, 1])


def _runs(scale: Scale, in_region: Mask) -> list[tuple[float, float]]:
    """The stretches of an axis that the region's classes take."""
    order = scale.spans[0].argsort()
    changes = np.flatnonzero(np.diff(in_region[order], prepend=False, append=False))
    return [
        (scale.spans[0, order[a]], scale.spans[1, order[b - 1]]) for a, b in changes.reshape(-1, 2)
    ]
