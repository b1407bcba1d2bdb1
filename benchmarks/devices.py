"""The default test on a GPU, against two cores of the same machine.

It runs on each of CuPy and PyTorch that is installed. FSIC_BENCH_ROWS changes the size.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

import fsic
from benchmarks.timing import seconds, table, versus

ROWS = int(os.environ.get("FSIC_BENCH_ROWS", 10_000_000))
COLUMNS = 10


def devices() -> Iterator[tuple[str, Callable[[Any], Any]]]:
    if find_spec("cupy"):
        import cupy

        yield f"CuPy, {cupy.cuda.runtime.getDeviceProperties(0)['name'].decode()}", cupy.asarray
    if find_spec("torch"):
        import torch

        device = "cuda" if torch.cuda.is_available() else "cpu"
        name = torch.cuda.get_device_name() if device == "cuda" else "no GPU"
        yield f"PyTorch, {name}", partial(torch.asarray, device=device)


def timed(x: Any, y: Any) -> tuple[float, float]:
    """The time and the statistic. A result is on the host, so the device has finished by then."""
    test = partial(fsic.nfsic_test, x, y, rng=0, workers=2, progress=False)
    statistic = test().statistic  # also compiles the device's kernels
    return seconds(test, budget=10, most=3), statistic


def main() -> None:
    if not (found := list(devices())):
        raise SystemExit("Install CuPy or PyTorch first.")
    x, y = np.random.default_rng(0).normal(size=(2, ROWS, COLUMNS))
    y[:, 0] += 20 / ROWS**0.5 * x[:, 0] ** 2
    host, expected = timed(x, y)
    runs = ((name, *timed(move(x), move(y))) for name, move in found)
    table(
        f"{ROWS:,} rows × {COLUMNS} columns a side, already on the device",
        "device | time | NumPy on two cores | speed-up | statistic, over NumPy's",
        ((name, *versus(spent, host), f"{value / expected:.4f}") for name, spent, value in runs),
    )
