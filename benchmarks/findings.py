"""How well the effect size's interval covers, and whether the right columns are named."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy import stats

import fsic
from benchmarks.timing import table

Draw: TypeAlias = Callable[[np.random.Generator, int], tuple[Any, Any]]

SIZES, TRIALS = (50, 200, 2000), 400
#: Where the effect size has no formula, its value on so many rows stands for the truth.
POPULATION = 1_000_000


def normal(r: float) -> Draw:
    def draw(rng: np.random.Generator, n: int) -> tuple[Any, Any]:
        x, noise = rng.normal(size=(2, n))
        return x, r * x + (1 - r * r) ** 0.5 * noise

    return draw


def curve(function: Callable[[Any, Any], Any]) -> Draw:
    return lambda rng, n: (x := rng.normal(size=n), function(x, rng.normal(size=n)))


def cut(r: float, *edges: list[float]) -> Draw:
    def draw(rng: np.random.Generator, n: int) -> tuple[Any, Any]:
        sides = zip(normal(r)(rng, n), edges, strict=True)
        x, y = (np.array(list("abcd"))[np.digitize(v, at)] if at else v for v, at in sides)
        return x, y

    return draw


LINKS = {f"normal, r = {r}": (normal(r), r) for r in (0, 0.1, 0.3, 0.6, 0.9)} | {
    "y = x² + noise": (curve(lambda x, e: x * x + e), None),
    "y = sin 3x + 0.7 noise": (curve(lambda x, e: np.sin(3 * x) + 0.7 * e), None),
    "spread follows x": (curve(lambda x, e: np.exp(x / 2) * e), None),
    "2 × 2 levels": (cut(0.5, [0], [0]), None),
    "3 × 4 levels": (cut(0.5, [-0.5, 0.5], [-1, 0, 1]), None),
    "3 levels and a number": (cut(0.5, [-0.5, 0.5], []), None),
}


def coverage() -> None:
    def cells(draw: Draw, truth: float, rng: np.random.Generator) -> Iterator[str]:
        for n in SIZES:
            options = {"rng": rng, "workers": 1, "n_resamples": 127}
            results = [fsic.nfsic_test(*draw(rng, n), **options) for _ in range(TRIALS)]
            low, high = np.array([result.confidence_interval() for result in results]).T
            fisher = np.tanh(np.arctanh(truth) + stats.norm.ppf([0.025, 0.975]) / (n - 3) ** 0.5)
            covered, width = np.mean((low <= truth) & (truth <= high)), np.mean(high - low)
            median = np.median([result.effect_size for result in results])
            yield f"{median:.2f}, {covered:.0%}, {width / np.ptp(fisher):.1f}×"

    def rows(rng: np.random.Generator) -> Iterator[list[str]]:
        for name, (draw, truth) in LINKS.items():
            truth = fsic.nfsic_test(*draw(rng, POPULATION)).effect_size if truth is None else truth
            yield [name, f"{truth:.2f}", *cells(draw, truth, rng)]

    title = f"The median effect size, the coverage, and the width over Fisher's; {TRIALS} trials"
    heads = " | ".join(f"{n:,} rows" for n in SIZES)
    table(title, f"link | truth | {heads}", rows(np.random.default_rng(0)))


def columns() -> None:
    links = {
        "a + 1.4 sin 3b": lambda a, b, c: a + 1.4 * np.sin(3 * b),
        "ab + c": lambda a, b, c: a * b + c,
        "the sign of abc": lambda a, b, c: np.sign(a * b * c),
    }

    def is_right(name: str, rng: np.random.Generator) -> bool:
        x = dict(zip("abcdefgh", rng.normal(size=(8, 2000)), strict=True))
        y = links[name](*map(x.get, "abc")) + 0.3 * rng.normal(size=2000)
        return set(fsic.nfsic_test(x, y, rng=rng).x_columns) == set("abc"[: 2 + ("c" in name)])

    rng = np.random.default_rng(0)
    rows = ((name, sum(is_right(name, rng) for _ in range(100))) for name in links)
    table("8 columns, 2,000 rows, noise 0.3", "y | exactly the right columns, of 100", rows)


def main() -> None:
    coverage()
    columns()
