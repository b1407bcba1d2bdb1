"""The JSON format of saved locations."""

import json
from collections.abc import Sequence
from datetime import UTC
from typing import Any, TypeAlias, get_args

import numpy as np

from fsic.read.table import Column, Kind, Table
from fsic.runtime.arrays import Floats
from fsic.runtime.checks import check_choice

FORMAT, VERSION = "fsic.locations", 1
TYPES = {"name": str, "named": bool, "kind": str, "levels": list, "values": list}

#: A side's columns, its points, and a width for every column.
Points: TypeAlias = tuple[tuple[Column, ...], Floats, Floats]


class NewerFormatError(ValueError):
    """Nothing is wrong with the file, but a later fsic wrote it."""


def encode(sides: Sequence[Points], kernel: str) -> str:
    x, y = (list(map(_entry, columns, points.T, widths)) for columns, points, widths in sides)
    return json.dumps({"format": FORMAT, "version": VERSION, "kernel": kernel, "x": x, "y": y})


def decode(text: str | bytes) -> tuple[Table, Table, list[float], list[float], str]:
    """The arguments of ``Locations``."""
    saved = json.loads(text)
    if saved["format"] != FORMAT:
        raise ValueError(f"the format is {saved['format']!r}")
    if isinstance(version := saved["version"], int) and version > VERSION:
        raise NewerFormatError(
            f"These locations have format version {version}, and this fsic reads version "
            f"{VERSION}. Upgrade fsic to open them."
        )
    if version != VERSION:
        raise ValueError(f"the version is {version!r}")
    x, y = saved["x"], saved["y"]
    return _table(x), _table(y), [*map(_width, x)], [*map(_width, y)], saved["kernel"]


def _entry(column: Column, values: Floats, width: float) -> dict[str, Any]:
    return {
        "name": column.name,
        "named": column.named,
        "kind": column.kind,
        "levels": column.levels,
        "width": float(width) if np.isfinite(width) else None,
        "values": values.tolist(),
    }


def _table(entries: list[dict[str, Any]]) -> Table:
    columns = tuple(_column(entry, j) for j, entry in enumerate(entries))
    values = np.array([[*map(_number, entry["values"])] for entry in entries]).T
    if values.ndim != 2 or not np.isfinite(values).all():
        raise ValueError("a location is not a finite number")
    return Table(columns, values)


def _column(entry: dict[str, Any], position: int) -> Column:
    for key, kind in TYPES.items():
        if not isinstance(entry[key], kind):
            raise TypeError(f"a column's {key!r} is {entry[key]!r}")
    check_choice("kind", entry["kind"], get_args(Kind))
    levels = tuple(entry["levels"])
    column = Column(entry["name"], entry["kind"], levels, entry["named"], position, zone=UTC)
    needs_levels = column.kind in ("category", "ordered")
    if bool(levels) != needs_levels or not all(isinstance(level, str) for level in levels):
        raise ValueError(f"column {column.name!r} has levels that do not suit its kind")
    if column.is_category and not set(entry["values"]) <= set(range(len(levels))):
        raise ValueError(f"column {column.name!r} refers to a level that it lacks")
    return column


def _width(entry: dict[str, Any]) -> float:
    return np.inf if entry["width"] is None else _number(entry["width"])


def _number(value: Any) -> float:
    if not isinstance(value, int | float):
        raise TypeError(f"{value!r} is not a number")
    return float(value)
