"""The statistic and NFSIC-opt, against the paper's formulas written plainly."""

import tracemalloc
from functools import partial
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import grad

import fsic
from benchmarks.timing import seconds, table, versus


def plain_kernel(np: Any, rows: Any, centres: Any, width: Any) -> Any:
    squares = np.sum(centres**2, 1)[:, None] - 2 * np.dot(centres, rows.T) + np.sum(rows**2, 1)
    return np.exp(-squares / (2 * width**2))


def plain_fsic(x: Any, y: Any, v: Any, w: Any) -> Any:
    n, k, m = len(x), plain_kernel(np, x, v, 1), plain_kernel(np, y, w, 1)
    return np.mean((np.sum(k * m, 1) / (n - 1) - k.sum(1) * m.sum(1) / (n * (n - 1))) ** 2)


def plain_witness(x: Any, y: Any) -> Any:
    k, m = (plain_kernel(np, side, np.linspace(-4, 4, 64)[:, None], 1) for side in (x, y))
    a, b = k - k.mean(axis=1)[:, None], m - m.mean(axis=1)[:, None]
    return k @ m.T, a @ b.T, a**2 @ (b**2).T


def plain_nfsic(np: Any, x: Any, y: Any, v: Any, w: Any, width_x: Any, width_y: Any) -> Any:
    n, k, m = len(x), plain_kernel(np, x, v, width_x), plain_kernel(np, y, w, width_y)
    u = np.sum(k * m, 1) / (n - 1) - np.sum(k, 1) * np.sum(m, 1) / (n * (n - 1))
    terms = (k - np.mean(k, 1)[:, None]) * (m - np.mean(m, 1)[:, None]) - u[:, None]
    covariance = np.dot(terms, terms.T) / n + 1e-6 * np.eye(len(u))
    return n * np.dot(u, np.linalg.solve(covariance, u))


def plain_optimized(x: Any, y: Any) -> Any:
    """200 steps on one half, then the statistic on the other, with no permutations at all."""
    half, width = len(x) // 2, np.sqrt(x.shape[1])
    slope = grad(lambda at: plain_nfsic(anp, x[:half], y[:half], *at))
    at = [x[:10], y[10:20], width, width]
    for _ in range(200):
        at = [value + 0.02 * np.sign(step) for value, step in zip(at, slope(at), strict=True)]
    return plain_nfsic(np, x[half:], y[half:], *at)


def statistic_row(n: int, d: int) -> tuple[str, ...]:
    x, y = np.random.default_rng(0).normal(size=(2, n, d))
    at = fsic.Locations(x[:10], y[10:20], d**0.5, d**0.5)
    ours = partial(fsic.nfsic_statistic, x, y, at, gamma=1e-6)
    times = seconds(ours), seconds(partial(plain_nfsic, np, x, y, at.v, at.w, d**0.5, d**0.5), 1.5)
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{n:,} × {d}", *versus(*times), f"{peak / 1e6:.0f} MB"


def optimized_row(n: int, d: int, link: float) -> tuple[str, ...]:
    x, y = np.random.default_rng(0).normal(size=(2, n, d))
    y[:, 0] += link * x[:, 0] ** 2
    ours = seconds(partial(fsic.nfsic_test, x, y, locations="optimized", rng=0), 1.0)
    theirs = seconds(partial(plain_optimized, x, y))
    return f"{n:,} × {d}", "yes" if link else "no", *versus(ours, theirs)


def main() -> None:
    sizes = [(100, 1), (10**5, 1), (10**6, 1), (10**6, 10), (10**5, 250)]
    header = "rows × columns | fsic | plain NumPy | ratio | peak allocation"
    table("nfsic_statistic, J = 10", header, (statistic_row(*size) for size in sizes))
    sizes = [(n, d, link) for n in (4000, 10**5) for d in (1, 10) for link in (0.3, 0)]
    header = "rows × columns | dependent | fsic | plain autograd | ratio"
    table("NFSIC-opt, J = 10", header, (optimized_row(*size) for size in sizes))
