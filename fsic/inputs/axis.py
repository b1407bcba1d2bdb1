"""What a column is, apart from its values."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

Kind: TypeAlias = Literal["number", "time", "duration", "ordered", "category"]


@dataclass(frozen=True)
class Axis:
    """A column's name and kind.

    A column's *numbers* are its values in the data's units: seconds since 1970 (UTC) for times,
    seconds for durations, and positions in ``levels`` for ordered and unordered categories.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    #: False where fsic made the name up, as for a bare array.
    named: bool = True
    #: Where the column stands in the user's table.
    position: int = 0
    #: Taken off integers that floats could not tell apart; a number plus this is the true value.
    origin: float = 0.0

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    def span(self, size: float) -> str:
        """A distance along the column, such as a width."""
        return Axis("", "duration" if self.kind in ("time", "duration") else "number").label(size)

    def label(self, number: float, resolution: float = 0.0) -> str:
        """A number as the user would write it, with enough digits to show ``resolution``."""
        value = float(number) + self.origin
        if self.levels:
            return self.levels[int(np.clip(round(value), 0, len(self.levels) - 1))]
        if self.kind == "time" and abs(value) < 1e15:  # beyond that, no calendar applies
            day, _, clock = str(np.datetime64(round(value), "s")).partition("T")
            return day if resolution >= 86_400 or clock == "00:00:00" else f"{day} {clock} UTC"
        if self.kind == "duration":
            units = (("days", 86_400), ("hours", 3_600), ("minutes", 60))
            unit, size = next((u for u in units if abs(value) >= 2 * u[1]), ("seconds", 1))
            return f"{value / size:.3g} {unit}"
        magnitude = max(abs(value), 1e-300)
        whole_digits = int(np.log10(magnitude)) + 1 if magnitude < 1e9 else 0
        needed = int(np.log10(magnitude / resolution)) + 2 if 0 < resolution < magnitude else 0
        return f"{value:.{min(max(3, whole_digits, needed), 15)}g}"
