"""Colour scales whose low end is transparent, so that they suit light and dark themes alike."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from fsic.runtime.arrays import Floats

#: The scale reaches at least so many times as far as noise does, which therefore stays faint.
NOISE_ROOM = 2.2


class Scale(NamedTuple):
    low: float
    high: float
    diverging: bool = False

    @classmethod
    def of(cls, values: Floats, diverging: bool, noise: float | None) -> "Scale":
        least = 0.0 if diverging or noise is None else float(values.min())
        high = max(
            float(np.abs(values).max()), least + NOISE_ROOM * ((noise or 0) - least), least + 1e-12
        )
        return cls(-high if diverging else least, high, diverging)

    def place(self, values: Any) -> Floats:
        return np.clip((values - self.low) / (self.high - self.low), 0, 1)

    def colours(self, values: Floats) -> Floats:
        places = self.place(values)
        if self.diverging:
            strength = np.abs(2 * places - 1)
            colours = colormaps["RdBu_r"](0.5 + np.sign(places - 0.5) * (0.24 + 0.14 * strength))
        else:
            strength, colours = places, colormaps["plasma_r"](0.1 + 0.55 * places)
        colours[..., 3] = 0.9 * strength**0.9
        return colours

    def legend(self, title: str, noise: float | None = None) -> dict[str, Any]:
        ticks = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(self.low, self.high))
        ticks = ticks[(self.low <= ticks) & (ticks <= self.high)].round(14)
        ramp = self.colours(np.linspace(self.low, self.high, 21))
        return {
            "title": title,
            "stops": [to_hex(colour, keep_alpha=True) for colour in ramp],
            "ticks": [[float(self.place(tick)), f"{tick + 0.0:.6g}"] for tick in ticks],
            "noise": None if noise is None else self.place(np.array([-noise, noise])).tolist(),
        }
