"""Each column as one byte a row: its bin of ranks, or its level."""

from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsic.runtime.arrays import Array, Indices, Mask, like, namespace, on_host, row_blocks

BINS = 256
SEARCHED_ROWS = 2**16


class Margin(NamedTuple):
    """A coding of one column that depends on its values, but not on their order."""

    #: Rows in each code.
    counts: Indices
    #: For numbers, the least value of each bin but the first. For levels, the code of each.
    lookup: NDArray[Any]
    has_levels: bool = False

    @property
    def pattern(self) -> tuple[bytes, bool]:
        """All that the column's features depend on. Columns without ties share theirs."""
        return self.counts.tobytes(), self.has_levels

    def encode(self, values: Array) -> Array:
        xp = namespace(values)
        lookup = like(self.lookup, values)
        if self.has_levels:
            return xp.take(lookup, values)
        codes = []
        for rows in row_blocks(values.shape[0], SEARCHED_ROWS):
            block = xp.asarray(values[rows], copy=True)  # PyTorch warns of strided values
            codes.append(xp.astype(xp.searchsorted(lookup, block, side="right"), xp.uint8))
        return xp.concat(codes)


def rank_margin(values: Array) -> Margin:
    ordered = on_host(namespace(values).sort(values, stable=False))[None]
    return _margins(ordered, _bin_starts(ordered))[0]


def ranked(columns: NDArray[Any]) -> tuple[list[Margin], Indices]:
    """The margins and codes of short columns, given as columns × rows, from one sort of each."""
    order = columns.argsort(axis=1)
    order += np.arange(0, columns.size, columns.shape[1])[:, None]
    ordered = columns.take(order)
    starts = _bin_starts(ordered)
    codes = np.empty(columns.size, dtype=np.uint8)
    codes[order] = starts.cumsum(axis=1, dtype=np.uint8) - np.uint8(1)
    return _margins(ordered, starts), codes.reshape(columns.shape)


def level_margin(counts: Indices, most_levels: int, rng: np.random.Generator) -> Margin:
    """The commonest levels keep a code of their own, and the others share the remaining codes."""
    # Equal counts are ordered at random: the order of appearance would tie codes to row order.
    rank = np.lexsort((rng.random(len(counts)), -counts)).argsort()
    own = most_levels // 2
    codes = np.where(rank < own, rank, own + (rank - own) % (most_levels - own)).astype(np.uint8)
    pooled = np.bincount(codes, counts).astype(np.intp)
    return Margin(pooled[pooled > 0], codes, has_levels=True)


def _bin_starts(ordered: NDArray[Any]) -> Mask:
    """Where bins start in each sorted column. With few values, each has a bin of its own."""
    starts, n = np.ones(ordered.shape, dtype=bool), ordered.shape[1]
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=starts[:, 1:])
    if n <= BINS:
        return starts
    distinct, edges = np.array([np.count_nonzero(column) for column in starts]), _edges(n)
    starts[distinct > BINS, 1:] = False
    starts[np.flatnonzero(distinct == n)[:, None], edges] = True
    for j in np.flatnonzero((distinct > BINS) & (distinct < n)):
        # An edge that falls among ties moves to their start, and a second one to their end.
        values = ordered[j, edges]
        ends = ordered[j].searchsorted(values[1:][values[1:] == values[:-1]], side="right")
        starts[j, ordered[j].searchsorted(values)] = starts[j, ends % n] = True
    return starts


@lru_cache(maxsize=8)
def _edges(n: int) -> Indices:
    """The ranks at which bins start. Bins narrow towards the tails."""
    ranks = n * np.sin(np.linspace(0, np.pi / 2, BINS + 1)[1:-1]) ** 2
    return np.minimum(np.round(ranks).astype(int), n - 1)


def _margins(ordered: NDArray[Any], starts: Mask) -> list[Margin]:
    places = np.concatenate([np.flatnonzero(starts), [starts.size]])
    counts, least = places[1:] - places[:-1], ordered.take(places[:-1])
    columns = places.searchsorted(np.arange(0, starts.size + 1, starts.shape[1])).tolist()
    return [Margin(counts[a:b], least[a + 1 : b]) for a, b in pairwise(columns)]
