"""The fast paths for long tables, each against the plain one."""

import numpy as np
import pytest
from literal import assert_level

import fsic
from fsic.engine import preview, sides
from fsic.features import cells
from fsic.features.margins import rank_margin
from fsic.resample.tiles import Tiles

N = 40_000
COLUMNS = {
    "normal": lambda rng: rng.normal(size=N),
    "single precision": lambda rng: rng.normal(size=N).astype(np.float32),
    "heavy tails": lambda rng: rng.standard_cauchy(N) ** 9,
    "mostly zero": lambda rng: rng.exponential(size=N) * (rng.random(N) < 0.03),
    "three values": lambda rng: rng.integers(3, size=N, dtype=np.uint8),
    "nanoseconds": lambda rng: 1_700_000_000_000_000_000 + rng.integers(10**4, size=N),
    "huge": lambda rng: rng.uniform(-1, 1, N) * 1.7e308,
    "tiny": lambda rng: rng.normal(size=N) * 1e-315,
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_long_columns_bins_are_those_of_a_binary_search(rng, kind):
    values = COLUMNS[kind](rng)
    margin = rank_margin(values)
    assert (margin.encode(values) == np.searchsorted(margin.lookup, values, "right")).all()


def test_tiles_hold_every_spans_products(rng):
    x, y = rng.normal(size=(2, 3, 20, 12))
    blocks = [slice(0, 2), slice(2, 7), slice(7, 12), slice(2, 4)]
    for _ in range(20):
        spans = [(a, b) for a in blocks for b in blocks if rng.random() < 0.7]
        tiles = Tiles(spans)
        for (a, b), found in zip(spans, tiles.by_span(tiles.products(x, y)), strict=True):
            np.testing.assert_allclose(found, (x.mT @ y)[:, a, b], atol=1e-12)


@pytest.mark.parametrize("max_values", [0, cells.MAX_VALUES])
def test_features_that_are_not_kept_give_the_same_test(rng, monkeypatch, max_values):
    x, y = rng.poisson([2, 0.002], (2, 9000, 2))
    y[:, 0] += (x[:, 0] == 3) & (rng.random(9000) < 0.25)
    expected = fsic.nfsic_test(x, y, rng=0)
    monkeypatch.setattr(sides, "STORED_VALUES", 0)
    monkeypatch.setattr(cells, "MAX_VALUES", max_values)
    found = fsic.nfsic_test(x, y, rng=0)
    assert expected.pvalue < 1e-3
    assert (found.statistic, np.log(found.pvalue)) == pytest.approx(
        (expected.statistic, np.log(expected.pvalue)), rel=0.01
    )


LINKS = {
    "line": lambda x: 0.1 * x[:, 1],
    "interaction beside a faint line": lambda x: 0.06 * x[:, 0] + np.sin(2 * x[:, 1] * x[:, 2]),
    "wave": lambda x: 0.3 * np.sin(9 * x[:, 2]),
}


@pytest.mark.parametrize("link", LINKS)
def test_a_preview_finds_what_the_whole_test_does(rng, monkeypatch, link):
    x, y = rng.normal(size=(N, 3)), rng.normal(size=(N, 2))
    y[:, 1] += LINKS[link](x)
    expected = fsic.nfsic_test(x, y, rng=0)
    monkeypatch.setattr(preview, "MIN_ROWS", 0)
    monkeypatch.setattr(preview, "PILOT_ROWS", N // 8)
    found = fsic.nfsic_test(x, y, rng=0)
    assert found.statistic != expected.statistic
    assert (found.statistic, np.log(found.pvalue), found.effect_size) == pytest.approx(
        (expected.statistic, np.log(expected.pvalue), expected.effect_size), rel=0.03
    )
    assert (found.x_columns, found.y_columns) == (expected.x_columns, expected.y_columns)


def test_an_unclear_preview_leaves_the_whole_test_its_level(rng, monkeypatch):
    monkeypatch.setattr(preview, "MIN_ROWS", 0)
    samples = rng.poisson(1, (100, 2, 60, 2))
    assert_level([fsic.nfsic_test(x, y, rng=rng).pvalue for x, y in samples], (0.05, 0.3))
