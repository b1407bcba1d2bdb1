"""What the explorer edits, as an immutable value, so that undo is a list of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fsic.inputs.axis import Axis
from fsic.kernels.probe import Probe
from fsic.runtime.arrays import Floats

MOST_LOCATIONS = 20


@dataclass(frozen=True, eq=False)
class SideState:
    probe: Probe
    #: The probe's column that is on the map.
    shown: int = 0

    @property
    def axis(self) -> Axis:
        return self.probe.axes[self.shown]

    @property
    def values(self) -> Floats:
        return self.probe.centres[:, self.shown]

    @property
    def width(self) -> float:
        return float(self.probe.widths[self.shown])

    def with_centres(self, centres: Floats) -> Self:
        return replace(self, probe=replace(self.probe, centres=centres))

    def with_width(self, width: float) -> Self:
        widths = self.probe.widths.copy()
        widths[self.shown] = width
        return replace(self, probe=replace(self.probe, widths=widths))

    def along(self, location: int, values: Floats) -> Floats:
        """Copies of a location that differ only in the shown column."""
        centres = np.repeat(self.probe.centres[location : location + 1], len(values), axis=0)
        centres[:, self.shown] = values
        return centres

    def moved(self, location: int, value: float) -> Self:
        centres = self.probe.centres.copy()
        centres[location, self.shown] = value
        return self.with_centres(centres)

    def showing(self, axis: Axis, values: Floats, width: float, keep: bool) -> Self:
        """Show a column. One that the kernels ignored joins, or replaces, the one shown."""
        probe = self.probe
        if axis in probe.axes:
            return replace(self, shown=probe.axes.index(axis))
        kept = [j for j in range(len(probe.axes)) if keep or j != self.shown]
        axes = (*(probe.axes[j] for j in kept), axis)
        centres = np.column_stack([probe.centres[:, kept], values])
        widths = np.append(probe.widths[kept], width)
        return type(self)(Probe(axes, centres, widths, probe.kernel), shown=len(kept))


@dataclass(frozen=True, eq=False)
class State:
    x: SideState
    y: SideState
    gamma: float

    def __len__(self) -> int:
        return len(self.x.values)

    @property
    def sides(self) -> tuple[SideState, SideState]:
        return self.x, self.y

    def with_probes(self, x: Probe, y: Probe) -> Self:
        a, b = (
            SideState(probe, probe.axes.index(side.axis) if side.axis in probe.axes else 0)
            for side, probe in ((self.x, x), (self.y, y))
        )
        return replace(self, x=a, y=b)

    def with_side(self, side: int, new: SideState) -> Self:
        return replace(self, y=new) if side else replace(self, x=new)

    def moved(self, location: int, v: float, w: float) -> Self:
        return replace(self, x=self.x.moved(location, v), y=self.y.moved(location, w))

    def taking(self, locations: list[int]) -> Self:
        x, y = (side.with_centres(side.probe.centres[locations]) for side in self.sides)
        return replace(self, x=x, y=y)

    def without(self, location: int) -> Self:
        return self.taking([j for j in range(len(self)) if j != location])

    def with_gamma(self, gamma: float) -> Self:
        return replace(self, gamma=gamma)

    def adding(self, like: int, v: float, w: float) -> Self:
        return self.taking([*range(len(self)), like]).moved(len(self), v, w)
