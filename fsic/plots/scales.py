"""A column of a result's picture, laid along an axis in its own units."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from fsic.explain.binned import POOLED
from fsic.explain.crosscut import Classes
from fsic.read.table import Column
from fsic.runtime.arrays import Floats

#: An axis is stretched if the middle 90% of the rows would get less than this share of it.
CROWDED = 0.2
#: A class reaches about this share of the axis beyond its values.
PADDING = 0.015
SECONDS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


@dataclass(frozen=True, eq=False)
class Scale:
    """Levels stand at 1, 2, 3, …, and times at their seconds since 1970."""

    column: Column
    title: str
    kind: Literal["linear", "log", "asinh"]
    #: 2 × classes: where each starts and ends.
    spans: Floats
    dots: Floats
    #: If each class is one value: their places and labels.
    ticks: Floats
    labels: list[str]
    #: For asinh, how far from 0 it is about linear.
    width: float = 1.0

    @classmethod
    def of(cls, classes: Classes, has_asinh: bool) -> Self:
        column, title = classes.column, classes.column.name
        if column.levels:
            places, labels, dots = _slots(classes)
            return cls(
                column, title, "linear", places + np.array([[-0.5], [0.5]]), dots, places, labels
            )
        ends, dots = classes.ends + column.origin, classes.dots + column.origin
        if column.kind == "duration":
            unit = next(u for u, s in SECONDS.items() if np.abs(ends).max() >= 2 * s or s == 1)
            ends, dots, title = ends / SECONDS[unit], dots / SECONDS[unit], f"{title} ({unit})"
        kind, width = _stretch(column, ends, dots, has_asinh)
        is_discrete = bool((ends[0] == ends[1]).all()) and column.kind == "number"
        labels = [column.format(n, np.diff(ends[0]).min(initial=np.inf)) for n in classes.ends[0]]
        ticks, labels = (ends[0].copy(), labels) if is_discrete else (np.zeros(0), [])
        scale = cls(column, title, kind, ends, dots, ticks, labels, width)
        scale.spans[:] = scale.inverse(_padded(scale.forward(ends), is_discrete, len(dots)))
        return scale

    @property
    def is_discrete(self) -> bool:
        return bool(self.labels)

    def forward(self, values: Floats) -> Floats:
        """To where the axis is even."""
        if self.kind == "linear":
            return values
        return np.log(values) if self.kind == "log" else np.arcsinh(values / self.width)

    def inverse(self, places: Floats) -> Floats:
        if self.kind == "linear":
            return places
        return np.exp(places) if self.kind == "log" else self.width * np.sinh(places)

    def jittered(self, rng: np.random.Generator) -> Floats:
        """The dots, spread within their slot if they have one."""
        room = 0.3 * np.diff(self.forward(self.spans), axis=0).min() * self.is_discrete
        return self.inverse(self.forward(self.dots) + rng.uniform(-room, room, len(self.dots)))


def _slots(classes: Classes) -> tuple[Floats, list[str], Floats]:
    """Each class's place and label, and the dots' places."""
    column, (least, greatest) = classes.column, classes.ends
    labels = [
        "(others)" if low == POOLED else " to ".join(dict.fromkeys(map(column.format, (low, high))))
        for low, high in zip(least, greatest, strict=True)
    ]

    def key(k: int) -> tuple[bool, float, str]:
        value = column.value(least[k])
        number = value if isinstance(value, int | float) else 0
        return least[k] == POOLED, number, labels[k].casefold()

    order = sorted(range(len(labels)), key=key) if column.is_category else range(len(labels))
    places = 1.0 + np.argsort(order)
    is_in = (least <= classes.dots[:, None]) & (classes.dots[:, None] <= greatest)
    return places, labels, np.where(is_in.any(axis=1), is_in @ places, places.max())


def _stretch(
    column: Column, ends: Floats, dots: Floats, has_asinh: bool
) -> tuple[Literal["linear", "log", "asinh"], float]:
    if column.kind == "time" or ends.shape[1] < 4 or len(np.unique(dots)) < 4:
        return "linear", 1.0
    if np.ptp(np.quantile(dots, [0.05, 0.9])) >= CROWDED * np.ptp(ends):
        return "linear", 1.0
    if ends.min() > 0:
        return "log", 1.0
    # Values of both signs keep their bulk in the part that is linear.
    width = np.quantile(np.abs(dots[dots != 0]), 0.9 if ends.min() < 0 else 0.3)
    return "asinh" if has_asinh else "linear", float(width)


def _padded(ends: Floats, is_discrete: bool, n: int) -> Floats:
    """Classes meet halfway between their values, but leave a wide gap in the data empty."""
    halves = (ends[0, 1:] - ends[1, :-1]) / 2
    most = (
        max(
            (PADDING + 1 / max(n, 20)) * np.ptp(ends),
            np.median(halves) if is_discrete and halves.size else 0,
        )
        or 0.5
    )
    pads = np.minimum(np.pad(halves, 1, constant_values=most), most)
    return ends + np.array([-pads[:-1], pads[1:]])
