"""Comparing samples."""

import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from literal import assert_level
from scipy import sparse

import fsic
from fsic.read import queries

QUICK = {"rng": 0, "workers": 1}


def month(rng, n):
    return pd.DataFrame(
        {
            "age": rng.normal(45, 12, n).round(),
            "income": np.where(rng.random(n) < 0.02, np.nan, rng.lognormal(10, 1, n)),
            "plan": rng.choice(["basic", "plus", "pro"], n, p=[0.6, 0.3, 0.1]),
            "score": rng.normal(size=n).round(1),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
        }
    )


def test_it_is_the_test_of_the_pooled_rows_against_their_sample(rng):
    a, b = rng.normal(size=(200, 3)), rng.normal(0.1, size=(50, 3))
    pooled = fsic.nfsic_test(np.vstack([a, b]), ["a"] * 200 + ["b"] * 50, **QUICK)
    for wrap in np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame:
        result = fsic.two_sample_test(wrap(a), wrap(b), **QUICK)
        assert result.statistic == pytest.approx(pooled.statistic, rel=1e-3)


def test_the_columns_that_differ_are_named_whatever_their_order(rng):
    a, b = month(rng, 5000), month(rng, 400)
    b = b.assign(age=b.age + 5, score=1.5 * b.score)[a.columns[::-1]]
    a, b = (table.assign(months=12 * table.age) for table in (a, b))  # it differs too
    result = fsic.two_sample_test(a, b, names=["May", "June"], **QUICK)
    assert set(result.x_columns) == {"age", "months", "score"}
    for region in result.regions:
        (sample,) = region.y["sample"]
        rows = {"May": a, "June": b}[sample]
        inside = np.all([rows[name].between(*ends) for name, ends in region.x.items()], axis=0)
        assert inside.sum() == region.observed
    figure = result.plot().figure
    figure.canvas.draw()
    words = " ".join(
        [repr(result), *(text.get_text() for text in figure.findobj(type(figure._suptitle)))]
    )
    assert "June" in words and not re.search(r"\b[xy]\b|dependen", words)


def test_a_difference_in_how_columns_go_together_is_found(rng):
    a, b = rng.normal(size=(2, 600, 6))
    b[:, 4] = 0.6 * b[:, 1] + 0.8 * b[:, 4]
    assert set(fsic.two_sample_test(a, b, **QUICK).x_columns) == {"column 1", "column 4"}


def test_new_levels_and_missing_values_are_named(rng):
    a, b = month(rng, 2000), month(rng, 1000)
    b.loc[:29, "plan"], b.loc[900:, "income"] = "trial", np.nan
    result = fsic.two_sample_test(a, b.sample(frac=1, random_state=0), **QUICK)
    shares = [f"{100 * table.income.isna().mean():.3g}%" for table in (a, b)]
    assert set(result.x_columns) == {"plan", "income"}
    assert result.changes == (
        "income is missing in {} of a and {} of b".format(*shares),
        "plan trial is new in b (30 rows)",
    )
    assert all(change in repr(result) for change in result.changes)
    assert fsic.two_sample_test(a, b.assign(plan=None, income=None), **QUICK).pvalue < 1e-10


def test_how_a_sample_is_stored_is_no_difference(rng):
    a = month(rng, 3000).assign(grade=rng.integers(3, size=3000))
    b = a.astype({"age": int, "score": "float32", "plan": "category", "joined": str})
    a, b = a.astype({"grade": "category"}), b.astype({"grade": float}).astype({"grade": "category"})
    for other in b, pl.from_pandas(b.drop(columns="grade")):
        assert fsic.two_sample_test(a[list(other.columns)], other, **QUICK).pvalue > 0.9
    assert fsic.two_sample_test(a.age, b.age.rename("years"), **QUICK).pvalue > 0.9


@pytest.mark.parametrize("distinct", [100, 400, 2000])
def test_a_table_does_not_differ_from_itself(rng, distinct):
    a = rng.normal(size=(distinct, 2))[rng.integers(distinct, size=2000)]
    for table in a, a[:, 0]:
        assert fsic.two_sample_test(table, table, **QUICK).pvalue > 0.5


@pytest.mark.parametrize("sizes", [(8, 600), (40, 40, 40)])
def test_the_level_is_exact(sizes):
    def pvalue(rng):
        samples = (month(rng, n)[["income", "plan"]] for n in sizes)
        return fsic.two_sample_test(*samples, rng=rng, workers=1, n_resamples=63).pvalue

    assert_level([pvalue(np.random.default_rng(seed)) for seed in range(100)])


@pytest.mark.parametrize("role", ["given", "strata"])
def test_a_shift_that_a_covariate_explains_vanishes(rng, role):
    a, b = (pd.DataFrame({"age": rng.normal(mean, 2, 600).round()}) for mean in (0, 1))
    a, b = (t.assign(pay=t.age + rng.normal(size=600)) for t in (a, b))
    assert fsic.two_sample_test(a.pay, b.pay, **QUICK).pvalue < 1e-4
    ways = [(a, b, "age"), (a.pay, b.pay, (a.age, b.age)), (a.pay, b.pay, np.r_[a.age, b.age])]
    pvalues = {fsic.two_sample_test(x, y, **{role: z}, **QUICK).pvalue for x, y, z in ways}
    assert len(pvalues) == 1 and min(pvalues) > 0.01


def test_groups_keep_the_level_of_clustered_samples():
    def pvalue(rng):
        who = np.arange(400) // 10
        rows = pd.DataFrame({"value": rng.normal(size=40)[who] + rng.normal(size=400), "who": who})
        return fsic.two_sample_test(rows[:200], rows[200:], groups="who", rng=rng, workers=1).pvalue

    assert_level([pvalue(np.random.default_rng(seed)) for seed in range(60)])


@pytest.mark.parametrize("source", ["dask", "query"])
def test_streams(rng, source, monkeypatch):
    monkeypatch.setattr(queries, "HELD_VALUES", 1000)
    a, b = (month(rng, n)[["age", "income", "plan"]] for n in (140_000, 3000))
    large = dd.from_pandas(a, npartitions=3) if source == "dask" else pl.from_pandas(a).lazy()
    assert fsic.two_sample_test(large, b[b.columns[::-1]], **QUICK).pvalue > 0.01
    b.loc[:19, "plan"] = "trial"
    result = fsic.two_sample_test(large, b, **QUICK, given="age" if source == "dask" else None)
    assert (result.n, result.x_columns) == (143_000, ("plan",))
    assert result.changes == ("plan trial is new in b (20 rows)",)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda b: b.drop(columns="age"), {}, "a has the column 'age', and b does not"),
        (lambda b: b.assign(extra=1), {}, "b has the column 'extra', and a does not"),
        (lambda b: b.assign(age="old"), {}, "'age' holds numbers in a but categories in b"),
        (
            lambda b: b.assign(joined=b.joined.dt.tz_localize("UTC")),
            {},
            "times with a time zone in b",
        ),
        (lambda b: b[["age", *b]], {}, "b has 2 columns named 'age'"),
        (lambda b: np.zeros((9, 2)), {}, "a has 5 columns but b has 2"),
        (lambda b: b[:1], {}, "b has 1 rows"),
        (lambda b: b, {"nan_policy": "raise"}, "Column 'income' of a has . missing"),
        (lambda b: b, {"given": "height"}, "given names the column 'height'"),
        (lambda b: b, {"strata": np.zeros(7)}, "strata has 7 rows, and the samples have 400"),
        (lambda b: b, {"names": ["one"]}, "names must be 2 distinct names"),
    ],
)
def test_what_does_not_match_is_named(rng, change, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fsic.two_sample_test(month(rng, 200), change(month(rng, 200)), **options)


def test_only_drift_within_a_sample_draws_the_warning_about_row_order(rng):
    a, b = rng.normal(size=(2, 300))
    assert fsic.two_sample_test(a, b + 10).direction == "value tends to be higher for sample b"
    with pytest.warns(fsic.DataWarning, match="The rows of a are strongly autocorrelated"):
        fsic.two_sample_test(a.cumsum(), b)
