"""A narrow location on every row: the ball of its nearest neighbours in several columns."""

from collections.abc import Iterator

import numpy as np

from fsic.features.margins import Codes
from fsic.runtime.arrays import Floats, Indices, midranks
from fsic.runtime.workers import interruptible
from fsic.search.family import Family, Shuffled
from fsic.search.tails import normal_log_tail, quadratic_log_tail

MIN_ROWS, MAX_COLUMNS, MAX_RESPONSES = 100, 32, 8
#: The neighbours in each size of ball.
SIZES = (4, 10, 22)
#: The shares of the sums over all balls, and of the single balls.
ALL, EACH = 0.6, 0.4
#: Neighbours are sought within the leaves of a k-d tree, of about so many distances in all.
DISTANCES, MIN_LEAF, MAX_LEAF = 2**20, 128, 1024
#: In ranks: about a bin's width, which breaks ties; and how far apart two levels are.
JITTER, LEVEL_DISTANCE = 0.004, 0.5


class Neighbours(Family):
    share = 0.08
    cost = 2 * SIZES[-1]

    @classmethod
    def columns_of(cls, codes: Codes, columns: Indices, responses: int) -> Indices:
        if codes.n < MIN_ROWS or not 1 < len(columns) <= MAX_COLUMNS or responses > MAX_RESPONSES:
            return columns[:0]
        # With few distinct rows, the other kernels have a location at each.
        cells = np.prod([len(codes.margins[j].counts) for j in columns], dtype=float)
        return columns if cells > codes.n / SIZES[-1] else columns[:0]

    def __init__(self, side: Shuffled, columns: Indices) -> None:
        self.columns, points, n = columns, _points(side, columns), len(side.rows)
        #: Places in the ball × rows.
        self.graph = np.empty((SIZES[-1], n), dtype=np.int32)
        size = min(max(DISTANCES // n, MIN_LEAF), MAX_LEAF)
        for rows in interruptible(_leaves(points, np.arange(n), size)):
            self.graph[:, rows] = rows[_nearest(points[rows])].T
        # An edge that runs both ways counts twice. A few rows tell how many do.
        few = np.arange(min(n, 128))
        is_mutual = self.graph[:, self.graph[:, few]] == few
        edges = [n * (k + is_mutual[:k, :k].sum() / len(few)) for k in SIZES]
        self.deviations = np.sqrt(edges, dtype=np.float32)

    def logs(self, responses: Floats, coarseness: Floats) -> Floats:
        *shape, n = responses.shape
        values = np.ascontiguousarray(responses.reshape(-1, n).T)
        found = [
            (np.einsum("ij,ij->j", sums, values), np.abs(sums + values).max(axis=0))
            for sums in self._sums(values)
        ]
        products, largest = np.transpose(found, (1, 2, 0)).reshape(2, *shape, -1)
        k, size = np.array(SIZES, dtype=np.float32), coarseness[:, None]
        z = (products + k) / self.deviations
        together = quadratic_log_tail(z, n / (1.5 * k), 1.5 * size**2 / self.deviations)
        alone = normal_log_tail(largest / np.sqrt(k + 1), size / np.sqrt(k + 1))
        # Balls overlap, so that about half of them count.
        logs = [together + np.log(ALL), alone + np.log(EACH / (n / 2))]
        return np.concatenate(logs, axis=-1) - np.log(len(SIZES))

    def feature(self, response: Floats, kernel: int) -> tuple[Floats, Indices]:
        is_single, size = divmod(kernel, len(SIZES))
        feature = [sums.copy() for sums in self._sums(response)][size]
        if is_single:
            centre = np.abs(feature + response).argmax()
            feature[:] = 0
            feature[[centre, *self.graph[: SIZES[size], centre]]] = 1
        return feature, self.columns

    def _sums(self, values: Floats) -> Iterator[Floats]:
        """Over each row's neighbours, for each size in turn, in one array."""
        sums = np.zeros_like(values)
        for count, neighbours in enumerate(self.graph, 1):
            sums += values.take(neighbours, axis=0)
            if count in SIZES:
                yield sums


def _points(side: Shuffled, columns: Indices) -> Floats:
    """Ranks, in which rows are spread evenly; and for a category, an axis for each level."""
    parts = []
    for j in columns:
        counts, has_levels = side.codes.margins[j].counts, side.codes.margins[j].has_levels
        table = np.eye(len(counts)) * LEVEL_DISTANCE / 2**0.5 if has_levels else midranks(counts)
        parts.append(table.astype(np.float32).take(side.matrix[:, j], axis=0))
    points = np.column_stack(parts)
    return points + JITTER * side.rng.random(points.shape, dtype=np.float32)


def _leaves(points: Floats, rows: Indices, size: int) -> Iterator[Indices]:
    if len(rows) <= size:
        yield rows
        return
    axis, half = points[rows[:: len(rows) // 64]].var(axis=0).argmax(), len(rows) // 2
    rows = rows[points[rows, axis].argpartition(half)]
    yield from _leaves(points, rows[:half], size)
    yield from _leaves(points, rows[half:], size)


def _nearest(points: Floats) -> Indices:
    """Rows × neighbours, nearest first. SciPy's ``KDTree`` takes quadratic time in many columns."""
    points = points - points.mean(axis=0)
    lengths, ones = (points * points).sum(axis=1, keepdims=True), np.ones_like(points[:, :1])
    distances = np.hstack([points, lengths, ones]) @ np.hstack([-2 * points, ones, lengths]).T
    np.fill_diagonal(distances, np.inf)
    # Each distance carries its row in its last bits, since values sort far faster than indices.
    keys = distances.view(np.int32)
    keys &= -MAX_LEAF
    keys |= np.arange(len(points), dtype=np.int32)
    keys.partition(SIZES[-1], axis=1)
    return np.sort(keys[:, : SIZES[-1]], axis=1) & (MAX_LEAF - 1)
