"""Quadratic-time HSIC (Gretton et al., 2008)."""

from itertools import combinations_with_replacement
from typing import Any, Unpack

import numpy as np

from fsic.baselines.embedding import Embedding
from fsic.kernels.probe import Probe
from fsic.methods.options import Options, Settings
from fsic.methods.result import Result
from fsic.methods.study import Outcome, Study, prepare
from fsic.nulls.moments import KernelMoments, permutation_moments
from fsic.nulls.products import Products
from fsic.nulls.pvalue import gamma_pvalue, resampled_pvalue
from fsic.nulls.resampling import ProductDraw
from fsic.nulls.swaps import Deal, walsh_hadamard
from fsic.runtime.arrays import Floats, Indices, Rows, blocks_of
from fsic.runtime.checks import check_choice
from fsic.runtime.workers import Workers

MOST_ROWS = 20_000
MOST_MEANS = 20_000_000


def hsic_test(x: Any, y: Any, *, null: str = "permutation", **options: Unpack[Options]) -> Result:
    """The Hilbert-Schmidt independence criterion, with Gaussian kernels of median width.

    The kernel is exp(-d² / m²), where m is the median distance once the columns are on one scale.
    Its time grows with the square of the rows, so it refuses more than 20,000. The statistic is
    n times the biased estimate, tr(KHLH) / n.

    Parameters
    ----------
    null
        ``"permutation"``, or ``"gamma"``: a gamma distribution with the null's first two moments.
    **options
        ``n_resamples``, ``strata``, ``groups``, ``serial``, ``lags``, ``nan_policy``, ``rng``,
        ``workers`` and ``progress``, as in `nfsic_test`.
    """
    check_choice("null", null, ("permutation", "gamma"))
    with prepare(x, y, Settings(options), null) as study:
        if study.sample.n > MOST_ROWS:
            raise ValueError(
                f"hsic_test takes time quadratic in the rows and is limited to {MOST_ROWS:,}; got "
                f"{study.sample.n:,}. Use nfsic_test, nystrom_hsic_test or rff_hsic_test."
            )
        outcome = Outcome() if study.is_empty else _hsic(study, null)
    return study.result("HSIC test of independence", outcome, null, "n HSIC")


class _Gram:
    """A kernel matrix, a block at a time."""

    def __init__(self, side: Embedding) -> None:
        self.side, self.numbers = side, side.table.host_numbers()

    def __call__(self, rows: Rows, columns: Rows) -> Floats:
        probe = Probe(self.side.table.axes, self.numbers[rows], self.side.widths)
        return probe.at(self.numbers[columns])


def _hsic(study: Study, null: str) -> Outcome:
    n = study.sample.n
    x, y = (_Gram(Embedding.of(side, study.rng)) for side in (study.sample.x, study.sample.y))
    means, (cross, *squares) = _centred_products(x, y, n, study.workers)
    if null == "permutation":
        blocks = study.design.blocks
        if blocks is None:
            products = _GramProducts(x, y, np.zeros(n, dtype=int), means[0][:, None])
        else:
            products = _GramProducts(x, y, *_block_means(x, blocks, study.workers))
        draw = ProductDraw(
            products, lambda sums: sums[0] / n, study.design, study.rng, study.workers
        )
        pvalue = resampled_pvalue(draw, study.n_resamples)
        is_plain = blocks is None and not draw.lag
        return Outcome(n * cross if is_plain else draw.observed[0][0] / n, pvalue, draw.lag)

    diagonals = 1 - 2 * means + means.mean(axis=1, keepdims=True)
    both = KernelMoments(diagonals.mean(axis=1), np.array(squares), (diagonals**2).mean(axis=1))
    (mean,), (regular,), (sparse,) = permutation_moments(
        both, both, np.array([0]), np.array([1]), n
    )
    scale = max((regular + sparse) / mean, 1e-300)
    return Outcome(n * cross, gamma_pvalue(n * cross, mean / scale, scale))


def _centred_products(x: _Gram, y: _Gram, n: int, workers: Workers) -> tuple[Floats, list[float]]:
    """Both kernels' row means, and the means of the centred K∘L, K∘K and L∘L."""

    def sums(rows: slice) -> tuple[Floats, Floats]:
        # Visit the upper triangle only: what lies off the diagonal block counts twice.
        k, m = x(rows, slice(rows.start, n)), y(rows, slice(rows.start, n))
        size, totals = len(k), np.zeros((2, n))
        for total, block in zip(totals, (k, m), strict=True):
            total[rows.start :] = block.sum(axis=0)
            total[rows] += block[:, size:].sum(axis=1)
        pairs = ((k, m), (k, k), (m, m))
        products = [2 * np.vdot(a, b) - np.vdot(a[:, :size], b[:, :size]) for a, b in pairs]
        return np.array(products), totals

    products, means = np.zeros(3), np.zeros((2, n))
    for product, total in workers.map(sums, blocks_of(n, 2 * n)):
        products += product / n**2
        means += total / n
    a, b = means[[0, 0, 1]], means[[1, 0, 1]]
    return means, (products - 2 * (a * b).mean(axis=1) + a.mean(axis=1) * b.mean(axis=1)).tolist()


def _block_means(x: _Gram, blocks: Indices, workers: Workers) -> tuple[Indices, Floats]:
    """The blocks, numbered without gaps, and each row's mean kernel with each block."""
    n, (_, codes, sizes) = len(blocks), np.unique(blocks, return_inverse=True, return_counts=True)
    if n * len(sizes) > MOST_MEANS:
        raise ValueError(
            f"hsic_test is limited to {MOST_MEANS:,} rows times strata; got {n:,} times "
            f"{len(sizes):,}. Use nfsic_test."
        )
    order, starts = np.argsort(codes), np.cumsum(sizes) - sizes
    parts = blocks_of(n, 2 * n)
    sums = workers.map(lambda rows: np.add.reduceat(x(rows, order), starts, axis=1) / sizes, parts)
    return codes, np.concatenate(list(sums))


class _GramProducts(Products):
    """Σ K̃ ∘ L under every shift. A shift moves rows and columns alike: a 2-D correlation."""

    entries = 2**15  # allows 256 groups

    def __init__(self, x: _Gram, y: _Gram, blocks: Indices, means: Floats) -> None:
        self.x, self.y, self.blocks, self.width = x, y, blocks, len(blocks)
        # K̃ is K centred within blocks: K[i, j] - offsets[i, block of j] - offsets[j, block of i].
        between = np.zeros((means.shape[1],) * 2)
        np.add.at(between, blocks, means)
        self.offsets = means - (between / np.bincount(blocks)[:, None])[blocks] / 2

    def shifted(self, deal: Deal, y_rows: Indices, workers: Workers) -> list[Floats]:
        parts = deal.parts(max(256, deal.groups))
        tiles = list(combinations_with_replacement(parts, 2))

        def spectrum(tile: tuple[tuple[slice, int], tuple[slice, int]]) -> Floats:
            (rows, down), (columns, across) = tile

            def transformed(block: Floats) -> Floats:
                block = walsh_hadamard(block.astype(np.float32).reshape(down, -1))
                block = block.reshape(-1, across).T  # a row's group varies fastest in the deal
                return walsh_hadamard(block).reshape(across, down, -1)

            i, j = deal.rows[rows].reshape(-1, down).T.ravel(), deal.rows[columns]
            k = transformed(
                self.x(i, j)
                - self.offsets[i][:, self.blocks[j]]
                - self.offsets[j][:, self.blocks[i]].T
            )
            found = np.zeros((len(y_rows), deal.groups, deal.groups), dtype=np.float32)
            for total, partners in zip(found, y_rows, strict=True):
                m = transformed(
                    self.y(partners[rows].reshape(-1, down).T.ravel(), partners[columns])
                )
                total[:across, :down] = np.einsum("ads,ads->ad", k, m)
            return found * ((1 if rows == columns else 2) / (down * across))

        spectra = sum(workers.map(spectrum, tiles), np.zeros(1))
        by_shifts = walsh_hadamard(walsh_hadamard(spectra.T).swapaxes(0, 1))
        return [by_shifts.diagonal().T.ravel()]
