"""The multiscale test for many pairs of single columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from fsic.analyses.columns import Column, spearman
from fsic.inputs.sample import MIN_ROWS, Sample
from fsic.multiscale.directions import Member
from fsic.multiscale.lead import find_lead
from fsic.multiscale.scan import Observation, Scan
from fsic.nulls.designs import Design
from fsic.nulls.products import VALUES_PER_TASK
from fsic.nulls.pvalue import Stages, bounded, rank_pvalues
from fsic.nulls.resampling import ProductDraw
from fsic.nulls.selection import usable_design
from fsic.runtime.arrays import Floats, Indices, Mask, blocks_of, row_blocks
from fsic.runtime.workers import Workers
from fsic.tuning.finding import region

#: This many pairs with the same two margins share one null distribution.
SHARED = 8
#: A shared null's resamples: in one task, for each pair, and at most.
TASK_RESAMPLES, PAIR_RESAMPLES, MOST_RESAMPLES = 2048, 8, 2**15
#: A pair is described, on so many rows, if its own p-value is this small: no other is a discovery.
DESCRIBED, DESCRIBED_ROWS = 0.05, 512
#: About the size of one pair's products, which bounds a batch of short columns.
PAIR_VALUES = 4096

Pair: TypeAlias = tuple[int, int]


class Outcome(NamedTuple):
    n: int
    statistic: float = np.nan
    effect_size: float = np.nan
    pvalue: float = np.nan
    #: Spearman's, where both columns have an order.
    correlation: float = np.nan
    lag: int = 0
    where: str | None = None
    note: str | None = None


@dataclass(frozen=True, eq=False)
class Setting:
    """What all pairs have in common."""

    labels: dict[str, Indices]
    #: The rows that have all their labels.
    labelled: Mask | None
    serial: bool
    lags: int
    n_resamples: int | None
    stages: Stages
    seed: int

    @property
    def is_free(self) -> bool:
        return not (self.labels or self.serial)


def outcomes_of(
    columns: dict[int, Column], pairs: Sequence[Pair], setting: Setting, pool: Workers
) -> Iterator[tuple[Pair, Outcome]]:
    patterns: dict[tuple[bytes, bool], int] = {}
    kinds = {
        j: patterns.setdefault(column.on().margins[0].pattern, len(patterns))
        for j, column in columns.items()
        if setting.is_free and column.present is None
    }
    alike: dict[tuple[int, int], list[Pair]] = defaultdict(list)
    alone: list[Pair] = []
    for i, j in pairs:
        (alike[kinds[i], kinds[j]] if i in kinds and j in kinds else alone).append((i, j))
    for group in alike.values():
        if len(group) < SHARED:
            alone += group
        else:
            yield from zip(group, _under_one_null(columns, group, setting, pool), strict=True)
    singles = [(columns[i], columns[j], [setting.seed, i, j]) for i, j in alone]
    yield from zip(alone, pool.map(partial(_test_alone, setting), singles), strict=True)


def _under_one_null(
    columns: dict[int, Column], group: list[Pair], setting: Setting, pool: Workers
) -> Iterator[Outcome]:
    pairs, seed = [(columns[i], columns[j]) for i, j in group], [setting.seed, *group[0]]
    wanted = min(max(PAIR_RESAMPLES * len(group), TASK_RESAMPLES), MOST_RESAMPLES)
    parts = row_blocks(setting.n_resamples or wanted, TASK_RESAMPLES)
    draws = [(part.stop - part.start, [*seed, part.start]) for part in parts]
    null = np.sort(np.concatenate(list(pool.map(partial(_null_statistics, *pairs[0]), draws))))
    batches = [
        pairs[part] for part in blocks_of(len(pairs), max(len(pairs[0][0].codes), PAIR_VALUES))
    ]
    for outcomes in pool.map(partial(_test_alike, null, setting.seed), batches):
        yield from outcomes


def _null_statistics(x: Column, y: Column, task: tuple[int, list[int]]) -> Floats:
    count, rng = task[0], np.random.default_rng(task[1])
    shuffled = y.on(rng.permutation(len(y.codes)))
    with Workers(1) as pool:
        scan = Scan.of_codes(x.on(), shuffled, Design(shuffled.n), rng, pool)
        return ProductDraw(scan.products, scan.evidence.statistic, scan.design, rng, pool)(count)


def _test_alike(null: Floats, seed: int, pairs: list[tuple[Column, Column]]) -> list[Outcome]:
    rng, design = np.random.default_rng(seed), Design(len(pairs[0][0].codes))
    with Workers(1) as pool:
        scans = [Scan.of_codes(x.on(), y.on(), design, rng, pool) for x, y in pairs]
        evidence, pairings = scans[0].evidence, _as_pairings(pairs)
        parts = blocks_of(len(pairs), design.n * scans[0].products.width, 4 * VALUES_PER_TASK)
        found = (scans[0].products.paired(pairings[part], pool) for part in parts)
        products = list(map(np.concatenate, zip(*found, strict=True)))
        values = evidence.members.values(products)
        outcomes = []
        for k, rank in enumerate(rank_pvalues(evidence.combined(values), null).tolist()):
            observed = [block[k : k + 1] for block in products]
            seen = Observation(observed, evidence.leaders(values[k]))
            pvalue = bounded(rank, len(null), partial(evidence.tail_bound, seen.leaders)).value
            outcomes.append(_outcome(scans[k], seen, pvalue, *pairs[k], slice(None), rng))
    return outcomes


def _as_pairings(pairs: list[tuple[Column, Column]]) -> Indices:
    """Pairs with the same margins are all pairings of the rows of the first."""
    orders = {column: column.codes.argsort(kind="stable") for column in set(chain(*pairs))}
    first_x, first_y = (orders[column] for column in pairs[0])
    pairings, partners = np.empty((len(pairs), len(first_x)), dtype=np.intp), first_y.copy()
    for pairing, (x, y) in zip(pairings, pairs, strict=True):
        partners[orders[y]] = first_y
        pairing[first_x] = partners[orders[x]]
    return pairings


def _test_alone(setting: Setting, task: tuple[Column, Column, list[int]]) -> Outcome:
    x, y, seed = task
    masks = [mask for mask in (x.present, y.present, setting.labelled) if mask is not None]
    rows = np.flatnonzero(np.logical_and.reduce(masks)) if masks else np.arange(len(x.codes))
    if len(rows) < MIN_ROWS:
        return Outcome(len(rows), note=f"fewer than {MIN_ROWS} rows have both values")
    labels = {name: codes[rows] for name, codes in setting.labels.items()}
    try:
        kept, design = usable_design(len(rows), labels, setting.serial, setting.lags)
    except ValueError as error:  # the whole table passed this check, but these rows do not
        return Outcome(len(rows), note=str(error))
    rows = rows if kept is None else rows[kept]
    a, b, rng = x.on(rows), y.on(rows), np.random.default_rng(seed)
    if min(len(side.margins[0].counts) for side in (a, b)) == 1:
        return Outcome(len(rows), note="one column is constant in the rows that have both values")
    with Workers(1) as pool:
        scan = Scan.of_codes(a, b, design, rng, pool)
        pvalue, seen = scan.test(rng, pool, setting.n_resamples, setting.stages)
        return _outcome(scan, seen, pvalue.value, x, y, rows, rng)


def _outcome(
    scan: Scan,
    seen: Observation,
    pvalue: float,
    x: Column,
    y: Column,
    rows: Indices | slice,
    rng: np.random.Generator,
) -> Outcome:
    if pvalue <= DESCRIBED:
        lead = find_lead(scan, seen, Sample(x.table, y.table).take(rows), rng, DESCRIBED_ROWS)
        statistic, effect_size, where = lead.statistic, lead.effect_size, region(lead)
    else:
        member = Member.of(scan, seen)
        statistic, effect_size, where = member.statistic, member.effect_size(), None
    correlation = spearman(*scan.codes)
    return Outcome(scan.design.n, statistic, effect_size, pvalue, correlation, seen.lag, where)
