"""Test locations in the data's units."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from fsic.locations import saved
from fsic.locations.basis import KERNELS
from fsic.read.containers import read
from fsic.read.sample import levels_by_appearance
from fsic.read.table import Column
from fsic.read.text import with_text_parsed
from fsic.runtime.arrays import Floats
from fsic.runtime.checks import check_choice
from fsic.runtime.console import printable


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Locations:
    """J pairs of points (v, w) at which the joint distribution is compared with its margins.

    Parameters
    ----------
    v, w
        J × dx and J × dy, in the data's units, in any form that x and y may take. A flat list
        holds J locations in one column. Data frames carry names, dates and category levels.
    width_x, width_y
        The kernels' σ: one number, or one per column. An infinite width ignores its column.
        Times are in seconds; different levels of a category lie 1 apart.
    kernel
        ``"gaussian"``, exp(-d²/2), or ``"imq"``, (1 + d²)^(-1/2), where d = |x - v| / σ.

    Attributes
    ----------
    v, w
        Read-only float matrices. Times are seconds since 1970 (UTC), and a category is a
        position in the ``levels`` of its entry in ``x_axes`` or ``y_axes``.

    Examples
    --------
    >>> at = Locations(v=[0.0, 1.5], w=[2.0, 3.0], width_x=1.0, width_y=0.5)
    >>> Locations.from_json(at.to_json()) == at
    True
    """

    v: Floats
    w: Floats
    width_x: Floats
    width_y: Floats
    kernel: str
    x_axes: tuple[Column, ...]
    y_axes: tuple[Column, ...]

    def __init__(
        self, v: Any, w: Any, width_x: Any, width_y: Any, kernel: str = "gaussian"
    ) -> None:
        check_choice("kernel", kernel, KERNELS)
        (v, x_axes), (w, y_axes) = read_points(v, "v", "x"), read_points(w, "w", "y")
        if len(v) != len(w) or not len(v):
            raise ValueError(
                f"v has {len(v)} rows and w has {len(w)}. Give each one row per location."
            )
        width_x = read_widths(width_x, "width_x", len(x_axes))
        width_y = read_widths(width_y, "width_y", len(y_axes))
        vars(self).update(v=v, w=w, width_x=width_x, width_y=width_y)
        vars(self).update(kernel=kernel, x_axes=x_axes, y_axes=y_axes)

    def __len__(self) -> int:
        return len(self.v)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Locations) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        cells = [["", *map(str, range(1, len(self) + 1)), "width"]]
        for columns, points, widths in self.sides():
            for column, values, width in zip(columns, points.T, widths, strict=True):
                if np.isfinite(width):
                    labels = [column.format(value, width / 10) for value in values]
                    cells.append([column.name, *labels, column.format_span(width)])
        if len(cells) > 11:
            cells[10:-1] = [["..."] * len(cells[0])]
        padded = [[cell.rjust(max(map(len, texts))) for cell in texts] for texts in cells]
        heading = f"{len(self)} test location{'s' * (len(self) > 1)} ({self.kernel} kernel)"
        rows = ("  ".join(row) for row in zip(*padded, strict=True))
        return printable("\n".join([heading, *rows]))

    def to_json(self) -> str:
        """The locations as versioned JSON. An infinite width is written as null."""
        return saved.encode(self.sides(), self.kernel)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what ``to_json`` wrote."""
        try:
            return cls(*saved.decode(text))
        except saved.NewerFormatError:
            raise
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
            cause = f"the entry {error} is missing" if isinstance(error, KeyError) else error
            message = f"These are not saved fsic locations, or are damaged: {cause}"
            raise ValueError(message) from None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the locations to a JSON file."""
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read locations that ``save`` wrote."""
        return cls.from_json(Path(path).read_bytes())

    def sides(self) -> list[saved.Points]:
        """For x and then y: the columns, the points, and a width for every column."""
        return [
            (self.x_axes, self.v, np.broadcast_to(self.width_x, len(self.x_axes))),
            (self.y_axes, self.w, np.broadcast_to(self.width_y, len(self.y_axes))),
        ]


def read_points(points: Any, argument: str, side: str) -> tuple[Floats, tuple[Column, ...]]:
    table = read(points, argument).checked()
    if table.missing:
        raise ValueError(f"{argument} has missing values. Give every location a full row.")
    table = with_text_parsed(levels_by_appearance(table) if isinstance(table.data, dict) else table)
    values = table.host_numbers() + [column.origin for column in table.columns]
    values.flags.writeable = False
    names = (c.name if c.named else c.name.replace(argument, side, 1) for c in table.columns)
    return values, tuple(replace(c, label=next(names), origin=0.0) for c in table.columns)


def read_widths(widths: Any, argument: str, count: int) -> Floats:
    try:
        values = np.array(widths, dtype=float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if values.shape not in ((), (1,), (count,)) or not (values > 0).all() or np.isinf(values).all():
        raise ValueError(
            f"{argument} must be one positive number, or one for each of the {count} columns, "
            f"not all infinite; got {widths!r}."
        )
    values.flags.writeable = False
    return values
