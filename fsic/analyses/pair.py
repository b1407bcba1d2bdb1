"""One pair of a screen: its test, and its row of the report."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fsic.analyses.columns import binned
from fsic.analyses.correlation import spearman
from fsic.engine.design import Design, design_of
from fsic.engine.driver import MultiscaleTest, Observed
from fsic.engine.options import Options
from fsic.engine.result import listed
from fsic.explain.description import Description
from fsic.explain.observations import Observations
from fsic.features.margins import Codes
from fsic.read.inspection import obstacle
from fsic.read.sample import Sample, paired
from fsic.read.table import Table
from fsic.runtime.workers import Workers

#: A pair's region is sought if its own p-value is this small: no other is a discovery.
DESCRIBED = 0.05


class PairResult(NamedTuple):
    n: int
    statistic: float = np.nan
    component_statistic: float = np.nan
    effect_size: float = np.nan
    effect_low: float = np.nan
    effect_high: float = np.nan
    pvalue: float = np.nan
    #: Spearman's, where both columns have an order, and its p-value under the same design.
    correlation: float = np.nan
    correlation_pvalue: float = np.nan
    lag: int = 0
    where: str | None = None
    direction: str | None = None
    note: str | None = None


class Task(NamedTuple):
    #: Codes, or else tables.
    x: Any
    y: Any
    seed: list[int]


def prepared(
    task: Task, options: Options, rng: np.random.Generator, pool: Workers
) -> MultiscaleTest | PairResult:
    """The pair's test, or a result that says why it has none."""
    if isinstance(task.x, Codes):
        return MultiscaleTest.of_codes(task.x, task.y, Design.exchangeable(task.x.n), rng, pool)
    try:
        sample, design = _read(task.x, task.y, options, rng, pool)
    except ValueError as error:  # the whole table passed these checks, but this pair does not
        return PairResult(0, note=str(error))
    sides = zip((sample.x, sample.y), design.determined, strict=True)
    if labels := tuple(own[0] for table, own in sides if len(own) == len(table.columns)):
        return PairResult(design.n, pvalue=1.0, note=f"given all but determines {listed(labels)}")
    return MultiscaleTest.of(sample, design, rng, pool)


def _read(
    x: Table, y: Table, options: Options, rng: np.random.Generator, pool: Workers
) -> tuple[Sample, Design]:
    """Just as the pair's own test would."""
    sample = paired({"x": x, "y": y} | options.others, options.nan_policy, options.serial)
    sample, design = design_of(sample, options.serial, options.lags, options.periods)
    sample = sample.varying() or sample  # a number with gaps may vary only in those
    for table in (sample.x, sample.y):
        if reason := obstacle(table, column := table.columns[0]):
            raise ValueError(f"{column.name} {reason} in the rows of this pair")
    if options.given is None:
        return sample, design
    from fsic.engine.given import adjusted  # loads SciPy

    return sample, adjusted(sample, design, rng, pool, options.models)


def result_of(
    test: MultiscaleTest, seen: Observed, pvalue: float, rng: np.random.Generator, largest: float
) -> PairResult:
    """With words, if the p-value is at most the ``largest`` or a search gave it."""
    rows = test.design.observations(seen.lag)(*map(binned, test.codes))
    found = Description(rows, pvalue, pattern=seen.pattern)
    component = test.statistic.nfsic(seen.leading)
    numbers = seen.statistic, component, found.effect.size, *found.effect.interval(), pvalue
    result = PairResult(test.design.n, *numbers, *spearman(test, seen.lag, rng), seen.lag)
    is_described = pvalue <= (DESCRIBED if seen.pattern else largest)
    return _with_words(result, found, test.design.adjusted) if is_described else result


def _with_words(
    result: PairResult, found: Description, adjusted: Sequence[Hashable] = ()
) -> PairResult:
    if not found.region:
        return result
    return result._replace(where=found.region.in_words(adjusted), direction=found.direction)


def described(task: tuple[PairResult, Codes, Codes]) -> PairResult:
    """With words after all, for two complete columns of exchangeable rows."""
    result, x, y = task
    return _with_words(result, Description(Observations(binned(x), binned(y)), result.pvalue))
