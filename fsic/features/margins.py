"""Each column as one byte a row, its *code*: a bin of its ranks, or a level."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsic.read.table import Table
from fsic.runtime.arrays import (
    BATCH_VALUES,
    Array,
    Indices,
    Mask,
    Rows,
    batch_scale,
    batches,
    is_numpy,
    is_sparse,
    like,
    namespace,
    on_host,
    slices,
    take_rows,
)
from fsic.runtime.workers import Workers, interruptible

BINS = 256
#: Kernels of several columns are fitted to this many rows at most.
FIT_ROWS = 2048
#: Up to this length, sorting a column's rows is faster than searching for each one's bin.
SHORT = 2**17
#: The steps of a grid that spares most rows of a long column that search.
GRID = 2**14
#: The levels that a side's categories may keep apart between them, and that each keeps at least.
SHARED_LEVELS, MIN_LEVELS = 512, 16


class Margin(NamedTuple):
    #: The rows with each code. A column's features depend on nothing else.
    counts: Indices
    #: For numbers, the least value of each bin but the first. For levels, the code of each.
    lookup: NDArray[Any]
    has_levels: bool = False
    #: For numbers, the least and the greatest value in each bin.
    ends: NDArray[Any] = np.empty((2, 0))

    @property
    def key(self) -> tuple[bytes, bool]:
        """Equal for columns that have the same features, such as all those without ties."""
        return self.counts.tobytes(), self.has_levels

    def encode(self, values: Array) -> Array:
        xp, lookup = namespace(values), like(self.lookup, values)
        if self.has_levels:
            return xp.take(lookup, values)
        # Copies, since PyTorch warns of strided values.
        runs = slices(values.shape[0], 2**16 * batch_scale(values))
        parts = (xp.asarray(values[rows], copy=True) for rows in runs)
        if is_numpy(values) and len(values) > GRID and len(lookup) > 1:
            return np.concatenate([*map(_grid_search(lookup), parts)])
        bins = (xp.searchsorted(lookup, part, side="right") for part in parts)
        return xp.concat([xp.astype(part, xp.uint8) for part in bins])


@dataclass(frozen=True, eq=False)
class Codes:
    #: Rows × columns. A sparse matrix holds each code XOR the code of zero, which is in ``zeros``.
    matrix: Array
    margins: list[Margin]
    #: What was encoded.
    table: Table
    zeros: Indices | None = None

    @property
    def n(self) -> int:
        return int(self.matrix.shape[0])

    def __call__(self, rows: Rows) -> Array:
        codes = take_rows(self.matrix, rows)
        return codes if self.zeros is None else codes.toarray() ^ self.zeros

    @cached_property
    def fit_rows(self) -> Indices:
        """A sample chosen by a hash of the rows' values, and so the same under any row order."""
        width = len(self.margins)
        # Whole numbers this small add up exactly, in whatever order BLAS takes them.
        weights = np.random.default_rng(0).integers(2**44 // width, size=width).astype(float)
        runs = batches(self.n, width, BATCH_VALUES * batch_scale(self.matrix))
        xp = namespace(self(slice(0, 1)))
        parts = (xp.astype(self(rows), xp.float64) for rows in interruptible(runs))
        keys = xp.astype(xp.concat([part @ like(weights, part) for part in parts]), xp.int64)
        for _ in range(2):  # as on unsigned integers, which PyTorch cannot multiply
            keys *= 0x9E3779B97F4A7C15 - 2**64
            keys ^= (keys >> 29) & (2**35 - 1)
        return on_host(xp.argsort(keys ^ -(2**63), stable=False)[:: -(-self.n // FIT_ROWS)])


def fit_codes(table: Table, rng: np.random.Generator, workers: Workers) -> Codes:
    """Fit a margin to each column, and encode the rows."""
    columns, margins = table.columns, dict[int, Margin]()
    max_levels = min(max(SHARED_LEVELS // len(columns), MIN_LEVELS), BINS - 1)
    for j in np.flatnonzero(table.is_category).tolist():
        if np.count_nonzero(counts := np.bincount(table.values(columns[j]))) > 2:
            margins[j] = _level_margin(counts, max_levels, rng)
    numbers = [j for j in range(len(columns)) if j not in margins]
    if table.n > SHORT or is_sparse(table.data) or table.device:
        margins |= {j: rank_margin(table.values(columns[j])) for j in interruptible(numbers)}
        return encode(table, [margins[j] for j in range(len(columns))])

    values, codes = [*map(table.values, columns)], np.empty((len(columns), table.n), np.uint8)
    for j, margin in margins.items():
        codes[j] = margin.encode(values[j])
    by_type = defaultdict(list)
    for j in numbers:
        by_type[values[j].dtype].append(j)
    tasks = [js[part] for js in by_type.values() for part in batches(len(js), table.n, SHORT // 2)]
    results = workers.map(lambda js: ranked(np.array([values[j] for j in js])), tasks)
    for js, (found, codes[js]) in zip(tasks, results, strict=True):
        margins |= zip(js, found, strict=True)
    return Codes(np.ascontiguousarray(codes.T), [margins[j] for j in range(len(columns))], table)


def encode(table: Table, margins: list[Margin]) -> Codes:
    """The rows under margins that are fitted already."""
    pairs = zip(interruptible(table.columns), margins, strict=True)
    columns = (margin.encode(table.values(column)) for column, margin in pairs)
    if not is_sparse(table.data) or len(margins) == 1:
        found = list(columns)
        return Codes(namespace(found[0]).stack(found, axis=1), margins, table)
    from scipy.sparse import csc_array

    zeros = np.concatenate([margin.encode(np.zeros(1)) for margin in margins])
    values, rows = [], []
    for codes, zero in zip(columns, zeros, strict=True):
        rows.append(np.flatnonzero(codes != zero))
        values.append(codes[rows[-1]] ^ zero)
    entries = np.concatenate(values), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    return Codes(csc_array(entries, shape=(table.n, len(margins))).tocsr(), margins, table, zeros)


def rank_margin(values: Array) -> Margin:
    """Of a column of any length, on any device. Only the bins' ends come to the host."""
    xp, n = namespace(values), values.shape[0]
    ordered = xp.sort(values, stable=False)
    is_new = ordered[1:] != ordered[:-1]
    if (distinct := 1 + int(xp.count_nonzero(is_new))) <= BINS:
        places = 1 + on_host(xp.nonzero(is_new)[0])
    else:
        places = _edges(n) if distinct == n else _tied_edges(ordered)
    places = np.union1d(places, [0, n])
    ends = on_host(take_rows(ordered, np.append(places[:-1], places[1:] - 1))).reshape(2, -1)
    return Margin(np.diff(places), ends[0, 1:], ends=ends)


def ranked(columns: NDArray[Any]) -> tuple[list[Margin], Indices]:
    """The margins and codes of short columns, given as columns × rows, from one sort of each."""
    order = columns.argsort(axis=1)
    order += np.arange(0, columns.size, columns.shape[1])[:, None]
    ordered = columns.take(order)
    starts = _bin_starts(ordered)
    codes = np.empty(columns.size, dtype=np.uint8)
    codes[order] = starts.cumsum(axis=1, dtype=np.uint8) - np.uint8(1)
    return _margins(ordered, starts), codes.reshape(columns.shape)


def _level_margin(counts: Indices, max_levels: int, rng: np.random.Generator) -> Margin:
    """The commonest levels keep a code of their own, and the others share the remaining codes."""
    # Equal counts are ordered at random: the order of appearance would tie codes to row order.
    rank, own = np.lexsort((rng.random(len(counts)), -counts)).argsort(), max_levels // 2
    codes = np.where(rank < own, rank, own + (rank - own) % (max_levels - own)).astype(np.uint8)
    pooled = np.bincount(codes, counts).astype(np.intp)
    return Margin(pooled[pooled > 0], codes, has_levels=True)


def _grid_search(edges: NDArray[Any]) -> Callable[[NDArray[Any]], Indices]:
    """Values' bins. Only those in the same step of an even grid as an edge are searched for."""
    # The far tails would leave the other edges no resolution.
    low, high = (float(edges[k]) for k in (len(edges) // 16, -1 - len(edges) // 16))
    scale = min(GRID / 2 / max(high - low, 1e-300), 1e300)

    def steps(values: NDArray[Any]) -> Indices:
        with np.errstate(all="ignore"):
            places = (np.asarray(values, float) - low) * scale + GRID / 4
            return np.fmin(np.fmax(places, 0), GRID).astype(np.intp)

    counts = np.bincount(steps(edges), minlength=GRID + 1)
    bins, has_edge = counts.cumsum().astype(np.uint8), counts > 0

    def search(values: NDArray[Any]) -> Indices:
        found, unsure = bins.take(at := steps(values)), np.flatnonzero(has_edge.take(at))
        found[unsure] = edges.searchsorted(values[unsure], side="right")
        return found

    return search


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
        starts[j, _tied_edges(ordered[j])] = True
    return starts


def _tied_edges(ordered: Array) -> Indices:
    """An edge that falls among ties moves to their start, and a second one to their end."""
    xp, n = namespace(ordered), ordered.shape[0]
    values = take_rows(ordered, _edges(n))
    ends = xp.searchsorted(ordered, values[1:][values[1:] == values[:-1]], side="right")
    return on_host(xp.concat([xp.searchsorted(ordered, values), ends % n]))


@lru_cache(maxsize=8)
def _edges(n: int) -> Indices:
    """The ranks at which bins start. Bins narrow towards the tails."""
    ranks = n * np.sin(np.linspace(0, np.pi / 2, BINS + 1)[1:-1]) ** 2
    return np.minimum(np.round(ranks).astype(int), n - 1)


def _margins(ordered: NDArray[Any], starts: Mask) -> list[Margin]:
    places = np.concatenate([np.flatnonzero(starts), [starts.size]])
    counts, ends = places[1:] - places[:-1], ordered.take([places[:-1], places[1:] - 1])
    columns = places.searchsorted(np.arange(0, starts.size + 1, starts.shape[1])).tolist()
    return [
        Margin(counts[a:b], ends[0, a + 1 : b], ends=ends[:, a:b]) for a, b in pairwise(columns)
    ]
