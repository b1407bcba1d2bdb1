"""Level, power and time of ``given=``."""

from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any
from zlib import crc32

import numpy as np
from causallearn.utils.RCIT.RCIT import RCIT
from literal import simulate
from scipy import stats

import fsic
from benchmarks.given_problems import DESIGNS, LINEAR, PROBLEMS, Draw, Problem, normal
from benchmarks.timing import seconds, table, versus

ROWS = 500
#: Trials under the null, with ten times the rows, and with a link.
NULL_TRIALS, LONG_TRIALS, POWER_TRIALS = 500, 100, 100
LINEAR_TRIALS, DESIGN_TRIALS = 1000, 300


def rates(draw: Any, trials: int, *alphas: float, test: Any = fsic.nfsic_test) -> list[float]:
    pvalues = simulate(test, draw, trials)
    return [float(np.mean(pvalues <= alpha)) for alpha in alphas or (0.05,)]


def sized(name: str, n: int, link: float) -> Any:
    """Each problem has noise of its own, so that one unlucky draw does not show in them all."""
    problem, key = (PROBLEMS | LINEAR)[name], crc32(name.encode())
    return lambda rng: problem(np.random.default_rng([key, rng.integers(2**32)]), n, link)


def with_mean(rows: Iterator[tuple[str, list[float]]]) -> Iterator[list[str]]:
    seen = []
    for name, figures in rows:
        seen.append(figures)
        yield [name, *(f"{figure:.3f}" for figure in figures)]
    yield ["mean", *(f"{figure:.3f}" for figure in np.mean(seen, axis=0))]


def level() -> None:
    def figures(name: str) -> list[float]:
        null = rates(sized(name, ROWS, 0), NULL_TRIALS, 0.05, 0.01)
        return null + rates(sized(name, ROWS, 1), POWER_TRIALS)

    title = f"{ROWS} rows: {NULL_TRIALS} trials for level, {POWER_TRIALS} for power"
    rows = ((name, figures(name)) for name in PROBLEMS)
    table(title, "problem | level at 0.05 | at 0.01 | power", with_mean(rows))


def longer() -> None:
    draws = {name: sized(name, 10 * ROWS, 0) for name in PROBLEMS}
    rows = ((name, rates(draw, LONG_TRIALS, 0.05, 0.01)) for name, draw in draws.items())
    title = f"{10 * ROWS:,} rows, {LONG_TRIALS} trials"
    table(title, "problem | level at 0.05 | at 0.01", with_mean(rows))


def f_test(x: Any, y: Any, given: Any, **_: Any) -> Any:
    design, both = np.column_stack([np.ones(len(x)), given]), np.column_stack([x, y])
    errors = both - design @ np.linalg.lstsq(design, both)[0]
    r, df = np.corrcoef(errors.T)[0, 1], len(x) - design.shape[1] - 1
    return SimpleNamespace(pvalue=stats.f.sf(df * r * r / (1 - r * r), 1, df))


def linear() -> None:
    def figures(draw: Any) -> list[float]:
        return rates(draw, LINEAR_TRIALS) + rates(draw, LINEAR_TRIALS, test=f_test)

    rows = ((name, figures(sized(name, ROWS, 0.9))) for name in LINEAR)
    title = f"Power where the linear model is true, {LINEAR_TRIALS} trials"
    table(title, "problem | fsic | F-test", with_mean(rows))


def designs() -> None:
    def figures(draw: Any) -> list[float]:
        null = rates(partial(draw, link=0), DESIGN_TRIALS, 0.05, 0.01)
        return null + rates(partial(draw, link=0.3), POWER_TRIALS)

    title = f"Designs: {DESIGN_TRIALS} trials for level, {POWER_TRIALS} for power"
    rows = ((name, figures(draw)) for name, draw in DESIGNS.items())
    table(title, "design | level at 0.05 | at 0.01 | power", with_mean(rows))


def residuals() -> None:
    """A linear model's in-sample residuals against its predictors, given its fitted values."""

    def draw(rng: np.random.Generator, flaw: Any) -> Draw:
        x = normal(rng, ROWS, 3)
        y, design = x.sum(axis=1) + flaw(x.T) + normal(rng, ROWS), np.c_[np.ones(ROWS), x]
        fitted = design @ np.linalg.lstsq(design, y)[0]
        return x, y - fitted, {"given": fitted}

    flaws = {
        "none": lambda x: 0,
        "a missed interaction": lambda x: 0.3 * x[0] * x[1],
        "a missed curve in the fitted values": lambda x: 0.1 * x.sum(axis=0) ** 2,
    }
    rows = ([name, *rates(partial(draw, flaw=flaw), 200)] for name, flaw in flaws.items())
    table("A regression's residuals, 200 trials", "flaw | rejections", rows)


def speed() -> None:
    def times(problem: Problem, n: int, seed: int) -> tuple[float, float]:
        x, y, options = problem(np.random.default_rng(seed), n, 0)
        ours = partial(fsic.nfsic_test, x, y, rng=seed, workers=1, progress=False, **options)
        theirs = partial(RCIT(rcit=False).compute_pvalue, x[:, None], y[:, None], options["given"])
        return seconds(ours, 0.05), seconds(theirs, 0.05)

    names = ("tight curve", "threshold", "product of three")
    problems = {"linear": PROBLEMS["U-shaped link"]} | {name: PROBLEMS[name] for name in names}
    rows = (
        [name, f"{n:,}", *versus(*np.mean([times(problem, n, k) for k in range(count)], axis=0))]
        for n, count in ((1000, 20), (100_000, 3))
        for name, problem in problems.items()
    )
    table("Three covariates", "mean | rows | fsic | RCoT | ratio", rows)


def main() -> None:
    for section in (level, longer, linear, designs, residuals, speed):
        section()
