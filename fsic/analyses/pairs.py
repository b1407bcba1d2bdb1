"""A screen's pairs, batched for the driver."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from operator import call
from typing import NamedTuple, TypeAlias

import numpy as np

from fsic.analyses.adjustment import adjusted
from fsic.analyses.pair import DESCRIBED, PairResult, Task, described, prepared, result_of
from fsic.analyses.shared import MIN_RESAMPLES, shared_null, under_shared_null
from fsic.engine.driver import MultiscaleTest
from fsic.engine.options import Options
from fsic.features.margins import Codes
from fsic.read.table import Table
from fsic.resample.pvalue import BOUND_ONLY, CERTAIN, Stopping
from fsic.runtime.arrays import Floats, batches, slices, subsample
from fsic.runtime.workers import THREADED_ROWS, Workers

#: This many pairs with the same two margins share one null distribution.
SHARED = 8
#: A shared null's resamples: for each pair, and at most.
PAIR_RESAMPLES, MAX_RESAMPLES = 8, 2**15
#: Under a shared null a region takes longer than the test. Larger p-values wait for the adjustment.
DESCRIBED_EARLY = 1e-3
#: About the size of one pair's products, which bounds a batch of short columns.
PAIR_VALUES = 4096
#: A batch of other pairs crosses so many columns with as many, and so uses each several times.
TILE = 4
#: Only small p-values survive the adjustment, so the resamples go to those.
STOPPING = Stopping((BOUND_ONLY, (32, 0.15), (256, 0.06), (2048, 0.0)))
#: Where links abound, the false discovery rate needs no tiny p-values.
ABUNDANT_STOPPING = Stopping((BOUND_ONLY, (32, 0.15), (512, 0.0)))
#: They abound if so many of so many pairs, drawn from at least so many, are certain.
ABUNDANT, PILOT_PAIRS, MIN_PAIRS = 4, 16, 128

Pair: TypeAlias = tuple[int, int]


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
    if may_abound and options.n_resamples is None and _links_abound(pairs, task, options):
        stopping = ABUNDANT_STOPPING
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
        if isinstance(test := prepared(task(pairs[k]), options, rng, pool), MultiscaleTest):
            certain += test.run(rng, pool, Stopping((BOUND_ONLY,)))[0].value <= CERTAIN
    return certain >= ABUNDANT


def _test_alike(null: Floats, pairs: list[tuple[Codes, Codes]], seed: int) -> list[PairResult]:
    rng = np.random.default_rng(seed)
    with Workers(1):
        # A search's p-value within the reach of resamples would survive no adjustment.
        tests = under_shared_null(null, pairs, rng, Stopping(search_resamples=0))
        return [result_of(*found, rng, DESCRIBED_EARLY) for found in tests]


def _test_each(tasks: list[Task], options: Options, stopping: Stopping) -> list[PairResult]:
    def result(task: Task) -> PairResult:
        rng = np.random.default_rng(task.seed)
        if isinstance(test := prepared(task, options, rng, pool), PairResult):
            return test
        pvalue, seen = test.run(rng, pool, stopping)
        return result_of(test, seen, pvalue.value, rng, DESCRIBED)

    with Workers(1) as pool:
        return list(pool.map(result, tasks))


def _described_late(
    results: dict[Pair, PairResult], codes: dict[int, Codes], adjust: str, pool: Workers
) -> dict[Pair, PairResult]:
    """The discoveries that still lack their words."""
    is_found = adjusted(np.array([r.pvalue for r in results.values()]), adjust) <= DESCRIBED
    found = compress(results.items(), is_found)
    late = [(i, j) for (i, j), r in found if not r.where and i in codes and j in codes]
    tasks = [(results[i, j], codes[i], codes[j]) for i, j in late]
    return dict(zip(late, pool.spread(described, tasks), strict=True))
