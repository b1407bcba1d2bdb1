"""The counts that a picture shows: two columns of a region, in the rows that meet its others."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fsic.explain.binned import POOLED, Binned
from fsic.explain.boxes import Box, Faces, inside
from fsic.explain.observations import Columns, Cut, Observations
from fsic.explain.region import extents
from fsic.read.table import Column
from fsic.runtime.arrays import Floats, Indices, Mask

#: A number gets about so many classes times the root of the rows, and twice that in a histogram.
CLASSES, MIN_CLASSES, MAX_CLASSES = 0.35, 4, 16
MAX_LEVELS = 25


class Classes(NamedTuple):
    """A column's bins, grouped so that the region's ends fall between groups."""

    column: Column
    #: 2 × classes, as in ``Binned``.
    ends: Floats
    in_region: Mask
    #: The numbers of a few of the rows.
    dots: Floats


class Crosscut(NamedTuple):
    x: Classes
    y: Classes
    #: Classes of x × classes of y, over all the rows.
    observed: Floats
    expected: Floats
    #: What the region asks of any other columns, in words.
    condition: str

    @classmethod
    def of(cls, box: Box, rows: Observations, dots: tuple[Floats, Floats], shown: Mask) -> Self:
        """``dots`` are numbers of the box's first columns, of which some are ``shown``."""
        sides, cuts, words = [], [], []
        is_histogram = any(
            c[min(faces)].column.levels or c[min(faces)].size == 2
            for faces, c in zip(box, rows.sides, strict=True)
        )
        count = int(np.clip(CLASSES * rows.n**0.5 * (1 + is_histogram), MIN_CLASSES, MAX_CLASSES))
        for faces, columns, numbers in zip(box, (rows.population or rows).sides, dots, strict=True):
            (j, bins), rest = min(faces.items(), key=lambda face: face[0]), others(faces)
            column, has_values = columns[j], columns[j].has_values
            if column.gap is not None:  # an axis has no place for the missing rows
                words.append(f"{column.column.name} not missing")
                column = replace(
                    column,
                    counts=column.counts[has_values],
                    ends=column.ends[:, has_values],
                    gap=None,
                )
            groups = _groups(column, bins := bins[has_values], count)
            members = groups == np.arange(groups.max() + 1)[:, None]
            first, last = members.argmax(axis=1), len(groups) - 1 - members[:, ::-1].argmax(axis=1)
            ends = np.array([column.ends[0, first], column.ends[1, last]], float)
            if column.column.is_category:
                ends[:, first < last] = POOLED
            sides.append(Classes(column.column, ends, bins[first], numbers[shown]))
            classes = np.where(has_values, groups[has_values.cumsum() - 1], len(members))
            cuts.append(Cut(partial(_labels, j, classes, rest, len(members)), len(members)))
            words += [condition for _, condition in extents(rest, columns).values()]
        return cls(sides[0], sides[1], *rows.counts(*cuts), ", ".join(words))


def others(faces: Faces) -> Faces:
    """All but the first."""
    return {j: faces[j] for j in sorted(faces)[1:]}


def _labels(place: int, groups: Indices, rest: Faces, outside: int, columns: Columns) -> Indices:
    return np.where(inside(rest, columns), groups[columns[place].codes], outside)


def _groups(binned: Binned, in_region: Mask, count: int) -> Indices:
    """Each bin's class. A number gets about ``count`` of them."""
    every = np.arange(binned.size)
    if binned.column.levels or binned.size <= MAX_CLASSES:
        is_apart = (every < MAX_LEVELS - 1) | in_region | (not binned.column.is_category)
        return np.where(is_apart, is_apart.cumsum() - 1, is_apart.sum())
    edges, own = binned.edges(count), np.flatnonzero(in_region)[[0, -1]] + np.arange(2)
    # An edge next to one of the region's would leave a sliver, whose colour is noise.
    below = np.append(0, binned.shares.cumsum())
    gaps = np.abs(below[edges, None] - below[own[(own > 0) & (own < binned.size)]])
    is_clear = gaps.min(axis=1, initial=1) > 0.4 * np.gradient(below[edges])
    return np.asarray(np.union1d([0, *edges[is_clear]], own).searchsorted(every, side="right") - 1)
