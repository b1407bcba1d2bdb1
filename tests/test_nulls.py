from itertools import permutations

import numpy as np
import pytest
from literal import assert_level
from scipy import stats

from fsic.combine.moments import Traces, permutation_moments
from fsic.combine.statistic import gamma_log_tail
from fsic.resample.buckets import bucket_sums
from fsic.resample.permutations import Permutations, StratifiedPermutations
from fsic.resample.products import CrossProducts, Tabulated
from fsic.resample.pvalue import Stopping, staged
from fsic.resample.scheme import Draw
from fsic.runtime.workers import Workers


def shifted_rows(partition, y_rows, shift):
    place = np.arange(len(y_rows))
    return y_rows[np.where(place < partition.n_moving, place ^ shift, place)]


@pytest.mark.parametrize(("n", "groups"), [(9, 2), (203, 32), (1100, 256), (120_003, 8)])
@pytest.mark.parametrize("tabulated", [False, True])
def test_the_transform_equals_moving_the_rows(rng, n, groups, tabulated):
    codes = rng.integers(0, 200, (2, n)).astype(np.uint8)
    tables = rng.normal(size=(2, 200, 30)).astype(np.float32)
    f, g = (
        Tabulated(c, t) if tabulated else t[c].__getitem__
        for c, t in zip(codes, tables, strict=True)
    )
    spans = [(slice(0, 3), slice(0, 30)), (slice(3, 30), slice(1, 2))]
    partition = Permutations(n).partition(groups, 2048, rng)
    y_rows = np.array([partition.rows, rng.permutation(n)])
    found = CrossProducts(f, g, spans).shifted(partition, y_rows, Workers(1))
    x = f(partition.rows).astype(float)
    expected = np.array(
        [x.T @ g(shifted_rows(partition, r, h)) for h in range(groups) for r in y_rows]
    )
    for block, (a, b) in zip(found, spans, strict=True):
        np.testing.assert_allclose(block, expected[:, a, b], atol=1e-4 * n**0.5)


@pytest.mark.parametrize("sizes", [[1, 400, 0, 37], [5] * 128, [3, 90_000, 20_000]])
def test_bucket_sums_equal_a_loop_over_the_buckets(rng, sizes):
    buckets = rng.permutation(np.repeat(range(len(sizes)), sizes))
    x, y = rng.normal(size=(2, len(buckets), 30)).astype(np.float32)
    pairs = np.array([np.arange(len(buckets)), rng.permutation(len(buckets))])
    products = CrossProducts(x.__getitem__, y.__getitem__, [(slice(0, 2), slice(1, 30))])
    found = bucket_sums(products, pairs, buckets, len(sizes), Workers(1))
    for k in range(len(sizes)):
        f, g = x[buckets == k].astype(float), y[pairs[1, buckets == k]]
        np.testing.assert_allclose(found.products[0][k], f[:, :2].T @ g[:, 1:], atol=0.01)
        np.testing.assert_allclose(found.x[k], f.sum(axis=0), atol=0.01)
        np.testing.assert_allclose(found.y_squares[k], (g**2).sum(axis=0), rtol=1e-3)


@pytest.mark.parametrize("n", [150, 600, 10_000])
def test_a_single_orbit_moves_nearly_every_row(rng, n):
    for count in (32, 128, 2048):
        partition = Permutations(n).partition(count, count, rng)
        assert (n - partition.n_moving) * partition.cells / count <= n / 32


def test_a_long_partition_uses_every_row_once_and_mixes_them(rng):
    partition = Permutations(2**21 + 5).partition(32, 2048, rng)
    assert (np.sort(partition.rows) == np.arange(2**21 + 5)).all()
    for shift in (1, 16):
        assert (
            abs(np.corrcoef(partition.rows, shifted_rows(partition, partition.rows, shift))[0, 1])
            < 0.05
        )


def test_shifts_and_pairings_stay_within_strata(rng):
    codes = rng.permutation(np.repeat([0, 1, 2, 3], [1, 3, 40, 150]))
    design = StratifiedPermutations(len(codes), codes)
    partition = design.partition(32, 2048, rng)
    assert partition.cells > 1
    assert sorted(partition.rows) == list(range(len(codes)))
    for shift in range(partition.cells):
        assert (
            codes[shifted_rows(partition, partition.rows, shift)] == codes[partition.rows]
        ).all()
    assert (codes[design.pairings(20, rng)] == codes).all()


def test_permutation_moments_equal_full_enumeration(rng):
    features = rng.lognormal(size=(2, 7, 2))
    a, b = (f @ f.T for f in features - features.mean(axis=1, keepdims=True))
    values = [(a * b[np.ix_(p, p)]).sum() / 7 for p in permutations(range(7))]
    diagonals = np.array([np.diag(a), np.diag(b)])
    squares = np.array([(a**2).mean(), (b**2).mean()])
    both = Traces(diagonals.mean(axis=1), squares, (diagonals**2).mean(axis=1))
    mean, regular, sparse = permutation_moments(both, both, [0], [1], 7)
    assert [mean[0], regular[0] + sparse[0]] == pytest.approx([np.mean(values), np.var(values)])


@pytest.mark.parametrize("shape", [0.02, 0.5, 8, 5000])
def test_the_gamma_tail_is_close_to_scipys(shape):
    values = stats.gamma.isf([1e-2, 1e-4, 1e-12, 1e-100], shape)
    assert gamma_log_tail(values, shape) == pytest.approx(
        -stats.gamma.logsf(values, shape), abs=0.4
    )


def test_stopping_early_keeps_the_level_at_every_alpha(rng):
    def pvalue():
        observed = rng.normal()
        return staged(lambda count: Draw(np.append(observed, rng.normal(size=count - 1)), []))[
            0
        ].value

    assert_level([pvalue() for _ in range(20_000)], (0.001, 0.01, 0.05, 0.125, 0.15, 0.25, 0.5))


def test_ties_count_against_the_data():
    statistics = np.array([1.0, 1 - 1e-7, 1 + 1e-7, 0.5])
    assert staged(lambda _: Draw(statistics, []), Stopping().unless(3))[0].value == 0.75
