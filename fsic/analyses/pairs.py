"""A screen's pairs, batched for the driver."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fsic.analyses.columns import binned
from fsic.analyses.correlation import spearman
from fsic.engine.design import Design, design_of
from fsic.engine.driver import MultiscaleTest, Observed
from fsic.engine.options import Options
from fsic.engine.result import listed
from fsic.explain.dependence import Component
from fsic.explain.description import Description
from fsic.features.margins import Codes
from fsic.read.inspection import obstacle
from fsic.read.sample import paired
from fsic.read.table import Table
from fsic.runtime.arrays import Floats, Indices, batches, slices
from fsic.runtime.workers import Workers
from fsic.search.family import Shuffled

#: This many pairs with the same two margins share one null distribution.
SHARED = 8
#: A shared null's resamples: in one task, for each pair, and at most.
TASK_RESAMPLES, PAIR_RESAMPLES, MAX_RESAMPLES = 2048, 8, 2**15
#: A pair's region is sought if its own p-value is this small: no other is a discovery.
DESCRIBED = 0.05
#: About the size of one pair's products, which bounds a batch of short columns.
PAIR_VALUES = 4096
#: Only small p-values survive the adjustment, so the resamples go to those.
STAGES = ((32, 0.15), (256, 0.06), (2048, 0.0))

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


def results_of(
    tables: dict[int, Table],
    codes: dict[int, Codes],
    pairs: Sequence[Pair],
    options: Options,
    pool: Workers,
) -> Iterator[tuple[Pair, PairResult]]:
    """``codes`` are those of the complete columns, if the rows are exchangeable."""
    keys: dict[tuple[bytes, bool], int] = {}
    margins = {j: keys.setdefault(column.margins[0].key, len(keys)) for j, column in codes.items()}
    alike: dict[tuple[int, int], list[Pair]] = defaultdict(list)
    alone: list[Pair] = []
    for i, j in pairs:
        (alike[margins[i], margins[j]] if i in codes and j in codes else alone).append((i, j))
    for group in alike.values():
        if len(group) < SHARED:
            alone += group
        else:
            yield from zip(group, _under_one_null(codes, group, options, pool), strict=True)
    if options.given is not None and alone:  # a column's model serves all of its pairs
        from fsic.residualise.covariates.pair import Models  # loads SciPy

        options = replace(options, models=Models(tables[alone[0][0]].n))
    sources = (codes if i in codes and j in codes else tables for i, j in alone)
    tasks = [(s[i], s[j], [options.seed, i, j]) for s, (i, j) in zip(sources, alone, strict=True)]
    yield from zip(alone, pool.map(partial(_test_alone, options), tasks), strict=True)


def _under_one_null(
    codes: dict[int, Codes], group: list[Pair], options: Options, pool: Workers
) -> Iterator[PairResult]:
    pairs, seed = [(codes[i], codes[j]) for i, j in group], [options.seed, *group[0]]
    wanted = min(max(PAIR_RESAMPLES * len(group), TASK_RESAMPLES), MAX_RESAMPLES)
    parts = slices(options.n_resamples or wanted, TASK_RESAMPLES)
    draws = [(part.stop - part.start, [*seed, part.start]) for part in parts]
    null = np.sort(np.concatenate(list(pool.map(partial(_null_statistics, *pairs[0]), draws))))
    tasks = [pairs[part] for part in batches(len(pairs), max(pairs[0][0].n, PAIR_VALUES))]
    return chain.from_iterable(pool.map(partial(_test_alike, null, options.seed), tasks))


def _null_statistics(x: Codes, y: Codes, task: tuple[int, list[int]]) -> Floats:
    count, rng, design = task[0], np.random.default_rng(task[1]), Design.exchangeable(x.n)
    with Workers(1) as pool:
        shuffled = replace(y, matrix=rng.permutation(y.matrix))
        return (
            MultiscaleTest.of_codes(x, shuffled, design, rng, pool)
            .draw(count, rng, pool)
            .statistics
        )


def _test_alike(null: Floats, seed: int, pairs: list[tuple[Codes, Codes]]) -> list[PairResult]:
    rng, design = np.random.default_rng(seed), Design.exchangeable(pairs[0][0].n)
    with Workers(1) as pool:
        tests = [MultiscaleTest.of_codes(x, y, design, rng, pool) for x, y in pairs]
        pairings, searches, results = _as_pairings(pairs, rng), tests[0].searches, []
        found = tests[0].run_pairings(pairings, null), searches.are_promising(pairings, rng)
        for test, (pvalue, seen), is_promising in zip(tests, *found, strict=True):
            if is_promising:  # but a p-value within the reach of resamples survives no adjustment
                pvalue, seen = test.searched(pvalue, seen, rng, pool, most=0)
            else:
                pvalue = searches.discounted(pvalue)
            results.append(_result(test, seen, pvalue.value, rng))
        return results


def _as_pairings(pairs: list[tuple[Codes, Codes]], rng: np.random.Generator) -> Indices:
    """Pairs with the same margins are all pairings of the rows of the first."""

    def order(codes: Codes) -> Indices:
        rows = Shuffled(codes, np.arange(codes.n), rng).order(0)
        return rows[codes.matrix[rows, 0].argsort(kind="stable")]

    orders = {codes: order(codes) for codes in dict.fromkeys(chain(*pairs))}
    first_x, first_y = (orders[codes] for codes in pairs[0])
    pairings, partners = np.empty((len(pairs), len(first_x)), dtype=np.intp), first_y.copy()
    for pairing, (x, y) in zip(pairings, pairs, strict=True):
        partners[orders[y]] = first_y
        pairing[first_x] = partners[orders[x]]
    return pairings


def _test_alone(options: Options, task: tuple[Any, Any, list[int]]) -> PairResult:
    """From codes, or else from tables, which are read just as the pair's own test reads them."""
    (x, y, _), rng = task, np.random.default_rng(task[2])
    with Workers(1) as pool:
        if isinstance(x, Codes):
            test = MultiscaleTest.of_codes(x, y, Design.exchangeable(x.n), rng, pool)
        else:
            try:
                tables = {"x": x, "y": y} | options.others
                sample = paired(tables, options.nan_policy, options.serial)
                sample, design = design_of(sample, options.serial, options.lags, options.periods)
            except (
                ValueError
            ) as error:  # the whole table passed these checks, but these rows do not
                return PairResult(0, note=str(error))
            sample = sample.varying() or sample  # a number with gaps may vary only in those
            for table in (sample.x, sample.y):
                if reason := obstacle(table, column := table.columns[0]):
                    return PairResult(0, note=f"{column.name} {reason} in the rows of this pair")
            if options.given is not None:
                from fsic.engine.given import adjusted  # loads SciPy

                try:
                    design = adjusted(sample, design, rng, pool, options.models)
                except ValueError as error:  # a column is among the covariates
                    return PairResult(0, note=str(error))
                sides = zip((sample.x, sample.y), design.determined, strict=True)
                if labels := tuple(own[0] for t, own in sides if len(own) == len(t.columns)):
                    note = f"given all but determines {listed(labels)}"
                    return PairResult(design.n, pvalue=1.0, note=note)
            test = MultiscaleTest.of(sample, design, rng, pool)
        pvalue, seen = test.run(rng, pool, options.n_resamples, STAGES)
        return _result(test, seen, pvalue.value, rng)


def _result(
    test: MultiscaleTest, seen: Observed, pvalue: float, rng: np.random.Generator
) -> PairResult:
    rows = test.design.observations(seen.lag)(*map(binned, test.codes))
    found, words = Description(rows, pvalue, pattern=seen.pattern), []
    if pvalue <= DESCRIBED and found.region:
        words = [found.region.in_words(test.design.adjusted), found.direction]
    component = Component.of(test.statistic, seen.products, seen.leading).statistic
    numbers = seen.statistic, component, found.effect.size, *found.effect.interval(), pvalue
    return PairResult(
        test.design.n, *numbers, *spearman(test, seen.lag, rng, STAGES), seen.lag, *words
    )
