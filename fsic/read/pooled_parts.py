"""Several samples as one stream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self

import numpy as np

from fsic.read.parts import Found, Job, Merge, Parts
from fsic.read.pooling import sample_labels, stacked
from fsic.read.sample import Sample, levels_by_appearance
from fsic.read.table import Column, Table
from fsic.read.text import with_text_parsed
from fsic.runtime.workers import Workers


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a sample has the columns to compare, and the covariates."""

    #: By the name that a ``Sample`` has for them: the first sample's columns, as they are pooled.
    pooled: dict[str, tuple[Column, ...]]
    #: For each sample, the place of each of those among its own columns.
    places: list[dict[str, list[int]]]
    #: The pooled positions that some sample has in single precision.
    singles: dict[str, set[int]]
    names: Sequence[str]

    def labelled(self, job: Job, k: int, index: int, part: Sample) -> Any:
        """Run a job on a part of the k-th sample."""
        tables = {role: self._taken(role, k, part.x) for role in self.pooled}
        labels = levels_by_appearance(sample_labels(self.names, np.full(part.n, k)))
        x = tables.pop("x")
        return job(index * len(self.names) + k, replace(part, x=x, y=labels, others=tables))

    def _taken(self, role: str, k: int, table: Table) -> Table:
        columns, data, missing = [], {}, {}
        for pooled, place in zip(self.pooled[role], self.places[k][role], strict=True):
            own, j = table.only(table.columns[place]), pooled.position
            if own.columns[0].is_text and not pooled.levels:
                own = with_text_parsed(own)
            kind = pooled.kind if own.columns[0].levels else own.columns[0].kind
            columns.append(
                replace(
                    own.columns[0], label=pooled.label, named=pooled.named, position=j, kind=kind
                )
            )
            (values,) = own.data.values()
            data[j] = values.astype(np.float32) if j in self.singles[role] else values
            if own.missing:
                (missing[j],) = own.missing.values()
        return Table(tuple(columns), data, missing)

    @classmethod
    def of(cls, roles: Mapping[str, Sequence[Table]], names: Sequence[str]) -> Self:
        """From each role's columns in the first rows of every sample."""
        pooled = {role: stacked(tables, names) for role, tables in roles.items()}
        places = [
            {role: [c.position for c in tables[k].columns] for role, tables in roles.items()}
            for k in range(len(names))
        ]
        singles = {
            role: {c.position for c in table.columns if table.values(c).dtype == np.float32}
            for role, table in pooled.items()
        }
        return cls({role: table.columns for role, table in pooled.items()}, places, singles, names)


class PooledParts(Parts):
    """The parts of each sample in turn. Those have the sample as their x."""

    def __init__(self, samples: Sequence[Parts], layout: Layout, nan_policy: str) -> None:
        self._samples, self._layout = samples, layout
        self.n, self.nan_policy = sum(parts.n for parts in samples), nan_policy

    def _fold(self, job: Job, merge: Merge, workers: Workers) -> Found:
        jobs = (partial(self._layout.labelled, job, k) for k in range(len(self._samples)))
        pairs = zip(self._samples, jobs, strict=True)
        return reduce(merge, (parts._fold(own, merge, workers) for parts, own in pairs))
