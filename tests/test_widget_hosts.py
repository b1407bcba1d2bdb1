"""The widgets that are built on the explorer, from Python."""

import numpy as np
import pandas as pd
import pytest
from gestures import colour_at, gesture, panel, press, put

import fsic
from fsic.widgets import Playground, ScreenExplorer, TwoSampleExplorer


def cells(screen):
    return {cell["pair"]: cell for row in screen._matrix["cells"] for cell in row if cell}


def test_the_playground_follows_gamma_and_keeps_the_users_locations():
    playground = Playground(rng=0)
    assert playground.power["Multiscale (default)"] == 1
    assert "500 rows, as many as Test holds out" in playground._footer[1]
    picture = playground._footer
    put(playground, "gamma", 0)
    gesture(playground, "rest")
    assert playground._footer != picture
    locations = playground.explorer.locations
    put(playground, "n", 100)
    assert (playground.explorer.locations, playground.explorer.gamma) == (locations, 1)
    exec(playground.explorer.code, names := {})
    assert names["explorer"].score == playground.explorer.score
    playground.problem = "Independent"
    assert max(playground.power.values()) < 0.25


def test_a_screened_pair_reports_the_screens_pvalue():
    screen = ScreenExplorer(fsic.datasets.penguins(), "body_mass_g", strata="species", rng=0)
    put(screen, "pair", screen._matrix["cells"][0][0]["pair"])
    assert screen.explorer.test().x_names == (screen.results.x[0],)
    assert screen.explorer.test().pvalue == screen.results.pvalue_adjusted[0]
    screen.explorer.optimize(3)
    assert screen.explorer.test().pvalue == screen.results.pvalue_adjusted[0]
    assert screen._marks["paths"]


def test_every_pair_of_a_wide_table_is_within_reach(rng):
    table = pd.DataFrame(rng.normal(size=(60, 40))).add_prefix("c")
    screen = ScreenExplorer(table, rng=0, workers=1)
    assert "30 of their 40 columns" in panel(screen, "summary")["text"]
    in_matrix, in_list = set(), set()
    for step in ([0, 0], [0, 10], [10, 0]):
        put(screen, "pan", step)
        in_matrix |= cells(screen).keys()
    for _ in range(16):
        in_list |= {item[0] for item in panel(screen, "pair")["items"]}
        press(screen, "next")
    assert in_list == set(range(780))
    assert len(in_matrix) == 780

    screen.search = "C3, c17"
    labels = [set(item[1].split(" against ")) for item in panel(screen, "pair")["items"]]
    assert (labels[0], len(labels)) == ({"c3", "c17"}, 11)
    screen.search = "nothing"
    assert (cells(screen), panel(screen, "pair")["items"]) == ({}, [])
    for row in (779, 0, 400):
        screen.open_pair(row)
        assert screen._matrix["open"] == panel(screen, "pair")["value"] == row
        assert cells(screen)[row]["text"].startswith(f"{screen.results.x[row]} against")
        assert row in [item[0] for item in panel(screen, "pair")["items"]]


def test_namesakes_stay_apart_and_a_failure_clears_the_last_verdict(rng):
    a, b, noise = rng.normal(size=(3, 200))
    table = pd.DataFrame(np.c_[a, b, b + noise, np.ones(200)], columns=["a", "a", "y", "same"])
    screen = ScreenExplorer(table, rng=0)
    assert len(cells(screen)) == 6
    assert cells(screen)[0]["text"].startswith("a (2) against y: effect size")
    put(screen, "pair", 0)
    assert "Dependence found" in panel(screen, "verdict")["text"]
    put(screen, "pair", 5)
    assert (screen.explorer, screen._frame, screen._panel) == (None, None, [])
    assert "same is constant" in screen._alert
    assert "Dependence found" not in screen._still_output()["text/plain"]
    with pytest.raises(ValueError, match="not tested"):
        screen.open_pair(5)


def test_two_samples_show_their_difference_until_its_cause_is_held_fixed(rng):
    def sample(n, shift):
        age, noise, pet = rng.normal(size=(3, n)) + np.c_[[shift, 0, 0]]
        return pd.DataFrame(
            {"pay": age + 0.5 * noise, "age": age, "pet": np.where(pet > 0, "a", "b")}
        )

    a, b = sample(500, 0), sample(400, 1)[["pet", "age", "pay"]]
    explorer = TwoSampleExplorer(a, b, names=["new", "old"], across="pay", rng=0)
    assert [tick[1] for tick in explorer._frame["y"]["ticks"]] == ["new", "old"]
    assert colour_at(explorer, 0.7, 0.75) > 0.3 > -0.3 > colour_at(explorer, 0.7, 0.25)
    assert explorer.test().hypothesis == fsic.two_sample_test(a, b, rng=0).hypothesis
    assert panel(explorer, "verdict")["text"].endswith("Difference found")
    explorer.held = ["age"]
    explorer.test()
    assert panel(explorer, "verdict")["text"].endswith("No difference found, given age")
    exec(explorer.code, names := {"sample_a": a, "sample_b": b})
    assert names["explorer"].result == explorer.result
