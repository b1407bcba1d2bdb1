"""The explorer from Python. ``test_browser.py`` drives the widgets in JupyterLab and marimo."""

import numpy as np
import pandas as pd
import pytest
from gestures import colour_at, dots, gesture, panel, press, put
from literal import assert_level
from simulated import confounded, series
from simulated import panel as repeated

import fsic
from fsic.widgets import Explorer
from fsic.widgets.explorer.surfaces import SURFACES


@pytest.fixture
def data(rng):
    x = pd.DataFrame({"shoe": rng.normal(size=600), "age": rng.uniform(18, 70, 600)})
    x["pet"] = rng.choice(["cat", "dog", "<b>"], 600)
    return x, (np.sin(x.age / 6) + 0.7 * rng.normal(size=600)).rename("mood")


@pytest.fixture
def explorer(data):
    return Explorer(*data, n_locations=2, rng=0)


def two_links(seed, n=2000):
    a, b, *noise = np.random.default_rng(seed).normal(size=(4, n))
    return {"a": a, "b": b}, {"of a": a + 0.5 * noise[0], "of b": b + 0.5 * noise[1]}


def reopened(explorer, **data):
    exec(explorer.code, data)
    return data["explorer"]


def test_it_opens_on_the_dependent_pair_and_scores_training_rows_only(explorer):
    assert explorer._frame["x"]["title"] == explorer.across == "age"
    rows = explorer._session.training.sample
    assert rows.n == 300
    expected = fsic.nfsic_statistic(rows.x, rows.y, explorer.locations, gamma=explorer.gamma)
    assert explorer.score == pytest.approx(expected)
    for seed in range(10):
        opened = Explorer(*two_links(seed, 600), rng=seed)
        assert opened.up == f"of {opened.across}"


def test_held_out_rows_never_reach_the_map(data, explorer):
    x, y = data
    held_out = ~y.isin(explorer._session.training.sample.y.host_numbers()[:, 0])
    other = Explorer(x, y.mask(held_out, -y), n_locations=2, rng=0)
    assert (other.locations, other.score) == (explorer.locations, explorer.score)
    assert (other._image, other._dots) == (explorer._image, explorer._dots)


def test_the_colours_describe_the_dots_that_are_shown():
    x, y = two_links(0)
    at = fsic.Locations({"a": [1.0], "b": [1.0]}, {"of a": [1.0], "of b": [1.0]}, 0.5, 0.5)
    explorer = Explorer(x, y, locations=at, across="b", up="of a", rng=0)
    assert len(dots(explorer)) == 1000
    assert max(explorer._image["pixels"][3::4]) < 0.45 * 255  # an independent cloud stays faint
    put(explorer, "sliced", True)
    assert 30 < len(dots(explorer)) < 200
    assert "Only rows near location 1 in a, of b" in explorer._legend["title"]


def test_independent_columns_stay_faint_whatever_else_the_kernel_uses():
    for seed in range(10):
        explorer = Explorer(*two_links(seed), across="b", up="of a", rng=seed)
        assert max(explorer._image["pixels"][3::4]) < 0.55 * 255


def test_a_slice_shows_an_interaction():
    x, y = fsic.datasets.gaussian_sign(4000, rng=0)
    explorer = Explorer(x, y, locations=fsic.Locations([[1, 1]], [1], 0.6, 0.6), rng=0)
    corners = [(0.65, 0.62), (0.35, 0.62)]
    assert max(abs(colour_at(explorer, *corner)) for corner in corners) < 0.4
    explorer.sliced = True
    assert colour_at(explorer, *corners[0]) > 0.5 > -0.5 > colour_at(explorer, *corners[1])
    assert np.corrcoef(dots(explorer).T)[0, 1] > 0.4


def test_the_slot_of_rare_levels_has_the_colour_of_all_its_rows(rng):
    level = np.concatenate([rng.integers(0, 24, 6000), rng.integers(25, 60, 1500), [24] * 100])
    y = (rng.random(len(level)) < np.select([level > 24, level == 24], [0.9, 0], 0.2)).astype(int)
    explorer = Explorer(np.char.add("level ", level.astype(str)), y, rng=0)
    assert explorer._frame["x"]["ticks"][-1][1] == "(others)"
    assert colour_at(explorer, 0.99, 0.75) > 0.5 > -0.5 > colour_at(explorer, 0.99, 0.25)


def test_a_drag_inside_a_slot_changes_nothing(rng):
    x = rng.choice([1, 3, 6, 12, 60, 360], 1000)
    y = rng.integers(0, 2, 1000) | (x == 60)
    explorer = Explorer(x, y, locations=fsic.Locations([60], [1], 10, 0.3), rng=0)
    gesture(explorer, "drop", index=0, x=0.8, y=0.7)
    assert (explorer.locations.v[0, 0], explorer.edits) == (60, 0)
    gesture(explorer, "drop", index=0, x=0.85, y=0.7)
    assert (explorer.locations.v[0, 0], explorer.edits) == (360, 1)


def test_edits_undo_and_reset(explorer):
    start, seen = explorer.locations, []
    explorer.observe(lambda change: seen.append(change["new"]), "score")
    gesture(explorer, "drag", index=0, x=0.4, y=0.4)
    gesture(explorer, "drop", index=0, x=0.5, y=0.5)
    assert explorer.locations.v[0, 1] == pytest.approx(44, abs=1)
    assert len(seen) == 2
    moved = explorer.locations
    gesture(explorer, "add", x=0.1, y=0.9)
    assert (len(explorer.locations), explorer.selected) == (3, 2)
    gesture(explorer, "delete", index=2)
    assert explorer.locations == moved
    put(explorer, "count", 5)
    put(explorer, "width_x", 1)
    assert len(explorer.locations) == 5
    assert explorer.locations.width_x[1] > moved.width_x[1]
    for _ in range(4):
        explorer.undo()
    assert explorer.locations == moved
    explorer.reset()
    assert explorer.locations == start


@pytest.mark.parametrize("surface", SURFACES)
def test_every_surface_holds_still_during_a_drag(explorer, surface):
    put(explorer, "surface", "product" if surface == "witness" else "witness")
    before = explorer._image
    explorer.surface = surface
    image = explorer._image
    assert image != before
    gesture(explorer, "drag", index=0, x=0.2, y=0.7)
    assert explorer._image == image


@pytest.mark.parametrize("also", [None, "shoe"])
def test_looking_at_other_columns_is_no_edit(explorer, also):
    if also:
        press(explorer, "kernel", also)
        assert np.isfinite(explorer.locations.width_x).tolist() == [True, True, False]
    result, before = explorer.test(), (explorer.locations, explorer.score, explorer.edits)
    put(explorer, "across", "pet")
    assert [tick[1] for tick in explorer._frame["x"]["ticks"]] == ["<b>", "cat", "dog"]
    assert np.isfinite(explorer.locations.width_x).tolist() == [False, False, True]
    explorer.across = "shoe"
    explorer.across = "age"
    assert (explorer.locations, explorer.score, explorer.edits) == before
    assert (explorer.result, explorer.stale) == (result, False)


def test_optimize_raises_the_score_and_can_be_stopped(explorer):
    gesture(explorer, "drop", index=0, x=0.3, y=0.55)
    before = explorer.score
    assert explorer.optimize() == explorer.locations
    assert explorer.score > before
    assert np.shape(explorer._marks["paths"]) == (2, 61, 2)
    press(explorer, "optimise")
    gesture(explorer, "step")
    assert explorer.optimizing
    explorer.stop()
    assert (explorer.optimizing, len(explorer._readout["trace"])) == (False, 2)


def test_looks_are_counted_and_each_state_keeps_its_pvalue(explorer):
    first = explorer.test()
    assert (first.pvalue < 0.01, first.n_training, explorer.stale) == (True, 300, False)
    assert explorer.test() is first
    explorer.gamma *= 2
    assert explorer.stale
    second = explorer.test()
    assert (explorer.looks, explorer.stale) == (2, False)
    assert second.pvalue > first.pvalue
    assert "corrected for 2 looks" in repr(second)
    explorer.undo()
    assert (explorer.result, explorer.stale) == (first, False)


def test_playing_against_the_held_out_rows_gives_no_false_findings():
    """The player even climbs the held-out score itself, which the real explorer never shows."""
    honest, cheating, opened = [], [], []
    for seed in range(40):
        x, y = np.random.default_rng(seed).normal(size=(2, 200))
        explorer = Explorer(x, y, n_locations=3, rng=seed, n_resamples=99)
        explorer.optimize(10)
        honest.append(explorer.test().pvalue)
        rows = explorer._session.halves.held_out((), 0).whole
        explorer.locations = fsic.optimize_locations(rows.x, rows.y, n_locations=5, rng=seed)
        cheating.append(min(honest[-1], explorer.test().pvalue))
        opened.append(Explorer(x, y, locations=explorer.locations, rng=seed).test().pvalue)
    for pvalues in (honest, cheating, opened):
        assert_level(pvalues)


def test_the_looks_travel_with_the_code(rng):
    x, noise = rng.normal(size=(2, 400))
    explorer = Explorer(x, y := 0.18 * x + noise, rng=0)
    explorer.test()
    explorer.optimize(5)
    untested = reopened(explorer, x=x, y=y)
    assert untested.result is None
    assert untested.test().pvalue == explorer.test().pvalue
    tested = reopened(explorer, x=x, y=y)
    assert (tested.result.pvalue, tested.looks, tested.stale) == (explorer.result.pvalue, 2, False)


def test_the_code_reproduces_the_page_and_says_what_to_define(data, rng):
    (x, y), strata = data, rng.integers(0, 3, 600)
    x = x.rename(columns={"shoe": "shoe\nraise SystemExit"})
    explorer = Explorer(x, y, n_locations=2, strata=strata, given=x.age % 1, rng=0)
    press(explorer, "kernel", "pet")
    explorer.across, explorer.surface, explorer.selected, explorer.sliced = "pet", "nfsic", 1, True
    explorer.test()
    other = reopened(explorer, x=x, y=y, strata=strata, given=x.age % 1)
    assert (other._image, other._dots, other._marks) == (
        explorer._image,
        explorer._dots,
        explorer._marks,
    )
    assert panel(other, "verdict") == panel(explorer, "verdict")
    assert explorer.code.endswith("\nexplorer")
    with pytest.raises(NameError) as caught:
        reopened(explorer, x=x, y=y)
    assert "define strata as before" in explorer.code.splitlines()[caught.traceback[-1].lineno]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("locations", fsic.Locations([0], [0], 1, 1), "1 columns for x, but x has 3"),
        ("across", "mood", "x has no column 'mood'"),
        ("held", ["age"], "age is on the map"),
        ("held", ["height"], "no column of x, y or given"),
        ("held", ["mood"], "every column of a side"),
    ],
)
def test_a_bad_value_leaves_the_state_alone(explorer, name, value, message):
    before = getattr(explorer, name)
    with pytest.raises(ValueError, match=message):
        setattr(explorer, name, value)
    assert (getattr(explorer, name), explorer.edits) == (before, 0)


@pytest.mark.parametrize("draw", [confounded, repeated, series])
@pytest.mark.parametrize("has_given", [False, True])
def test_designs_carry_over(rng, draw, has_given):
    x, y, options = draw(rng, effect=2.0)
    options |= {"given": rng.normal(size=len(x))} if has_given else {}
    explorer = Explorer(x, y, n_locations=3, rng=0, **options)
    explorer.optimize(10)
    result = explorer.test()
    assert result.pvalue < 0.05
    assert result.hypothesis == fsic.nfsic_test(x, y, n_resamples=1, **options).hypothesis


def test_confounding_does_not_show_as_a_score(rng):
    x, y, options = confounded(rng)
    assert Explorer(x, y, rng=0, **options).score < 25 < Explorer(x, y, rng=0).score


@pytest.mark.parametrize("as_given", [False, True])
def test_holding_a_column_fixed_makes_a_link_vanish_or_stay(rng, as_given):
    age, other, *noise = rng.normal(size=(4, 1000))
    x, z = {"shoe": age + 0.5 * noise[0]}, {"age": age, "other": other}
    data = {"x": x, "given": z} if as_given else {"x": x | z}
    at = {"across": "shoe", "held": []}
    explorer = Explorer(y=age + 0.5 * noise[1], rng=0, **data, **at)
    start, score = explorer.locations, explorer.score
    press(explorer, "held", "other")
    assert (explorer.score > score / 2, explorer.test().pvalue < 0.01) == (True, True)
    press(explorer, "held", "age")
    assert (explorer.score < 12, explorer.test().pvalue > 0.05) == (True, True)
    assert abs(np.corrcoef(dots(explorer).T)[0, 1]) < 0.15
    assert explorer._frame["x"]["title"] == "shoe, adjusted"
    assert panel(explorer, "verdict")["text"].endswith("No dependence found, given age, other")
    explorer.held = []
    assert explorer.locations == start


def test_a_link_stays_under_a_covariate_that_narrows_both_columns(rng):
    z, a, b = rng.normal(size=(3, 1000))
    explorer = Explorer(z + 0.05 * a, z + 0.05 * (a + b), given=z, held=[], rng=0)
    explorer.held = ["given"]
    assert explorer.score > 50


def test_the_level_holds_with_a_strong_covariate():
    pvalues = []
    for seed in range(40):
        z, *noise = np.random.default_rng(seed).normal(size=(3, 300))
        explorer = Explorer(z + 0.3 * noise[0], z**2 + 0.3 * noise[1], given=z, rng=seed)
        explorer.optimize(5)
        pvalues.append(explorer.test().pvalue)
    assert_level(pvalues)


@pytest.mark.parametrize("kind", ["number", "time", "category", "slots"])
def test_a_regions_box_holds_its_rows(rng, kind):
    u, y = rng.random((2, 2000))
    y[u > 0.8] = 0.5 + y[u > 0.8] / 2
    x = {
        "number": np.exp(6 * u),
        "time": pd.Timestamp("2020", tz="Asia/Tokyo") + pd.to_timedelta(u, "D"),
        "category": np.array([*"edcba"])[(5 * u).astype(int)],
        "slots": 3.0 ** np.floor(5 * u),
    }[kind]
    explorer = Explorer(pd.Series(x, name="u"), y, rng=0)
    assert not explorer._marks["regions"]
    region = explorer.test().regions[0]
    assert f"{region.observed:,} rows, against" in panel(explorer, "A")["text"]
    letter, left, right, bottom, top = explorer._marks["regions"][0]
    across, up = dots(explorer).T
    inside = np.sum((left < across) & (across < right) & (bottom < up) & (up < top))
    assert (letter, inside) == ("A", pytest.approx(region.observed / 2, rel=0.2))
