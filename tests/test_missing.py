"""``nan_policy="keep"``: being missing is a value of its own."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats

import fsic
from fsic.read import parts
from fsic.read.sample import read_sample

KEEP = {"nan_policy": "keep", "rng": 0, "workers": 1}
N = 300


def columns(rng, n=N):
    k = rng.integers(1000, size=n)
    words = np.array(["low", "mid", "high"])[k % 3]
    return pd.DataFrame(
        {
            "number": k / 7,
            "integer": pd.array(10**18 + k, "Int64"),
            "flag": pd.array(k > 700, "boolean"),
            "time": pd.to_datetime(k, unit="D", utc=True),
            "duration": pd.to_timedelta(k, "min"),
            "text": words,
            "quantity": [f"{value / 10} mm" for value in k],
            "ordered": pd.Categorical(words, ["low", "mid", "high"], ordered=True),
            "one value": 1.0,
        }
    )


@pytest.mark.parametrize("name", columns(np.random.default_rng(0)))
@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_a_link_with_being_missing_is_found_in_every_kind_of_column(name, library):
    rng = np.random.default_rng(1)
    y = rng.normal(size=N)
    x = library(columns(rng)[[name]].mask(pd.DataFrame({name: y + rng.normal(size=N) > 1})))
    for result in fsic.nfsic_test(x, y, **KEEP), fsic.nfsic_test(y, x, **KEEP):
        assert result.pvalue < 1e-4
        assert (result.n, result.n_dropped) == (N, 0)
        assert name in result.x_names + result.y_names
        assert len(result.x_names + result.y_names + result.x_columns + result.y_columns) == 4
        assert "missing" in result.where


def test_a_missing_category_is_one_more_level():
    rng = np.random.default_rng(2)
    x, y, s = (pd.Series(rng.choice(["a", "missing", None], N)) for _ in range(3))
    for name in ("strata", "given"):
        kept = fsic.nfsic_test(x, y, **{name: s}, **KEEP)
        filled = fsic.nfsic_test(x.fillna("c"), y.fillna("c"), **{name: s.fillna("c")}, rng=0)
        assert (kept.statistic, kept.pvalue) == (filled.statistic, filled.pvalue)
    (column,) = read_sample(x, y, "keep").x.columns
    assert {column.value(code) for code in range(3)} == {"a", "missing", None}


def test_without_gaps_nothing_changes():
    x, y = fsic.datasets.sinusoid(N, rng=0)
    assert fsic.nfsic_test(x, y, **KEEP) == fsic.nfsic_test(x, y, rng=0)


def test_the_values_still_count_and_the_level_holds():
    def pvalue(seed, slope):
        x, noise, gaps = np.random.default_rng(seed).normal(size=(3, 100))
        options = KEEP | {"rng": seed, "n_resamples": 63}
        return fsic.nfsic_test(np.where(gaps > 0.5, np.nan, x), slope * x + noise, **options).pvalue

    assert sum(pvalue(seed, 0) <= 0.05 for seed in range(100)) <= stats.binom.isf(0.002, 100, 0.05)
    assert sum(pvalue(seed, 0.7) <= 0.05 for seed in range(10)) >= 8


@pytest.mark.parametrize("name", ["given", "strata"])
def test_a_gap_in_what_is_held_fixed_is_held_fixed(name):
    rng = np.random.default_rng(3)
    z, x, y = rng.normal(size=(3, 600))
    gaps = rng.random(600) < 0.3
    z = np.where(gaps, np.nan, z if name == "given" else z > 0)
    result = fsic.nfsic_test(x + 2 * gaps, y + 2 * gaps, **{name: z}, **KEEP)
    assert result.pvalue > 0.01
    assert result.n == 600


def test_columns_may_lack_the_same_rows_as_the_covariates():
    birds = fsic.datasets.penguins().sample(frac=1, random_state=0)
    given = birds[["flipper_length_mm", "bill_length_mm", "sex"]]
    result = fsic.nfsic_test(birds.bill_depth_mm, birds.body_mass_g, given=given, **KEEP)
    assert (result.n, result.determined, result.given_names) == (344, (), tuple(given))


def test_a_screen_keeps_them_if_asked():
    rng = np.random.default_rng(4)
    y = rng.normal(size=N)
    table = columns(rng).mask(pd.Series(y + rng.normal(size=N) > 1), axis=0)
    kept = fsic.screen(table, y, **KEEP)
    assert (kept.pvalue_adjusted < 0.01).all() and (kept.n == N).all()
    assert set(kept.x) == set(table)
    assert kept.correlation.isna().all()
    assert not (fsic.screen(table, y, rng=0).pvalue_adjusted < 0.01).any()
    with pytest.raises(ValueError, match='nan_policy must be one of "omit", "keep"'):
        fsic.screen(table, y, nan_policy="raise")


@pytest.mark.parametrize("name", ["number", "text", "time", "quantity"])
def test_a_stream_may_have_parts_with_no_gaps_and_parts_with_no_values(name, monkeypatch):
    monkeypatch.setattr("fsic.engine.study.SAMPLE_ROWS", 1000)
    rng = np.random.default_rng(5)
    frame = columns(rng, 6000)[[name]].assign(y=rng.normal(size=6000), z=rng.normal(size=6000))
    frame.loc[:1499, name] = None
    frame.loc[5000:5500, "z"] = None
    for shift in (0, 0.3):
        frame.loc[:1499, "y"] += shift
        lazy = dd.from_pandas(frame, npartitions=6)
        for given in (None, lazy.z):
            result = fsic.nfsic_test(lazy[name], lazy.y, given=given, **KEEP)
            assert (result.n, result.resampling) == (6000, "sign flips of rows")
            assert result.pvalue < 1e-4 if shift else result.pvalue > 0.01


def test_a_stream_fills_every_part_alike(monkeypatch):
    """Sorted by y, a fill of each part's own would follow y."""
    monkeypatch.setattr("fsic.engine.study.LONG", 1000)
    monkeypatch.setattr(parts, "PART_ROWS", 200)
    rng = np.random.default_rng(6)
    x = np.where(rng.random(4000) < 0.9, np.nan, rng.normal(size=4000))
    result = fsic.nfsic_test(x, np.sort(rng.normal(size=4000)), **KEEP)
    assert result.resampling == "sign flips of rows"
    assert result.pvalue > 0.01


def test_the_other_tests_and_planning_keep_them_too():
    y = np.random.default_rng(7).normal(size=N)
    x = np.where(y > 0.5, np.nan, np.arange(N) * 7 % 13)
    assert fsic.hsic_test(x, y, **KEEP).pvalue < 0.01
    assert fsic.nfsic_test(x, y, locations="optimized", **KEEP).pvalue < 0.01
    assert fsic.power((x, y), 100, trials=3, **KEEP).power == 1


def test_what_cannot_keep_them_says_so():
    x = np.array([[1.0, np.nan], [0, 2], [3, 0], [0, 1], [2, 2]])
    with pytest.raises(ValueError, match="needs dense columns"):
        fsic.nfsic_test(sparse.csr_array(x), x[:, 0], **KEEP)
    with pytest.raises(ValueError, match='nan_policy must be one of "raise", "omit"'):
        fsic.witness(x[:, 1], x[:, 0], nan_policy="keep")
    with pytest.warns(fsic.DataWarning, match="x is constant"):
        assert fsic.nfsic_test(np.full(5, np.nan), x[:, 0], **KEEP).pvalue == 1


def rows_in(table, bounds):
    def inside(values, extent):
        if not isinstance(extent, set):
            return values.between(*extent).fillna(False)
        return values.isin(extent - {None}).fillna(False) | (values.isna() & (None in extent))

    return np.all([inside(table[name], extent) for name, extent in bounds.items()], axis=0)


@pytest.mark.parametrize(
    ("name", "how"),
    [(name, "plain") for name in ("flag", "time", "duration", "text", "ordered")]
    + [("number", how) for how in ("plain", "strata", "given", "random", "streamed")],
)
def test_regions_count_the_rows_that_they_name(name, how, monkeypatch):
    """y is high for middling values, among which the gaps are filled, and low in the gaps."""
    rng = np.random.default_rng(8)
    table = columns(rng, 1500)[[name, "number"][: 1 + (name != "number")]]
    gaps, z = rng.random(1500) < 0.25, rng.integers(3, size=1500)
    table["y"] = np.where(gaps, -1, 2 * table.number.between(50, 90)) + rng.normal(size=1500)
    table[name] = table[name].mask(gaps)
    options = {"strata": {"strata": z}, "given": {"given": z + rng.random(1500)}}.get(how, {})
    options |= {"locations": how} if how == "random" else {}
    if how == "streamed":
        monkeypatch.setattr("fsic.engine.study.LONG", 1000)
        monkeypatch.setattr("fsic.read.stream.SAMPLE_ROWS", 500)
    result = fsic.nfsic_test(table[name], table.y, n_resamples=63, **options, **KEEP)
    assert result.regions
    for region in result.regions:
        assert region.observed == (rows_in(table, region.x) & rows_in(table, region.y)).sum()
    if how != "random":
        assert {name: {None}} in [region.x for region in result.regions]
        assert any(f"{name} missing" in str(region) for region in result.regions)


def test_a_picture_of_a_number_leaves_its_gaps_out():
    x, noise, gaps = np.random.default_rng(9).normal(size=(3, N))
    result = fsic.nfsic_test(np.where(gaps > 1, np.nan, x), x + noise / 3, **KEEP)
    cut = result.finding.crosscut
    assert cut.observed.sum() == len(cut.x.dots) == np.sum(gaps <= 1)
    assert cut.condition == "x not missing"
