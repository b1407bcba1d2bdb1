"""The widgets' still pictures, as PNG."""

import textwrap
from base64 import b64encode
from collections.abc import Mapping, Sequence
from io import BytesIO
from math import lgamma
from typing import Any

import numpy as np
from matplotlib.artist import setp
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from fsic.analyses.power import Power
from fsic.plots.text import SLANTED, plain

#: Grey reads on light and dark pages alike.
INK, BLUE, ORANGE = "#808080", "#4477aa", "#ee7733"


def address(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"


def of_map(parts: Mapping[str, Any]) -> bytes:
    """The explorer's map, from the parts that the page draws it from."""
    figure, ax = _framed(parts["frame"], parts["legend"])
    image, marks, readout = parts["image"], parts["marks"], parts["readout"]
    pixels = np.frombuffer(image["pixels"], np.uint8).reshape(image["height"], -1, 4)
    blend = "bilinear" if image["smooth"] else "nearest"
    ax.imshow(pixels, extent=(0, 1, 0, 1), aspect="auto", interpolation=blend)
    across, up = np.frombuffer(parts["dots"], "<f4").reshape(-1, 2).T
    ax.scatter(across, up, s=7, color="black", alpha=0.3, linewidths=0)
    for label, left, right, bottom, top in marks["regions"]:
        ax.add_patch(Rectangle((left, bottom), right - left, top - bottom, fill=False))
        ax.text(left + 0.008, top - 0.01, label, va="top", weight="bold")
    knob = {"boxstyle": "circle", "facecolor": "white"}
    for number, handle in enumerate(marks["handles"], 1):
        ax.text(handle["x"], handle["y"], f"{number}", ha="center", va="center", bbox=knob)
    ax.set_title(f"{readout['value']}: {readout['text']}", loc="left", fontsize="medium")
    return _png(figure, dpi=90)


def of_matrix(matrix: Mapping[str, Any]) -> bytes:
    """A window on a screen's matrix, likewise."""
    figure, ax = _framed(matrix["frame"], matrix["legend"])
    colours = np.zeros((height := len(matrix["cells"]), width := len(matrix["cells"][0]), 4))
    missed = []
    for (i, j), cell in np.ndenumerate(np.array(matrix["cells"], dtype=object)):
        if cell is None:
            continue
        left, bottom, colours[i, j] = j / width, 1 - (i + 1) / height, to_rgba(cell["colour"])
        missed += [(left + 0.5 / width, bottom + 0.5 / height)] * cell["missed"]
        if cell["pair"] == matrix["open"]:
            ax.add_patch(Rectangle((left, bottom), 1 / width, 1 / height, fill=False, linewidth=2))
    ax.imshow(colours, extent=(0, 1, 0, 1), aspect="auto", interpolation="nearest")
    across, up = np.reshape(missed, (-1, 2)).T
    ax.scatter(across, up, s=12, color="black")
    return _png(figure, dpi=90)


def of_tests(
    observed: float, null: Sequence[float], count: int, rates: Mapping[str, Power]
) -> bytes:
    """The null distribution of NFSIC² at ``count`` locations, beside the power of some tests."""
    figure = Figure(figsize=(8.6, 2.5), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    _draw_null(left, observed, null, count)
    _draw_rates(right, rates)
    for ax in (left, right):
        ax.tick_params(colors=INK)
        ax.xaxis.label.set_color(INK)
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.spines["bottom"].set_color(INK)
    return _png(figure, dpi=150, transparent=True)


def _framed(frame: Mapping[str, Any], legend: Mapping[str, Any]) -> tuple[Figure, Axes]:
    """Axes from 0 to 1, above a colour bar."""
    figure = Figure(figsize=(7, 5.6 + 0.06 * len(frame["y"]["ticks"])), layout="constrained")
    ax, bar = figure.subplots(2, height_ratios=(30, 1))
    bar.imshow([to_rgba_array(legend["stops"])], extent=(0, 1, 0, 1), aspect="auto")
    bar.set(yticks=[])
    for side, axis in ((ax.xaxis, frame["x"]), (ax.yaxis, frame["y"]), (bar.xaxis, legend)):
        ticks = axis["ticks"]
        side.set_ticks([t[0] for t in ticks], [plain(t[1], 40) for t in ticks], fontsize="small")
        side.set_label_text(textwrap.fill(plain(axis["title"], 200), 75))
    if sum(len(tick[1]) + 2 for tick in frame["x"]["ticks"]) > 70:
        setp(ax.get_xticklabels(), **SLANTED)
    ax.set(xlim=(0, 1), ylim=(0, 1))
    return figure, ax


def _draw_null(ax: Axes, observed: float, null: Sequence[float], count: int) -> None:
    half, top = count / 2, 1.3 * max(*null, 1e-9)
    grid = np.linspace(top / 60, top, 200)
    density = np.exp((half - 1) * np.log(grid / 2) - grid / 2 - lgamma(half)) / 2
    label = f"observed: {observed:,.1f}" + " (off the scale)" * (observed > top)
    ax.hist(null, 24, density=True, color=BLUE, alpha=0.6, label="shuffled")
    ax.plot(grid, density, color=INK, label=f"χ²({count}), the null at γ = 0")
    ax.axvline(min(observed, top), color=ORANGE, label=label)
    ax.legend(frameon=False, labelcolor=INK, loc="upper right", bbox_to_anchor=(0.95, 1))
    ax.set(xlabel="NFSIC² at your locations, on a fresh sample", yticks=[])


def _draw_rates(ax: Axes, rates: Mapping[str, Power]) -> None:
    for row, rate in enumerate(rates.values()):
        errors = np.abs(np.array(rate.interval) - rate.power)
        ax.barh(row, rate.power[0], 0.55, xerr=errors, color=BLUE, ecolor=INK)
        ax.set_xlabel(f"power at α = {rate.alpha:g}, on {rate.n[0]:,} rows")
    ax.set_yticks(range(len(rates)), list(rates))
    ax.set(xlim=(0, 1.02), ylim=(len(rates) - 0.4, -0.6))


def _png(figure: Figure, **options: Any) -> bytes:
    figure.savefig(file := BytesIO(), format="png", **options)
    return file.getvalue()
