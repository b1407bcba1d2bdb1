"""A box in the data's own units, and in words that are exactly true of it."""

import datetime as dt
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, Self, TypeAlias

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.boxes import Box, Faces
from fsic.explain.observations import Columns, Observations
from fsic.read.table import CALENDAR, Column
from fsic.runtime.arrays import Mask
from fsic.runtime.console import printable

Extent: TypeAlias = tuple[Any, Any] | set[Any]

#: To be rounder, an end moves outwards by up to this share of its interval, and past no value.
SLACK = 0.02
#: The seconds in the longest duration that pandas can compare.
LONGEST = 9e9
#: Days, hours, minutes, seconds and their parts.
TIME_STEPS = [*map(Decimal, ("86400", "3600", "60", "1", "0.001", "0.000001"))]


@dataclass(frozen=True)
class Region:
    """A box with more rows than independence predicts, or with fewer.

    Attributes
    ----------
    x, y
        For each column that bounds the box: a closed interval ``(low, high)``, or a set of levels.
        A missing value that was kept is the level None, and lies in no interval.
    observed, expected
        The rows in it, of all that were tested; and as many as the null hypothesis predicts, which
        respects any strata, covariates, trends and cycles.
    condition
        The box in words.
    """

    x: dict[Hashable, Extent]
    y: dict[Hashable, Extent]
    observed: int
    expected: float
    condition: str = field(repr=False)

    @classmethod
    def of(cls, box: Box, rows: Observations) -> Self:
        x, y = (
            extents(faces, columns)
            for faces, columns in zip(box, (rows.population or rows).sides, strict=True)
        )
        *others, last = (words for side in (x, y) for _, words in side.values())
        observed, expected = (count.item() for count in box.counts(rows))
        across, up = ({label: part for label, (part, _) in side.items()} for side in (x, y))
        return cls(across, up, round(observed), expected, f"{', '.join(others)} and {last}")

    def in_words(self, adjusted: Iterable[Hashable]) -> str:
        """With a note if it lies in the values of a column that was seasonally ``adjusted``."""
        rows = f"{self.observed:,} row{'s' * (self.observed != 1)}"
        expected = about(self.expected, self.observed)
        note = ", in adjusted values" * bool({*adjusted} & {*self.x, *self.y})
        return f"{self.condition}: {rows}, against {expected} expected{note}"

    def __str__(self) -> str:
        return printable(self.in_words(()))


def about(expected: float, observed: float) -> str:
    """With enough digits to differ from what was observed."""
    if expected < 1:
        return np.format_float_positional(expected, 2, fractional=False, trim="-")
    return f"{expected:,.{int(expected < 10 or round(expected) == observed)}f}"


def extents(faces: Faces, columns: Columns) -> dict[Hashable, tuple[Extent, str]]:
    """By label. An interval says already that the number is not missing."""
    bounded = {columns[j].column.position for j in faces}
    return {
        column.label: extent(columns[j], bins)
        for j, bins in sorted(faces.items())
        if not (column := columns[j].column).is_indicator or column.owner not in bounded
    }


def extent(binned: Binned, bins: Mask) -> tuple[Extent, str]:
    """Some of a column's bins: as its values, and in words."""
    column, (least, greatest), places = binned.column, binned.ends, np.flatnonzero(bins)
    first, last = places[[0, -1]]
    if column.is_indicator and greatest[last]:
        return {None}, column.name
    if column.is_indicator or (binned.gap is not None and bins[binned.has_values].all()):
        return _any_value(column.source or column), f"{column.label} not missing"
    if column.levels or column.is_boolean:
        numbers = (
            least[places]
            if column.is_category
            else range(int(least[first]), int(greatest[last]) + 1)
        )
        labels = [*map(column.format, numbers)]
        words = " or ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))
        if len(labels) > 2 and not column.is_category:
            words = f"from {labels[0]} to {labels[-1]}"
        return {*map(column.value, numbers)}, f"{column.name} {words}"

    slack = SLACK * (float(greatest[last]) - float(least[first]))
    is_lowest, is_highest = first == 0, last == binned.size - 1
    low, start = _end(column, least[first], None if is_lowest else greatest[first - 1], slack, -1)
    high, stop = _end(column, greatest[last], None if is_highest else least[last + 1], slack, 1)
    if least[first] == greatest[last]:
        words = start
    elif column.kind == "time" or is_lowest == is_highest:
        words = f"from {start} to {stop}"
    else:
        words = f"at most {stop}" if is_lowest else f"at least {start}"
    return (low, high), f"{column.name} {words}"


def _any_value(column: Column) -> Extent:
    if column.levels or column.is_boolean:
        return {*map(column.value, range(len(column.levels) or 2))}
    ends = {"time": np.add(CALENDAR, [1, -1]), "duration": [-LONGEST, LONGEST]}
    low, high = (
        column.value(end - column.origin) for end in ends.get(column.kind, [-np.inf, np.inf])
    )
    return low, high


def _end(column: Column, number: Any, beyond: Any, slack: float, way: int) -> tuple[Any, str]:
    """An interval's end as a value and in words. ``beyond`` is the next number outside it."""
    is_time = column.kind in ("time", "duration")
    exact = Decimal(number.item()) + Decimal(column.origin)
    room = abs(Decimal(beyond.item()) - Decimal(number.item())) if beyond is not None else np.inf
    rounding = ROUND_FLOOR if way < 0 else ROUND_CEILING
    if is_time:  # Python's times have whole microseconds, which floats may just miss
        is_whole = abs(exact - round(exact, 6)) <= 2 * np.spacing(abs(float(exact)))
        exact, steps = exact.quantize(TIME_STEPS[-1], None if is_whole else rounding), TIME_STEPS
    else:
        steps = [Decimal(10) ** (exact.adjusted() + 1 - digits) for digits in range(1, 16)]
    ends = ((exact / step).to_integral_value(rounding) * step for step in steps)
    allowed = min(slack, 0.99 * float(room))
    # A number that is short already, like 0.1, is left as the float that it is.
    is_short = not is_time and not column.origin and len(str(number).strip("-0.")) < 6
    end = exact if is_short else next((e for e in ends if abs(e - exact) <= allowed), exact)
    if is_time:
        value = column.value(float(end - Decimal(column.origin)))
        return value, _time_in_words(value)
    if end == end.to_integral_value() and (abs(end) < 1e15 or number.dtype.kind in "iu"):
        return int(end), str(int(end))
    return float(end), str(number) if end == exact and not column.origin else str(float(end))


def _time_in_words(value: Any) -> str:
    if not isinstance(value, dt.datetime):
        return str(value).removesuffix(", 0:00:00")
    words = value.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
    return f"{words} {value.tzname() or ''}".strip()
