"""``select`` and its scikit-learn transformer, on tables whose relevant columns are known."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
    check_transformer_get_feature_names_out_pandas,
)

import fsic
from benchmarks import selection_problems as problems

#: Strict enough that no seed of these few lets a column in by chance.
STRICT = {"alpha": 0.005, "rng": 0, "workers": 1}


@pytest.mark.parametrize("name", ["pairs", "parity", "spread_and_wave", "classes", "messy"])
def test_it_finds_the_relevant_columns_and_no_copy(name):
    x, y, relevant = getattr(problems, name)(np.random.default_rng(0))
    found = fsic.select(x, y, **STRICT)
    assert set(np.flatnonzero(found.support)) == relevant
    assert (found.pvalues[found.support] < 0.005).all()
    assert (found.pvalues[~found.support] == 1).all()


def test_on_noise_it_seldom_selects_anything():
    def selects(seed):
        rng = np.random.default_rng(seed)
        x = np.column_stack([rng.normal(size=(80, 4)), rng.poisson(0.3, (80, 2))])
        return fsic.select(x, rng.exponential(size=80), rng=seed, workers=1).support.any()

    assert sum(map(selects, range(60))) <= stats.binom.isf(0.01, 60, 0.05)


def test_a_difference_of_twins_and_a_product_of_bends():
    x = np.random.default_rng(0).normal(size=(1000, 12))
    x[:, 1] = x[:, 0] + x[:, 1] / 20
    rings = (np.abs(x[:, 2]) > 0.67) ^ (np.abs(x[:, 3]) > 0.67)
    y = 10 * (x[:, 1] - x[:, 0]) + 2 * rings + x[:, 11] / 2
    assert np.flatnonzero(fsic.select(x[:, :11], y, **STRICT).support).tolist() == [0, 1, 2, 3]


def test_more_columns_than_rows():
    x = np.random.default_rng(1).normal(size=(100, 300))
    assert fsic.select(x, x[:, 7] - x[:, 250] + x[:, 0] / 20, max_columns=2, **STRICT).columns == (
        "x[7]",
        "x[250]",
    )


def test_a_copy_that_comes_first_gives_way_to_what_it_is_made_of():
    a, b, blur, noise = np.random.default_rng(2).normal(size=(4, 500))
    x = {"sum": a + b + blur / 2, "a": a, "b": b, "minus a": -a}
    assert fsic.select(x, a + b + noise / 2, **STRICT).columns in [("a", "b"), ("b", "minus a")]


def test_a_pvalue_is_that_of_the_test_given_the_others():
    a, b, c, noise = np.random.default_rng(3).normal(size=(4, 300))
    y = a + b / 2 + noise
    found = fsic.select(np.column_stack([a, c, b]), y, **STRICT)
    expected = [fsic.nfsic_test(u, y, given=v, rng=0).pvalue for u, v in ((a, b), (b, a))]
    assert found.pvalues.tolist() == [expected[0], 1, expected[1]]
    assert "2 of 3 columns selected (300 rows)" in repr(found)


def test_gaps_ids_and_labels():
    rng = np.random.default_rng(4)
    a, b, noise = rng.normal(size=(3, 300))
    is_unsaid = rng.random(300) < 0.3
    a[:5] = b[:5] = np.nan
    y = np.where(np.arange(300) < 290, np.nan_to_num(a + b) + 3 * is_unsaid + noise, np.nan)
    x = pd.DataFrame({"id": [f"p{k}" for k in range(300)], 2020: a, "b": b, "none": np.nan})
    x["income"] = np.where(is_unsaid, np.nan, rng.normal(size=300))
    with pytest.warns(fsic.DataWarning, match="'id' of x has a different level"):
        found = fsic.select(x, y, **STRICT)
    assert (found.columns, found.n, found.n_dropped) == ((2020, "b", "income"), 290, 10)
    x = x[[2020, "b", "income"]]
    assert fsic.select(x, y, nan_policy="omit", **STRICT).columns == (2020, "b")
    with pytest.raises(ValueError, match="missing value"):
        fsic.select(x, y, nan_policy="raise")


def test_given_columns_are_held_fixed_and_groups_count_as_units():
    rng = np.random.default_rng(5)
    z, a, b, noise = rng.normal(size=(4, 400))
    x = {"z": z, "near z": z + b, "a": a}
    assert fsic.select(x, z + a + noise, given=z, **STRICT).columns == ("a",)
    groups = rng.integers(25, size=400)
    traits = rng.normal(size=(25, 9))[groups]
    x, y = np.column_stack([a, traits[:, 1:]]), traits[:, 0] + a + noise / 2
    assert fsic.select(x, y, **STRICT).support.sum() > 1
    assert fsic.select(x, y, groups=groups, **STRICT).columns == ("x[0]",)


def test_what_stops_a_search_is_named():
    x = np.random.default_rng(6).normal(size=(20, 3))
    with pytest.warns(fsic.DataWarning, match="could not be tested.*needs at least"):
        assert fsic.select(x, x[:, 0] + x[:, 1] / 4, rng=0).columns == ("x[0]",)
    with pytest.warns(fsic.DataWarning, match="y is constant"):
        assert fsic.select(x, np.ones(20)).columns == ()
    with pytest.raises(ValueError, match="alpha must be"):
        fsic.select(x, x[:, 0], alpha=5)
    with pytest.raises(ValueError, match="x is sparse"):
        fsic.select(sparse.csr_array((20_000, 10_000)), np.arange(20_000))


@pytest.mark.filterwarnings("ignore::fsic.DataWarning", "ignore:No features were selected")
def test_the_selector_passes_scikit_learns_checks():
    selector = fsic.sklearn.Selector(random_state=0)
    check_estimator(selector, on_skip=None)
    check_dataframe_column_names_consistency("Selector", selector)
    check_transformer_get_feature_names_out_pandas("Selector", selector)


@pytest.mark.parametrize("library", [pd, pl])
def test_the_selector_keeps_a_frames_names_and_types(library):
    rng = np.random.default_rng(7)
    a, kind = rng.normal(size=200), rng.choice(["u", "v", "w"], 200)
    y = a + 2 * (kind == "v") + rng.normal(size=200) / 2
    x = library.DataFrame({"noise": rng.random(200), "kind": kind, "a": np.where(a > 2, np.nan, a)})
    selector = fsic.sklearn.Selector(alpha=0.005, random_state=np.random.RandomState(0))
    kept = selector.set_output(transform=library.__name__).fit_transform(x, y)
    assert selector.get_feature_names_out().tolist() == ["kind", "a"]
    assert kept.equals(x[["kind", "a"]])


def test_the_selector_works_under_cross_validation():
    rng = np.random.default_rng(8)
    x = rng.normal(size=(200, 60))
    y = np.where(x[:, 3] - x[:, 9] + rng.normal(size=200) / 2 > 0, "yes", "no")
    model = make_pipeline(fsic.sklearn.Selector(random_state=0), LogisticRegression())
    alone = cross_val_score(LogisticRegression(), x, y, cv=3).mean()
    assert cross_val_score(model, x, y, cv=3).mean() > alone + 0.03


def test_n_jobs_counts_as_in_scikit_learn(rng):
    x = rng.normal(size=(100, 3))
    assert fsic.sklearn.Selector(n_jobs=-2, random_state=0).fit(x, x[:, 1] ** 2).support_[1]
