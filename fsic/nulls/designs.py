"""How the rows were sampled, and so which new pairings of x and y the null allows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fsic.nulls.slides import Slide
from fsic.nulls.swaps import Deal
from fsic.runtime.arrays import Floats, Indices, ranges

#: Subjects trade places within classes of at least this many, where the data allow.
CLASS_SIZE = 4
#: A series needs this many rows for each lag that is searched.
MIN_SERIES = 20
#: From this many rows, a shuffle of them no longer fits in cache.
LONG = 2**21
#: The shares of the rows that an orbit may leave in place, and whose evidence may be lost by it.
MOST_STAYING, MOST_LOST = 1 / 4, 1 / 32


@dataclass(frozen=True, eq=False)
class Design:
    """Independent rows: any row of y may go with any row of x."""

    n: int

    hypothesis = "x and y are independent"
    resampling = "permutations"

    @property
    def is_free(self) -> bool:
        return type(self) is Design

    @property
    def blocks(self) -> Indices | None:
        """A code for each row, if rows only ever trade places with rows of the same code."""
        return None

    def pairings(self, count: int, rng: np.random.Generator) -> Indices:
        """``count`` × n rows of y for the rows of x, each uniform over what the null allows."""
        return rng.permuted(np.broadcast_to(np.arange(self.n), (count, self.n)), axis=1)

    def pilot(self, count: int, rng: np.random.Generator) -> Indices:
        """Pairings that show the null's spread, whether or not x and y are dependent."""
        return self.pairings(count, rng)

    def deal(self, most: int, count: int, rng: np.random.Generator) -> Deal:
        """Deal the rows at random into at most ``most`` groups, for ``count`` resamples in all."""
        size = _cube(min(most, self.n // 4), count, np.array([self.n]), np.ones(1))
        depth = self.n // size
        if self.n < LONG:
            return Deal(rng.permutation(self.n), size, size * depth)
        # A full shuffle would miss the cache at every row. Instead each run takes one row from
        # each stretch of the data, from a random start, and is shuffled by itself.
        rows = np.arange(self.n)
        runs = rows[: size * depth].reshape(depth, size)
        runs[:] = np.arange(depth)[:, None] + rng.integers(depth, size=size)
        runs %= depth
        runs += depth * np.arange(size)
        rng.permuted(runs, axis=1, out=runs)
        return Deal(rows, size, size * depth)

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """Training rows and held-out rows that are independent of them."""
        training = np.zeros(self.n, dtype=bool)
        training[rng.choice(self.n, round(fraction * self.n), replace=False)] = True
        return np.flatnonzero(training), np.flatnonzero(~training)

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows))


@dataclass(frozen=True, eq=False)
class Strata(Design):
    """Rows trade places within their stratum."""

    codes: Indices

    hypothesis = "x and y are independent within each stratum"
    resampling = "permutations within strata"

    @property
    def blocks(self) -> Indices:
        return self.codes

    def pairings(self, count: int, rng: np.random.Generator) -> Indices:
        return _shuffles_within(self.codes, count, rng)

    def deal(self, most: int, count: int, rng: np.random.Generator) -> Deal:
        sizes = np.bincount(self.codes)
        size = _cube(most, count, sizes, np.ones(len(sizes)))
        dealt, staying = _dealt_within(self.codes, size, rng)
        return Deal(np.concatenate([dealt, staying]), size, len(dealt))

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows), self.codes[rows])


@dataclass(frozen=True, eq=False)
class Groups(Design):
    """Whole groups trade places with groups of their own size, within any strata."""

    codes: Indices
    strata: Indices

    resampling = "permutations of whole groups"

    @property
    def hypothesis(self) -> str:  # type: ignore[override]
        given = " and stratum" if self.strata.any() else ""
        return f"a group's values of x are independent of its values of y, given its size{given}"

    @cached_property
    def _layout(self) -> tuple[Indices, Indices, Indices, Indices, Indices]:
        """Each row's group and place in it; rows by group; each group's start there and class."""
        _, first, group, sizes = np.unique(
            self.codes, return_index=True, return_inverse=True, return_counts=True
        )
        by_group, starts = np.argsort(group, kind="stable"), np.cumsum(sizes) - sizes
        place = np.argsort(by_group) - starts[group]
        classes = np.unique(self.strata[first] * (self.n + 1) + sizes, return_inverse=True)[1]
        return group, place, by_group, starts, classes

    @property
    def blocks(self) -> Indices:
        group, *_, classes = self._layout
        return classes[group]

    def pairings(self, count: int, rng: np.random.Generator) -> Indices:
        group, place, by_group, starts, classes = self._layout
        return by_group[starts[_shuffles_within(classes, count, rng)][:, group] + place]

    def deal(self, most: int, count: int, rng: np.random.Generator) -> Deal:
        """Each hand of groups of one class gives a run for each place in them."""
        group, _, by_group, starts, classes = self._layout
        members = np.bincount(classes)
        size = _cube(most, count, members, np.bincount(classes[group]) / members)
        dealt, staying = _dealt_within(classes, size, rng)
        hands = dealt.reshape(-1, size)
        lengths = np.bincount(group)[hands[:, 0]]
        places = ranges(np.zeros_like(lengths), lengths)[:, None]
        moving = by_group[starts[hands].repeat(lengths, axis=0) + places].ravel()
        rows = np.concatenate([moving, np.flatnonzero(np.isin(group, staying))])
        return Deal(rows, size, len(moving))

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[Indices, Indices]:
        group, *_, classes = self._layout
        # Dealing along the classes leaves each one its share of held-out groups.
        order = np.lexsort((rng.random(len(classes)), classes))
        dealt = np.diff(np.floor(fraction * np.arange(len(order) + 1) + rng.random())) > 0
        training = np.isin(group, order[dealt])
        return np.flatnonzero(training), np.flatnonzero(~training)

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows), self.codes[rows], self.strata[rows])

    def evened(self) -> Indices:
        """The rows left once groups of a rare size are cut to the size of their neighbours."""
        group, place, by_group, starts, _ = self._layout
        sizes, strata = np.bincount(group), self.strata[by_group[starts]]
        for stratum in np.unique(strata):
            members = strata == stratum
            distinct, index, counts = np.unique(
                sizes[members], return_inverse=True, return_counts=True
            )
            least, filled, left = 0, CLASS_SIZE, int(counts.sum())
            for j, count in enumerate(counts):
                if not j or min(filled, left) >= CLASS_SIZE:
                    least, filled = distinct[j], 0
                distinct[j], filled, left = least, filled + count, left - count
            sizes[members] = distinct[index]
        return np.flatnonzero(place < sizes[group])


@dataclass(frozen=True, eq=False)
class Serial(Design):
    """Two stationary series: y is shifted in time, which keeps its memory.

    Past its end y runs backwards. Wrapping it round instead would put a jump into every shifted
    copy but not into the data, and reject too often on short series with a long memory.
    """

    lags: int = 0

    hypothesis = "the two stationary series are independent"
    resampling = "shifts in time"

    @property
    def period(self) -> int:
        return 2 * self.n

    def pilot(self, count: int, rng: np.random.Generator) -> Indices:
        return self.backwards(rng.integers(self.n, size=(count, 1)) + np.arange(self.n))

    def backwards(self, places: Indices) -> Indices:
        """Reversed time keeps y's memory, and no shift of it lines up with x."""
        return -places % self.n

    def mirrored(self, places: Indices) -> Indices:
        """The rows of y at some places in time."""
        places = places % self.period
        return np.minimum(places, self.period - 1 - places)

    def slide(self, first: int, step: int, count: int) -> Slide:
        return Slide(self.n, self.mirrored, first, step, count)

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[Indices, Indices]:
        # Rows just before the cut remember too much of those after it, so neither part gets them.
        cut = round(fraction * self.n)
        return np.arange(cut - min(cut // 8, 1000)), np.arange(cut, self.n)

    def take(self, rows: Indices) -> Self:
        return type(self)(len(rows), self.lags)


def usable_design(
    n: int, labels: Mapping[str, Indices], serial: bool, lags: int
) -> tuple[Indices | None, Design]:
    """The rows that can be used (None for all) and their design.

    Combinations that cannot be valid are refused.
    """
    design = _design(n, labels, serial, lags)
    if isinstance(design, Groups) and len(rows := design.evened()) < n:
        return rows, design.take(rows)
    return None, design


def _design(n: int, labels: Mapping[str, Indices], serial: bool, lags: int) -> Design:
    strata, groups = labels.get("strata"), labels.get("groups")
    if serial:
        if labels:
            raise ValueError(
                "serial=True cannot be combined with strata or groups: a shift in time would cross "
                "them. For many short series, pass groups alone, with rows in time order."
            )
        if n < (needed := MIN_SERIES * (2 * lags + 1)):
            raise ValueError(
                f"serial=True with lags={lags} needs at least {needed} rows; got {n}. "
                "Pass longer series or fewer lags."
            )
        return Serial(n, lags)
    if lags:
        raise ValueError("lags applies only to time series. Pass serial=True as well.")
    if groups is not None:
        strata = np.zeros(n, dtype=int) if strata is None else strata
        if len(np.unique(strata * (groups.max() + 1) + groups)) > (count := len(np.unique(groups))):
            raise ValueError(
                "strata vary within groups, so whole groups cannot trade places within a stratum. "
                "Pass strata that are constant in each group, or only one of the two."
            )
        if count < CLASS_SIZE:
            raise ValueError(
                f"groups has {count} distinct values, and a test needs at least {CLASS_SIZE} "
                "independent groups. To test within each group, pass them as strata."
            )
        return Groups(n, groups, strata)
    if strata is not None:
        if np.bincount(strata).max() == 1:
            raise ValueError(
                "Every row has a stratum of its own, so none can be compared with another. "
                "strata takes categories: cut a continuous column into bins first."
            )
        return Strata(n, strata)
    return Design(n)


def _shuffles_within(codes: Indices, count: int, rng: np.random.Generator) -> Indices:
    shuffles = np.empty((count, len(codes)), dtype=np.intp)
    shuffles[:, np.argsort(codes, kind="stable")] = np.argsort(
        codes + rng.random(shuffles.shape), axis=1
    )
    return shuffles


def _cube(most: int, count: int, members: Indices, rows: Floats) -> int:
    """The largest orbit that leaves few rows in place, given each class's members and their rows.

    Those rows add the same to every statistic of their orbit, so the observed one's evidence in
    them is lost against that orbit's share of the ``count`` resamples.
    """
    size, n = 1 << (max(most, 1).bit_length() - 1), members @ rows
    while members % size @ rows > n * min(MOST_STAYING, MOST_LOST * count / size):
        size //= 2
    return size


def _dealt_within(codes: Indices, size: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Hands of ``size`` positions with one code each, end to end, and the positions left over."""
    counts, order = np.bincount(codes), np.argsort(codes + rng.random(len(codes)))
    dealt = ranges(np.zeros_like(counts), counts) < (counts - counts % size).repeat(counts)
    return order[dealt], order[~dealt]
