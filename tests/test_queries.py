"""DuckDB relations, Polars LazyFrames, and Arrow datasets and streams."""

import tracemalloc

import duckdb
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import fsic
from fsic.read import parts, queries

pytestmark = pytest.mark.filterwarnings("error::polars.exceptions.PerformanceWarning")
N, X = 12_000, ["when", "size", "x"]
AT = fsic.Locations([0, 1], [0, 1], 1.0, 1.0)


class Foreign:
    """A library that offers only the Arrow protocol."""

    def __init__(self, table):
        self.table = table

    def __arrow_c_stream__(self, requested_schema=None):
        return self.table.__arrow_c_stream__(requested_schema)


SOURCES = {
    "duckdb": lambda path, names: duckdb.read_parquet(path).select(*map('"{}"'.format, names)),
    "polars": lambda path, names: pl.scan_parquet(path).select(names),
    "narwhals": lambda path, names: nw.scan_parquet(path, backend="polars").select(names),
    "scanner": lambda path, names: ds.dataset(path).scanner(columns=names),
    "reader": lambda path, names: pq.read_table(path, columns=names).to_reader(97 * len(names)),
    "foreign": lambda path, names: Foreign(pq.read_table(path, columns=names)),
}
each_source = pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    x = np.sort(rng.normal(size=N))
    size = np.where(x > 1.5, "far", rng.choice(["a", "é"], N))
    y = np.where(np.isin(np.arange(N), [5, 9000]), np.nan, 0.2 * (x > 1.5) + rng.normal(size=N))
    when = pd.to_datetime(rng.integers(0, 10**9, N), unit="s")
    return pd.DataFrame({"id": rng.permutation(N), "when": when, "size": size, "x": x, "y": y})


@pytest.fixture(scope="module")
def path(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("queries") / "rows.parquet"
    frame.to_parquet(path, row_group_size=700)
    return str(path)


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(queries, "HELD_VALUES", N + 1)
    for module in (parts, queries):
        monkeypatch.setattr(module, "PART_ROWS", 2500)


def tested(x, y, **options):
    return fsic.nfsic_test(x, y, nan_policy="omit", rng=0, n_resamples=31, **options)


tested.__test__ = False


@each_source
def test_a_short_query_is_the_same_as_its_frame(source, path, frame):
    assert tested(source(path, X), source(path, ["y"])) == tested(frame[X], frame[["y"]])


@each_source
def test_a_long_query_streams_with_its_rows_paired(source, path, frame, small_parts):
    found = tested(source(path, X), source(path, ["y"]))
    assert (found.n, found.n_dropped, found.resampling) == (N - 2, 2, "sign flips of rows")
    assert found.pvalue <= 1 / 32
    assert found.regions[0].observed > found.regions[0].expected
    statistics = [
        fsic.nfsic_statistic(*sides, found.locations, gamma=1e-6, nan_policy="omit")
        for sides in [(source(path, X), source(path, ["y"])), (frame[X], frame.y)]
    ]
    assert statistics[0] == pytest.approx(statistics[1], rel=1e-8)


@pytest.mark.parametrize(
    ("name", "kind"), [("duckdb", pd.DataFrame), ("polars", pl.DataFrame), ("reader", pa.Table)]
)
def test_a_query_can_be_screened(name, kind, path, frame):
    found = fsic.screen(SOURCES[name](path, X), SOURCES[name](path, ["y"]), rng=0, n_resamples=15)
    expected = fsic.screen(frame[X], frame.y, rng=0, n_resamples=15)
    assert isinstance(found, kind)
    assert list(nw.from_native(found)["statistic"]) == list(expected.statistic)


def test_a_long_query_is_never_held(monkeypatch):
    monkeypatch.setattr(queries, "HELD_VALUES", 1)
    rows = duckdb.sql("select sin(range) x, cos(3 * range) y from range(4000000)")
    tracemalloc.start()
    fsic.nfsic_statistic(rows.select("x"), rows.select("y"), AT, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4_000_000 * 8 / 2


def test_calls_that_cannot_stream_refuse_long_queries(path, monkeypatch):
    monkeypatch.setattr(queries, "MAX_LOADED", 1000)
    with pytest.raises(ValueError, match="x has more than 1,000 values"):
        fsic.rdc_test(*(SOURCES["polars"](path, [name]) for name in "xy"))


def test_a_stream_that_was_read_says_so(path):
    reader = SOURCES["reader"](path, ["x"])
    with pytest.raises(ValueError, match=r"y has no rows.*only once"):
        fsic.nfsic_test(reader, reader)


@pytest.mark.parametrize(
    "query",
    [
        "select a.x, b.y from rows a join rows b using (id)",
        "select avg(x) x, avg(y) y from rows group by id",
        "select distinct x, y from rows",
        "from rows order by size",
        "from rows where id % 20 in (1, 2, 3, 5, 8, 13)",  # a long list becomes a join
        "from rows using sample 500",
        "from rows using sample 50%",
        "select u x, u + 1 y from (select random() u from rows)",
    ],
)
def test_relations_that_may_reorder_are_refused(query, path):
    with duckdb.connect() as connection:
        connection.read_parquet(path).create_view("rows")
        rows = connection.sql(query)
        with pytest.raises(ValueError, match=r"another order.*to_parquet"):
            tested(rows.select("x"), rows.select("y"))


def test_relations_need_their_insertion_order(path):
    with duckdb.connect(config={"preserve_insertion_order": False}) as connection:
        rows = connection.read_parquet(path)
        with pytest.raises(ValueError, match="another order"):
            tested(rows.select("x"), rows.select("y"))


def test_filters_limits_and_computed_columns_keep_the_pairs(path, frame):
    kept = frame[frame.id % 20 < 6]
    rows = duckdb.read_parquet(path).filter("id % 20 < 6")
    assert tested(rows.select("2 * x"), rows.select("y")).pvalue == tested(kept.x, kept.y).pvalue
    rows, kept = duckdb.read_parquet(path).limit(900, 3), frame[3:903]
    assert tested(rows.select("x"), rows.select("y")) == tested(kept.x, kept.y)


def test_polars_runs_a_shared_join_once(path):
    rows = pl.scan_parquet(path).select("id", x=pl.col("id").sin())
    joined = rows.join(rows.group_by("id").agg(twin=pl.col("x").first()), on="id").unique("id")
    assert tested(joined.select("x"), joined.select("twin")).effect_size > 0.95
    for x, y in [
        (joined.select("x"), np.arange(N)),
        (rows.unique("id").select("x"), rows.sort("id").select("x")),
    ]:
        with pytest.raises(ValueError, match=r"another order.*collect"):
            tested(x, y)
