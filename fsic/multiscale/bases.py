"""Features of single columns, tabulated by code, with mean 0 and variance 1 over the rows."""

from collections.abc import Sequence
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from fsic.runtime.arrays import Floats, Indices

#: Normal scores, and their ranks. Scores stop at the ends, so no row has much leverage.
SCORES = np.linspace(-2.75, 2.75, 551)
SCORE_RANKS = np.array([NormalDist().cdf(score) for score in SCORES.tolist()])
#: The numbers of narrow locations at each scale, and the shares of the rows in the far tails.
SPOTS, TAILS = (12, 30), (0.012, 0.003)
#: A column with no more values than this has a narrow location at each.
FEW_VALUES = 24


class Tables(NamedTuple):
    """Equally many features for each of some columns."""

    columns: Indices
    #: Tables × codes × features, and the table of each column.
    values: Floats
    table_of: Indices

    @classmethod
    def of(cls, column: int, values: Floats) -> "Tables":
        return cls(np.array([column]), values[None].astype(np.float32), np.zeros(1, dtype=int))


class Bases:
    """The features of a side's columns. Those with equal counts share their tables."""

    def __init__(self, counts: Sequence[Indices]) -> None:
        patterns = [column.tobytes() for column in counts]
        distinct = dict(zip(patterns, counts, strict=True))
        table_of = {pattern: j for j, pattern in enumerate(distinct)}
        self._index = np.array([table_of[pattern] for pattern in patterns])
        #: Each column's number of codes.
        self.sizes = np.array([len(column) for column in counts])
        self._shares = np.zeros((len(distinct), self.sizes.max()))
        for shares, column in zip(self._shares, distinct.values(), strict=True):
            shares[: len(column)] = column
        self._shares /= self._shares.sum(axis=1, keepdims=True)
        self._ranks = _middles(self._shares)

    def shares(self, column: int) -> Floats:
        return self._shares[self._index[column], : self.sizes[column]]

    def powers(self, columns: Indices, degrees: slice) -> Tables:
        """Of the normal score, from degree 1: the limit of wide Gaussian locations."""
        return Tables(columns, self._powers[..., degrees], self._index[columns])

    def waves(self, count: int) -> Floats:
        """The first cosines of the rank: the principal axes of evenly spaced Gaussian locations."""
        frequencies = np.pi * np.arange(min(count + 1, self.sizes.max()))
        return self._orthonormal(np.cos(self._places[..., None] * frequencies))

    def first(self, waves: Floats, columns: Indices, count: int) -> list[Tables]:
        """So many of the ``waves`` for each column, or as many as its values allow."""
        widths = np.minimum(self.sizes[columns] - 1, count)
        groups = ((width, columns[widths == width]) for width in dict.fromkeys(widths.tolist()))
        return [Tables(alike, waves[..., :width], self._index[alike]) for width, alike in groups]

    def spots(self, column: int) -> Tables:
        """Narrow Gaussian locations at two scales, and the two far tails."""
        table, size = self._index[column], self.sizes[column]
        if size <= FEW_VALUES:
            return self.indicators(column)
        places, ranks = self._places[table, :size, None], self._ranks[table, :size, None]
        distances: list[Floats] = [
            (places * count - np.arange(0.5, count)) / 0.7 for count in SPOTS
        ]
        distances += [(1 - ranks) / TAILS, ranks / TAILS]
        features = np.exp(-0.5 * np.minimum(np.concatenate(distances, axis=1) ** 2, 100))
        return self._standard(column, features[:, features.max(axis=0) > 0.3])

    def indicators(self, column: int) -> Tables:
        """One feature a level: the limit of narrow Gaussian locations."""
        return self._standard(column, np.eye(self.sizes[column]))

    @cached_property
    def _powers(self) -> Floats:
        scores = np.interp(self._ranks, SCORE_RANKS, SCORES)
        squares = scores * scores
        return self._orthonormal(np.stack([scores**0, scores, squares, squares * scores], axis=2))

    @cached_property
    def _places(self) -> Floats:
        """Ranks in which a heavily tied value takes little room from the others."""
        sizes = np.count_nonzero(self._shares, axis=1, keepdims=True)
        shares = np.minimum(self._shares, np.maximum(0.25, 2 / sizes))
        return _middles(shares / shares.sum(axis=1, keepdims=True))

    def _standard(self, column: int, features: Floats) -> Tables:
        shares = self.shares(column)
        features = features - shares @ features
        return Tables.of(column, features / np.sqrt(shares @ features**2))

    def _orthonormal(self, features: Floats) -> Floats:
        """Each feature less what the earlier ones explain. The first, a constant, is dropped."""
        roots = np.sqrt(self._shares)[..., None]
        q, r = np.linalg.qr(roots * features)
        q *= np.copysign(1, r.diagonal(axis1=1, axis2=2))[:, None]
        return (q[..., 1:] / (roots + (roots == 0))).astype(np.float32)


def _middles(shares: Floats) -> Floats:
    return shares.cumsum(axis=1) - shares / 2
