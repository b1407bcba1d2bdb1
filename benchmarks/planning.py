"""power and sample_size, on borderline data, where planning is done."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import fsic
from benchmarks import peers
from benchmarks.timing import ms, seconds, table, versus

TRIALS, TIMED_TRIALS = 200, 20


def linked(n: int, *, rng: np.random.Generator, columns: int) -> tuple[Any, Any]:
    x, y = rng.normal(size=(2, n, columns))
    y[:, 0] += (3 if columns == 1 else 4) / n**0.5 * x[:, 0]
    return x, y


def row(n: int, columns: int) -> tuple[str, ...]:
    problem, rng = partial(linked, columns=columns), np.random.default_rng(0)
    ours = seconds(partial(fsic.power, problem, n, trials=TRIALS, progress=False), 2)
    test: Callable[..., Any] = peers.APPROXIMATE["dcor"]
    test(*problem(50, rng=rng))  # compiles it
    loop = seconds(lambda: [test(*problem(n, rng=rng)) for _ in range(TIMED_TRIALS)])
    return f"{n:,} × {columns}", *versus(ours, loop * TRIALS / TIMED_TRIALS)


def main() -> None:
    shapes = [(100, 1), (1000, 1), (4000, 1), (20_000, 1), (1000, 3), (3000, 3)]
    header = "rows × columns | fsic | a loop over dcor | ratio"
    table(f"power, {TRIALS} trials", header, (row(*shape) for shape in shapes))
    survey = fsic.datasets.anes96()
    problems = {
        "the paper's sinusoid, 50 trials": (fsic.datasets.sinusoid, 50),
        "pilot data with ties, 200 trials": ((survey.PID, survey.DoleLR), 200),
    }
    rows = (
        [name, ms(seconds(partial(fsic.sample_size, problem, trials=trials, progress=False), 5))]
        for name, (problem, trials) in problems.items()
    )
    table("sample_size", "problem | fsic", rows)
