"""Sign flips of a stream, in which every row is a unit and never leaves its part."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import cast

import numpy as np

from fsic.features.blocks import Side
from fsic.features.cells import Cells
from fsic.features.margins import Margin, encode
from fsic.read.parts import Parts
from fsic.read.sample import Sample
from fsic.read.stream import Schema
from fsic.read.table import Table
from fsic.resample.buckets import BUCKETS, BucketSums, bucket_sums
from fsic.resample.flips import SignFlips
from fsic.resample.products import CrossProducts
from fsic.resample.scheme import Job
from fsic.resample.tiles import Span
from fsic.runtime.arrays import Features
from fsic.runtime.workers import Workers


@dataclass(frozen=True, eq=False)
class StreamedSide:
    """What a worker needs to turn a part's rows into features."""

    schema: Schema
    margins: list[Margin]
    side: Side
    #: The stream's rows.
    n: int

    def features(self, table: Table) -> Features:
        codes = encode(self.schema.of(table), self.margins)
        if cells := self._cells:
            return cells.features(cells.of_rows(codes))
        return partial(self.side.on, codes)

    @cached_property
    def _cells(self) -> Cells | None:
        """Each worker makes its own, for all of its parts."""
        return Cells.of(self.side, self.margins, self.n)


@dataclass(frozen=True, eq=False)
class StreamedFlips(SignFlips):
    """The job's products, ``held`` and ``units`` are those of the stream's sample."""

    parts: Parts
    #: The driver fills these in, once it has fitted the features.
    sides: Sequence[StreamedSide] = ()

    bound_df = np.inf
    # A few rows that share a rare value tie with many flips, however unlikely they are.
    bound_rank = 1.0

    def bucket_sums(self, job: Job, lag: int) -> BucketSums:
        spans, seed = cast(CrossProducts, job.products).spans, int(job.rng.integers(2**63))
        return self.parts.fold(
            partial(_sums, self.sides, spans, seed), BucketSums.merged, job.workers
        )


def _sums(
    sides: Sequence[StreamedSide], spans: Sequence[Span], seed: int, index: int, part: Sample
) -> BucketSums:
    # Each row picks its bucket. Equal shares of each part would hide how sorted parts differ.
    buckets = np.random.default_rng([seed, index]).integers(BUCKETS, size=part.n)
    products = CrossProducts(sides[0].features(part.x), sides[1].features(part.y), spans)
    return bucket_sums(products, np.tile(np.arange(part.n), (2, 1)), buckets, BUCKETS, Workers(1))
