"""Every R function on both routes, against energy::dcov.test and against the call in Python."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import fsic
from benchmarks.timing import ms, ratio, seconds, table

ROOT = Path(__file__).parent.parent
SOURCE = f'source("{ROOT}/benchmarks/r_routes.R", encoding = "UTF-8")'


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def reported(*command: str) -> dict[str, float]:
    lines = (line.split(" | ") for line in run(*command).splitlines() if " | " in line)
    return {name: float(time) for name, time in lines}


def python_times(n: int, d: int) -> tuple[float, float]:
    """The bare call, and the call with the description that R's result always holds."""
    angles = np.outer(np.arange(1, n + 1), np.arange(1, 2 * d + 1)) * 12.9898
    waves = np.sin(angles) * 43758.5453 % 1
    waves[:, d] += waves[:, 0] * (0.2 if n > 100 else 2)
    call = partial(fsic.nfsic_test, pd.DataFrame(waves[:, :d]), pd.DataFrame(waves[:, d:]), rng=0)
    call()
    return seconds(call), seconds(lambda: ((result := call()).locations, result.where))


def main() -> None:
    with tempfile.TemporaryDirectory() as library:
        run("R", "CMD", "INSTALL", "-l", library, ROOT / "r_bridge")
        load = f'library(fsic, lib.loc = "{library}")'
        package = reported("Rscript", "-e", f"{load}; {SOURCE}; report(1)")
    load = "import fsic; from rpy2.robjects import r; fsic.r_bridge.register()"
    rpy2 = reported(sys.executable, "-c", f"{load}; r({SOURCE!r}); r.report(1)")
    energy = reported("Rscript", "-e", f"{SOURCE}; report(2)")

    def row(name: str) -> tuple[str, ...]:
        ours, peer = (package[name], rpy2[name]), energy[name]
        return name, *map(ms, ours), ratio(max(ours), peer)

    table("R", "call | reticulate | rpy2 | ratio of the slower", map(row, package))
    sizes = ((100, 1), (4000, 10), (10**6, 10))
    rows = ((f"{n:,} × {d}", *map(ms, python_times(n, d))) for n, d in sizes)
    table("The first three in Python", "rows × columns | bare | with locations", rows)
