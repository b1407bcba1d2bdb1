"""Time and memory on long, wide and distributed data. Each case runs in a process of its own."""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np
import psutil
from scipy import sparse

import fsic
from benchmarks.timing import seconds, table


def peak_bytes() -> int:
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def isolated(case: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(case, *arguments).result()


def measured(x: Any, y: Any) -> tuple[str, str, str]:
    fsic.nfsic_test(range(9), [2, 9, 1, 8, 3, 7, 5, 4, 6])
    before, start = psutil.Process().memory_info().rss, time.perf_counter()
    pvalue = fsic.nfsic_test(x, y, rng=0, progress=False).pvalue
    return (
        f"{time.perf_counter() - start:.1f} s",
        f"{(peak_bytes() - before) / 1e6:,.0f} MB",
        f"{pvalue:.0e}",
    )


def long_case(n: int, d: int) -> tuple[str, ...]:
    x, y = np.random.default_rng(0).normal(size=(2, n, d))
    y[: 10**5, 0] += x[: 10**5, 0] * min(1, 20 * n**0.5 / 10**5)
    return f"{n:,} × {d}", *measured(x, y)


def video(spread: bool, n: int = 46_000) -> tuple[Any, Any]:
    """Dense features of clips, and the words of their captions, which share a topic."""
    rng = np.random.default_rng(0)
    clips, topic = rng.standard_normal((n, 2000), dtype=np.float32), rng.normal(size=n)
    loadings = np.zeros(2000), np.zeros(1878)
    for side, weak, strong in zip(loadings, (0.03, 0.1), (0.7, 1.0), strict=True):
        side[:] = (
            weak * rng.normal(size=len(side)) if spread else strong * (np.arange(len(side)) < 5)
        )
    for j in np.flatnonzero(loadings[0]):
        clips[:, j] += loadings[0][j] * topic
    rates = 0.3 / (1 + np.arange(1878)) ** 0.7
    words = [
        sparse.csc_array((rng.random(n) < rate * np.exp(slope * topic))[:, None])
        for rate, slope in zip(rates, loadings[1], strict=True)
    ]
    return clips, sparse.hstack(words, format="csr")


def video_case(spread: bool) -> tuple[str, ...]:
    return (
        f"46,000 × 2,000 dense against 1,878 sparse, {'spread' if spread else 'in five columns'}",
        *measured(*video(spread)),
    )


def hyppo_on_video() -> float:
    from hyppo.independence import Dcorr

    clips, words = video(True, 46_000 // 5)
    Dcorr().test(clips[:50], words[:50].toarray() * 1.0)
    return seconds(partial(Dcorr().test, clips, words.toarray() * 1.0))


def cluster_case(n: int, workers: int, link: float) -> tuple[str, ...]:
    """On Dask's default settings. A link of 2 is borderline."""
    import dask.array as da
    from dask.distributed import Client, LocalCluster

    rows = da.random.default_rng(0).normal(size=(n, 4), chunks=(500_000, 4))
    x, y = rows[:, :2], rows[:, 2:] + link / n**0.5 * rows[:, :2] ** 2
    options = {"threads_per_worker": 1, "memory_limit": "1GB", "dashboard_address": None}
    with (
        LocalCluster(n_workers=workers, host="127.0.0.1", **options) as cluster,
        Client(cluster) as client,
    ):
        fsic.nfsic_test(x[:200_000], y[:200_000], rng=0)
        start = time.perf_counter()
        pvalue = fsic.nfsic_test(x, y, rng=0).pvalue
        spent, peak = time.perf_counter() - start, max(client.run(peak_bytes).values())
    return f"{n:,} × 2", str(workers), f"{spent:.1f} s", f"{peak / 1e6:,.0f} MB", f"{pvalue:.0e}"


def wide() -> None:
    table(
        "Wide",
        "problem | time | memory beyond the input | p-value",
        (isolated(video_case, s) for s in (True, False)),
    )
    print(f"\nhyppo's Dcorr on a fifth of its rows: {isolated(hyppo_on_video):.1f} s.")


def in_memory() -> None:
    sizes = [(10**6, 1), (10**7, 1), (10**6, 2), (10**7, 2), (10**5, 10), (10**6, 10), (10**5, 100)]
    rows = (isolated(long_case, *size) for size in sizes)
    table("In memory", "rows × columns a side | time | memory beyond the input | p-value", rows)


def on_a_cluster() -> None:
    rows = (cluster_case(*case) for case in ((10**7, 1, 100), (10**7, 2, 100), (10**8, 2, 2)))
    table("Dask", "rows × columns a side | workers | time | a worker's peak memory | p-value", rows)


def main() -> None:
    in_memory()
    wide()
    on_a_cluster()
