"""A column laid out along one side of a picture."""

from dataclasses import dataclass
from datetime import UTC, timedelta
from typing import Self

import numpy as np
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.ticker import MaxNLocator

from fsic.plots.text import shortened
from fsic.read.table import CALENDAR, EPOCH, Column
from fsic.runtime.arrays import Floats, Indices

MAX_SLOTS, FEW_VALUES, MARGIN = 24, 12, 0.03
#: Tied rows are spread over this share of the way to the next value, and this much of the axis.
JITTER, MAX_JITTER = 0.36, 0.015


@dataclass(frozen=True, eq=False)
class Ruler:
    """Maps a column's numbers to places from 0 to 1, and back.

    Categories and columns of few values get a slot for each value. Skewed columns get a scale
    that is linear near their bulk and logarithmic far from it.
    """

    column: Column
    #: Numbers, and their places. Between them the map is linear.
    numbers: Floats
    places: Floats
    has_slots: bool = False
    is_linear: bool = False
    #: Whether the last slot holds all the rarer levels.
    has_rest: bool = False
    #: The least distance between two of the column's values.
    resolution: float = 0.0

    @classmethod
    def of(cls, column: Column, values: Floats) -> Self:
        distinct, counts = np.unique(values.astype(float), return_counts=True)
        if column.is_category:
            common = np.argsort(-counts, kind="stable")[: MAX_SLOTS + 1]
            distinct = distinct[common]
            if len(counts) <= MAX_SLOTS + 1:
                distinct = np.array(sorted(distinct, key=column.format))
        if column.is_category or len(distinct) <= (MAX_SLOTS if column.levels else FEW_VALUES):
            slots = (np.arange(len(distinct)) + 0.5) / len(distinct)
            return cls(column, distinct, slots, has_slots=True, has_rest=len(counts) > len(slots))
        # No scale can spread a value's ties, so the commonest value must not decide.
        weights = np.minimum(counts, np.partition(counts, -2)[-2])
        places = np.linspace(MARGIN, 1 - MARGIN, 257)
        scales = [np.linspace(distinct[0], distinct[-1], len(places))]
        if column.kind != "time":
            centres = np.quantile(distinct, [0, 0.5, 1])
            scales += [_stretched(distinct, weights, centre, len(places)) for centre in centres]
        bins = (np.histogram(distinct, scale[::16], weights=weights)[0] for scale in scales)
        evenness = np.array([*map(_entropy, bins)])
        best = 0 if evenness[0] > evenness.max() - 0.6 else int(evenness.argmax())
        step = float(np.diff(distinct).min())
        return cls(column, scales[best], places, is_linear=not best, resolution=step)

    @property
    def title(self) -> str:
        if self.column.zone:
            return f"{self.column.name} ({self.column.zone})"
        return self.column.name + " (stretched scale)" * (not self.has_slots and not self.is_linear)

    def place(self, numbers: Floats) -> Floats:
        if not self.column.is_category:
            return np.interp(numbers, self.numbers, self.places)
        matches = np.asarray(numbers)[..., None] == self.numbers
        return np.where(matches.any(axis=-1), self.places[matches.argmax(axis=-1)], self.places[-1])

    def number(self, places: Floats) -> Floats:
        if not self.has_slots:
            return np.interp(places, self.places, self.numbers)
        slots = np.asarray(np.multiply(places, len(self.places)), dtype=int)
        return self.numbers[np.clip(slots, 0, len(self.places) - 1)]

    def cells(self, count: int) -> Floats:
        """The places of a heat map's cells: ``count`` of them, or one for each slot."""
        return self.places if self.has_slots else (np.arange(count) + 0.5) / count

    def scatter(self, numbers: Floats, rng: np.random.Generator) -> Floats:
        """Places for drawing rows, jittered so that ties stay visible."""
        places, jitter = self.place(numbers), np.array(JITTER / len(self.places))
        if not self.has_slots:
            above, below = (self.place(numbers + sign * self.resolution) for sign in (1, -1))
            jitter = np.minimum(JITTER * np.maximum(above - places, places - below), MAX_JITTER)
        return places + jitter * rng.uniform(-1, 1, len(numbers))

    def ticks(self, count: int = 6, most: int = 16) -> tuple[Floats, list[str]]:
        """About ``count`` round numbers, or every slot; levels are cut to ``most`` characters."""
        column, (low, high) = self.column, self.numbers[[0, -1]]
        if self.has_slots:
            step = float(np.diff(np.sort(self.numbers)).min()) if len(self.numbers) > 1 else 0
            labels = [column.format(number, step) for number in self.numbers]
            labels = [*labels[:-1], "(others)"] if self.has_rest else labels
            return self.places, shortened(labels, most) if column.levels else labels
        first, last = low + column.origin, high + column.origin
        if column.kind == "time" and CALENDAR[0] < first < last - 1e-3 < CALENDAR[1]:
            seconds, labels = _date_ticks(first, last, count, column)
            numbers = seconds - column.origin
        else:
            numbers = self._round_numbers(count)
            labels = [column.format(n, np.diff(numbers).min(initial=high - low)) for n in numbers]
        inside = np.flatnonzero((numbers >= low) & (numbers <= high))
        return self.place(numbers[inside]), [labels[j] for j in inside]

    def _round_numbers(self, count: int) -> Floats:
        if self.is_linear:
            locator = MaxNLocator(count, steps=[1, 2, 5, 10], integer=bool(self.column.levels))
            return np.asarray(locator.tick_values(self.numbers[0], self.numbers[-1]))
        edges = self.number((np.arange(count)[:, None] + [-0.3, 0.3]) / (count - 1))
        return np.unique([_roundest(*edge) for edge in edges])


def _date_ticks(first: float, last: float, count: int, column: Column) -> tuple[Floats, list[str]]:
    """Round times on the column's own clock. Each label has its year, or follows one that has."""
    zone = column.zone or UTC
    locator = AutoDateLocator(tz=zone, minticks=max(2, count // 2), maxticks=count + 1)
    start, end = ((EPOCH + timedelta(seconds=s)).astimezone(zone) for s in (first, last))
    times = [t for t in num2date(locator.tick_values(start, end), zone) if start <= t <= end]
    # How much of "2020-01-01 00:00:00.000000" it takes to write every tick.
    texts = [time.replace(tzinfo=None).isoformat(" ", "microseconds") for time in times]
    blank = "0000-01-01 00:00:00.000000"
    size = next(n for n in (4, 7, 10, 16, 19, 23, 26) if all(t[n:] == blank[n:] for t in texts))
    labels = [
        text[11:size] if size > 10 and before[:10] == text[:10] else text[:size]
        for before, text in zip(["", *texts], texts, strict=False)
    ]
    return np.array([time.timestamp() for time in times]), labels


def _stretched(distinct: Floats, weights: Indices, centre: float, count: int) -> Floats:
    """Numbers evenly spaced in asinh about ``centre``."""
    distances = np.abs(distinct - centre)
    unit = np.quantile(distances, 0.15, weights=weights * (distances > 0), method="inverted_cdf")
    ends = np.arcsinh((distinct[[0, -1]] - centre) / unit)
    numbers = centre + unit * np.sinh(np.linspace(ends[0], ends[1], count))
    numbers = numbers.clip(distinct[0], distinct[-1])
    numbers[[0, -1]] = distinct[[0, -1]]
    return numbers


def _entropy(counts: Indices) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def _roundest(low: float, high: float) -> float:
    if low <= 0 <= high:
        return 0.0
    top = np.floor(np.log10(max(abs(low), abs(high))))
    steps = (10 ** (top - np.arange(15))[:, None] * [1, 0.5, 0.2]).ravel()
    candidates = np.ceil(low / steps) * steps
    return float(candidates[np.argmax(candidates <= high)])
