"""A result's finding as plain data, which R keeps and can draw without Python."""

import datetime as dt
from typing import Any

import numpy as np

from fsic.engine.result import Result
from fsic.explain.region import Extent, Region
from fsic.plots.picture import Picture
from fsic.plots.scales import SECONDS, Scale
from fsic.plots.text import shortened
from fsic.read.r import encode
from fsic.read.table import EPOCH, Column
from fsic.runtime.arrays import Floats

CORNERS = ("left", "right", "bottom", "top")


def finding_for_r(result: Result, confidence_level: float) -> dict[str, Any]:
    assert result.finding is not None
    at, columns = result.finding.locations, result.finding.columns
    v, w = (
        [
            encode(column, values) | {"width": float(width)}
            for column, values, width in zip(side, points.T, widths, strict=True)
            if np.isfinite(width)
        ]
        for side, points, widths in at.sides()
    )
    return {
        "effect_size": result.effect_size,
        "conf_int": np.array(result.confidence_interval(confidence_level)),
        "conf_level": confidence_level,
        "component_statistic": result.component_statistic,
        "where": result.where,
        "direction": result.direction,
        "regions": [_region(region, [*columns[0], *columns[1]]) for region in result.regions],
        "x_columns": list(result.x_columns),
        "y_columns": list(result.y_columns),
        "locations": {"v": v, "w": w, "kernel": at.kernel},
        "picture": _picture(Picture.of_result(result, has_asinh=False)),
    }


def _region(region: Region, columns: list[Column]) -> dict[str, Any]:
    def extent(label: Any, values: Extent) -> dict[str, Any]:
        column = next(column.source or column for column in columns if column.label == label)
        if column.levels or None in values:
            levels = {"values": sorted({*values} - {None}, key=str), "missing": None in values}
            return {"name": str(label), "kind": "levels"} | levels
        return _held_as(column) | {"name": str(label), "values": sorted(map(_number, values))}

    x, y = ([extent(*item) for item in side.items()] for side in (region.x, region.y))
    counts = {"observed": float(region.observed), "expected": region.expected}
    return {"x": x, "y": y, "condition": region.condition} | counts


def _number(value: Any) -> float:
    """With times in seconds. Those without a zone are in UTC."""
    if isinstance(value, dt.datetime):
        value = value.replace(tzinfo=value.tzinfo or dt.UTC) - EPOCH
    elif isinstance(value, dt.date):
        value -= EPOCH.date()
    return value.total_seconds() if isinstance(value, dt.timedelta) else float(value)


def _held_as(column: Column) -> dict[str, str]:
    kind = "logical" if column.is_boolean else "date" if column.is_date else column.kind
    return {"kind": kind, "zone": str(column.zone or "UTC")}


def _picture(picture: Picture) -> dict[str, Any]:
    x, y = (SECONDS["days"] if scale.column.is_date else 1 for scale in (picture.x, picture.y))

    def frame(names: tuple[str, ...], rows: Floats) -> dict[str, Floats]:
        return dict(zip(names, np.ascontiguousarray(rows.T), strict=True))

    tiles = np.column_stack(
        [picture.tiles / [x, x, y, y], picture.middles / [x, y], picture.residuals]
    )
    return {
        "title": picture.title,
        "caption": picture.caption,
        "x": _scale(picture.x, x),
        "y": _scale(picture.y, y),
        "tiles": frame((*CORNERS, "x", "y", "residual"), tiles),
        "limit": picture.limit,
        "texts": picture.texts,
        "outlines": frame(CORNERS, picture.outlines / [x, x, y, y]),
        "dots": frame(("x", "y"), picture.dots / [x, y]),
    }


def _scale(scale: Scale, unit: float) -> dict[str, Any]:
    return _held_as(scale.column) | {
        "title": scale.title,
        "limits": np.array([scale.spans.min(), scale.spans.max()]) / unit,
        "is_log": scale.kind == "log",
        "ticks": scale.ticks,
        "labels": shortened(scale.labels, 20),
    }
