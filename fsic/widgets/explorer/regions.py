"""A result's regions, as lines for the panel and as boxes on the map."""

from collections.abc import Hashable, Mapping
from itertools import product
from string import ascii_uppercase
from typing import Any

import numpy as np

from fsic.engine.result import LEVEL, Result
from fsic.explain.region import Extent, Region
from fsic.locations.locations import read_points
from fsic.plots.ruler import Ruler
from fsic.widgets.controls import Control, text
from fsic.widgets.explorer.state import State
from fsic.widgets.explorer.training import Training

#: A box around one tied value needs some width.
PAD = 0.005


def lines(result: Result | None) -> list[Control]:
    if result is None or not (regions := _lettered(result)):
        return []
    rows = "the held-out rows" if result.given_names else "all rows"
    heading = f"Regions, counted in {', '.join(filter(None, [rows, result.qualifier]))}:"
    items = (
        text(letter, f"{letter}. {r.in_words(result.adjusted)}", "finding") for letter, r in regions
    )
    return [text("regions", heading), *items]


def boxes(result: Result | None, training: Training, state: State) -> list[Any]:
    """Of the regions that the map's columns alone bound: a letter, left, right, bottom and top."""
    if any(training.is_adjusted(k, side.column) for k, side in enumerate(state.sides)):
        return []  # regions are in the columns' own values
    across, up = training.rulers(state)
    return [
        (letter, *x, *y)
        for letter, region in (_lettered(result) if result else [])
        for x, y in product(_spans(region.x, across), _spans(region.y, up))
    ]


def _lettered(result: Result) -> list[tuple[str, Region]]:
    return (
        list(zip(ascii_uppercase, result.regions, strict=False)) if result.pvalue <= LEVEL else []
    )


def _spans(extents: Mapping[Hashable, Extent], ruler: Ruler) -> list[list[float]]:
    column = ruler.column
    if list(extents) != [column.label]:
        return []
    if isinstance(extent := extents[column.label], set):
        is_inside = np.array([column.value(number) in extent for number in ruler.numbers])
    else:
        low, high = read_points(list(extent), "v", "x")[0].ravel() - column.origin
        if not ruler.has_slots:
            return [np.add(ruler.place(np.array([low, high])), [-PAD, PAD]).tolist()]
        is_inside = (low <= ruler.numbers) & (ruler.numbers <= high)
    if ruler.has_rest and is_inside[:-1].sum() < len(extent):
        return []  # no box can pick some of the rarer levels out of their slot
    runs = np.flatnonzero(np.diff(is_inside, prepend=False, append=False)).reshape(-1, 2)
    ends, pad = ruler.places[runs - np.arange(2)], 0.5 / len(ruler.places)
    return np.add(ends, [-pad, pad]).clip(0, 1).tolist()
