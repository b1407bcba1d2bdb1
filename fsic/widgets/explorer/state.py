"""What the explorer edits, as an immutable value, so that undo is a list of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fsic.locations.basis import RadialBasis
from fsic.read.table import Column
from fsic.runtime.arrays import Floats

MAX_LOCATIONS = 20


@dataclass(frozen=True, eq=False)
class SideState:
    """The kernel uses the ``home`` columns. While the map shows another, it uses that one alone.

    So a look at any column, and back, leaves the kernel as it was.
    """

    #: The locations and the width in every column that has been shown or used.
    known: RadialBasis
    home: frozenset[Column]
    #: The column on the map.
    column: Column

    @classmethod
    def of(cls, basis: RadialBasis, column: Column | None = None) -> Self:
        shown = column if column and column in basis.columns else basis.columns[0]
        return cls(basis, frozenset(basis.columns), shown)

    @cached_property
    def basis(self) -> RadialBasis:
        return self.on(self.home if self.column in self.home else [self.column])

    @property
    def off_map(self) -> list[Column]:
        return [column for column in self.basis.columns if column != self.column]

    @property
    def values(self) -> Floats:
        return self.known.centres[:, self._shown]

    @property
    def width(self) -> float:
        return float(self.known.widths[self._shown])

    def on(self, columns: Iterable[Column]) -> RadialBasis:
        """The kernels on some of the known columns, in the table's order."""
        known, columns = self.known, tuple(sorted(columns, key=lambda column: column.position))
        used = [known.columns.index(column) for column in columns]
        return RadialBasis(columns, known.centres[:, used], known.widths[used], known.kernel)

    def knowing(self, basis: RadialBasis) -> Self:
        """With the same locations' values and widths in these columns, whether new or not."""
        rest = self.on(set(self.known.columns) - set(basis.columns))
        centres, widths = np.hstack([rest.centres, basis.centres]), [*rest.widths, *basis.widths]
        known = RadialBasis(rest.columns + basis.columns, centres, np.array(widths), basis.kernel)
        return replace(self, known=known)

    def taking(self, locations: list[int]) -> Self:
        return replace(self, known=replace(self.known, centres=self.known.centres[locations]))

    def with_values(self, values: Floats) -> Self:
        return self.knowing(replace(self.on([self.column]), centres=values[:, None]))

    def with_width(self, width: float) -> Self:
        return self.knowing(replace(self.on([self.column]), widths=np.array([width])))

    def moved(self, location: int, value: float) -> Self:
        values = self.values.copy()
        values[location] = value
        return self.with_values(values)

    @property
    def _shown(self) -> int:
        return self.known.columns.index(self.column)


@dataclass(frozen=True, eq=False)
class State:
    x: SideState
    y: SideState
    gamma: float
    #: The names of the columns that are held fixed.
    held: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.x.values)

    @property
    def sides(self) -> tuple[SideState, SideState]:
        return self.x, self.y

    @property
    def has_off_map(self) -> bool:
        return bool(self.x.off_map or self.y.off_map)

    def is_like(self, other: "State") -> bool:
        """Whether both stand for the same test, whatever their maps show."""
        return (self.gamma, self.held) == (other.gamma, other.held) and all(
            (a.columns, a.kernel) == (b.columns, b.kernel)
            and np.array_equal(a.centres, b.centres)
            and np.array_equal(a.widths, b.widths)
            for a, b in ((self.x.basis, other.x.basis), (self.y.basis, other.y.basis))
        )

    def with_side(self, side: int, new: SideState) -> Self:
        return replace(self, y=new) if side else replace(self, x=new)

    def moved(self, location: int, v: float, w: float) -> Self:
        return replace(self, x=self.x.moved(location, v), y=self.y.moved(location, w))

    def taking(self, locations: list[int]) -> Self:
        return replace(self, x=self.x.taking(locations), y=self.y.taking(locations))

    def without(self, location: int) -> Self:
        return self.taking([j for j in range(len(self)) if j != location])

    def copying(self, location: int) -> Self:
        """With one more location, on top of this one."""
        return self.taking([*range(len(self)), location])
