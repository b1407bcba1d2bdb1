"""A result's picture, drawn with matplotlib."""

import textwrap
from datetime import UTC
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from fsic.engine.result import Result
from fsic.explain.finding import Finding
from fsic.plots.picture import Picture
from fsic.plots.scales import SECONDS, Scale
from fsic.plots.text import SLANTED, plain, plain_labels
from fsic.runtime.arrays import Floats

INK, MAX_BARS = "#222222", 8


def plot_result(result: Result, ax: Axes | None = None) -> Axes:
    picture, finding = Picture.of_result(result), result.finding
    assert finding is not None
    if ax is not None:
        return draw(picture, ax, f"{picture.title}. {picture.caption}")
    widths = {"picture": max(6.4, 2 + 0.3 * len(picture.x.labels))}
    leading = finding.dependence.sample.x.columns[0], finding.dependence.sample.y.columns[0]
    if result.given_names and all(column.kind == "number" for column in leading):
        widths["adjusted"] = 4.6
    if len(result.x_names) + len(result.y_names) > 2:
        widths["columns"] = 3.2
    figure, axes = plt.subplot_mosaic(
        [list[Any](widths)],
        figsize=(sum(widths.values()), max(5.4, 2 + 0.2 * len(picture.y.labels))),
        width_ratios=[*widths.values()],
        layout="constrained",
    )
    title = textwrap.fill(plain(picture.title, 300), int(11 * sum(widths.values())))
    figure.suptitle(title, fontsize="medium")
    if "adjusted" in axes:
        _draw_adjusted(axes["adjusted"], finding)
    if "columns" in axes:
        _draw_shares(axes["columns"], finding, result.link)
    return draw(picture, axes["picture"], picture.caption)


def draw(picture: Picture, ax: Axes, title: str) -> Axes:
    # matplotlib counts time in days.
    units = np.array(
        [SECONDS["days"] if s.column.kind == "time" else 1 for s in (picture.x, picture.y)]
    )

    def corners(rectangles: Floats) -> Any:
        return rectangles[:, [[0, 2], [1, 2], [1, 3], [0, 3]]] / units

    tiles = PolyCollection(
        corners(picture.tiles),
        array=picture.residuals,
        cmap="RdBu_r",
        norm=Normalize(-1.25 * picture.limit, 1.25 * picture.limit),
        edgecolors="#999999" if picture.x.is_discrete or picture.y.is_discrete else "none",
        linewidths=0.4,
    )
    ax.add_collection(tiles)
    size = _dot_size(len(picture.dots))
    across, up = (picture.dots / units).T
    ax.scatter(across, up, s=size, color=INK, alpha=0.4, linewidths=0)
    outline: dict[str, Any] = {"facecolors": "none", "edgecolors": "black", "linewidths": 2}
    ax.add_collection(PolyCollection(corners(picture.outlines), clip_on=False, zorder=3, **outline))
    for middle, residual, text in zip(
        picture.middles, picture.residuals, picture.texts, strict=False
    ):
        colour = "white" if abs(residual) > 0.75 * picture.limit else INK
        ax.text(
            middle[0], middle[1], text, ha="center", va="center", fontsize="small", color=colour
        )
    _lay_out(ax, "x", picture.x, units[0])
    _lay_out(ax, "y", picture.y, units[1])
    ax.spines[["top", "right"]].set_visible(False)
    meaning = "fewer ← rows than expected → more\n(deviance residual)"
    ax.figure.colorbar(tiles, ax=ax, shrink=0.8, label=meaning)
    ax.set_title(textwrap.fill(plain(title, 400), 68), fontsize="small")
    return ax


def _lay_out(ax: Axes, name: str, scale: Scale, unit: float) -> None:
    axis = ax.xaxis if name == "x" else ax.yaxis
    if scale.kind != "linear":
        options = {"linear_width": scale.width} if scale.kind == "asinh" else {}
        getattr(ax, f"set_{name}scale")(scale.kind, **options)
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.15g}"))
    if scale.kind == "asinh":  # powers of ten within the linear part would crowd around 0
        powers = 10.0 ** np.arange(np.ceil(np.log10(scale.width / 2)), 309)
        ticks = np.concatenate([-powers, [0], powers])
        ticks = np.sort(ticks[(scale.spans.min() <= ticks) & (ticks <= scale.spans.max())])
        axis.set_major_locator(FixedLocator(ticks.tolist(), nbins=8))
    ax.set(**{f"{name}lim": (scale.spans.min() / unit, scale.spans.max() / unit)})
    axis.set_label_text(plain(scale.title, 60))
    if scale.is_discrete:
        order = scale.ticks.argsort()
        labels = plain_labels([scale.labels[k] for k in order], 24)
        is_crowded = name == "x" and len(labels) * (max(map(len, labels)) + 1) > 56
        axis.set_ticks(scale.ticks[order], labels, **(SLANTED if is_crowded else {}))
        axis.set_minor_locator(NullLocator())
    elif scale.column.kind == "time":
        zone = scale.column.zone or UTC
        axis.set_major_locator(locator := AutoDateLocator(zone, maxticks=8))
        axis.set_major_formatter(ConciseDateFormatter(locator, zone))


def _draw_adjusted(ax: Axes, finding: Finding) -> None:
    """An added-variable plot, in which a link shows however strong the covariates are."""
    x, y = finding.dependence.sample.x, finding.dependence.sample.y
    across, up = x.host_numbers()[:, 0], y.host_numbers()[:, 0]
    ax.scatter(across, up, s=_dot_size(x.n), color=INK, alpha=0.4, linewidths=0)
    ax.set(xlabel=plain(x.columns[0].name, 40), ylabel=plain(y.columns[0].name, 40))
    ax.set_title("As they would be at average covariates.", fontsize="small")
    ax.spines[["top", "right"]].set_visible(False)


def _draw_shares(ax: Axes, finding: Finding, link: str) -> None:
    names: list[str] = []
    sides = finding.columns if link == Result.link else finding.columns[:1]
    for side, columns, colour in zip("xy", sides, ("#4477aa", "#ccaa44"), strict=False):
        shown = list(columns.items())[:MAX_BARS]
        places = len(names) + np.arange(len(shown))
        ax.barh(places, [share for _, share in shown], height=0.6, color=colour, label=side)
        names += plain_labels([column.name for column, _ in shown], 18)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel=f"share of the {link}", ylim=(max(len(names), 7), -1))
    if len(sides) > 1:
        ax.legend(loc="lower right", frameon=False)
    ax.spines[["top", "right"]].set_visible(False)


def _dot_size(n: int) -> float:
    return float(np.clip(6000 / max(n, 1), 5, 20))
