"""A screen's pairs, batched for the driver."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from operator import call
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fsic.analyses import adjustment
from fsic.analyses.columns import binned
from fsic.analyses.correlation import spearman
from fsic.analyses.shared import MIN_RESAMPLES, shared_null, under_shared_null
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
from fsic.resample.pvalue import CERTAIN, Stopping
from fsic.runtime.arrays import Floats, batches, slices, subsample
from fsic.runtime.workers import THREADED_ROWS, Workers

#: This many pairs with the same two margins share one null distribution.
SHARED = 8
#: A shared null's resamples: for each pair, and at most.
PAIR_RESAMPLES, MAX_RESAMPLES = 8, 2**15
#: A pair's region is sought if its own p-value is this small: no other is a discovery.
DESCRIBED = 0.05
#: Under a shared null that would take longer than the test, so most wait for the adjustment.
DESCRIBED_EARLY = 1e-3
#: About the size of one pair's products, which bounds a batch of short columns.
PAIR_VALUES = 4096
#: A batch of other pairs crosses so many columns with as many, and so uses each several times.
TILE = 4
#: Only small p-values survive the adjustment, so the resamples go to those.
STOPPING = Stopping(((1, 0.0), (32, 0.15), (256, 0.06), (2048, 0.0)))
#: Where links abound, the false discovery rate needs no tiny p-values.
ABUNDANT_STOPPING = Stopping(((1, 0.0), (32, 0.15), (512, 0.0)))
#: They abound if so many of so many pairs, drawn from at least so many, are certain.
ABUNDANT, PILOT_PAIRS, MIN_PAIRS = 4, 16, 128

Pair: TypeAlias = tuple[int, int]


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


class Batch(NamedTuple):
    pairs: list[Pair]
    #: It pickles, with just the columns that it needs.
    results: Callable[[], list[PairResult]]


def results_of(
    tables: dict[int, Table],
    codes: dict[int, Codes],
    pairs: Sequence[Pair],
    options: Options,
    adjust: str,
    pool: Workers,
) -> dict[Pair, PairResult]:
    """``codes`` are those of the complete columns, if the rows are exchangeable."""
    if not pairs:
        return {}
    keys: dict[tuple[bytes, bool], int] = {}
    margins = {j: keys.setdefault(column.margins[0].key, len(keys)) for j, column in codes.items()}
    alike: dict[tuple[int, int], list[Pair]] = defaultdict(list)
    alone, work, n = list[Pair](), list[Batch](), tables[pairs[0][0]].n
    for i, j in pairs:
        (alike[margins[i], margins[j]] if i in codes and j in codes else alone).append((i, j))
    for group in alike.values():
        if len(group) < SHARED:
            alone += group
        else:
            work += _alike_batches(codes, group, options, pool)
    if options.given is not None:  # a column's model serves all of its pairs
        from fsic.residualise.covariates.pair import Models  # loads SciPy

        options = replace(options, models=Models(n))
    task = partial(_task, tables, codes, options.seed)
    may_abound = adjust in ("bh", "fdr") and len(alone) >= MIN_PAIRS
    if may_abound and _links_abound(pairs, task, options):
        stopping = ABUNDANT_STOPPING.unless(options.n_resamples)
    else:
        stopping = STOPPING.unless(options.n_resamples)
    alone.sort(key=lambda pair: (pair[0] // TILE, pair[1] // TILE))
    for part in slices(len(alone), TILE**2 if n < THREADED_ROWS else 1):
        tasks = [*map(task, alone[part])]
        work.append(Batch(alone[part], partial(_test_each, tasks, options, stopping)))
    found = (pool.spread if n < THREADED_ROWS else pool.map)(call, [b.results for b in work])
    results = dict(zip(chain(*(batch.pairs for batch in work)), chain(*found), strict=True))
    return results | _described_late(results, codes, adjust, pool)


def _alike_batches(
    codes: dict[int, Codes], group: list[Pair], options: Options, pool: Workers
) -> Iterator[Batch]:
    sides, seed = [(codes[i], codes[j]) for i, j in group], [options.seed, *group[0]]
    wanted = min(max(PAIR_RESAMPLES * len(group), MIN_RESAMPLES), MAX_RESAMPLES)
    null = shared_null(sides[0], options.n_resamples or wanted, seed, pool)
    for part in batches(len(group), max(sides[0][0].n, PAIR_VALUES)):
        yield Batch(group[part], partial(_test_alike, null, sides[part], options.seed))


def _task(tables: dict[int, Table], codes: dict[int, Codes], seed: int, pair: Pair) -> Task:
    source = codes if all(j in codes for j in pair) else tables
    return Task(source[pair[0]], source[pair[1]], [seed, *pair])


def _links_abound(pairs: Sequence[Pair], task: Callable[[Pair], Task], options: Options) -> bool:
    rng, pool, certain = np.random.default_rng(options.seed), Workers(1), 0
    for k in subsample(len(pairs), PILOT_PAIRS, rng):
        if isinstance(test := _prepared(task(pairs[k]), options, rng, pool), MultiscaleTest):
            certain += test.run(rng, pool, Stopping(STOPPING.stages[:1]))[0].value <= CERTAIN
    return certain >= ABUNDANT


def _test_alike(null: Floats, pairs: list[tuple[Codes, Codes]], seed: int) -> list[PairResult]:
    rng = np.random.default_rng(seed)
    with Workers(1):
        # A search's p-value within the reach of resamples would survive no adjustment.
        tests = under_shared_null(null, pairs, rng, Stopping(search_resamples=0))
        return [_result(*found, rng, DESCRIBED_EARLY) for found in tests]


def _test_each(tasks: list[Task], options: Options, stopping: Stopping) -> list[PairResult]:
    def result(task: Task) -> PairResult:
        rng = np.random.default_rng(task.seed)
        if isinstance(test := _prepared(task, options, rng, pool), PairResult):
            return test
        pvalue, seen = test.run(rng, pool, stopping)
        return _result(test, seen, pvalue.value, rng, DESCRIBED)

    with Workers(1) as pool:
        return list(pool.map(result, tasks))


def _prepared(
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


def _result(
    test: MultiscaleTest, seen: Observed, pvalue: float, rng: np.random.Generator, described: float
) -> PairResult:
    rows = test.design.observations(seen.lag)(*map(binned, test.codes))
    found, component = (
        Description(rows, pvalue, pattern=seen.pattern),
        test.statistic.nfsic(seen.leading),
    )
    numbers = seen.statistic, component, found.effect.size, *found.effect.interval(), pvalue
    result = PairResult(test.design.n, *numbers, *spearman(test, seen.lag, rng), seen.lag)
    is_described = pvalue <= (DESCRIBED if seen.pattern else described)
    return _with_words(result, found, test.design.adjusted) if is_described else result


def _with_words(
    result: PairResult, found: Description, adjusted: Sequence[Hashable] = ()
) -> PairResult:
    if not found.region:
        return result
    return result._replace(where=found.region.in_words(adjusted), direction=found.direction)


def _described_late(
    results: dict[Pair, PairResult], codes: dict[int, Codes], adjust: str, pool: Workers
) -> dict[Pair, PairResult]:
    """The discoveries that still lack their words."""
    is_found = (
        adjustment.adjusted(np.array([r.pvalue for r in results.values()]), adjust) <= DESCRIBED
    )
    found = compress(results.items(), is_found)
    late = [(i, j) for (i, j), r in found if not r.where and i in codes and j in codes]
    tasks = [(results[i, j], codes[i], codes[j]) for i, j in late]
    return dict(zip(late, pool.spread(_described, tasks), strict=True))


def _described(task: tuple[PairResult, Codes, Codes]) -> PairResult:
    result, x, y = task
    return _with_words(result, Description(Observations(binned(x), binned(y)), result.pvalue))
