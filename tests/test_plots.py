from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import fsic
from fsic.plots.ruler import Ruler
from fsic.read.containers import read

pytestmark = pytest.mark.filterwarnings("ignore::fsic.DataWarning")


def ruler_of(values):
    table = read(values, "x")
    return Ruler.of(table.columns[0], table.host_numbers()[:, 0])


def boxes(collection):
    """Left, bottom, right and top."""
    return np.array([path.get_extents().extents for path in collection.get_paths()])


def test_the_outline_the_colours_and_the_dots_agree_with_the_words(rng):
    x, y = rng.uniform(0, 100, (2, 2000))
    x[:200], y[:200] = rng.normal([[20], [80]], 2, (2, 200))
    result = fsic.nfsic_test({"age": x}, {"hours": y}, rng=0)
    ax = result.plot()
    tiles, dots, outline = ax.collections
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("age", "hours")
    assert sorted(dots.get_offsets().tolist()) == sorted(np.c_[x, y].tolist())
    ((left, bottom, right, top),) = boxes(outline)
    assert np.sum((left < x) & (x < right) & (bottom < y) & (y < top)) == result.regions[0].observed
    for (left, bottom, right, top), residual in zip(boxes(tiles), tiles.get_array(), strict=True):
        across, up = (left < x) & (x < right), (bottom < y) & (y < top)
        assert np.sign(residual) == np.sign(np.sum(across & up) - across.sum() * up.mean())


def test_two_categories_get_a_table_of_their_counts():
    birds = fsic.datasets.penguins()
    ax = fsic.nfsic_test(birds.island, birds.species, rng=0).plot()
    islands, species = ([t.get_text() for t in a.get_ticklabels()] for a in (ax.xaxis, ax.yaxis))
    counts = pd.crosstab(birds.island, birds.species)
    assert len(ax.texts) == 9
    for text in ax.texts:
        i, j = (round(place) - 1 for place in text.get_position())
        assert int(text.get_text().split()[0]) == counts.loc[islands[i], species[j]]


def test_a_category_against_a_number_gets_a_histogram_for_each_level(rng):
    level = rng.choice(["a", "b"], 5000)
    value = rng.uniform(size=5000) + 0.5 * (level == "b")
    left, bottom, right, top = boxes(fsic.nfsic_test(level, value, rng=0).plot().collections[0]).T
    for place, name in enumerate("ab", 1):
        own = np.isclose((left + right) / 2, place) & (right - left > 0.05)
        shares = [
            np.mean((level == name) & (a < value) & (value < b))
            for a, b in zip(bottom, top, strict=True)
        ]
        areas = ((right - left) * (top - bottom))[own] / np.array(shares)[own]
        assert areas == pytest.approx(areas[0])


def test_an_interaction_shows_in_the_rows_that_meet_the_regions_other_bounds(rng):
    x = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["a", "b"])
    result = fsic.nfsic_test(x, np.sign(x.a * x.b) + rng.normal(size=1000), rng=0)
    ax = result.plot()
    ((other, bounds),) = (
        item for item in result.regions[0].x.items() if item[0] != ax.get_xlabel()
    )
    assert f"Only the rows with {other}" in ax.get_title()
    dots = ax.collections[1].get_offsets()[:, 0]
    assert sorted(dots) == sorted(x[x[other].between(*bounds)][ax.get_xlabel()])


@pytest.mark.parametrize("locations", ["multiscale", "optimized", "random"])
def test_every_kind_of_column_draws_and_names_stay_text(rng, locations):
    z = rng.normal(size=300)
    table = pd.DataFrame(
        {
            r"$\bad{$": np.exp(3 * z),
            "when": pd.Timestamp("2020-01-01") + pd.to_timedelta(z * 100, "D"),
            "wait": pd.to_timedelta(z, "h"),
            "grade": pd.cut(z, 4),
            "word": np.where(z > 0, "$a^$", rng.integers(0, 40, 300).astype(str)),
            "flag": z > 1,
        }
    )
    for x in [table, *(table[name] for name in table)]:
        figure = (
            fsic.nfsic_test(x, table.word, locations=locations, rng=0, n_resamples=31).plot().figure
        )
        figure.canvas.draw()
        assert figure.axes[0].collections[0].get_paths()


def test_rulers_suit_their_columns(rng):
    skewed = ruler_of(rng.lognormal(0, 2, 2000))
    assert 0.15 < skewed.place(1.0) < 0.6
    assert skewed.number(skewed.place(3.0)) == pytest.approx(3.0)
    assert ruler_of(rng.normal(size=2000)).is_linear
    assert ruler_of(list("cabca")).ticks()[1] == ["a", "b", "c"]
    assert "2002" in ruler_of(pd.date_range("2000", "2005", periods=50)).ticks()[1]


def test_the_screens_matrix_marks_what_correlation_misses():
    found = fsic.screen(fsic.datasets.anes96()[["PID", "DoleLR", "vote"]], rng=0)
    ax = fsic.plot_screen(found)
    names = [label.get_text() for label in ax.get_xticklabels()]
    marked = {tuple(names[int(place)] for place in dot) for dot in ax.collections[1].get_offsets()}
    assert marked == {("PID", "DoleLR"), ("DoleLR", "PID")}


def test_the_power_plot_shows_the_rates():
    found = fsic.power(fsic.datasets.sinusoid, [100, 30], trials=5, rng=0, n_resamples=19)
    assert found.plot(label="ours").lines[0].get_ydata().tolist() == found.power[::-1].tolist()


def test_a_result_without_locations_says_so(rng):
    with pytest.raises(ValueError, match="nothing to plot"):
        fsic.rdc_test(*rng.normal(size=(2, 50))).plot()


def test_ticks_stay_apart_around_zero_on_a_stretched_axis(rng):
    delay = 30 * rng.normal(size=4000) + 1000 * rng.random(4000) ** 60
    ax = fsic.nfsic_test(delay, delay + 30 * rng.normal(size=4000) > 0, rng=0).plot()
    ax.figure.canvas.draw()
    assert ax.get_xscale() == "asinh"
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) >= 3
    assert all(a.x1 < b.x0 for a, b in pairwise(boxes))
