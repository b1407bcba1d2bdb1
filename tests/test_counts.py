"""``counts=``: the answer is that of the repeated rows."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fsic

SEEDED = {"rng": 0, "workers": 1}


def cells(shares, total, rng):
    """A multinomial table, as a GROUP BY would list it."""
    counts = rng.multinomial(total, np.ravel(shares) / np.sum(shares))
    return (*np.indices(np.shape(shares)).reshape(np.ndim(shares), -1), counts)


@pytest.mark.parametrize("design", [None, "strata", "groups", "given"])
def test_few_cases_give_what_their_rows_give(design):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=90), "y": rng.choice([*"abc", None], 90)})
    table["z"], counts = rng.integers(30, size=90), rng.poisson(2, 90)
    rows = table.loc[table.index.repeat(counts)].reset_index(drop=True)

    def test(frame, **more):
        more |= {design: frame.z} if design else {}
        return fsic.nfsic_test(frame.x, frame.y, nan_policy="omit", **more, **SEEDED)

    found = test(table, counts=counts.astype(float))
    with fsic.runtime.checks.silenced():  # repeated rows look autocorrelated
        assert found == test(rows)
    assert found.n_dropped == counts[table.y.isna()].sum()


def test_the_other_tests_take_counts():
    x, y, counts = cells([[5, 1], [1, 5]], 100, np.random.default_rng(1))
    for test in (fsic.hsic_test, fsic.rdc_test, fsic.rff_hsic_test, fsic.nystrom_hsic_test):
        result = test(x, y, counts=counts, **SEEDED)
        assert result.n == 100 and result.pvalue < 0.01


@pytest.mark.parametrize("total", [10**7, 10**12 // 2])
@pytest.mark.parametrize("z", [0.5, 1.5, 2.5])
def test_a_vast_two_by_two_table_agrees_with_pearson(total, z):
    expected = total * np.outer([0.3, 0.7], [0.4, 0.6])
    table = np.round(expected + z * (total * 0.21 * 0.24) ** 0.5 * np.array([[1, -1], [-1, 1]]))
    x, y, counts = [0, 0, 1, 1], [0, 1, 0, 1], table.ravel()
    result = fsic.nfsic_test(x, y, counts=counts, n_resamples=4000, **SEEDED)
    assert result.n == table.sum()
    # The flips estimate the variance from 128 buckets, to within an eighth.
    assert stats.norm.isf(result.pvalue / 2) == pytest.approx(z, rel=0.2)


def test_billions_of_cases_take_little_memory_and_a_rare_level_counts():
    shares = np.outer([1e-6, 1, 2, 1], [1, 1.0])
    shares[0] *= [1.3, 0.7]
    x, y, counts = cells(shares, 4 * 10**9, np.random.default_rng(2))
    tracemalloc.start()
    result = fsic.nfsic_test(np.array([*"abcd"])[x], y, counts=counts, **SEEDED)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.pvalue < 1e-6 and peak < 1e8


@pytest.mark.parametrize("name", ["strata", "given"])
def test_vast_tables_hold_their_level_within_strata(name):
    shares = np.array([np.outer([1, k, 3], [k, 2.0]) for k in range(1, 5)])

    def pvalue(seed, excess=0.0, **options):
        s, x, y, counts = cells(shares + excess * np.eye(3, 2), 10**9, np.random.default_rng(seed))
        held = options or {name: s}
        return fsic.nfsic_test(x, y, counts=counts, n_resamples=63, rng=seed, **held).pvalue

    assert sum(pvalue(seed) <= 0.05 for seed in range(40)) <= stats.binom.isf(0.005, 40, 0.05)
    assert pvalue(0, 0.003) < 0.001
    assert pvalue(0, strata=None) < 0.001


def test_missing_values_and_zeros_in_a_vast_table():
    x, y = ["a", "a", "b", "b", None, None, "c"], [0, 1, 0, 1, 0, 1, np.nan]
    counts = np.array([2, 2, 3, 3, 1, 4, 0]) * 10**8
    omitted = fsic.nfsic_test(x, y, counts=counts, nan_policy="omit", **SEEDED)
    assert (omitted.n, omitted.n_dropped) == (10**9, 5 * 10**8) and omitted.pvalue > 0.5
    kept = fsic.nfsic_test(x, y, counts=counts, nan_policy="keep", **SEEDED)
    assert kept.n == 15 * 10**8 and kept.pvalue < 1e-100
    with pytest.raises(ValueError, match="x has 2 missing values"):
        fsic.nfsic_test(x, y, counts=counts)


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([1, 2, 3, 4.5], {}, "Survey weights are another thing"),
        ([1, 2, 3, -4], {}, "at least 0"),
        ([1, 2, 3, None], {"nan_policy": "omit"}, "counts has missing values"),
        ([*"abcd"], {}, "one column of whole numbers"),
        ([1, 2, 3], {}, "counts has 3"),
        ([0, 0, 0, 0], {}, "needs at least 4"),
        ([10**18] * 4, {}, "the limit is 1,000,000,000,000"),
        ([9] * 4, {"serial": True}, "no time order"),
        ([10**9] * 4, {"groups": [1, 2, 3, 4]}, "without groups"),
        ([10**9] * 4, {"locations": "random"}, "only the default"),
    ],
)
def test_bad_counts_name_their_cause(counts, options, message):
    with pytest.raises(ValueError, match=message):
        fsic.nfsic_test([0, 0, 1, 1], [0, 1, 0, 1], counts=counts, **options)


@pytest.mark.parametrize("within", [False, True])
def test_a_vast_table_is_described_by_its_cases(within):
    shares = np.array([[[9, 1, 3], [2, 4, 1e-4]], [[1, 5, 3], [1, 9, 1e-4]]])
    s, x, y, counts = cells(shares, 10**10, np.random.default_rng(3))
    x, y, options = x == 1, np.array([*"abc"])[y], SEEDED | {"strata": s if within else None}
    result = fsic.nfsic_test(x, y, counts=counts, **options)
    for region in result.regions:
        a, b = np.isin(x, [*region.x["x"]]), np.isin(y, [*region.y["y"]])
        parts = [counts * (s == k) for k in (0, 1)] if within else [counts]
        assert region.observed == counts[a & b].sum()
        assert region.expected == pytest.approx(sum(c @ a / c.sum() * (c @ b) for c in parts))
    few = fsic.nfsic_test(x, y, counts=np.round(counts / 10**5), **options)
    assert result.effect_size == pytest.approx(few.effect_size, abs=0.005)
    assert result.regions and np.ptp(result.confidence_interval()) < 0.001
