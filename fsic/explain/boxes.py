"""The search for boxes that hold more rows than independence predicts, or fewer.

It starts from the clearest cells of many grids, and moves one face of the box at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from fsic.explain.binned import POOLED, Binned
from fsic.explain.effect import FEW_BINS, smooth_correlation
from fsic.explain.grids import Grids
from fsic.explain.observations import Columns, Counts, Cut, Observations, indicators
from fsic.explain.scan import allowance, best_levels, best_run, deviance, score
from fsic.runtime.arrays import Floats, Indices, Mask

#: The bins that a box takes of some of a side's columns, by their place among those.
Faces: TypeAlias = dict[int, Mask]

#: So many of a side's columns start a search by themselves.
SINGLE_STARTS = 3
#: A side's columns also start together, in up to so many cells.
JOINT_CELLS = 128
MAX_ROUNDS, MAX_TRIES = 4, 6
#: The score that the first excess needs, the first deficit, and any later box.
FIRST_SCORES, MIN_SCORE = {1: -np.inf, -1: -0.5}, 1.5
#: What a further column must add to a box's score.
COLUMN_GAIN = 1.0
#: The score from which a box vouches for its columns.
JOINT_SCORE = 2.5


class Box(NamedTuple):
    x: Faces
    y: Faces

    def counts(self, rows: Observations) -> Counts:
        x, y = (Cut(partial(_outside, faces), 1) for faces in self)
        return rows.counts(x, y)

    def repeats(self, other: "Box") -> bool:
        """Whether they overlap, and this has no column that the other lacks."""
        return all(
            j in theirs and (bins & theirs[j]).any()
            for ours, theirs in zip(self, other, strict=True)
            for j, bins in ours.items()
        )


def inside(faces: Faces, columns: Columns) -> Mask:
    found = np.ones(len(columns[0].codes), dtype=bool)
    for j, bins in faces.items():
        found &= bins[columns[j].codes]
    return found


def _outside(faces: Faces, columns: Columns) -> Indices:
    return (~inside(faces, columns)).view(np.uint8)


class _Start(NamedTuple):
    """A column, or the cells of several, with the bins of the side's columns in each of its own."""

    binned: Binned
    bins: dict[int, Mask] | None
    place: int = 0
    edges: Indices | None = None

    def cut(self) -> Cut:
        """Missing rows are in no interval."""
        column = self.binned
        labels = np.where(column.has_values, np.arange(column.size), column.size)
        return (
            Cut.by(column)
            if column.gap is None
            else Cut(lambda _: labels[column.codes], column.size)
        )

    def faces(self, start: int, stop: int, columns: Columns) -> Faces:
        if self.bins is not None:
            return {j: bins[start] for j, bins in self.bins.items()}
        low, high = (start, stop) if self.edges is None else self.edges[[start, stop]]
        every = np.arange(columns[self.place].size)
        return {self.place: (low <= every) & (every < high) & columns[self.place].has_values}


@dataclass(frozen=True, eq=False)
class Search:
    rows: Observations
    #: A place where the test saw an excess, which the grids may miss.
    lead: Box | None = None

    def boxes(self, sign: int) -> Iterator[Box]:
        """Those with an excess of rows (1) or a deficit (-1), which do not repeat each other."""
        found: list[Box] = []
        tries = 0
        for start, strength in self._cells(sign):
            if tries == MAX_TRIES or strength < (MIN_SCORE if found else FIRST_SCORES[sign]):
                return
            if not any(map(start.repeats, found)):
                box, tries = self._improved(start, sign), tries + 1
                if self.lead and all(self.lead) and sign > 0 and tries == 1:
                    box = max(box, self._improved(self.lead, 1), key=self._strength)
                # The search's own expected counts are rough where a regression gives them.
                is_right = (
                    not self.rows.held or sign * np.subtract(*box.counts(self.rows)).item() > 1e-6
                )
                if is_right and not any(map(box.repeats, found)):
                    found.append(box)
                    yield box

    def _cells(self, sign: int) -> Iterator[tuple[Box, float]]:
        scores = []
        for _, _, _, (observed, expected), is_box in self._tables:
            is_candidate = is_box & (sign * (observed - expected) > 1e-6)
            scores.append(np.where(is_candidate, self._score(observed, expected, sign), -np.inf))
        firsts, every = np.cumsum([0, *map(len, scores)]), np.concatenate(scores)
        for _ in range(200):
            if every[best := every.argmax()] == -np.inf:
                return
            table = int(firsts.searchsorted(best, side="right")) - 1
            (x, y, grids, *_rest), cell = self._tables[table], best - firsts[table]
            i, j = grids.i[cell], grids.j[cell]
            across = x.faces(grids.x.starts[i], grids.x.stops[i], self.rows.x)
            yield (
                Box(across, y.faces(grids.y.starts[j], grids.y.stops[j], self.rows.y)),
                every[best],
            )
            every[best] = -np.inf

    @cached_property
    def _tables(self) -> list[tuple[_Start, _Start, Grids, Counts, Mask]]:
        found = []
        for x, y in product(*map(self._starts, self.rows.sides)):
            grids = Grids.of(x.binned, y.binned, self.rows.n, least=2)
            counts = self.rows.counts(x.cut(), y.cut())
            is_box = _is_face(x.binned, *grids.x[:2])[grids.i]
            is_box &= _is_face(y.binned, *grids.y[:2])[grids.j]
            if self.rows.held:
                expected = grids.cells(counts.expected)
            else:  # it is an outer product
                across, up = counts.expected.sum(axis=1), counts.expected.sum(axis=0)
                expected = grids.products(across, up / (up.sum() or 1))
            found.append((x, y, grids, Counts(grids.cells(counts.observed), expected), is_box))
        return found

    @cached_property
    def _needs_few_bins(self) -> bool:
        (x, *more), (y, *others) = self.rows.sides
        return bool(
            self.rows.held or (not (more or others) and smooth_correlation(x, y, self.rows))
        )

    def _starts(self, columns: Columns) -> Iterator[_Start]:
        for j, column in enumerate(columns[:SINGLE_STARTS]):
            edges = column.edges(FEW_BINS) if self._needs_few_bins else None
            yield _Start(column if edges is None else column.merged(edges), None, j, edges)
        for count in (2, 3, 4) if len(columns) > 1 else ():
            if (width := min(len(columns), int(np.log(JOINT_CELLS + 1) / np.log(count)))) > 1:
                cells, bins = Binned.joint(columns[:width], count)
                yield _Start(cells, dict(enumerate(bins)))

    @property
    def _floor(self) -> float:
        """Added to all counts, since a regression may expect no rows where it merely fits badly."""
        return 0.0 if self.rows.held is None else 0.5

    def _score(self, observed: Floats, expected: Floats, sign: int) -> Floats:
        return score(observed + self._floor, expected + self._floor, self.rows.n, sign)

    def is_joint(self, box: Box) -> bool:
        """Whether it has several columns on a side, and is far beyond chance."""
        return max(map(len, box)) > 1 and self._strength(box) > JOINT_SCORE

    def _strength(self, box: Box) -> float:
        return self._score(*box.counts(self.rows), 1).item()

    def _improved(self, box: Box, sign: int) -> Box:
        box = Box(dict(box.x), dict(box.y))
        for _ in range(MAX_ROUNDS):
            if not self._move(box, 0, sign) | self._move(box, 1, sign):
                break
        return box

    def _move(self, box: Box, side: int, sign: int) -> bool:
        """Give one side's faces their best places. Returns whether any moved."""
        rows, other, faces, moved = self.rows, 1 - side, box[side], False
        is_partner = inside(box[other], rows.sides[other])
        weights = np.ones(rows.n) if rows.weights is None else rows.weights
        hits = is_partner[rows.pairs[other]] * weights
        chances = weights * (total := hits.sum()) / rows.n
        if rows.held:
            fitted = rows.fitted(other, indicators((~is_partner).view(np.uint8), 1))
            chances = weights * np.ravel(fitted(rows.pairs[other]))
        for j, column in enumerate(columns := rows.sides[side]):
            rest = {k: bins for k, bins in faces.items() if k != j}
            within = inside(rest, columns)[rows.pairs[side]] if rest else slice(None)
            codes = column.codes[rows.pairs[side]][within]
            sums = np.array(
                [np.bincount(codes, v[within], column.size) for v in (hits, chances, weights)]
            )
            fit = partial(self._fit, total=total, sign=sign)
            bins = (best_levels if column.column.is_category else best_run)(
                column, sums, faces.get(j), fit
            )
            if (
                rest
                and fit(sums @ bins[:, None]) <= fit(sums.sum(axis=1, keepdims=True)) + COLUMN_GAIN
            ):
                moved |= faces.pop(j, None) is not None
            elif j not in faces or not np.array_equal(bins, faces[j]):
                faces[j], moved = bins, True
        return moved

    def _fit(self, sums: Floats, total: float, sign: int) -> Floats:
        """Like the score, but the rows that match the box on one side alone count too."""
        observed, expected, size = sums
        expected = np.clip(expected, 0, np.minimum(size, total))
        cells = np.array([observed, size - observed, total - observed]) + self._floor
        means = np.array([expected, size - expected, total - expected]) + self._floor
        fits = np.sqrt(2 * deviance(np.maximum(cells, 0), means).sum(axis=0))
        fits -= allowance(means[0], self.rows.n)
        is_box = (sign * (observed - expected) > 1e-6) & (size < self.rows.n)
        return np.where(is_box, fits, -np.inf)


def _is_face(column: Binned, starts: Indices, stops: Indices) -> Mask:
    """A run of pooled levels is nothing to name."""
    if not column.column.is_category:
        return np.ones(len(starts), dtype=bool)
    return np.asarray((stops - starts == 1) & (column.ends[0, starts] != POOLED))
