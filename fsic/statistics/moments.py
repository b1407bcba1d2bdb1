"""The witness û and its covariance Σ̂, from one pass over the rows."""

from typing import NamedTuple

import numpy as np

from fsic.inputs.sample import Sample
from fsic.kernels.probe import Probe
from fsic.runtime.arrays import Floats, like, namespace, on_host, row_blocks
from fsic.runtime.workers import Workers

BLOCK_VALUES = 2**17
BLOCKS_PER_TASK = 4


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


def moments(sample: Sample, x: Probe, y: Probe, workers: Workers, whole: bool = True) -> Moments:
    """Unless ``whole``, only the witness is of use."""
    return from_gram(gram(sample, x, y, rough_centres(sample, x, y), workers, whole))


def rough_centres(sample: Sample, x: Probe, y: Probe) -> Floats:
    """Typical kernel values. Measured from these, the exact centring cancels no digits."""
    rows = slice(0, sample.n, max(1, sample.n // 255))
    kernels = np.sort([on_host(x.on(sample.x, rows)), on_host(y.on(sample.y, rows))])
    return kernels[..., kernels.shape[-1] // 2, None]


def gram(
    sample: Sample, x: Probe, y: Probe, centres: Floats, workers: Workers, whole: bool = True
) -> Floats:
    """The sums of products among (ab, a, b, 1), where a and b are the kernels less ``centres``.

    Unless ``whole``, only the last row is filled, which is all that the witness needs.
    """
    count, x_table, y_table = len(x.centres), sample.x.select(x.axes), sample.y.select(y.axes)
    size = 3 * count + 1
    ones = 1 + -size % 4  # BLAS is a quarter faster on whole multiples of four rows

    def partial_gram(blocks: list[slice]) -> Floats:
        total = np.zeros((size, size))
        for rows in blocks:
            a, b = x.at(x_table.numbers(rows)), y.at(y_table.numbers(rows))
            xp = namespace(a)
            a -= like(centres[0], a)
            b -= like(centres[1], b)
            if whole:
                terms = xp.concat([a * b, a, b, *[xp.ones_like(a[:1, :])] * ones])
                total += on_host(terms @ terms.T)[:size, :size]
            else:
                sums = xp.concat([xp.vecdot(a, b), xp.sum(a, axis=1), xp.sum(b, axis=1)])
                total[-1] += np.append(on_host(sums), a.shape[1])
        return total

    widest = max(count, len(x.axes) // 4, len(y.axes) // 4)
    blocks = row_blocks(sample.n, max(256, BLOCK_VALUES // widest))
    tasks = [blocks[part] for part in row_blocks(len(blocks), BLOCKS_PER_TASK)]
    return sum(workers.map(partial_gram, tasks), np.zeros((size, size)))


def from_gram(sums: Floats) -> Moments:
    n, count = round(sums[-1, -1]), len(sums) // 3
    second = sums / n
    # (a - ā)(b - b̄) - û is linear in the terms (ab, a, b, 1), which gives ΓΓᵀ/n from their Gram.
    ab, a, b = second[-1, :-1].reshape(3, count)
    witness = (ab - a * b) * n / (n - 1)
    to_gamma = np.column_stack([np.eye(count), -np.diag(b), -np.diag(a), a * b - witness])
    margins = second - np.outer(second[-1], second[-1])
    of_x, of_y = slice(count, 2 * count), slice(2 * count, -1)
    return Moments(
        n, witness, to_gamma @ second @ to_gamma.T, margins[of_x, of_x], margins[of_y, of_y]
    )
