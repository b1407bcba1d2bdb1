"""Tests of single columns with the same two margins, which share one null distribution."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from fsic.engine.design import Design
from fsic.engine.driver import MultiscaleTest, Observed
from fsic.features.margins import Codes
from fsic.resample.pvalue import Stopping
from fsic.runtime.arrays import Floats, Indices, slices
from fsic.runtime.workers import Workers
from fsic.search.family import Shuffled

#: The resamples in one task, and in a null at least.
TASK_RESAMPLES, MIN_RESAMPLES = 1024, 2048


def shared_null(
    pair: tuple[Codes, Codes], count: int, seed: Sequence[int], pool: Workers
) -> Floats:
    """About so many values of T under the null, in order."""
    tasks = [
        (part.stop - part.start, [*seed, part.start]) for part in slices(count, TASK_RESAMPLES)
    ]
    return np.sort(np.concatenate([*pool.map(partial(_null_statistics, *pair), tasks)]))


def under_shared_null(
    null: Floats, pairs: Sequence[tuple[Codes, Codes]], rng: np.random.Generator, stopping: Stopping
) -> Iterator[tuple[MultiscaleTest, Observed, float]]:
    """Each pair's test, what it saw and its p-value. The searches keep to ``stopping``."""
    design, pool = Design.exchangeable(pairs[0][0].n), Workers(1)
    first = MultiscaleTest.of_codes(*pairs[0], design, rng, pool)
    pairings, searches = _as_pairings(pairs, rng), first.searches
    found = first.run_pairings(pairings, null), searches.are_promising(pairings, rng)
    for pair, (pvalue, seen), is_promising in zip(pairs, *found, strict=True):
        test = first.of_alike(*pair)
        if is_promising:
            pvalue, seen = test.searched(pvalue, seen, rng, pool, stopping)
        else:
            pvalue = searches.discounted(pvalue)
        yield test, seen, pvalue.value


def _null_statistics(x: Codes, y: Codes, task: tuple[int, list[int]]) -> Floats:
    count, rng, design = task[0], np.random.default_rng(task[1]), Design.exchangeable(x.n)
    with Workers(1) as pool:
        shuffled = replace(y, matrix=rng.permutation(y.matrix))
        test = MultiscaleTest.of_codes(x, shuffled, design, rng, pool)
        return test.draw(count, rng, pool).statistics


def _as_pairings(pairs: Sequence[tuple[Codes, Codes]], rng: np.random.Generator) -> Indices:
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
