"""One location's statistics, for every pairing of some v with some w."""

from dataclasses import dataclass

import numpy as np

from fsic.locations.basis import RadialBasis
from fsic.locations.moments import whitener
from fsic.read.sample import Sample
from fsic.read.table import Table
from fsic.runtime.arrays import Array, Floats, column_sums, namespace, on_host
from fsic.runtime.workers import Workers


@dataclass(frozen=True, eq=False)
class Surfaces:
    """Five matrices with a row for each point of ``v`` and a column for each point of ``w``."""

    v: Floats
    w: Floats
    #: μ_xy, the mean of k(x, v) l(y, w).
    joint: Floats
    #: μ_x μ_y, what independence predicts for it (without bias).
    product: Floats
    #: û = μ_xy - μ_x μ_y.
    witness: Floats
    #: Σ̂ for the one location.
    variance: Floats
    #: n û² / (Σ̂ + γ).
    nfsic: Floats


def surfaces(
    sample: Sample, x: RadialBasis, y: RadialBasis, gamma: float, workers: Workers
) -> Surfaces:
    if sample.x.device:
        workers.suit(sample.x.data)
    n, parts = sample.n, workers.batches(sample.n, 512)

    def mean(basis: RadialBasis, table: Table) -> Array:
        return sum(workers.map(lambda rows: column_sums(basis.on(table, rows).T), parts)) / n

    x_mean, y_mean = mean(x, sample.x)[:, None], mean(y, sample.y)[:, None]

    def products(rows: slice) -> Array:
        a, b = x.on(sample.x, rows) - x_mean, y.on(sample.y, rows) - y_mean
        return product_means(a, b) * a.shape[1]

    means = on_host(sum(workers.map(products, parts))) / n
    witness, variance, nfsic = single_locations(means, n, gamma)
    joint = witness * (n - 1) / n + on_host(x_mean * y_mean.T)
    v, w = (basis.centres + [column.origin for column in basis.columns] for basis in (x, y))
    return Surfaces(v, w, joint, joint - witness, witness, variance, nfsic)


def product_means(a: Array, b: Array) -> Array:
    """For each row of ``a`` with each of ``b``: the mean of their product, and of its square."""
    xp = namespace(a)
    return xp.astype(xp.stack([a @ b.T, (a * a) @ (b * b).T]), xp.float64) / a.shape[1]


def single_locations(means: Floats, n: int, gamma: float) -> tuple[Floats, Floats, Floats]:
    """û, Σ̂ and NFSIC², from the ``product_means`` of centred kernels."""
    first, second = means
    witness = first * n / (n - 1)
    variance = np.maximum(second - 2 * witness * first + witness**2, 0)
    regularised = np.where(variance + gamma > 0, variance + gamma, np.inf)
    return witness, variance, n * witness**2 / regularised


def whitened_terms(k: Floats, m: Floats, gamma: float) -> tuple[Floats, Floats]:
    """û and Γ for centred K and L, whitened by Σ̂ + γI, so that NFSIC² is n |û|²."""
    witness = (k * m).sum(axis=1) / (k.shape[1] - 1)
    terms = k * m - witness[:, None]
    covariance = terms @ terms.T / k.shape[1] + gamma * np.eye(len(k))
    mixing = whitener(covariance) if len(k) else np.eye(0)
    return witness @ mixing, mixing.T @ terms


def joint_surface(a: Floats, b: Floats, k: Floats, m: Floats, gamma: float) -> Floats:
    """NFSIC² at the locations of ``k`` and ``m`` plus one more, at each row of ``a`` and of ``b``.

    The new location adds only the part of its witness that the others do not predict.
    """
    n = a.shape[1]
    witness, variance, _ = single_locations(product_means(a, b), n, gamma)
    others, terms = whitened_terms(k, m, gamma)
    new, unexplained = witness.copy(), variance + gamma
    for other, term in zip(others, terms, strict=True):
        covariance = (a * term.astype(a.dtype)) @ b.T / n - witness * term.mean()
        new -= covariance * other
        unexplained -= covariance**2
    return n * (others @ others + new**2 / np.maximum(unexplained, 1e-5 * variance + 1e-300))
