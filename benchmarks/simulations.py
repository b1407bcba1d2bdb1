"""Power at α = 0.05 on hyppo's twenty simulations, which fsic's weights were not fitted to."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from hyppo.independence import MGC, Dcorr, Hsic
from hyppo.tools import SIMULATIONS
from scipy.stats import chatterjeexi

import fsic
from benchmarks.timing import table

TRIALS = 100
PEERS: dict[str, Callable[[Any, Any], float]] = {
    "dCor": lambda x, y: Dcorr().statistic(x, y),
    "HSIC": lambda x, y: Hsic().statistic(x, y),
    "MGC": lambda x, y: MGC().statistic(x, y),
    "ξ": lambda x, y: chatterjeexi(x[:, 0], y[:, 0]).statistic,
}


def powers(name: str, n: int, p: int) -> list[float]:
    """A peer's critical value comes from the same samples, with their rows paired anew."""
    np.random.seed(0)  # noqa: NPY002 (hyppo draws from the global generator)
    has_noise = name not in ("multiplicative_noise", "multimodal_independence")
    draw = partial(SIMULATIONS[name], n, p, **{"noise": p == 1} if has_noise else {})
    samples, rng = [draw() for _ in range(TRIALS)], np.random.default_rng(0)
    found = [np.mean([fsic.nfsic_test(*s, rng=rng, workers=1).pvalue <= 0.05 for s in samples])]
    for statistic in list(PEERS.values())[: 3 + (p == 1)]:
        critical = np.quantile([statistic(x, rng.permutation(y)) for x, y in samples], 0.95)
        found.append(np.mean([statistic(x, y) > critical for x, y in samples]))
    return found


def main() -> None:
    rates = {name: powers(name, 40, 1) + powers(name, 60, 5) for name in SIMULATIONS}
    rates["mean, without the last"] = list(np.mean([*rates.values()][:-1], axis=0))
    rows = ([name.replace("_", " "), *(f"{r:.2f}" for r in row)] for name, row in rates.items())
    header = " | ".join(["simulation", "fsic", *PEERS, "fsic", *list(PEERS)[:3]])
    table("40 rows of one column, with noise; 60 rows of five, without", header, rows)
