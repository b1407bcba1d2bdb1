"""Quadratic-time HSIC (Gretton et al., 2008)."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from fsic.combine.moments import Traces, permutation_moments
from fsic.engine.options import Options, Period
from fsic.engine.result import Result
from fsic.engine.study import Outcome, Study, study_of
from fsic.locations.basis import RadialBasis
from fsic.methods.approximate import hsic_of_features, nystrom_features
from fsic.methods.embedding import Embedding
from fsic.resample.permutations import Permutations
from fsic.resample.products import Partition, Products, walsh_hadamard
from fsic.resample.pvalue import gamma_pvalue
from fsic.residualise.strata import Strata
from fsic.runtime.arrays import Floats, Indices, Rows, Seed, batches
from fsic.runtime.checks import check_choice
from fsic.runtime.workers import Workers

MAX_ROWS = 20_000
LANDMARKS = 100


def hsic_test(
    x: Any,
    y: Any,
    *,
    null: str = "permutation",
    n_resamples: int | None = None,
    strata: Any = None,
    groups: Any = None,
    serial: bool = False,
    lags: int = 0,
    period: Period = None,
    counts: Any = None,
    nan_policy: str = "raise",
    rng: Seed = None,
    workers: int | None = None,
    progress: bool = True,
) -> Result:
    """The Hilbert-Schmidt independence criterion, with Gaussian kernels of median width.

    The kernel is exp(-d² / m²), where m is the median distance once the columns are on one scale.
    Time grows with the square of the rows, so more than 20,000 are refused.

    Parameters
    ----------
    x, y, n_resamples, strata, groups, serial, lags, period, counts, nan_policy, rng
        As for `nfsic_test`.
    workers, progress
        Likewise.
    null
        ``"permutation"``, or ``"gamma"``: a gamma distribution with the null's first two moments.

    Returns
    -------
    Result
        Its statistic is n times the biased estimate, tr(KHLH) / n. It has no locations.

    References
    ----------
    Gretton, Fukumizu, Teo, Song, Schölkopf and Smola (2008). A kernel statistical test of
    independence. NeurIPS.

    Examples
    --------
    >>> import fsic
    >>> fsic.hsic_test(*fsic.datasets.sinusoid(500, rng=0), rng=0).pvalue < 0.01
    True
    """
    options = Options.among(locals())
    check_choice("null", null, ("permutation", "gamma"))
    with study_of(x, y, options, null) as study:
        if study.sample.n > MAX_ROWS:
            raise ValueError(
                f"hsic_test takes time quadratic in the rows and is limited to {MAX_ROWS:,}; got "
                f"{study.sample.n:,}. Use nfsic_test, nystrom_hsic_test or rff_hsic_test."
            )
        outcome = Outcome() if study.is_empty else _hsic(study, null)
    return study.result("HSIC test of independence", outcome, null, "n HSIC")


class _Gram:
    """A kernel matrix, a tile at a time."""

    def __init__(self, side: Embedding) -> None:
        self.side, self.numbers = side, side.table.host_numbers()

    def __call__(self, rows: Rows, columns: Rows) -> Floats:
        basis = RadialBasis(self.side.table.columns, self.numbers[rows], self.side.widths)
        return basis.at(self.numbers[columns])


def _hsic(study: Study, null: str) -> Outcome:
    if not isinstance(study.design.scheme, Permutations):  # signs are flipped on features
        return hsic_of_features(study, nystrom_features, LANDMARKS, null)
    n = study.sample.n
    x, y = (_Gram(Embedding.of(side, study.rng)) for side in (study.sample.x, study.sample.y))
    means, (cross, *squares) = _centred_products(x, y, n, study.workers)
    if null == "permutation":
        if isinstance(held := study.design.held, Strata):
            products = _GramProducts(x, y, *_stratum_means(x, held.codes, study.workers))
        else:
            products = _GramProducts(x, y, np.zeros(n, dtype=int), means[0][:, None])
        pvalue, (_, observed, *_) = study.resample(products, lambda sums: sums[0] / n)
        return Outcome(n * cross if study.design.is_exchangeable else observed[0][0] / n, pvalue)

    diagonals = 1 - 2 * means + means.mean(axis=1, keepdims=True)
    both = Traces(diagonals.mean(axis=1), np.array(squares), (diagonals**2).mean(axis=1))
    (mean,), (regular,), (sparse,) = permutation_moments(
        both, both, np.array([0]), np.array([1]), n
    )
    scale = max((regular + sparse) / mean, 1e-300)
    return Outcome(n * cross, gamma_pvalue(n * cross, mean / scale, scale))


def _centred_products(x: _Gram, y: _Gram, n: int, workers: Workers) -> tuple[Floats, list[float]]:
    """Both kernels' row means, and the means of the centred K∘L, K∘K and L∘L."""

    def sums(rows: slice) -> tuple[Floats, Floats]:
        # Visit the upper triangle only: what lies off the diagonal tile counts twice.
        k, m = x(rows, slice(rows.start, n)), y(rows, slice(rows.start, n))
        size, totals = len(k), np.zeros((2, n))
        for total, tile in zip(totals, (k, m), strict=True):
            total[rows.start :] = tile.sum(axis=0)
            total[rows] += tile[:, size:].sum(axis=1)
        pairs = ((k, m), (k, k), (m, m))
        products = [2 * np.vdot(a, b) - np.vdot(a[:, :size], b[:, :size]) for a, b in pairs]
        return np.array(products), totals

    products, means = np.zeros(3), np.zeros((2, n))
    for product, total in workers.map(sums, batches(n, 2 * n)):
        products += product / n**2
        means += total / n
    a, b = means[[0, 0, 1]], means[[1, 0, 1]]
    return means, (products - 2 * (a * b).mean(axis=1) + a.mean(axis=1) * b.mean(axis=1)).tolist()


def _stratum_means(x: _Gram, strata: Indices, workers: Workers) -> tuple[Indices, Floats]:
    """The strata, numbered without gaps, and each row's mean kernel with each stratum."""
    n, (_, codes, sizes) = len(strata), np.unique(strata, return_inverse=True, return_counts=True)
    order, starts = np.argsort(codes), np.cumsum(sizes) - sizes
    parts = batches(n, 2 * n)
    sums = workers.map(lambda rows: np.add.reduceat(x(rows, order), starts, axis=1) / sizes, parts)
    return codes, np.concatenate(list(sums))


class _GramProducts(Products):
    """Σ K̃ ∘ L under every shift. A shift moves rows and columns alike: a 2-D correlation."""

    entries = 2**15  # allows 256 cells

    def __init__(self, x: _Gram, y: _Gram, strata: Indices, means: Floats) -> None:
        self.x, self.y, self.strata, self.width = x, y, strata, len(strata)
        # K̃, centred within strata, is K[i, j] - offsets[i, j's stratum] - offsets[j, i's stratum].
        between = np.zeros((means.shape[1],) * 2)
        np.add.at(between, strata, means)
        self.offsets = means - (between / np.bincount(strata)[:, None])[strata] / 2

    def shifted(self, partition: Partition, y_rows: Indices, workers: Workers) -> list[Floats]:
        parts = partition.parts(max(256, partition.cells))
        tiles = list(combinations_with_replacement(parts, 2))

        def spectrum(tile: tuple[tuple[slice, int], tuple[slice, int]]) -> Floats:
            (rows, down), (columns, across) = tile

            def transformed(tile: Floats) -> Floats:
                tile = walsh_hadamard(tile.astype(np.float32).reshape(down, -1))
                tile = tile.reshape(-1, across).T  # a row's cell varies fastest
                return walsh_hadamard(tile).reshape(across, down, -1)

            i, j = partition.rows[rows].reshape(-1, down).T.ravel(), partition.rows[columns]
            k = transformed(
                self.x(i, j)
                - self.offsets[i][:, self.strata[j]]
                - self.offsets[j][:, self.strata[i]].T
            )
            found = np.zeros((len(y_rows), partition.cells, partition.cells), dtype=np.float32)
            for total, partners in zip(found, y_rows, strict=True):
                m = transformed(
                    self.y(partners[rows].reshape(-1, down).T.ravel(), partners[columns])
                )
                total[:across, :down] = np.einsum("ads,ads->ad", k, m)
            return found * ((1 if rows == columns else 2) / (down * across))

        spectra = sum(workers.map(spectrum, tiles), np.zeros(1))
        by_shifts = walsh_hadamard(walsh_hadamard(spectra.T).swapaxes(0, 1))
        return [by_shifts.diagonal().T.ravel()]
