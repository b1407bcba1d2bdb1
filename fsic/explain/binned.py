"""A column in a few hundred bins, which is all that a result keeps of the user's values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fsic.features.bases import SCORE_RANKS, SCORES
from fsic.features.margins import BINS, Margin, ranked
from fsic.read.table import Column
from fsic.runtime.arrays import Floats, Indices, Mask, midranks

#: The bin that pools a category's rarest levels has this in place of a level.
POOLED = -1
#: A number counts as continuous if no value has more than this share of the rows.
MAX_TIED = 0.15


class Key(NamedTuple):
    """All that a column's scores and partitions depend on. Keys recur in a screen."""

    shares: bytes
    is_category: bool
    gap: int | None

    @lru_cache(maxsize=1024)  # noqa: B019
    def scores(self) -> Floats:
        shares = np.frombuffer(self.shares)
        scores = np.interp(midranks(shares), SCORE_RANKS, SCORES)
        scores -= shares @ scores
        return np.asarray(scores / (np.sqrt(shares @ scores**2) or 1.0))

    @lru_cache(maxsize=1024)  # noqa: B019
    def edges(self, count: int) -> Indices:
        """Of at most ``count`` runs of bins, which narrow in the tails as Lloyd and Max's do."""
        shares = np.frombuffer(self.shares)
        if self.is_category or len(shares) <= count:
            return np.append(np.arange(min(count, len(shares))), len(shares))
        quantiles = np.sin(np.arange(count + 1) * (np.pi / 2 / count)) ** 2
        edges = np.append(0, midranks(shares).searchsorted(quantiles[1:]))
        return np.union1d(edges, [0] if self.gap is None else [self.gap, self.gap + 1])


@dataclass(frozen=True, eq=False)
class Binned:
    column: Column
    #: Each row's bin. Numbers are in order, and levels run from the commonest to the rarest.
    codes: Indices
    counts: NDArray[Any]
    #: 2 × bins: the least and the greatest number in each (see ``Column``).
    ends: NDArray[Any]
    #: A number's missing rows, if they are kept, have this bin. No interval takes it in.
    gap: int | None = None

    @classmethod
    def of_margin(cls, column: Column, codes: Indices, margin: Margin, unit: float = 1) -> Self:
        return cls(column, codes, margin.counts, margin.ends if unit == 1 else margin.ends * unit)

    @classmethod
    def of(cls, column: Column, values: NDArray[Any], unit: float = 1) -> Self:
        if not column.is_category:
            (margin,), (codes,) = ranked(values[None])
            return cls.of_margin(column, codes, margin, unit)
        counts = np.bincount(values)
        order = np.argsort(-counts, kind="stable")
        levels = order[: np.count_nonzero(counts)]
        every = cls(column, order.argsort()[values], counts[levels], np.tile(levels, (2, 1)))
        return every.coarsened(BINS)

    @classmethod
    def joint(cls, columns: Sequence["Binned"], count: int) -> tuple[Self, list[Mask]]:
        """The cells of a grid as a category, and for each column the bins in each cell."""
        parts = [column.parts(count) for column in columns]
        shape = [int(part.max()) + 1 for part in parts]
        places = [part[column.codes] for part, column in zip(parts, columns, strict=True)]
        cells = cls.of(Column("", "category"), np.ravel_multi_index(places, shape))
        corners = np.unravel_index(np.maximum(cells.ends[0], 0), shape)
        return cells, [at[:, None] == part for at, part in zip(corners, parts, strict=True)]

    def with_gap(self, is_missing: Mask | None) -> Self:
        """Their bin stands in the middle, as in the test, with the ends of the next one's start."""
        if is_missing is None or not is_missing.any():
            return self
        counts = np.bincount(self.codes[~is_missing], minlength=self.size)
        used = np.flatnonzero(counts)
        if len(used) < 2:  # the number has no extent
            return self
        gap = int(np.clip(midranks(counts[used]).searchsorted(0.5), 1, len(used) - 1))
        bins = (counts > 0).cumsum() - 1
        codes = np.where(is_missing, gap, (bins + (bins >= gap))[self.codes]).astype(np.uint16)
        ends = np.insert(self.ends[:, used], gap, self.ends[0, used[gap]], axis=1)
        return type(self)(self.column, codes, np.bincount(codes), ends, gap)

    @cached_property
    def has_values(self) -> Mask:
        """For each bin."""
        return np.asarray(np.arange(self.size) != self.gap)

    @property
    def is_named(self) -> Mask:
        """For each bin: whether it is not the one that pools rare levels."""
        return np.asarray((self.ends[0] != POOLED) | (not self.column.is_category))

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def has_order(self) -> bool:
        return not self.column.is_category or self.size == 2

    @cached_property
    def entropy(self) -> float:
        return float(-self.shares @ np.log(self.shares + 1e-300))

    @cached_property
    def is_continuous(self) -> bool:
        return not self.column.is_category and bool(self.shares.max() <= MAX_TIED)

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.counts / self.counts.sum())

    @cached_property
    def ranks(self) -> Floats:
        return midranks(self.shares)

    @cached_property
    def scores(self) -> Floats:
        """Each bin's normal score, with mean 0 and variance 1 over the rows."""
        return self.key.scores()

    @cached_property
    def key(self) -> Key:
        return Key(self.shares.tobytes(), self.column.is_category, self.gap)

    def parts(self, count: int) -> Indices:
        """For each bin, which of about ``count`` equally full parts it is in."""
        if self.column.is_category or self.size <= count:
            return np.minimum(np.arange(self.size), count - 1)
        return np.unique((count * self.ranks).astype(int), return_inverse=True)[1]

    def edges(self, count: int) -> Indices:
        return self.key.edges(count)

    def merged(self, edges: Indices) -> Self:
        """With each run of bins as one."""
        lengths = np.diff(edges)
        ends = np.array([self.ends[0, edges[:-1]], self.ends[1, edges[1:] - 1]])
        if self.column.is_category:
            ends[:, lengths > 1] = POOLED
        codes = np.arange(len(lengths), dtype=np.uint8).repeat(lengths)[self.codes]
        counts, gap = (
            np.add.reduceat(self.counts, edges[:-1]),
            self.gap and int(edges.searchsorted(self.gap)),
        )
        return replace(self, codes=codes, counts=counts, ends=ends, gap=gap)

    def coarsened(self, count: int) -> Self:
        return self if self.size <= count else self.merged(self.edges(count))

    def encode(self, numbers: Floats) -> Indices:
        """The bins of other rows. A level that has none of its own joins the last."""
        if not self.column.is_category:
            return np.asarray(self.ends[0, 1:].searchsorted(numbers, side="right"))
        bins = np.full(len(self.column.levels) + 1, self.size - 1)
        bins[self.ends[0]] = np.arange(self.size)
        return bins[numbers.astype(int)]
