import dataclasses
import io
import pickle
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from literal import assert_level, simulate
from scipy import stats

import fsic
from fsic.engine.design import Design
from fsic.engine.driver import MultiscaleTest
from fsic.read.sample import read_sample
from fsic.runtime.workers import Workers

pytestmark = pytest.mark.filterwarnings("ignore::fsic.DataWarning")

NULLS = {
    "20 rows": lambda r: r.normal(size=(2, 20)),
    "counts": lambda r: (r.poisson(0.5, (80, 2)), r.poisson(0.3, 80)),
    "rare binaries": lambda r: r.random((2, 150, 4)) < 0.04,
    "many levels": lambda r: r.permuted(np.tile(np.arange(600) // 2, (2, 1)), axis=1).astype(str),
    "wide": lambda r: r.normal(size=(2, 30, 60)),
}


@pytest.mark.parametrize("draw", NULLS.values(), ids=NULLS)
def test_the_multiscale_test_holds_its_level(draw):
    assert_level(simulate(fsic.nfsic_test, draw, 120, n_resamples=39))


@pytest.mark.parametrize(
    "options",
    [{}, {"locations": "optimized"}, {"locations": "random", "kernel": "imq"}],
    ids=["multiscale", "optimized", "random"],
)
def test_level_holds_with_early_stopping(options):
    pvalues = simulate(fsic.nfsic_test, lambda r: r.normal(size=(2, 100)), 200, **options)
    assert_level(pvalues, (0.001, 0.01, 0.05, 0.5))
    assert np.mean(pvalues <= 0.5) > 0.35


def test_chi2_holds_for_few_locations_on_many_rows():
    options = {"locations": "random", "null": "chi2", "n_locations": 3}
    assert_level(simulate(fsic.nfsic_test, lambda r: r.normal(size=(2, 3000)), 200, **options))


def regression(signal, columns, n):
    def draw(rng):
        x = rng.normal(size=(n, columns))
        return x, signal(x) + rng.normal(size=n)

    return draw


SIGNALS = {
    "line": regression(lambda x: 0.25 * x[:, 0], 1, 600),
    "fast wave": regression(lambda x: np.sin(12 * x[:, 0]), 1, 600),
    "one of 40": regression(lambda x: 0.5 * np.abs(x[:, 9]) * 1.5, 40, 600),
    "interaction": regression(lambda x: 0.5 * x[:, 1] * x[:, 4], 8, 600),
    "sinusoid": lambda r: fsic.datasets.sinusoid(1000, omega=4, rng=r),
    "signs": lambda r: fsic.datasets.gaussian_sign(600, dx=4, rng=r),
    "signs, many rows": lambda r: fsic.datasets.gaussian_sign(4000, dx=5, rng=r),
    "rotation": lambda r: fsic.datasets.rotation(600, angle=0.3, rng=r),
}


@pytest.mark.parametrize("locations", ["multiscale", "optimized"])
@pytest.mark.parametrize("draw", SIGNALS.values(), ids=SIGNALS)
def test_power(draw, locations):
    assert (
        np.sum(simulate(fsic.nfsic_test, draw, 10, locations=locations, n_resamples=99) <= 0.05)
        >= 8
    )


def test_a_nonlinear_link_between_two_wide_tables_is_found(rng):
    x, y = rng.normal(size=(2, 1000, 150))
    y[:, 70] += 0.4 * x[:, 20] ** 2
    result = fsic.nfsic_test(x, y, rng=0)
    assert result.pvalue < 0.001
    assert (result.x_columns[0], result.y_columns[0]) == ("x[20]", "y[70]")


@pytest.mark.parametrize("link", [np.positive, np.square])
def test_columns_that_were_added_together_are_told_apart(rng, link):
    x, y = rng.normal(size=(2, 1500, 700))
    y[:, 70] += 2 * link(x[:, 520])
    result = fsic.nfsic_test(x, y, n_resamples=31, rng=0)
    assert (result.x_columns, result.y_columns) == (("x[520]",), ("y[70]",))


def test_many_optimised_locations_take_little_memory():
    tracemalloc.start()
    result = fsic.nfsic_test(
        *fsic.datasets.sinusoid(800, rng=0),
        locations="optimized",
        n_locations=300,
        n_resamples=99,
        rng=0,
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(result.locations), result.pvalue < 0.05, peak < 300e6) == (300, True, True)


def test_a_strong_link_gets_a_tiny_bound(rng):
    x = rng.normal(size=1000)
    result = fsic.nfsic_test(x, x, rng=0)
    assert 0 < result.pvalue < 1e-100
    assert result.pvalue_is_bound
    assert "tail bound" in repr(result)


@pytest.mark.parametrize(
    ("n", "a", "b"),
    [(16, 8, 7), (20, 10, 10), (40, 20, 20), (60, 30, 18), (1000, 3, 3), (5000, 20, 400)],
)
def test_the_bound_is_no_smaller_than_the_exact_tail_of_a_two_by_two_table(n, a, b):
    overlaps, rows, bounds = np.arange(min(a, b) + 1), np.arange(n), 0
    gaps = np.abs(overlaps * n - a * b)
    for both, gap in zip(overlaps, gaps, strict=True):
        exact = stats.hypergeom.pmf(overlaps[gaps >= gap], n, a, b).sum()
        y = (rows >= a - both) & (rows < a - both + b)
        result = fsic.nfsic_test(rows < a, y, n_resamples=31, rng=0)
        assert not result.pvalue_is_bound or result.pvalue >= exact
        bounds += result.pvalue_is_bound
    assert bounds


@pytest.mark.parametrize("y_margin", [np.sin, lambda rows: rows % 3, lambda rows: rows < 8])
def test_the_bound_holds_its_level_over_many_pairings(rng, y_margin):
    rows, workers = np.arange(40), Workers(1)
    sample, design = read_sample(rows % 2, y_margin(rows)), Design.exchangeable(40)
    test = MultiscaleTest.of(sample, design, rng, workers)
    statistic, pairings = test.statistic, design.scheme.pairings(50_000, rng)
    values = statistic.components.values(test.products.paired(pairings, workers))
    bounds = np.ones(len(values))
    for k in np.argsort(-statistic.of_values(values))[:1000]:
        bounds[k] = min(1, statistic.tail_bound(*statistic.leading(values[[k]])))
    assert_level(bounds, (1e-4, 1e-3, 1e-2))


def test_two_binary_columns_give_pearsons_chi_squared(rng):
    x = rng.random(500) < 0.3
    y = rng.random(500) < 0.4 + 0.2 * x
    expected = stats.chi2_contingency(pd.crosstab(x, y), correction=False).statistic
    assert fsic.nfsic_test(x, y).component_statistic == pytest.approx(expected, rel=1e-4)


def test_the_statistic_ignores_row_order_and_the_seed(rng):
    x, y = rng.normal(size=(5000, 3)), rng.normal(size=(5000, 2))
    y[:, 0] += np.sin(2 * x.sum(axis=1))
    order = rng.permutation(5000)
    one, other = fsic.nfsic_test(x, y, rng=0), fsic.nfsic_test(x[order], y[order], rng=1)
    assert one.statistic == pytest.approx(other.statistic, rel=1e-3)


def test_borderline_pvalues_hold_still(rng):
    samples = (rng.normal(size=(2, 200)) for _ in range(2000))
    x, y = next(s for s in samples if 0.04 < fsic.nfsic_test(*s, rng=0).pvalue < 0.06)
    assert np.std([fsic.nfsic_test(x, y, rng=seed).pvalue for seed in range(20)]) < 0.01


@pytest.mark.parametrize("locations", ["multiscale", "optimized"])
def test_the_result_says_where(rng, locations):
    n = 4000
    x = pd.DataFrame(
        {
            "shoe": rng.normal(size=n),
            "age": rng.uniform(18, 70, n),
            "pet": rng.choice(list("abc"), n),
        }
    )
    hours = pd.Series(rng.uniform(0, 60, n), name="hours")
    x.loc[:199, "age"], hours[:200] = rng.normal(23, 1, 200), rng.normal(12, 1, 200)
    result = fsic.nfsic_test(x, hours, locations=locations, rng=0)
    assert (result.x_columns, result.y_columns) == (("age",), ("hours",))
    box = result.regions[0].x | result.regions[0].y
    assert np.mean([box["age"], box["hours"]], axis=1) == pytest.approx([23, 12], abs=2)
    at = result.locations
    assert np.hypot(at.v[:, 1] - 23, at.w[:, 0] - 12).min() < 3
    assert result.where in repr(result)


def test_results_are_frozen_plain_and_modest(rng):
    result = fsic.nfsic_test(*rng.normal(size=(2, 100)), rng=4)
    assert (result.seed, result.null, result.n) == (4, "permutation", 100)
    assert "No dependence was found" in repr(result)
    assert pickle.loads(pickle.dumps(result)).locations == result.locations
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.pvalue = 0


@pytest.mark.parametrize("locations", ["multiscale", "optimized", "random"])
def test_a_result_does_not_change_with_the_users_array(rng, locations):
    x = rng.normal(size=200)
    one, other = (fsic.nfsic_test(x, x**2, locations=locations, rng=0) for _ in range(2))
    expected = one.locations, one.regions, one.effect_size
    x[:] = 0
    assert (other.locations, other.regions, other.effect_size) == expected


def test_given_locations_report_the_papers_statistic(rng):
    x, y = rng.normal(size=(2, 300))
    at = fsic.Locations([0, 1], [1, 0], 1, 1)
    result = fsic.nfsic_test(x, y, locations=at, gamma=1e-3)
    assert result.statistic == fsic.nfsic_statistic(x, y, at, gamma=1e-3)
    assert result.locations is at


def test_a_dependence_that_correlation_misses():
    survey = fsic.datasets.anes96()
    assert (
        min(test(survey.PID, survey.DoleLR).pvalue for test in (stats.pearsonr, stats.spearmanr))
        > 0.05
    )
    assert fsic.nfsic_test(survey.PID, survey.DoleLR, rng=0).pvalue < 1e-6


@pytest.mark.parametrize("progress", [True, False])
def test_long_calls_show_progress_in_a_terminal(rng, monkeypatch, progress):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr("fsic.runtime.workers.QUIET_SECONDS", 0)
    fsic.nfsic_test(*rng.normal(size=(2, 100)), progress=progress)
    assert ("fsic" in terminal.getvalue()) == progress
