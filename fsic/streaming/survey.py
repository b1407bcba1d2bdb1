"""A first pass over the parts: count the rows, and draw the samples that margins come from."""

from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from fsic.inputs.axis import Axis
from fsic.inputs.inspection import is_autocorrelated, warn_of_row_order
from fsic.inputs.sample import MIN_ROWS, Sample
from fsic.inputs.table import Table
from fsic.runtime.arrays import Floats, Indices
from fsic.streaming.parts import SMALL, Parts

SAMPLE_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class Survey:
    n: int
    #: The complete rows in each part.
    sizes: list[int]
    paired: Sample
    #: Rows of y drawn apart from those of x, so that what is fitted says nothing of the pairing.
    y: Table


class _Part(NamedTuple):
    n: int
    n_dropped: int
    is_autocorrelated: bool = False
    #: The paired rows of x and y, the other rows of y, and the extreme rows of x and y.
    drawn: tuple[Table, ...] = ()


def survey(parts: Parts, seed: int) -> Survey:
    found: list[_Part] = parts.fold(partial(_draw, sum(parts.sizes), seed), add)
    sizes, n_dropped = [part.n for part in found], sum(part.n_dropped for part in found)
    drawn = [part.drawn for part in found if part.drawn]
    if sum(tables[0].n for tables in drawn) < MIN_ROWS:
        raise ValueError(
            f"Only {sum(sizes):,} rows are left after dropping {n_dropped:,} with missing values."
        )
    if np.average([part.is_autocorrelated for part in found], weights=sizes) > 0.5:
        warn_of_row_order()
    x, y, apart, x_ends, y_ends = zip(*drawn, strict=True)
    x_axes, y_axes = _common_axes(x + x_ends), _common_axes(y + apart + y_ends)
    paired = Sample(_joined(x, x_ends, x_axes), _joined(y, y_ends, y_axes), n_dropped=n_dropped)
    return Survey(sum(sizes), sizes, paired, _joined(apart, y_ends, y_axes))


def conformed(table: Table, axes: tuple[Axis, ...]) -> Table:
    """A part's columns as numbers of the whole's axes. Levels that those lack count as the last."""
    own, columns = {axis.position: axis for axis in table.axes}, {}
    for axis in axes:
        source = own[axis.position]
        if source.kind != axis.kind:
            raise TypeError(
                f"Column {axis.name!r} is of kind {axis.kind!r} in some parts and "
                f"{source.kind!r} in others. Give it one type."
            )
        if axis.levels:
            code = {level: j for j, level in enumerate(axis.levels)}
            codes = np.array([code.get(level, len(code) - 1) for level in source.levels])
            columns[axis.position] = codes[table.values(source).astype(int)]
        else:
            numbers = table.select([source]).host_numbers()[:, 0]
            columns[axis.position] = numbers + (source.origin - axis.origin)
    return Table(axes, columns)


def _draw(total: int, seed: int, index: int, sample: Sample) -> list[_Part]:
    if not sample.n:
        return [_Part(0, sample.n_dropped)]
    rng = np.random.default_rng([seed, 0, index])
    wanted = min(SMALL, SAMPLE_VALUES // (len(sample.x.axes) + len(sample.y.axes)))
    count = rng.binomial(sample.n, min(1, wanted / total))
    rows, apart = (rng.choice(sample.n, count, replace=False) for _ in range(2))
    drawn: list[tuple[Table, Indices]] = [(sample.x, rows), (sample.y, rows), (sample.y, apart)]
    drawn += [(table, _extreme_rows(table)) for table in (sample.x, sample.y)]
    drifts = is_autocorrelated(sample.x) and is_autocorrelated(sample.y)
    tables = tuple(_trimmed(table.snapshot(rows)) for table, rows in drawn)
    return [_Part(sample.n, sample.n_dropped, drifts, tables)]


def _extreme_rows(table: Table) -> Indices:
    columns = (table.values(axis) for axis in table.axes)
    return np.unique([end for column in columns for end in (column.argmin(), column.argmax())])


def _trimmed(table: Table) -> Table:
    """Without the levels that its rows do not use."""
    axes = (
        replace(a, levels=tuple(a.levels[code] for code in np.unique(table.values(a))))
        if a.is_category
        else a
        for a in table.axes
    )
    return conformed(table, tuple(axes)) if table.n else table


def _common_axes(tables: tuple[Table, ...]) -> tuple[Axis, ...]:
    return tuple(
        replace(
            versions[0],
            levels=tuple(dict.fromkeys(level for axis in versions for level in axis.levels)),
            origin=min(axis.origin for axis in versions),
        )
        for versions in zip(*(table.axes for table in tables if table.n), strict=True)
    )


def _joined(
    tables: tuple[Table, ...], extremes: tuple[Table, ...], axes: tuple[Axis, ...]
) -> Table:
    def columns(pieces: tuple[Table, ...]) -> dict[int, Floats]:
        alike = [conformed(piece, axes) for piece in pieces if piece.n]
        return {
            axis.position: np.concatenate([piece.values(axis) for piece in alike]) for axis in axes
        }

    joined, ends = columns(tables), columns(extremes)
    for position, values in joined.items():
        # A column that varies must do so in the sample too, however rare its other values are.
        if values.min() == values.max():
            values[0] = ends[position][np.abs(ends[position] - values[0]).argmax()]
    return Table(axes, joined)
