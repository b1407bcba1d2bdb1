"""The searches: their statistics against definitions, their level, and what they find."""

from functools import partial
from itertools import combinations, permutations

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from literal import assert_level
from scipy import sparse, spatial, stats

import fsic
from fsic.engine import study
from fsic.engine.driver import MultiscaleTest
from fsic.engine.options import Options
from fsic.engine.searches import Searches
from fsic.engine.study import study_of
from fsic.read import stream
from fsic.runtime.workers import Workers
from fsic.search import links, neighbours, spectrum
from fsic.search.grid import _occupancy
from fsic.search.parity import Parity
from fsic.search.tails import Shape, correlation_log_tail, power_sums

pytestmark = pytest.mark.filterwarnings("ignore::fsic.DataWarning")
run = partial(fsic.nfsic_test, rng=0, workers=1, n_resamples=127)


def multiscale(x, y, rng, **options):
    with study_of(x, y, Options(workers=1, **options)) as found:
        return MultiscaleTest.of(found.sample, found.design, rng, Workers(1))


def link_pvalues(a, b, squares):
    shapes = (Shape.of(len(v), *power_sums(stats.zscore(v)[:, None])) for v in (a, b))
    return np.exp(-correlation_log_tail(squares, len(a), *shapes))


@pytest.mark.parametrize("n", [20, 100, 1000, 3000])
def test_a_links_tail_is_above_the_exact_one_of_any_two_by_two_table(n):
    counts = {max(1, round(share * n)) for share in (0.001, 0.01, 0.05, 0.2, 0.35, 0.5, 0.9)}
    for a, b in ((a, b) for a in counts for b in counts):
        both = np.arange(max(0, a + b - n), min(a, b) + 1)
        squares = (n * both - a * b) ** 2.0 / (a * (n - a)) / (b * (n - b))
        pvalues = link_pvalues(*(1.0 * (np.arange(n) < k) for k in (a, b)), squares)
        chances = stats.hypergeom.pmf(both, n, a, b)
        # A table of many columns spends its level on many such tests, whose steps average out.
        levels = np.geomspace(1e-12, 1e-4, 50)
        sizes = (pvalues <= levels[:, None]) @ chances / levels
        assert sizes.mean() <= 1
        assert sizes.max() <= 2


@pytest.mark.parametrize("other", [range(9), [0] * 5 + [1] * 4, [0] * 7 + [1, 2]])
def test_a_links_tail_is_above_the_exact_one_of_normal_scores(other):
    scores, other = stats.zscore(stats.norm.ppf(np.arange(0.5, 9) / 9)), stats.zscore(other)
    squares = (scores[np.array([*permutations(range(9))])] @ other / 9) ** 2
    pvalues = link_pvalues(scores, other, squares)
    assert all(np.mean(pvalues <= level) <= level for level in (1e-2, 3e-3, 1e-3, 1e-4))


def test_a_links_tail_is_close_to_students():
    scores, r = stats.norm.ppf(np.arange(0.5, 1000) / 1000), np.array([0.15, 0.2, 0.25])
    exact = 2 * stats.t.sf(r * np.sqrt(998 / (1 - r * r)), 998)
    np.testing.assert_allclose(link_pvalues(scores, scores, r * r), exact, rtol=0.15)


def test_the_spectrums_statistics_are_standardised(rng):
    filters = spectrum._filters(700, 22, 1)
    shuffled = rng.permuted(np.tile(stats.zscore(rng.normal(size=700)), (3000, 1)), axis=1)
    powers = np.abs(np.fft.rfft(shuffled, filters.length)) ** 2 / 700
    z = np.add.reduceat(powers, filters.starts, axis=1) @ filters.weights
    np.testing.assert_allclose(z.mean(axis=0), 0, atol=0.08)
    np.testing.assert_allclose(z.std(axis=0), 1, atol=0.06)


def test_neighbours_are_the_nearest(rng):
    points = rng.random((300, 4), dtype=np.float32)
    expected, _ = spatial.KDTree(points).query(points, range(2, neighbours.SIZES[-1] + 2))
    found = np.linalg.norm(points[neighbours._nearest(points)] - points[:, None], axis=2)
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_parities_are_the_products_of_signs(rng):
    x, y = rng.normal(size=(60, 5)), rng.normal(size=60)
    probes = multiscale(x, y, rng).searches.probes(rng)
    (probe,) = (probe for probe in probes.probes if isinstance(probe.family, Parity))
    signs = np.sign(x - np.median(x, axis=0))[probes.rows]
    response = probe.responses.values[:1]
    sets = (js for order in (3, 4, 5) for js in combinations(range(5), order))
    expected = [abs(signs[:, js].prod(axis=1) @ response[0]) for js in sets]
    found = probe.family._products(response)[:, 0]
    np.testing.assert_allclose(np.sort(found), np.sort(expected), atol=1e-4)


@pytest.mark.parametrize("depth", [9, 26])
def test_the_occupied_cells_have_their_moments(rng, depth):
    strips = np.arange(700) // depth
    counts = [len(set(700 * strips + rng.permutation(strips))) for _ in range(1000)]
    mean, deviation = _occupancy(700, depth)
    assert np.mean(counts) == pytest.approx(mean, abs=0.12 * deviation)
    assert 0.8 < np.std(counts) / deviation < 1.07


def sorted_by_y(rng):
    """Ties in x are in the order of y, and must not be searched in that order."""
    return rng.integers(70, size=200), np.sort(rng.normal(size=200)), {}


def tied_on_both_sides(rng):
    """Were both sides' ties broken in the same order, their ranks would be related."""
    return *rng.integers(66, size=(2, 5000)) * rng.integers(2, size=(2, 5000)), {}


def subjects(rng):
    """A subject's rows are neighbours in x, and alike in y."""
    groups = np.arange(200) // 5
    x, y = rng.normal(size=(2, 40))[:, groups] + 0.05 * rng.normal(size=(2, 200))
    return x, y, {"groups": groups}


def rare_events(rng):
    return rng.poisson(1, (120, 4)), np.arange(120) < 6, {}


@pytest.mark.parametrize("draw", [sorted_by_y, tied_on_both_sides, subjects, rare_events])
def test_the_searches_keep_their_level(rng, draw):
    def pvalue(x, y, options):
        probes = multiscale(x, y, rng, **options).searches.probes(rng)
        return probes.pvalue(0.25, rng, Workers(1), most=0).value

    assert_level([pvalue(*draw(rng)) for _ in range(100)])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=(2, 30, 60)),
        lambda rng: rng.poisson(rng.uniform(0.05, 1, 60), (2, 200, 60)),
    ],
)
def test_the_links_keep_their_level(rng, draw):
    def bound(test):
        return links.Links(test.codes, test.design.held, test.design.scheme, Workers(1))

    found = bound(multiscale(*draw(rng), rng))
    pvalues = []
    for _ in range(100):
        rng.shuffle(found.codes[1].matrix)
        pvalues.append(min(found.search(rng)[0], 1))
    assert_level(pvalues)


def fast_wave(rng, n=1200):
    x = rng.uniform(size=n)
    return x, np.sin(2 * np.pi * n / 9 * x) + 0.8 * rng.normal(size=n)


def short_run(rng):
    x = rng.permutation(20_000)
    return x, rng.normal(size=20_000) + 2 * ((x >= 9000) & (x < 9024))


def rough_surface(rng):
    x = rng.uniform(size=(2000, 2))
    return x, np.sin(22 * np.pi * x).prod(axis=1) + 0.3 * rng.normal(size=2000)


def six_signs(rng):
    x = rng.normal(size=(300, 11))
    return x, np.sign(x[:, 3:9]).prod(axis=1) + 0.7 * rng.normal(size=300)


def chequerboard(rng):
    """Neither a mean nor a spread moves."""
    cells = rng.integers(160, size=(2, 12_000))
    cells[1] = cells[1] // 2 * 2 + cells[0] % 2
    return cells + rng.uniform(size=cells.shape)


@pytest.mark.parametrize("problem", [fast_wave, short_run, rough_surface, six_signs, chequerboard])
def test_a_search_finds_what_the_statistic_alone_misses(rng, monkeypatch, problem):
    x, y = problem(rng)
    assert max(run(x, y).pvalue, run(y, x).pvalue) < 0.005
    monkeypatch.setattr(Searches, "_plans", [])
    assert run(x, y).pvalue > 0.005


def test_resolution_grows_with_the_rows(rng):
    assert run(*fast_wave(rng, 50_000)).pvalue < 1e-100


def test_the_searched_columns_are_named(rng):
    x, y = fast_wave(rng)
    assert run(np.insert(rng.normal(size=(1200, 4)), 2, x, axis=1), y).x_columns == ("x[2]",)
    hints = run(*six_signs(rng)).finding.dependence.sample.x.columns
    assert [column.position for column in hints] == [*range(3, 9)]


DESIGNS = {
    "plain": lambda rows: {},
    "strata": lambda rows: {"strata": rows % 4},
    "groups": lambda rows: {"groups": rows // 6},
    "serial": lambda rows: {"serial": True},
}


@pytest.mark.parametrize("design", [*DESIGNS.values(), lambda rows: {"given": np.sin(rows)}])
def test_fine_structure_is_found_under_any_design(rng, design):
    assert run(*fast_wave(rng), **design(np.arange(1200))).pvalue < 1e-4


def test_fine_structure_is_found_at_its_lag(rng):
    x, y = fast_wave(rng)
    found = run(x, np.roll(y, 2), serial=True, lags=2)
    assert (found.pvalue < 1e-4, found.lag) == (
        True,
        run(x, np.roll(x, 2), serial=True, lags=2).lag,
    )


def test_fine_structure_that_a_covariate_explains_is_not_searched_for(rng):
    z, y = fast_wave(rng)
    assert run(z + 1e-4 * rng.normal(size=1200), y, given=z).pvalue > 0.01


def test_fine_structure_is_found_in_a_screen_and_in_a_stream(rng, monkeypatch):
    x, y = fast_wave(rng, 3000)
    table = pd.DataFrame(rng.normal(size=(3000, 5))).add_prefix("noise ").assign(u=x, v=y)
    assert np.sum(fsic.screen(table, rng=0, workers=1).pvalue_adjusted < 1e-6) == 1
    for module in (study, stream):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 2000)
    assert run(da.from_array(x, 1000), da.from_array(y, 1000)).pvalue < 1e-6


@pytest.mark.parametrize("design", DESIGNS)
def test_one_link_among_many_columns_is_found_and_named(rng, monkeypatch, design):
    monkeypatch.setattr(links, "TILE", 200)
    x, y = rng.normal(size=(2, 400, 300))
    y[:, 17] += 0.55 * x[:, 260]
    found = run(x, y, **DESIGNS[design](np.arange(400)))
    assert (found.pvalue < 1e-4, found.x_columns, found.y_columns) == (
        True,
        ("x[260]",),
        ("y[17]",),
    )


def test_a_curved_link_among_many_columns_is_found(rng):
    x, y = rng.normal(size=(2, 400, 300))
    y[:, 17] += 0.45 * x[:, 260] ** 2
    found = run(x, y)
    assert (found.pvalue < 1e-4, found.x_columns, found.y_columns) == (
        True,
        ("x[260]",),
        ("y[17]",),
    )


def test_a_link_of_rare_words_stands_out_from_chance_meetings(rng):
    x, y = rng.random((2, 2000, 400)) < np.geomspace(0.001, 0.02, 400)
    y[:, 390] |= x[:, 395] & (rng.random(2000) < 0.5)
    found = run(sparse.csr_array(x), sparse.csr_array(y))
    assert (found.pvalue < 1e-4, found.x_columns[0], found.y_columns[0]) == (
        True,
        "x[395]",
        "y[390]",
    )


def test_columns_that_are_mostly_zeros_are_not_tied_by_their_order(rng):
    samples = rng.normal(size=(20, 2, 1500)) * (rng.random((20, 2, 1500)) < 0.2)
    assert min(fsic.nfsic_test(x, y, rng=0, workers=1).pvalue for x, y in samples) > 0.001


def test_a_clean_wave_is_found_in_few_rows(rng):
    """Nine rows a cycle are finer than the cosines of so short a column."""
    samples = rng.random((20, 60))
    found = [run(x, np.sin(2 * np.pi * x * 60 / 9)).pvalue <= 0.05 for x in samples]
    assert np.mean(found) > 0.75
