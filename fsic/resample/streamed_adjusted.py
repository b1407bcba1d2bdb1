"""Covariates on a stream: one pass fits the last regression, and a second sums the products."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from fsic.read.parts import Parts
from fsic.read.sample import Sample
from fsic.read.stream import Schema
from fsic.resample.adjusted import RowSums, StudentisedFlips
from fsic.resample.buckets import BUCKETS
from fsic.resample.scheme import Job
from fsic.resample.tiles import Span
from fsic.residualise.covariates.adjustment import Adjustment, normal_equations
from fsic.residualise.covariates.pair import Expansion, ModelFeatures
from fsic.residualise.covariates.scales import Data, columns_of
from fsic.residualise.covariates.smoother import BATCH_ROWS
from fsic.runtime.arrays import Floats, slices


class PartReader(NamedTuple):
    """What a worker needs to turn a part's rows into features."""

    #: Of x, y and z.
    schemas: Sequence[Schema]
    features: ModelFeatures

    def batches(self, part: Sample) -> Iterator[Expansion]:
        tables = zip(self.schemas, (part.x, part.y, part.others["given"]), strict=True)
        data = Data._make(columns_of(schema.of(table)) for schema, table in tables)
        return (self.features(data.take(rows)) for rows in slices(part.n, BATCH_ROWS))

    def equations(self, index: int, part: Sample) -> Floats:
        return sum(map(normal_equations, self.batches(part)), np.zeros(1))

    def sums(
        self, adjustment: Adjustment, spans: Sequence[Span], seed: int, index: int, part: Sample
    ) -> RowSums:
        rng = np.random.default_rng([seed, index])
        residuals = (adjustment(rows, int(rng.integers(2**63))) for rows in self.batches(part))
        return reduce(RowSums.merged, (RowSums.of(rows, spans, BUCKETS, rng) for rows in residuals))


@dataclass(frozen=True, eq=False)
class StreamedStudentisedFlips(StudentisedFlips):
    """The job's products, ``held`` and ``units`` are those of the stream's sample."""

    parts: Parts
    reader: PartReader

    def row_sums(self, spans: Sequence[Span], job: Job) -> RowSums:
        sums = partial(self.reader.sums, self.held.adjustment, spans, int(job.rng.integers(2**63)))
        total: RowSums = self.parts.fold(sums, RowSums.merged, job.workers)
        return total
