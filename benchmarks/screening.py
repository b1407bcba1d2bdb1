"""screen, against a loop over each peer (timed on one pair and scaled up)."""

import tracemalloc
from functools import partial
from typing import Any

import numpy as np

import fsic
from benchmarks import peers
from benchmarks.timing import ms, ratio, seconds, table


def row(name: str, data: Any, target: Any = None) -> tuple[str, ...]:
    width = data.shape[1]
    pairs = width * (width - 1) // 2 if target is None else width
    ours = seconds(partial(fsic.screen, data, target, rng=0), 2.0)
    x, y = data[:, :1].copy(), data[:, 1:2].copy()
    loops = (pairs * peers.peer_seconds(test, x, y) for test in peers.APPROXIMATE.values())
    return name, ms(ours), *(ratio(ours, loop) for loop in loops)


def main() -> None:
    rng = np.random.default_rng(0)
    noise, wide = rng.normal(size=(2000, 60)), rng.normal(size=(1000, 20_000))
    cases = [
        ("all pairs of 2,000 × 60, noise", noise),
        ("the same, every pair dependent", noise + rng.normal(size=(2000, 1))),
        ("the same, counts with heavy ties", rng.poisson(2, (2000, 60)) * 1.0),
        ("20,000 columns against a target, 1,000 rows", wide, rng.normal(size=1000)),
    ]
    table("screen", "table | fsic | against dcor | against hyppo", (row(*case) for case in cases))
    tracemalloc.start()
    fsic.screen(*cases[-1][1:], rng=0)
    print(f"\nThe last allocates at most {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB.")
    tracemalloc.stop()
