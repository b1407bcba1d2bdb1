"""The explorer in JupyterLab and headless Firefox."""

import tempfile
from pathlib import Path
from statistics import mean

import numpy as np
from browser import Lab, jupyter_lab

from benchmarks.given_problems import LINEAR, PROBLEMS, Problem
from benchmarks.timing import ms, table
from fsic.widgets import Explorer

ROWS = 600
HARD = ("tight curve", "fast wave", "threshold", "spread follows z", "Cauchy noise", "counts")
NULLS = {"1 covariate": LINEAR["1 covariate"]} | {name: PROBLEMS[name] for name in HARD}

OPEN = """
import time, fsic.widgets
x, y = fsic.datasets.sinusoid({n}, omega=2, rng=0)
start = time.perf_counter()
explorer = fsic.widgets.Explorer(x, y, n_locations=5, rng=0)
display(explorer)
opening = time.perf_counter() - start
"""
# Each key press moves the handle. The clock stops at the frame that shows the new score.
MOVES = """
const done = arguments[0], times = [];
const frame = () => new Promise(requestAnimationFrame);
const score = () => document.querySelector(".fsic-score").textContent;
(async () => {
  for (let i = 0; i < 30; i++) {
    const handle = document.querySelector(".fsic-handle");
    const [before, place, start] = [score(), handle.getAttribute("transform"), performance.now()];
    const key = i % 2 ? "ArrowLeft" : "ArrowRight";
    handle.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey: true, bubbles: true }));
    const moved = handle.getAttribute("transform") === place ? NaN : performance.now() - start;
    while (score() === before) await frame();
    times.push([moved / 1000, (performance.now() - start) / 1000]);
  }
  done(times);
})();
"""
# A new width changes the whole surface as well as the score.
WIDTHS = """
const done = arguments[0], times = [];
const slider = document.querySelector("[data-name=width_x] input");
const score = () => document.querySelector(".fsic-score").textContent;
(async () => {
  for (let i = 0; i < 15; i++) {
    const [before, start] = [score(), performance.now()];
    slider.valueAsNumber += i % 2 ? 0.3 : -0.3;
    slider.dispatchEvent(new Event("change"));
    while (score() === before) await new Promise(requestAnimationFrame);
    times.push((performance.now() - start) / 1000);
  }
  done(times);
})();
"""


def row(lab: Lab, n: int) -> tuple[str, ...]:
    lab.open(OPEN.format(n=n))
    lab.one(".fsic-handle")
    handle, score = map(mean, zip(*lab.driver.execute_async_script(MOVES), strict=True))
    surface = mean(lab.driver.execute_async_script(WIDTHS))
    return f"{n:,}", *map(ms, (lab.value("opening"), handle, score, surface))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, jupyter_lab(Path(folder)) as lab:
        header = "rows | opening | handle | score, after a move | surface, after a new width"
        table("The explorer", header, (row(lab, n) for n in (2000, 10**6)))


def played(problem: Problem, trial: int) -> tuple[float, float]:
    """The p-value after an ascent, and the least after testing each column as well."""
    x, y, options = problem(rng := np.random.default_rng([20, trial]), ROWS, 0)
    explorer = Explorer(
        {"x": x, "other": rng.normal(size=ROWS)}, y, **options, rng=trial, workers=1
    )
    explorer.optimize(5)
    pvalues = [explorer.test().pvalue]
    for name in ("x", "other"):
        explorer.across = name
        pvalues.append(explorer.test().pvalue)
    return pvalues[0], min(pvalues)


def level(trials: int = 100) -> None:
    """False findings with ``given``: at the first look, and at any look while playing on."""

    def rates(name: str) -> tuple[str, ...]:
        pvalues = np.array([played(NULLS[name], trial) for trial in range(trials)])
        return name, *(f"{rate:.3f}" for rate in (pvalues <= 0.05).mean(axis=0))

    title = f"The explorer's level with given, at {ROWS} rows, from {trials} trials each"
    table(title, "problem | first look | any look", map(rates, NULLS))
