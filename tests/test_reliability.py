import copy
import json
import re
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from test_inputs import TESTS
from threadpoolctl import threadpool_info

import fsic

pytestmark = pytest.mark.filterwarnings("ignore::fsic.DataWarning")
seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)

COLUMNS = {
    "normal": lambda r, n: r.normal(size=n),
    "extreme": lambda r, n: r.normal(size=n) * 10.0 ** r.integers(-150, 150, n),
    "tiny": lambda r, n: r.normal(size=n) * 1e-200,
    "counts": lambda r, n: r.poisson(0.3, n),
    "one apart": lambda r, n: np.arange(n) == r.integers(n),
    "constant": lambda r, n: np.full(n, 0.3),
    "huge": lambda r, n: r.integers(-(2**63), 2**63 - 1, n),
    "words": lambda r, n: r.choice(list("abc"), n),
    "many words": lambda r, n: r.integers(0, n // 2, n).astype(str),
    "ordered": lambda r, n: pd.Categorical.from_codes(
        r.integers(0, 3, n), list("zyxw"), ordered=True
    ),
    "times": lambda r, n: pd.to_datetime(r.integers(0, 2 * 10**18, n), utc=True),
    "gaps": lambda r, n: np.where(r.random(n) < 0.2, np.nan, r.normal(size=n)),
}
JUNK = [None, True, -1, 0, 2.5, 1e300, 10**400, float("nan"), "", "1", "time", [], [[]], ["a"], {}]
CLEAR = r"needs at least|too many for|A test needs|stratum of their own|independent groups"


@st.composite
def tables(draw):
    n, rng = (
        draw(st.sampled_from([4, 5, 9, 24, 70, 300])),
        np.random.default_rng(draw(st.integers(0, 999))),
    )
    kinds = st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=4)
    return [
        pd.DataFrame({f"{k} {j}": COLUMNS[k](rng, n) for j, k in enumerate(draw(kinds))})
        for _ in "xy"
    ]


@settings(seeded, max_examples=400)
@given(
    tables(),
    st.sampled_from(list(TESTS)),
    st.sampled_from(["free", "free", "strata", "groups", "serial"]),
)
def test_any_table_gives_a_pvalue_or_a_clear_error(sides, name, design):
    before, rows = copy.deepcopy(sides), np.arange(len(sides[0]))
    options = {
        "strata": {"strata": rows % 3},
        "groups": {"groups": rows // 2},
        "serial": {"serial": True},
    }
    try:
        result = TESTS[name](
            *sides, nan_policy="omit", rng=0, n_resamples=15, **options.get(design, {})
        )
    except ValueError as error:
        assert re.search(CLEAR, str(error))
    else:
        assert 0 < result.pvalue <= 1
        assert np.isfinite(result.statistic)
        if result.locations is not None:
            assert 0 <= result.effect_size <= 1
            assert result.where
            assert fsic.Locations.from_json(result.locations.to_json()) == result.locations
    for side, original in zip(sides, before, strict=True):
        pd.testing.assert_frame_equal(side, original)


@settings(seeded, max_examples=60)
@given(tables())
def test_ranks_renaming_and_constant_columns_change_nothing(sides):
    x, y = sides
    complete = x.notna().all(axis=1) & y.notna().all(axis=1)
    assume(complete.sum() >= 4)

    def recoded(column):
        if "words" in column.name:
            return column.map(lambda word: f"{hash(word)}!")
        return pd.Series(
            np.unique(
                column.cat.codes if "ordered" in column.name else column, return_inverse=True
            )[1]
            ** 3.0
        )

    clean = [side[complete].reset_index(drop=True).apply(recoded).assign(one=1) for side in (x, y)]
    one = fsic.nfsic_test(x, y, nan_policy="omit", rng=0, n_resamples=63)
    assert fsic.nfsic_test(*clean, rng=0, n_resamples=63).pvalue == one.pvalue


def arrow_backed(frame):
    return pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype)


def in_polars(frame):
    ordered = {name: pl.Enum(list("zyxw")) for name in frame if "ordered" in name}
    return pl.from_pandas(frame).cast(ordered)


@settings(seeded, max_examples=60)
@given(tables(), st.sampled_from([pa.table, arrow_backed, in_polars]))
def test_the_library_and_the_workers_change_nothing(sides, convert):
    assume(len(pd.concat(sides, axis=1).dropna()) >= 4)
    test = partial(fsic.nfsic_test, nan_policy="omit", rng=0, n_resamples=63)
    expected = test(*sides, workers=1)
    assert test(*map(convert, sides), workers=2) == expected


@settings(seeded, max_examples=500)
@given(st.data())
def test_any_damage_to_saved_locations_is_harmless_or_named(data):
    saved = json.loads((Path(__file__).parent / "data/locations-v1.json").read_bytes())
    holders = [saved, saved["x"], *saved["x"], *saved["y"], saved["x"][0]["values"]]
    holder = data.draw(st.sampled_from(holders))
    key = data.draw(
        st.sampled_from(list(holder if isinstance(holder, dict) else range(len(holder))))
    )
    holder[key] = data.draw(st.sampled_from(JUNK))
    try:
        at = fsic.Locations.from_json(json.dumps(saved))
    except ValueError as error:
        assert re.search("damaged|Upgrade", str(error))
    else:
        assert repr(at)
        assert json.loads(at.to_json()) == saved


@settings(seeded, max_examples=40)
@given(tables())
def test_any_table_can_be_screened(sides):
    found = fsic.screen(pd.concat(sides, axis=1), rng=0, n_resamples=15)
    assert (found.pvalue.between(0, 1, "right") | found.note.notna()).all()


def blas_threads():
    return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}


def pvalue(seed):
    return fsic.nfsic_test(*np.random.default_rng(seed).normal(size=(2, 500, 2)), rng=seed).pvalue


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_processes_agree():
    expected, before = list(map(pvalue, range(6))), blas_threads()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(pvalue, range(6))) == expected
    with ProcessPoolExecutor(
        2, get_context("fork" if sys.platform == "linux" else "spawn")
    ) as processes:
        assert list(processes.map(pvalue, range(6))) == expected
    assert blas_threads() == before


def test_power_on_one_thread_silences_no_other():
    inside, finish = threading.Event(), threading.Event()

    def constant(n, *, rng):
        inside.set()
        finish.wait(60)
        return np.zeros(n), np.zeros(n)

    with warnings.catch_warnings(), ThreadPoolExecutor(1) as thread:
        warnings.simplefilter("error", fsic.DataWarning)
        planned = thread.submit(fsic.power, constant, 10, trials=1)
        inside.wait(60)
        try:
            with pytest.raises(fsic.DataWarning, match="is constant"):
                fsic.nfsic_test(np.zeros(10), range(10))
        finally:
            finish.set()
        assert planned.result().power == 0


def test_what_earlier_calls_left_behind_changes_nothing():
    code = "import fsic, numpy as np; draw = np.random.default_rng(5).normal; {}"
    call = "fsic.nfsic_test(draw(size=500), draw(size=500), rng=1, n_resamples=999).pvalue"
    fresh = float(run_python(code.format(f"print({call})")).stdout)
    for _ in range(2):
        assert eval(call, {"fsic": fsic, "draw": np.random.default_rng(5).normal}) == fresh


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_a_first_test_loads_nothing_heavy():
    code = "import fsic, sys; fsic.nfsic_test(range(99), range(99)); print(*sys.modules)"
    loaded = run_python(code).stdout.split()
    heavy = {
        "scipy",
        "pandas",
        "narwhals",
        "matplotlib",
        "autograd",
        "ipywidgets",
        "rpy2",
        "dask",
        "tqdm",
    }
    assert "fsic" in loaded
    assert not heavy & set(loaded)


@pytest.mark.parametrize(
    ("absent", "use", "extra"),
    [
        ("anywidget", "fsic.widgets", "widgets"),
        ("matplotlib", "fsic.nfsic_test(range(9), range(9)).plot()", "plot"),
        ("rpy2", "fsic.r_bridge.register()", "r"),
    ],
)
def test_a_missing_extra_gives_the_install_command(absent, use, extra):
    failure = run_python(f"import sys, fsic; sys.modules['{absent}'] = None; {use}").stderr
    assert f'pip install ".[{extra}]"' in failure
