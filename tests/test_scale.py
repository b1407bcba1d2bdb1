"""Sparse data, other devices, data past memory, and clusters."""

import os
import subprocess
import sys
import tracemalloc
from functools import partial

import array_api_strict as xp
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster, get_worker
from literal import assert_level, simulate
from scipy import sparse

import fsic
from fsic.engine import study
from fsic.read import stream

AT = fsic.Locations([[0, 1], [1, 0], [-1, 0]], [0, 1, -1], 1.0, 1.5)
MODES = pytest.mark.parametrize("locations", ["multiscale", "optimized", "random"])


def weak(rng, n=200_000):
    x = rng.normal(size=(n, 2))
    return x, 0.03 * x[:, 0] ** 2 + rng.normal(size=n)


@MODES
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_equals_dense(rng, form, locations):
    x = rng.poisson(0.1, (400, 30)) * rng.choice([-1, 1], 30)
    y = 0.5 * x[:, 3] + rng.normal(size=400)
    one, other = (
        fsic.nfsic_test(m, y, locations=locations, rng=0, n_resamples=99) for m in (form(x), x)
    )
    assert (one.pvalue, one.statistic) == (other.pvalue, pytest.approx(other.statistic))


def test_sparse_gaps_are_missing_values(rng):
    x = rng.poisson(0.5, (50, 3)).astype(float)
    x[4, 1] = np.nan
    with pytest.raises(ValueError, match=r"x\[1\] has 1 missing"):
        fsic.nfsic_test(sparse.csr_array(x), rng.normal(size=50))
    assert fsic.nfsic_test(sparse.csr_array(x), rng.normal(size=50), nan_policy="omit").n == 49


@pytest.mark.parametrize("spread", [True, False])
def test_dense_against_bag_of_words(rng, spread):
    n = 4000
    x, topic = rng.standard_normal((n, 2000), dtype=np.float32), rng.normal(size=(n, 1))
    rates = np.full((n, 1878), 0.005)
    if spread:
        x += 0.1 * topic * rng.normal(size=2000)
        rates *= np.exp(0.4 * topic * rng.normal(size=1878))
    else:
        x[:, :3] += 2 * topic
        rates[:, :3] = 0.6 * (topic > 0)
    assert (
        fsic.nfsic_test(
            x, sparse.csr_array(rng.random(rates.shape) < rates), rng=0, n_resamples=31
        ).pvalue
        <= 1 / 32
    )


def test_a_sparse_matrix_is_never_made_dense(rng):
    words, y = sparse.random_array((40_000, 4000), density=1e-3, rng=rng), rng.normal(size=40_000)
    tracemalloc.start()
    fsic.nfsic_test(words, y > 0, rng=0, n_resamples=15, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000 * 4000 * 8 / 4


@MODES
def test_one_side_on_another_device_meets_a_frame(rng, locations):
    x, y = weak(rng, 300)
    test = partial(fsic.nfsic_test, locations=locations, rng=0, n_resamples=99)
    on_device = xp.asarray(x, device=xp.Device("device1"))
    assert test(on_device, pd.Series(y)).pvalue == test(x, y).pvalue


def test_dask_frames_may_have_any_column_names(rng, small_parts):
    x, y = weak(rng, 5000)
    lazy = dd.from_pandas(pd.DataFrame({"chunks": x[:, 0], "size": x[:, 1], "y": y}), 3)
    assert fsic.nfsic_test(lazy[["chunks", "size"]], lazy.y, rng=0).n == 5000
    assert fsic.rdc_test(lazy[["chunks", "size"]], lazy.y, rng=0).n == 5000


def test_memory_maps_stream(rng, tmp_path, monkeypatch):
    x, y = weak(rng)
    expected = fsic.nfsic_test(x, y, rng=0)
    for name, array in (("x", x), ("y", y)):
        np.save(tmp_path / name, array)
    monkeypatch.setattr(study, "LONG_AND_WIDE", 1000)
    mapped = [np.load(tmp_path / f"{name}.npy", mmap_mode="r") for name in "xy"]
    found = fsic.nfsic_test(*mapped, rng=0)
    assert found.component_statistic == pytest.approx(expected.component_statistic, rel=0.03)
    assert found.statistic != expected.statistic
    assert (found.n, found.x_columns) == (200_000, ("x[0]",))
    assert found.pvalue < 1e-20


def test_parquet_with_mixed_types_and_gaps(rng, tmp_path):
    x, y = weak(rng)
    frame = pd.DataFrame(
        {"y": y, "size": np.where(np.abs(x[:, 0]) > 1.5, "far", rng.choice(["a", "b"], len(y)))}
    )
    frame["when"] = pd.to_datetime(rng.integers(0, 10**9, len(y)), unit="s")
    frame.loc[[5, 150_000], "y"] = np.nan
    dd.from_pandas(frame, npartitions=5).to_parquet(tmp_path)
    lazy, names = dd.read_parquet(tmp_path), ["when", "size"]
    with pytest.raises(ValueError, match="'y' of y has 2 missing"):
        fsic.nfsic_test(lazy[names], lazy.y)
    found = fsic.nfsic_test(lazy[names], lazy.y, nan_policy="omit", rng=0)
    assert (found.n, found.n_dropped, found.x_columns) == (199_998, 2, ("size",))
    assert found.pvalue < 1e-10
    statistics = [
        fsic.nfsic_statistic(f[names], f.y, found.locations, gamma=1e-6, nan_policy="omit")
        for f in (lazy, frame)
    ]
    assert statistics[0] == pytest.approx(statistics[1], rel=1e-8)


@pytest.mark.parametrize("rows", [1500, 30_000])
def test_rows_stay_paired_through_a_shuffle(rng, small_parts, rows):
    frame = pd.DataFrame({"key": rng.permutation(rows), "a": rng.normal(size=rows)})
    lazy = dd.from_pandas(frame.assign(b=frame.a), 12).shuffle("key", ignore_index=True)
    at = fsic.Locations([0], [0], 1, 1)
    expected = fsic.nfsic_statistic(frame.a, frame.a, at)
    assert fsic.nfsic_statistic(lazy.a, lazy.b, at) == pytest.approx(expected)
    assert fsic.nfsic_test(lazy[["a"]], lazy.b, rng=0).effect_size > 0.95
    assert fsic.screen(lazy[["a"]], lazy.b, n_resamples=1).effect_size[0] > 0.95


def test_small_collections_are_the_same_as_in_memory(rng):
    x, y = weak(rng, 500)
    assert fsic.nfsic_test(da.from_array(x, 70), da.from_array(y, 200), rng=0) == fsic.nfsic_test(
        x, y, rng=0
    )


def test_jobs_that_cannot_stream_refuse_huge_collections():
    huge = da.zeros(10**10, chunks=10**8)
    with pytest.raises(ValueError, match="loads at most 100,000,000"):
        fsic.hsic_test(huge, huge)


@pytest.fixture
def small_parts(monkeypatch):
    for module in (study, stream):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 2000)


def sorted_unevenly(rng, slope):
    x = np.sort(rng.normal(size=12_000))
    chunks = (3, 0, 5000, 997, 6000)
    return da.from_array(x, (chunks,)), da.from_array(
        slope * x + rng.normal(size=12_000), (chunks,)
    )


def test_a_sorted_file_in_uneven_parts_keeps_level_and_power(small_parts):
    assert_level(simulate(fsic.nfsic_test, partial(sorted_unevenly, slope=0), 60, n_resamples=63))
    assert (simulate(fsic.nfsic_test, partial(sorted_unevenly, slope=0.1), 5) <= 0.05).all()


def test_long_series_still_warn(rng, small_parts):
    walks = da.from_array(rng.normal(size=(2, 5000)).cumsum(axis=1), 2500)
    with pytest.warns(fsic.DataWarning, match="serial=True"):
        fsic.nfsic_test(walks[0], walks[1])


def test_a_value_too_rare_for_the_sample_still_counts(rng, small_parts):
    x = rng.permutation(np.arange(300_000) < 6) * 1.0
    assert fsic.nfsic_test(da.from_array(x, 50_000), da.from_array(x, 50_000), rng=0).pvalue < 0.05


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def victim(client):
    """A third worker, without a nanny: a cluster can hang if it closes during a restart."""
    command = [sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address]
    options = ["--name=victim", "--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
    with subprocess.Popen(command + options) as process:
        try:
            client.wait_for_workers(3, timeout=120)
            yield process
        finally:
            process.kill()


def test_a_cluster_agrees_even_if_a_worker_dies(rng, client, victim, tmp_path):
    def read_or_die(block, block_id=None):
        name, seen = get_worker().name, tmp_path / str(block_id)  # fails off the cluster
        if (tmp_path / "armed").exists():
            if name == "victim" and seen.exists():  # the second pass
                os._exit(7)
            seen.touch()
        return block

    x, y = weak(rng)
    lazy = da.from_array(x, (10_000, 2)), da.from_array(y, 10_000).map_blocks(read_or_die, meta=y)
    with dask.config.set(scheduler=client):
        statistic = fsic.nfsic_statistic(*lazy, AT)
        calm = fsic.nfsic_test(*lazy, rng=0)
        (tmp_path / "armed").touch()
        shaken = fsic.nfsic_test(*lazy, rng=0)
    assert victim.wait(30) == 7
    assert shaken == calm
    assert statistic == pytest.approx(fsic.nfsic_statistic(x, y, AT), rel=1e-8)
    assert calm.component_statistic == pytest.approx(
        fsic.nfsic_test(x, y).component_statistic, rel=0.03
    )


def test_screen_and_power_spread_over_a_cluster(rng, client):
    table = rng.normal(size=(100, 6))
    pd.testing.assert_frame_equal(
        fsic.screen(table, rng=0, workers=client), fsic.screen(table, rng=0)
    )

    def on_a_worker(n, *, rng):
        get_worker()
        return fsic.datasets.sinusoid(n, rng=rng)

    found = fsic.power(on_a_worker, 40, trials=10, rng=0, workers=client)
    assert (found.pvalues == fsic.power(fsic.datasets.sinusoid, 40, trials=10, rng=0).pvalues).all()
