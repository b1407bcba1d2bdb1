"""A design's covariates: the checks on them, and their model, fitted to x and y."""

from collections.abc import Hashable
from dataclasses import replace
from typing import cast

import numpy as np

from fsic.combine.adjusted_weights import adjusted_weights
from fsic.engine.design import Design
from fsic.read.inspection import INSPECTED_ROWS, is_autocorrelated
from fsic.read.sample import Sample, row_codes
from fsic.read.table import Column, Table
from fsic.resample.adjusted import AdjustedFlips, StudentisedFlips
from fsic.resample.flips import SignFlips
from fsic.resample.streamed_adjusted import PartReader, StreamedStudentisedFlips
from fsic.residualise.covariates.adjustment import Adjustment
from fsic.residualise.covariates.held import Covariates
from fsic.residualise.covariates.pair import Expansion, ModelFeatures, Models
from fsic.residualise.covariates.scales import Data, columns_of, is_category
from fsic.residualise.series import Series
from fsic.runtime.arrays import Indices, on_host, subsample
from fsic.runtime.workers import Workers

#: The model is chosen on a share of the rows, within these limits, and then fitted to them all.
MODEL_SHARE, MIN_MODEL_ROWS, MAX_MODEL_ROWS = 0.05, 5000, 2**15
#: Each column of x and y costs a regression.
MAX_COLUMNS = 100
#: Two columns are compared in full only if they agree on so many rows.
GLANCE = 64


class SameColumnError(ValueError):
    """A column is both tested and held fixed. A search for a graph goes on without that test."""

    names: tuple[str, str]


def adjusted(
    sample: Sample,
    design: Design,
    rng: np.random.Generator,
    workers: Workers,
    models: Models | None = None,
) -> Design:
    """The design of a sample with ``given``, which knows the columns that it determines.

    Tests that share a side and their covariates save time by sharing ``models``.
    """
    _check_sides(sample)
    if (z := design.covariates) is None:  # they became strata
        return replace(design, determined=_constant_within(sample))
    if (count := max(len(sample.x.columns), len(sample.y.columns))) > MAX_COLUMNS:
        raise ValueError(
            f"With given, x and y may have {MAX_COLUMNS} columns each; got {count:,}. "
            "Use screen to test them one at a time."
        )
    # A series' trend and cycles join the regression, since z may share them.
    series = design.held if isinstance(design.held, Series) else None
    lines = list(series.seasonal(slice(None)).T) if series else []
    data = Data(columns_of(sample.x), columns_of(sample.y), columns_of(z) + lines)
    groups = cast(SignFlips, design.scheme).units if "groups" in sample.others else None
    features, sampled = _modelled(data, design, len(lines), groups, models or Models(data.n))
    design, seed = (
        replace(design, determined=_determined(sample, features), weigh=adjusted_weights),
        int(rng.integers(2**63)),
    )

    if stream := design.stream:
        schemas = (stream.x, sample.x), (stream.y, sample.y), (stream.given, z)
        reader = PartReader([s._replace(columns=t.columns) for s, t in schemas if s], features)
        equations = stream.parts.fold(reader.equations, np.add, workers)
        held, rows = Covariates.of(data, Adjustment(features, equations, seed)), np.arange(data.n)
        streamed = StreamedStudentisedFlips(stream.n, held, rows, "rows", stream.parts, reader)
        return replace(design, held=held, scheme=streamed, stream=None)
    held = Covariates.regressed(data, features, sampled, series, seed, workers)
    if series or "groups" in sample.others:
        flips = cast(SignFlips, design.scheme)
        scheme = AdjustedFlips(data.n, held, flips.units, flips.unit_name, lags=flips.lags)
    else:
        scheme = StudentisedFlips(data.n, held, np.arange(data.n), "rows")
    return replace(design, held=held, scheme=scheme)


def drifts(design: Design) -> bool:
    """Whether rows that count as independent leave both sides' residuals autocorrelated."""
    if type(scheme := design.scheme) is not StudentisedFlips:
        return False
    first = scheme.held.at(slice(0, INSPECTED_ROWS))
    return all(is_autocorrelated(Table((Column(""),), side)) for side in (first.x, first.y))


def _modelled(
    data: Data, design: Design, n_lines: int, groups: Indices | None, models: Models
) -> tuple[ModelFeatures, Expansion]:
    size = min(max(MIN_MODEL_ROWS, int(MODEL_SHARE * design.n)), MAX_MODEL_ROWS)
    # A level that the chosen rows lack needs its place in the last regression all the same.
    n_levels = tuple(int(values.max()) + 1 if is_category(values) else 0 for values in data.z)
    if min(size, len(complete := design.held.pairs(0)[0])) < data.n:
        # The same rows whatever the seed, so that a model can be used again.
        rows = complete[subsample(len(complete), size, np.random.default_rng(0))]
        data, groups = data.take(rows), None if groups is None else groups[rows]
    return models(data, n_levels, n_lines, groups)


def _determined(sample: Sample, features: ModelFeatures) -> tuple[tuple[Hashable, ...], ...]:
    return tuple(
        tuple(table.columns[j].label for j in np.flatnonzero(model.is_determined))
        for table, model in zip((sample.x, sample.y), features.models, strict=True)
    )


def _constant_within(sample: Sample) -> tuple[tuple[Hashable, ...], ...]:
    cells = row_codes(sample.others["given"])
    peers = np.unique(cells, return_index=True)[1][cells]

    def is_constant(table: Table, column: Column) -> bool:
        return np.array_equal(values := on_host(table.values(column)), values[peers])

    return tuple(
        tuple(column.label for column in table.columns if is_constant(table, column))
        for table in (sample.x, sample.y)
    )


def _check_sides(sample: Sample) -> None:
    z = sample.others["given"]
    firsts = z.host_numbers(slice(GLANCE)).T
    for name, table in (("x", sample.x), ("y", sample.y)):
        agree = (table.host_numbers(slice(GLANCE)).T[:, None] == firsts).all(axis=2)
        for column, other in ((table.columns[i], z.columns[j]) for i, j in np.argwhere(agree)):
            if np.array_equal(on_host(table.values(column)), on_host(z.values(other))):
                error = SameColumnError(
                    f"{column.subject(name)} has the same values as the covariate {other.name}, "
                    "and cannot be both tested and held fixed. Leave it out of one of them."
                )
                error.names = column.name, other.name
                raise error
