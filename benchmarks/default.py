"""The default test, against the fastest peers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import chatterjeexi

import fsic
from benchmarks import peers
from benchmarks.inputs import in_polars, normal, rounded, text_and_dates
from benchmarks.timing import ms, ratio, seconds, table

CLEAR = 8
SHAPES = [(100, 1, 1), (1000, 1, 1), (4000, 1, 1), (10**5, 1, 1), (10**6, 1, 1)]
SHAPES += [(200, 5, 5), (1000, 3, 1), (1000, 2, 2), (4000, 10, 10), (1000, 1, 500), (2000, 1, 500)]
INPUTS = {f"{n:,} rows, {dx} against {dy}": partial(normal, n, dx, dy) for n, dx, dy in SHAPES} | {
    "1,000 rows, 1 against 1, tied": partial(rounded, 1000),
    "3,000 rows of text and dates": partial(text_and_dates, 3000),
    "the same in Polars": partial(in_polars, 3000),
}


def times(draw: Callable[..., Any], z: float, budget: float = 2.0) -> list[float]:
    """One call on each of several samples."""
    found: list[float] = []
    while len(found) < 5 or (sum(found) < budget and len(found) < 101):
        seed = len(found)
        found.append(seconds(partial(fsic.nfsic_test, *draw(seed=seed, z=z), rng=seed), 0))
    return found


def row(name: str, draw: Callable[..., Any]) -> tuple[str, ...]:
    null, clear = (np.mean(times(draw, z)) for z in (0, CLEAR))
    x, y = draw()
    theirs, peer = peers.fastest(x, y)
    ratios = (f"{ms(ours)}, {ratio(ours, theirs)}" for ours in (clear, null))
    exact = ratio(null, peers.peer_seconds(peers.permuted, x, y))
    return name, f"{ms(theirs)} ({peer})", *ratios, exact


def against_peers() -> None:
    fsic.nfsic_test(*normal(100, 2))
    header = "input | fastest peer | dependent | independent | against 31 permutations"
    table("The default test", header, (row(*case) for case in INPUTS.items()))


def against_xi() -> None:
    def row(n: int) -> tuple[str, ...]:
        ours, (x, y) = np.mean(times(partial(normal, n), CLEAR)), normal(n)
        return f"{n:,}", ratio(ours, seconds(partial(chatterjeexi, x[:, 0], y[:, 0])))

    table("Against SciPy's chatterjeexi", "rows | ratio", map(row, (1000, 10**5, 10**6)))


def growth() -> None:
    def mean(n: int, d: int) -> str:
        return ms(np.mean(times(partial(normal, n, d, d), CLEAR)))

    rows = ([d, *(mean(10**k // d, d) for k in (4, 5, 6, 7))] for d in (1, 10))
    table("Growth, with a clear dependence", "columns | 10⁴ values a side | 10⁵ | 10⁶ | 10⁷", rows)


def waits() -> None:
    """Calls that people wait for, each beside the plain test of two single columns."""

    def row(n: int, d: int, design: str = "") -> list[str]:
        def times(z: float, count: int, d: int, design: str) -> list[float]:
            labels = np.random.default_rng(0).integers(2000, size=n)
            options = {"progress": False} | ({design: labels} if design else {})
            samples = ((normal(n, d, d, seed=seed, z=z), seed) for seed in range(count))
            return [seconds(partial(fsic.nfsic_test, *s, rng=k, **options), 0) for s, k in samples]

        count = 24 if n * d > 10**6 else 60
        clear, null = times(2 * CLEAR, 5, d, design), times(0, count, d, design)
        means = np.mean(clear), np.mean(null)
        bases = plain.setdefault(n, means)
        cells = (
            f"{ms(ours)}, {ratio(base, ours)}" for ours, base in zip(means, bases, strict=True)
        )
        name = f"{n:,} × {d}" + f", 2,000 {design}" * bool(design)
        return [name, *cells, ratio(np.median(null), means[1])]

    plain: dict[int, tuple[float, float]] = {}
    fsic.nfsic_test(*normal(1000, 2), strata=np.arange(1000) % 300)
    cases = [(10**4, 1), (10**4, 5), (10**5, 1), (10**5, 1, "strata"), (10**5, 1, "groups")]
    cases += [(10**6, 1), (10**6, 2), (10**6, 5), (10**6, 10)]
    header = "rows × columns | dependent | independent | its mean over its median"
    table("Time, and its ratio to one column's", header, (row(*case) for case in cases))


def main() -> None:
    against_peers()
    against_xi()
    growth()
