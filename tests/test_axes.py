"""Axes, labels and the screen's matrix, which the plots, the widgets and R share."""

import numpy as np
import pandas as pd
import pytest

import fsic
from fsic.plots.ruler import Ruler
from fsic.plots.screen import pair_matrix
from fsic.plots.text import numbered, shortened
from fsic.read.containers import read


def ruler_of(values):
    table = read(values, "x")
    return Ruler.of(table.columns[0], table.host_numbers()[:, 0])


def test_times_read_on_their_own_clock_and_with_their_year():
    times = pd.Series(pd.date_range("2021-03-01 09:00", periods=25, freq="h", tz="Asia/Tokyo"))
    ruler = ruler_of(times.rename("when"))
    places, labels = ruler.ticks()
    assert ruler.title == "when (Asia/Tokyo)"
    assert labels[0] == "2021-03-01 12:00"
    assert "2021-03-02 00:00" in labels
    assert ruler.number(places[0]) == pytest.approx(times[3].timestamp(), abs=1)
    for span in ("20D", "200D", "2000D"):
        days = pd.Timestamp("2021-03-01") + np.linspace(0, 1, 50) * pd.Timedelta(span)
        assert all(label.startswith("202") for label in ruler_of(pd.Series(days)).ticks()[1])


def test_booleans_read_as_words():
    assert ruler_of(pd.Series([True, False, True])).ticks()[1] == ["False", "True"]


def test_a_skewed_tied_column_uses_its_axis(rng):
    rain = fsic.datasets.weather().precip.to_numpy()
    ruler = ruler_of(rain)
    assert ruler.place(np.median(rain[rain > 0])) > 0.2
    dry = ruler.scatter(np.zeros(100), rng)
    assert dry.std() > 0.005
    assert dry.max() < ruler.scatter(np.full(100, 0.01), rng).min()


def test_places_snap_to_slots():
    ruler = ruler_of(np.array([1, 3, 6, 12, 60, 360.0]))
    assert ruler.number(np.array([0, 0.68, 0.82, 1])).tolist() == [1, 60, 60, 360]


@pytest.mark.parametrize("most", [12, 16, 28])
def test_cut_labels_stay_apart(most):
    question = "How satisfied are you with the {} of the service that you received in {}?"
    labels = [question.format(a, b) for a in ("price", "speed") for b in (2020, 2021)]
    short = shortened([*labels, "age"], most)
    assert len(set(short)) == 5
    assert max(map(len, short)) <= most
    if most == 28:
        assert ("price" in short[0], "2020" in short[0], "2021" in short[1]) == (True,) * 3
    assert numbered(["a", "a (2)", "a"]) == ["a", "a (2)", "a (3)"]


def test_the_matrix_says_what_it_leaves_out():
    names = [f"c{j}" for j in range(50)]
    pvalues = [0.001] * 45 + [0.5] * 5
    matrix = pair_matrix(names, ["y"] * 50, [0.5] * 50, pvalues, [False] * 50)
    assert matrix.note == "Shown: the first 40 of 50 columns, with 40 of the 45 findings."
    assert not pair_matrix(names[:9], ["y"] * 9, [0.5] * 9, pvalues[:9], [False] * 9).note


def test_a_weak_column_does_not_hide_its_namesake():
    matrix = pair_matrix(["a", "a"], ["y", "y"], [0.9, 0.1], [0.001, 0.9], [False] * 2)
    assert (matrix.rows, matrix.effects.tolist()) == (["a", "a (2)"], [[0.9], [0]])
    matrix = pair_matrix([*"aaa"], [*"bab"], [0.9, 0.1, 0.1], [0.001, 0.9, 0.9], [False] * 3)
    assert matrix.effects[0, 1] == 0.9
    assert "share a name (a)" in matrix.note
