"""two_sample_test, beside the kernel and energy tests that can be installed."""

from functools import partial

import dcor
import numpy as np
from hyppo.ksample import MMD, Energy

import fsic
from benchmarks.peers import hyppo
from benchmarks.timing import ms, ratio, seconds, table

PEERS = {
    "hyppo's energy test": partial(hyppo, Energy),
    "hyppo's MMD": partial(hyppo, MMD),
    "dcor's energy statistic alone": dcor.energy_distance,
}


def main() -> None:
    def row(n: int, shift: float) -> list[str]:
        rng, times = np.random.default_rng(n), []
        for _ in range(5):
            a, b = rng.normal(size=(2, n // 2, 20))
            b[:, 0] += shift
            times.append(seconds(partial(fsic.two_sample_test, a, b, rng=rng), 0.1))
        ours = float(np.mean(times))
        theirs = (ratio(ours, seconds(partial(peer, a, b), 0.4)) for peer in PEERS.values())
        return [f"{n:,}", "a shift" if shift else "none", ms(ours), *theirs]

    for peer in PEERS.values():  # compiles them
        peer(*np.random.default_rng(0).normal(size=(2, 50, 20)))
    rows = (row(n, shift) for n in (1000, 10_000) for shift in (0, 0.5))
    table(
        "20 columns, in two equal samples", " | ".join(["rows | difference | fsic", *PEERS]), rows
    )
