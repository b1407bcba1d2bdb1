"""The explorer in JupyterLab and headless Firefox."""

import tempfile
from pathlib import Path
from statistics import mean

from browser import Lab, jupyter_lab

from benchmarks.timing import ms, table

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
