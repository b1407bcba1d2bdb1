"""One more pass over a stream tallies all its rows by the bins of a few columns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.observations import MAX_CELLS, Observations
from fsic.read.sample import Sample
from fsic.read.stream import Schema, Stream
from fsic.runtime.arrays import Floats, Indices
from fsic.runtime.workers import Workers


class _Tally(NamedTuple):
    counts: Indices
    #: For each column and bin, its least and greatest number.
    least: list[Floats]
    greatest: list[Floats]

    def merged(self, other: "_Tally") -> "_Tally":
        least = [*map(np.minimum, self.least, other.least)]
        return _Tally(
            self.counts + other.counts, least, [*map(np.maximum, self.greatest, other.greatest)]
        )


def with_population(sample: Observations, stream: Stream) -> Observations:
    """The stream's sample in few enough bins, with the tally of all rows."""
    x, y = sample.x[: 2 + (len(sample.y) == 1)], sample.y[: 2 + (len(sample.x) == 1)]
    columns = [*x, *y]
    while prod(sizes := [column.size for column in columns]) > MAX_CELLS:
        j = int(np.argmax(sizes))
        columns[j] = columns[j].coarsened(int(0.7 * sizes[j]))
    sample = replace(sample, x=columns[: len(x)], y=columns[len(x) :])
    bins = [replace(column, codes=np.zeros(0, np.uint8)) for column in columns]
    schemas = [
        schema._replace(columns=tuple(binned.column for binned in side))
        for schema, side in ((stream.x, x), (stream.y, y))
    ]
    with Workers() as workers:
        tally = stream.parts.fold(partial(_tally, schemas, bins), _Tally.merged, workers)
    bins = [
        binned if binned.column.is_category else replace(binned, ends=np.array(ends))
        for binned, *ends in zip(bins, tally.least, tally.greatest, strict=True)
    ]
    return replace(sample, population=sample.of_tally(tally.counts, bins))


def _tally(schemas: Sequence[Schema], bins: Sequence[Binned], index: int, part: Sample) -> _Tally:
    tables = (schema.of(table) for schema, table in zip(schemas, (part.x, part.y), strict=True))
    vectors = [table.values(column).astype(float) for table in tables for column in table.columns]
    codes = [binned.encode(numbers) for binned, numbers in zip(bins, vectors, strict=True)]
    gaps = [part.x.missing] * len(schemas[0].columns) + [part.y.missing] * len(schemas[1].columns)
    for j, (binned, missing) in enumerate(zip(bins, gaps, strict=True)):
        if binned.gap is not None and (rows := missing.get(binned.column.position)) is not None:
            codes[j][rows], vectors[j][rows] = binned.gap, binned.ends[0, binned.gap]
    shape = [binned.size for binned in bins]
    least, greatest = ([binned.ends[k].astype(float) for binned in bins] for k in (0, 1))
    for j, numbers in enumerate(vectors):
        np.minimum.at(least[j], codes[j], numbers)
        np.maximum.at(greatest[j], codes[j], numbers)
    counts = np.bincount(np.ravel_multi_index(codes, shape), minlength=prod(shape))
    return _Tally(counts.reshape(shape), least, greatest)
