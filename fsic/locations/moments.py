"""The witness û and its covariance Σ̂, from one pass over the rows."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from fsic.locations.basis import RadialBasis
from fsic.locations.binding import bind
from fsic.locations.locations import Locations
from fsic.read.parts import Parts
from fsic.read.sample import MIN_ROWS, Sample
from fsic.read.text import with_text_parsed
from fsic.runtime.arrays import TASK_VALUES, Array, Floats, like, namespace, on_host, slices
from fsic.runtime.workers import Workers

BATCH_VALUES = 2**17
BATCHES_PER_TASK = 4


class Moments(NamedTuple):
    n: int
    witness: Floats
    covariance: Floats
    #: The covariances of the rows of K, and of L.
    x_covariance: Floats
    y_covariance: Floats

    def nfsic(self, gamma: float = 0.0) -> float:
        """n ûᵀ(Σ̂ + γI)⁻¹û, over the directions in which the matrix is not singular."""
        return float(self.n * np.sum((self.witness @ self.whitener(gamma)) ** 2))

    def whitener(self, gamma: float = 0.0) -> Floats:
        return whitener(self.covariance + gamma * np.eye(len(self.witness)))


def whitener(covariance: Floats, tolerance: float = 1e-13) -> Floats:
    """W with WᵀΣW = I, one column for each direction that varies."""
    # On the scale of correlations, a location far from the data is not mistaken for a repeat.
    variances = np.diag(covariance)
    scale = np.where(variances > 0, variances, np.inf) ** -0.5
    values, vectors = np.linalg.eigh(covariance * scale * scale[:, None])
    kept = values > tolerance * max(values[-1], 1.0)
    return scale[:, None] * vectors[:, kept] / np.sqrt(values[kept])


def moments(sample: Sample, x: RadialBasis, y: RadialBasis, workers: Workers) -> Moments:
    return _from_gram(_summed(_gram, sample, x, y, workers)[1])


def witness_at(sample: Sample, x: RadialBasis, y: RadialBasis, workers: Workers) -> Floats:
    """û alone, which needs no matrix product."""

    def sums(a: Array, b: Array) -> Array:
        xp = namespace(a)
        return xp.stack([xp.vecdot(a, b), xp.sum(a, axis=1), xp.sum(b, axis=1)])

    ab, a, b = _summed(sums, sample, x, y, workers)[1] / sample.n
    return (ab - a * b) * sample.n / (sample.n - 1)


def streamed_moments(parts: Parts, locations: Locations, workers: Workers) -> Moments:
    gram = parts.fold(partial(_part_gram, locations), _merged, workers)[1]
    if gram[-1, -1] < MIN_ROWS:
        raise ValueError(f"x and y have fewer than {MIN_ROWS} complete rows.")
    return _from_gram(gram)


def _summed(
    sums: Callable[..., Array], sample: Sample, x: RadialBasis, y: RadialBasis, workers: Workers
) -> tuple[Floats, Floats]:
    """Typical kernel values, and sums over the rows of the kernels a and b less those.

    Measured from typical values, the exact centring later cancels no digits.
    """
    x_table, y_table = sample.x.select(x.columns), sample.y.select(y.columns)
    few = slice(0, sample.n, max(1, sample.n // 255))
    kernels = np.sort([on_host(x.on(x_table, few)), on_host(y.on(y_table, few))])
    centres = kernels[..., kernels.shape[-1] // 2, None]

    def batch(rows: slice) -> Array:
        a, b = x.at(x_table.numbers(rows)), y.at(y_table.numbers(rows))
        a -= like(centres[0], a)
        b -= like(centres[1], b)
        return sums(a, b)

    widest = max(len(x.centres), len(x.columns) // 4, len(y.columns) // 4)
    if sample.x.device:
        workers.suit(sample.x.data)
    rows = slices(sample.n, max(256, BATCH_VALUES // widest) * workers.task_values // TASK_VALUES)
    tasks = [rows[part] for part in slices(len(rows), BATCHES_PER_TASK)]
    totals = workers.map(lambda task: reduce(add, map(batch, task)), tasks)
    return centres, on_host(reduce(add, totals))


def _gram(a: Array, b: Array) -> Array:
    """The sums of products among (ab, a, b, 1)."""
    xp, size = namespace(a), 3 * a.shape[0] + 1
    ones = 1 + -size % 4  # BLAS is a quarter faster on whole multiples of four rows
    terms = xp.concat([a * b, a, b, *[xp.ones_like(a[:1, :])] * ones])
    return (terms @ terms.T)[:size, :size]


def _part_gram(locations: Locations, _: int, part: Sample) -> tuple[Floats, Floats]:
    sample = Sample(with_text_parsed(part.x), with_text_parsed(part.y))
    return _summed(_gram, sample, *bind(locations, sample), Workers(1))


def _merged(*parts: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """Add two Gram matrices, the smaller part's moved to the centres of the larger."""
    (centres, large), (others, small) = sorted(parts, key=lambda part: -part[1][-1, -1])
    a, b = (others - centres)[..., 0]
    move, count = np.eye(len(large)), len(a)
    move[:count, count:-1] = np.hstack([np.diag(b), np.diag(a)])
    move[:-1, -1] = np.concatenate([a * b, a, b])
    return centres, large + move @ small @ move.T


def _from_gram(sums: Floats) -> Moments:
    n, count = round(sums[-1, -1]), len(sums) // 3
    second = sums / n
    # (a - ā)(b - b̄) - û is linear in the terms (ab, a, b, 1), which gives ΓΓᵀ/n from their Gram.
    ab, a, b = second[-1, :-1].reshape(3, count)
    witness = (ab - a * b) * n / (n - 1)
    to_gamma = np.column_stack([np.eye(count), -np.diag(b), -np.diag(a), a * b - witness])
    margins = second - np.outer(second[-1], second[-1])
    of_x, of_y = slice(count, 2 * count), slice(2 * count, -1)
    covariance = to_gamma @ second @ to_gamma.T
    return Moments(n, witness, covariance, margins[of_x, of_x], margins[of_y, of_y])
