"""What differs between machines and programs: processes, consoles, BLAS and seeds."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import fsic


def test_spawned_processes_agree(rng):
    """macOS and Windows start them so, with nothing inherited."""
    table, options = rng.normal(size=(100, 4)), {"trials": 8, "rng": 0}
    x, y = table[:, :2], table[:, 2] + table[:, 0] ** 2
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = pool.submit(fsic.nfsic_test, x, y, rng=0).result()
        screened = fsic.screen(table, rng=0, workers=pool)
        planned = fsic.power(fsic.datasets.sinusoid, 40, workers=pool, **options)
        piloted = fsic.power((x, y), 40, workers=pool, **options)
    assert str(result) == str(fsic.nfsic_test(x, y, rng=0))
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    pd.testing.assert_frame_equal(screened, fsic.screen(table, rng=0))
    assert (planned.pvalues == fsic.power(fsic.datasets.sinusoid, 40, **options).pvalues).all()
    assert (piloted.pvalues == fsic.power((x, y), 40, **options).pvalues).all()


PRINTS = """
import fsic, numpy as np
x, noise = np.random.default_rng(0).normal(size=(2, 200))
x, y = {"gr\\xf6\\xdfe": x}, {"\\u65e5": np.where(x + noise / 4 > 0, "\\u672c", "b")}
result = fsic.nfsic_test(x, y, rng=0)
assert "\\u65e5" in result.where
print(result, result.locations, result.regions[0], fsic.select(x, y, rng=0))
print(fsic.nfsic_test(x, y, locations="random", rng=0), fsic.nystrom_hsic_test(x, y, rng=0))
print(fsic.power(fsic.datasets.sinusoid, 20, trials=2))
fsic.nfsic_test({"\\u65e5": list(map(chr, range(0x4E00, 0x4EC8)))} | x, y)
fsic.nfsic_test({"\\u65e5": [np.inf] * 200}, y)
"""


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("ascii", ["NFSIC^2", "Nystrom", "alpha = 0.05", r"gr\xf6\xdfe", r"\u65e5"]),
        ("cp1252", ["NFSIC²", "Nyström", "alpha = 0.05", "größe", r"\u65e5"]),
        ("cp932", ["NFSIC^2", "Nystrom", "α = 0.05", "日"]),
    ],
)
def test_everything_prints_on_a_console_that_is_not_utf8(encoding, words):
    options = {"env": os.environ | {"PYTHONIOENCODING": encoding}, "encoding": encoding}
    done = subprocess.run([sys.executable, "-c", PRINTS], capture_output=True, **options)
    assert all(word in done.stdout for word in words), done.stdout + done.stderr
    assert "like an ID" in done.stderr
    assert "has infinite values" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "seed",
    [
        lambda: 2**70,
        lambda: np.uint8(3),
        lambda: [1, 2, 3],
        lambda: np.arange(3),
        lambda: np.random.SeedSequence(1),
        lambda: np.random.Philox(1),
        lambda: np.random.default_rng(1),
    ],
)
def test_rng_takes_what_numpy_takes(rng, seed):
    x, y = rng.normal(size=(2, 60))
    result = fsic.nfsic_test(x, y, rng=seed())
    assert result == fsic.nfsic_test(x, y, rng=seed()) == fsic.nfsic_test(x, y, rng=result.seed)
    runs = [fsic.power(fsic.datasets.sinusoid, 20, trials=2, rng=seed()) for _ in range(2)]
    assert (runs[0].pvalues == runs[1].pvalues).all()


def blas_threads():
    pools = (pool for pool in threadpool_info() if pool["user_api"] == "blas")
    return {pool["filepath"]: pool["num_threads"] for pool in pools}


def test_blas_is_limited_no_further_than_it_must_be():
    """On MKL, as in the PyTorch environment, no other thread notices a call."""
    seen = []

    def problem(n, *, rng):
        seen.extend([blas_threads(), other.submit(blas_threads).result()])
        return rng.normal(size=(2, n))

    shared = {p["filepath"] for p in threadpool_info() if p.get("threading_layer") == "pthreads"}
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        before = blas_threads(), other.submit(blas_threads).result()
        fsic.power(problem, 10, trials=1, workers=1)
        assert set(seen[0].values()) == {1}
        assert all(seen[1][path] == before[1][path] for path in before[1].keys() - shared)
        assert blas_threads() == before[0]


def test_work_in_other_processes_leaves_blas_alone():
    seen = []

    class Watched(ThreadPoolExecutor):
        def submit(self, *arguments):
            seen.append(blas_threads())
            return super().submit(*arguments)

    with threadpool_limits(2, "blas"), Watched(1) as executor:
        fsic.power(fsic.datasets.sinusoid, 10, trials=1, workers=executor)
        assert seen[0] == blas_threads()
