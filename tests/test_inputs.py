"""What users pass in, and what they must get."""

import datetime as dt
import signal
import threading
import time
from decimal import Decimal
from functools import partial
from zoneinfo import ZoneInfo

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from literal import assert_level, simulate
from scipy import sparse

import fsic
from fsic.read.containers import read

N = 120
_rng = np.random.default_rng(5)
X = _rng.integers(0, 100, N)
Y = 0.006 * X + _rng.normal(size=N)
RANKS = _rng.permutation(N)
CODES = _rng.integers(0, 4, N)
TESTS = {
    "multiscale": fsic.nfsic_test,
    "optimized": partial(fsic.nfsic_test, locations="optimized"),
    "random": partial(fsic.nfsic_test, locations="random"),
    "hsic": fsic.hsic_test,
    "nystrom": fsic.nystrom_hsic_test,
    "rff": fsic.rff_hsic_test,
    "rdc": fsic.rdc_test,
}
every_test = pytest.mark.parametrize("test", TESTS.values(), ids=TESTS)


def outcome(x, y=Y, test=fsic.nfsic_test, **options):
    result = test(x, y, **{"rng": 1, "n_resamples": 255} | options)
    return result.pvalue, pytest.approx(result.statistic, rel=1e-4)


def read_only(array):
    array = array.astype(float)
    array.flags.writeable = False
    return array


SAME_NUMBERS = {
    "list": X.tolist(),
    "tuples": [(value,) for value in X],
    "column": X[:, None],
    "strided": np.repeat(X, 2)[::2],
    "read-only": read_only(X),
    "big-endian": X.astype(">f8"),
    "masked": np.ma.array(X),
    "dict": {"a": X},
    "records": np.rec.fromarrays([X], names="a"),
    "series": pd.Series(X),
    "index": pd.Index(X),
    "frame": pd.DataFrame({0: X}),
    "polars": pl.Series(X),
    "polars frame": pl.DataFrame({"a": X}),
    "arrow": pa.array(X),
    "arrow table": pa.table({"a": X}),
    "int8": X.astype(np.int8),
    "uint8": X.astype(np.uint8),
    "float16": X.astype(np.float16),
    "float32": X.astype(np.float32),
    "decimal": [Decimal(int(value)) for value in X],
    "polars decimal": pl.Series(X).cast(pl.Decimal(10, 2)),
    "nullable": pd.array(X, "Int64"),
    "arrow-backed": pd.Series(X, dtype="float64[pyarrow]"),
    "pandas sparse": pd.Series(X, dtype="Sparse[int]"),
    "object": pd.Series(X, dtype=object),
    "multi-index": pd.MultiIndex.from_arrays([X]),
    "polars int128": pl.Series(X).cast(pl.Int128),
    "arrow decimal": pa.array([Decimal(int(value)) / 4 for value in X * 4]),
    "narwhals": nw.from_native(pl.DataFrame({"a": X})),
    "dictionary of keys": sparse.dok_array(X[:, None]),
    "flat sparse": sparse.coo_array(X),
    "decimals as text": [f" {value}.0" for value in X],
}


@pytest.mark.parametrize("x", SAME_NUMBERS.values(), ids=SAME_NUMBERS)
def test_containers_and_number_types_are_all_the_same(x):
    assert outcome(x) == outcome(X.astype(float))


@pytest.mark.parametrize("wrap", [np.array, list, pl.Series, partial(pd.array, dtype="boolean")])
def test_booleans_are_numbers(wrap):
    assert outcome(wrap(X > 40)) == outcome((X > 40) * 1.0)


@every_test
@pytest.mark.parametrize("x", [X * 1e-8, X * 1e12, X + 1.7e9, X + 10**18], ids=range(4))
def test_units_do_not_matter(test, x):
    assert outcome(x, test=test) == outcome(X, test=test)


def test_monotone_transforms_do_not_matter():
    pair = np.column_stack([X, RANKS])
    assert outcome(np.exp(pair), np.exp(Y)) == outcome(pair)


START = pd.Timestamp("2021-03-27 22:00", tz="Europe/Berlin")
SAME_ORDER = {
    "int64": 10**18 + RANKS,
    "uint64": np.uint64(2**63) + RANKS.astype(np.uint64),
    "python ints": [10**30 + int(rank) for rank in RANKS],
    "nullable int64": pd.array(10**18 + RANKS, "Int64"),
    "nanoseconds": np.datetime64("2024-01-01", "ns") + RANKS.astype("m8[ns]"),
    "months": np.datetime64("2024-01") + RANKS.astype("m8[M]"),
    "dates": [dt.date(2020, 1, 1) + dt.timedelta(int(rank)) for rank in RANKS],
    "dates as text": (np.datetime64("2020-01-01") + RANKS.astype("m8[D]")).astype(str),
    "zoned text": pl.Series([(START + pd.Timedelta(minutes=10 * k)).isoformat() for k in RANKS]),
    "arrow-backed dates": pd.Series(pd.to_datetime(RANKS, unit="D").date, dtype="date32[pyarrow]"),
    "polars dates": pl.Series(RANKS).cast(pl.Date),
    "zoned": pd.Series(START + pd.to_timedelta(RANKS * 10, "min")),
    "zoned objects": list(START + pd.to_timedelta(RANKS * 10, "min")),
    "polars zoned": pl.Series(RANKS).cast(pl.Datetime("ns", "Asia/Tokyo")),
    "periods": pd.period_range("2000-01", periods=N, freq="M")[RANKS],
    "durations": pd.to_timedelta(RANKS, "h"),
    "timedeltas": [dt.timedelta(minutes=int(rank)) for rank in RANKS],
    "clock times": [dt.time(*divmod(int(rank), 60)) for rank in RANKS],
}


@pytest.mark.parametrize("x", SAME_ORDER.values(), ids=SAME_ORDER)
def test_large_integers_and_times_keep_their_order(x):
    assert outcome(x) == outcome(RANKS)
    assert len(repr(fsic.nfsic_test(x, Y + RANKS, rng=0).locations).splitlines()) == 13


@every_test
@pytest.mark.parametrize("unit", ["ns", "ms", "D"])
def test_times_are_the_same_as_numbers_in_any_unit(test, unit):
    assert outcome(
        np.datetime64("2024-01-01", unit) + X.astype(f"m8[{unit}]"), test=test
    ) == outcome(X, test=test)


@every_test
def test_level_names_do_not_matter(test):
    words, others = np.array(["a", "b", "c", "d"])[CODES], np.array(["z", "é", "10", ""])[CODES]
    unused = pd.Categorical(others, ["unused", "", "z", "10", "é"])
    forms = [others, list(others), others.astype(object), unused, pd.Categorical(CODES)]
    forms += [pl.Series(others, dtype=pl.Categorical), pa.array(others).dictionary_encode()]
    forms += [pa.array(others, pa.string_view()), pd.arrays.ArrowExtensionArray(forms[-1])]
    for form in forms:
        assert outcome(form, test=test) == outcome(words, test=test)


def test_ordered_categories_use_their_order():
    order = ["low", "mid", "high", "top"]
    words = np.array(order)[CODES]
    assert outcome(pd.Categorical(words, order, ordered=True)) == outcome(CODES)
    assert outcome(pl.Series(words, dtype=pl.Enum(order))) == outcome(CODES)
    coded = pa.DictionaryArray.from_arrays(CODES, order, ordered=True)
    assert outcome(coded) == outcome(pd.arrays.ArrowExtensionArray(coded)) == outcome(CODES)
    assert outcome(words) != outcome(CODES)


@every_test
def test_ids_and_constant_columns_are_left_out(test):
    frame = pd.DataFrame({"id": [f"row {k}" for k in RANKS], "one": 0.3, "a": X})
    with pytest.warns(fsic.DataWarning, match="'id' of x.*left out") as caught:
        assert outcome(frame, test=test) == outcome(X, test=test)
    assert caught[0].filename == __file__


def test_text_that_could_be_read_two_ways_is_not_guessed():
    commas = [f"{value % 30},500" for value in X]
    with pytest.warns(fsic.DataWarning, match=f"holds numbers as text, such as '{commas[0]}'"):
        assert outcome(commas) == outcome([f"level {text}" for text in commas])


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([*map(str, Y[1:]), "n/a"], "numbers as text, such as 'n/a'"),
        (
            [f"{1 + k % 12}/{1 + k // 12}/2020" for k in range(N)],
            "dates as text, such as '1/1/2020'",
        ),
    ],
)
def test_a_side_of_such_text_is_refused_rather_than_left_out(x, message):
    with pytest.raises(ValueError, match=message):
        fsic.nfsic_test(x, Y)


def test_whole_numbers_as_text_are_codes():
    with pytest.warns(fsic.DataWarning) as caught:
        assert fsic.nfsic_test(RANKS.astype(str), Y).pvalue == 1
    assert any("like an ID" in str(warning.message) for warning in caught)


@every_test
def test_a_constant_side_gives_one(test):
    with pytest.warns(fsic.DataWarning, match="y is constant"):
        result = test(X, np.full(N, 0.3))
    assert result.pvalue == 1
    assert "No dependence was found" in repr(result)


def with_gaps(values, gap):
    return [gap if row in (0, 7) else value for row, value in enumerate(values)]


WORDS = np.array(["a", "b", "c", "d"])[CODES].tolist()
GAPS = {
    "nan": (np.array(with_gaps(X, np.nan)), X),
    "none": (with_gaps(X, None), X),
    "na": (pd.Series(with_gaps(X, pd.NA), dtype=object), X),
    "nullable": (pd.array(with_gaps(10**18 + X, None), "Int64"), X),
    "masked": (np.ma.array(X, mask=with_gaps([False] * N, True)), X),
    "nat": (np.array(with_gaps(X.astype("M8[s]"), np.datetime64("NaT", "s"))), X),
    "pandas nat": (with_gaps(pd.to_datetime(X), pd.NaT), X),
    "polars null": (pl.Series(with_gaps(X.tolist(), None)), X),
    "polars nan": (pl.Series(with_gaps((X * 1.0).tolist(), np.nan)), X),
    "arrow null": (pa.array(with_gaps(X.tolist(), None)), X),
    "text": (pd.Series(with_gaps(WORDS, None)), WORDS),
    "polars text": (pl.Series(with_gaps(WORDS, None)), WORDS),
    "arrow text view": (pa.array(with_gaps(WORDS, None), pa.string_view()), WORDS),
    "arrow large integers": (pa.array(with_gaps((10**18 + X).tolist(), None)), X),
    "text and nan": (with_gaps(WORDS, np.nan), WORDS),
    "category": (pd.Categorical(with_gaps(WORDS, None)), WORDS),
}


@pytest.mark.parametrize(("x", "whole"), GAPS.values(), ids=GAPS)
def test_missing_values_raise_or_are_dropped_in_pairs(x, whole):
    with pytest.raises(ValueError, match=r"'dose' of x has 2 missing values.*nan_policy=\"omit\""):
        fsic.nfsic_test({"dose": x}, Y)
    assert outcome(x, nan_policy="omit") == outcome(np.delete(whole, [0, 7]), np.delete(Y, [0, 7]))
    result = fsic.nfsic_test(x, Y, nan_policy="omit")
    assert (result.n, result.n_dropped) == (N - 2, 2)
    assert "2 dropped for missing values" in repr(result)


@every_test
@pytest.mark.parametrize(
    ("x", "message"),
    [
        ({"a": with_gaps(X, -np.inf)}, "'a' of x has infinite"),
        (X[1:], "x has 119 rows but y has 120"),
        (np.zeros((N, 2, 2)), r"x must be.*shape \(120, 2, 2\)"),
        (np.zeros((N, 0)), "x has no columns"),
        (pd.DataFrame(index=range(N)), "x has no columns"),
        (X * 1j, "x holds complex numbers"),
        (pd.DataFrame({"a": [[1, 2]] * N}), "'a' of x holds lists"),
        (pl.DataFrame({"a": [[1, 2]] * N}), "'a' of x holds lists"),
        (with_gaps(X.tolist(), "n/a"), "x mixes kinds of values, such as 'n/a'"),
        ([[1, 2], [3]], "rows of x differ in length"),
        ("age", "x must be a list"),
        ({"a": pl.LazyFrame({"a": X})}, "one query"),
    ],
    ids=range(12),
)
def test_bad_data_name_their_cause(test, x, message):
    with pytest.raises((TypeError, ValueError), match=message):
        test(x, Y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"locations": "best"}, "locations must be one of"),
        ({"locations": "random", "n_locations": N}, "too many for 120 rows"),
        ({"n_locations": 10**6}, "limited to 1,000"),
        ({"n_locations": 2.5}, "n_locations must be a whole number"),
        ({"null": "chi2"}, "only for J locations"),
        ({"null": "chi2", "locations": "random", "strata": CODES}, "only for independent rows"),
        ({"nan_policy": "drop"}, "nan_policy must be one of"),
        ({"n_resamples": 0}, "n_resamples must be"),
        ({"n_resamples": 10**9}, "n_resamples is limited"),
        ({"gamma": -1}, "gamma must be"),
        ({"train_fraction": 1}, "train_fraction must be"),
        ({"locations": "optimized", "train_fraction": 0.99}, "1 for testing"),
        ({"rng": "seed"}, "rng must be"),
        ({"workers": 0}, "workers must be"),
        ({"serial": "yes"}, "serial must be True or False"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        fsic.nfsic_test(X, Y, **options)


@every_test
def test_too_few_rows_and_unknown_options(test):
    with pytest.raises(ValueError, match=r"3 rows\. A test needs at least 4"):
        test([1, 2, 3], [1, 2, 3])
    with pytest.raises(TypeError, match="'reps'"):
        test(X, Y, reps=10)


def test_indexes_in_another_order_are_refused():
    x, y = pd.Series(X), pd.Series(Y)
    with pytest.raises(ValueError, match="Align them"):
        fsic.nfsic_test(x, y[::-1])
    with pytest.raises(ValueError, match=r"x\['a'\] and x\['b'\] have the same index"):
        fsic.nfsic_test({"a": x, "b": y[::-1]}, Y)
    assert outcome(x, y.set_axis(range(1000, 1000 + N))) == outcome(X)


def test_repeated_column_names_are_both_used():
    frame = pd.DataFrame(np.column_stack([RANKS, X]), columns=["a", "a"])
    assert outcome(frame) == outcome(frame.to_numpy())
    assert outcome(pa.table([RANKS, X], names=["a", "a"])) == outcome(frame)


AWKWARD = {
    "binary": lambda rng, n: rng.integers(0, 2, n),
    "zero-inflated": lambda rng, n: rng.lognormal(0, 2, (n, 2)) * (rng.random((n, 2)) < 0.15),
    "rare level": lambda rng, n: rng.permutation(["rare"] + ["a", "b", "c"] * (n // 3))[:n],
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
    "outlier": lambda rng, n: rng.permutation(np.append(rng.normal(size=n - 1), 1e30)),
}


@every_test
@pytest.mark.filterwarnings("ignore::fsic.DataWarning")
def test_level_holds_on_awkward_margins(test):
    runs = [
        simulate(test, lambda r, m=m: (m(r, 60), m(r, 60)), 40, n_resamples=39)
        for m in AWKWARD.values()
    ]
    assert_level(np.concatenate(runs))


@pytest.mark.filterwarnings("ignore::fsic.DataWarning")
@pytest.mark.parametrize("locations", ["multiscale", "optimized"])
def test_sorted_rows_keep_their_power(locations):
    def draw(rng):
        x = np.sort(rng.normal(size=600))
        return x, 0.4 * np.abs(x) + rng.normal(size=600)

    assert (
        np.mean(simulate(fsic.nfsic_test, draw, 20, locations=locations, n_resamples=99) <= 0.05)
        >= 0.8
    )


@every_test
def test_a_perfect_link_has_a_positive_pvalue(test):
    assert 0 < test(Y, Y, rng=0).pvalue < 0.001


def test_swapping_the_sides_changes_only_the_noise(rng):
    x = rng.normal(size=(300, 3))
    y = 0.15 * x[:, 0] + rng.normal(size=300)
    one, other = (fsic.nfsic_test(*pair, rng=0, n_resamples=4000) for pair in ((x, y), (y, x)))
    assert one.statistic == pytest.approx(other.statistic, rel=1e-4)
    assert one.pvalue == pytest.approx(other.pvalue, abs=0.03)


@every_test
def test_only_the_seed_decides(test, rng):
    x, y = rng.normal(size=(1500, 2)), rng.normal(size=1500)
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    one, two = (test(x, y, rng=3, workers=count, n_resamples=300) for count in (1, 2))
    assert one == two
    assert len({test(X, Y, rng=seed, n_resamples=300).pvalue for seed in range(4)}) > 1
    unseeded = test(X, Y)
    assert test(X, Y, rng=unseeded.seed) == unseeded
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_level_holds_on_many_rows():
    assert_level(
        simulate(fsic.nfsic_test, lambda r: r.normal(size=(2, 100_000)), 40, n_resamples=31)
    )


def test_autocorrelated_rows_warn(rng):
    walks = rng.normal(size=(2, 300)).cumsum(axis=1)
    with pytest.warns(fsic.DataWarning, match=r"serial=True.*groups="):
        fsic.nfsic_test(*walks)
    fsic.nfsic_test(walks[0], rng.normal(size=300))


def test_ctrl_c_stops_promptly_and_leaves_no_thread(rng):
    x, y = rng.normal(size=(2, 20_000, 3))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        fsic.nfsic_test(x, y, n_resamples=2_000_000, workers=2)
    assert time.monotonic() - started < 20  # the whole call would take many minutes
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("fsic")]


@pytest.mark.parametrize("n", [0, 10])
def test_polars_text_without_any_value_names_its_cause(n):
    with pytest.raises(ValueError, match="missing" if n else "0 rows"):
        fsic.nfsic_test(pl.Series([None] * n, dtype=pl.String), np.arange(n))


@pytest.mark.parametrize("library", [pd.Series, pl.Series, pa.array, list])
@pytest.mark.parametrize(
    ("first", "words"),
    [
        (dt.datetime(2024, 7, 1, 9, 30, tzinfo=ZoneInfo("Asia/Tokyo")), "2024-07-01 09:30:00 JST"),
        (dt.datetime(2024, 7, 1, 9, 30), "2024-07-01 09:30:00"),
        (dt.date(2024, 7, 1), "2024-07-01"),
        (dt.timedelta(hours=3), "3 hours"),
        (True, "True"),
    ],
)
def test_a_column_gives_values_back_as_the_user_holds_them(library, first, words):
    table = read(library([first] * 2), "x")
    (column,), number = table.columns, table.host_numbers()[0, 0]
    assert (column.value(number), column.format(number)) == (first, words)
