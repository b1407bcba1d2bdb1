"""What a result holds beyond its p-value. What takes time is worked out when first asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fsic.explain.boxes import Box, inside
from fsic.explain.crosscut import Crosscut, others
from fsic.explain.dependence import Dependence
from fsic.explain.description import Description
from fsic.explain.information import Effect
from fsic.explain.kept import Kept
from fsic.explain.region import Region
from fsic.explain.tuning import tune
from fsic.locations.binding import unbind
from fsic.locations.locations import Locations
from fsic.read.sample import Sample
from fsic.read.table import Column
from fsic.runtime.arrays import Indices
from fsic.runtime.workers import Workers

#: What a pickle holds in place of the rows.
DESCRIBED = ("columns", "effect", "region", "regions", "direction", "changes", "crosscut")


@dataclass(frozen=True, eq=False)
class Finding:
    dependence: Dependence
    #: One row with all of the user's columns.
    template: Sample
    #: Both sides, the rows of each that they keep as dots, and a function that describes them.
    kept: tuple[Kept, Kept]
    dots: Indices
    describe: Callable[[Kept, Kept], Description]
    n_locations: int = 10
    kernel: str = "gaussian"
    #: The locations that were tested, if any were.
    tested: Locations | None = None

    @cached_property
    def locations(self) -> Locations:
        if self.tested is not None:
            return self.tested
        with Workers(1):
            x, y, _ = tune(self.dependence.for_search(), self.n_locations, self.kernel)
        return unbind(x, y, self.template)

    @cached_property
    def columns(self) -> list[dict[Column, float]]:
        return self._description.columns

    @cached_property
    def effect(self) -> Effect:
        return self._description.effect

    @cached_property
    def region(self) -> Region | None:
        return self._description.region

    @cached_property
    def regions(self) -> tuple[Region, ...]:
        return self._description.regions

    @cached_property
    def direction(self) -> str | None:
        return self._description.direction

    @cached_property
    def changes(self) -> tuple[str, ...]:
        return self._description.changes

    @cached_property
    def crosscut(self) -> Crosscut:
        rows = self._description.leading
        # Rows that are exactly as expected have no region, and are shown whole.
        box = self._description.box or Box(*({0: np.ones(c[0].size, bool)} for c in rows.sides))
        sides = list(zip(box, rows.sides, self.kept, self.dots, strict=True))
        x, y = (kept.dots_of(columns[min(faces)].column) for faces, columns, kept, _ in sides)
        shown = [
            inside(others(faces) | {min(faces): columns[min(faces)].has_values}, columns)[dots]
            for faces, columns, _, dots in sides
        ]
        return Crosscut.of(box, rows, (x, y), shown[0] & shown[1])

    @cached_property
    def _description(self) -> Description:
        return self.describe(*self.kept)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in DESCRIBED} | vars(self)
        return {k: v for k, v in state.items() if k not in ("kept", "describe", "_description")}
