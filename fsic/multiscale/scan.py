"""Every chosen view of x against every chosen view of y, under the pairings of a design."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from fsic.inputs.sample import Sample
from fsic.multiscale import prior
from fsic.multiscale.banks import Bank
from fsic.multiscale.codes import FIT_ROWS, Codes, coded
from fsic.multiscale.evidence import Evidence, Leaders
from fsic.multiscale.members import Members
from fsic.multiscale.side import Side, fit_side
from fsic.multiscale.spread import Spread
from fsic.multiscale.strata_views import within_strata
from fsic.multiscale.views import Views
from fsic.nulls.centring import centred
from fsic.nulls.designs import Design, Strata
from fsic.nulls.histograms import Tabulated
from fsic.nulls.products import CrossProducts, Features
from fsic.nulls.pvalue import STAGES, PValue, Stages, resampled_pvalue
from fsic.nulls.resampling import ProductDraw
from fsic.runtime.arrays import Floats, like
from fsic.runtime.workers import Workers

PILOT_RESAMPLES = 128
#: From so many rows, a thread for each side outweighs the GIL: for several columns, and for one.
THREADED_ROWS, THREADED_LONE_ROWS = 4000, 20_000
#: From so many rows, each side's own passes over them keep all threads busy.
BUSY_ROWS = 2**15


class Observation(NamedTuple):
    """What the data show as they are paired, at the lag where they show most."""

    products: list[Floats]
    leaders: Leaders
    lag: int = 0


@dataclass(frozen=True, eq=False)
class Scan:
    codes: tuple[Codes, Codes]
    evidence: Evidence
    products: CrossProducts
    design: Design

    @classmethod
    def of(cls, sample: Sample, design: Design, rng: np.random.Generator, workers: Workers) -> Self:
        run = _runner(workers, sample.n, len(sample.x.axes), len(sample.y.axes))
        tasks = list(zip((sample.x, sample.y), rng.spawn(2), strict=True))
        x, y = run(lambda task: coded(task[0], task[1], workers), tasks)
        return cls.of_codes(x, y, design, rng, workers)

    @classmethod
    def of_codes(
        cls, x: Codes, y: Codes, design: Design, rng: np.random.Generator, workers: Workers
    ) -> Self:
        run = _runner(workers, design.n, len(x.margins), len(y.margins))
        a, b = run(lambda task: fit_side(*task), [(x, len(y.margins)), (y, len(x.margins))])
        if isinstance(design, Strata):
            (a, x), (b, y) = within_strata(a, x, design.codes), within_strata(b, y, design.codes)
        if a.counts is not None and b.counts is not None and design.blocks is None:
            evidence = _of_lone_columns(a, b)
            f, g = _tabulated(evidence.x.views, x), _tabulated(evidence.y.views, y)
        else:
            members = _members(a, b, Views)
            (f, x_spread), (g, y_spread) = (run if design.n < BUSY_ROWS else map)(
                lambda task: _measured(task[0], task[1], design, workers),
                [(members.x, x), (members.y, y)],
            )
            evidence = Evidence(members, x_spread, y_spread, design.n)
        scan = cls((x, y), evidence, CrossProducts(f, g, evidence.members.blocks), design)
        return scan if design.is_free else scan._piloted(rng, workers)

    def test(
        self,
        rng: np.random.Generator,
        workers: Workers,
        n_resamples: int | None,
        stages: Stages = STAGES,
    ) -> tuple[PValue, Observation]:
        draw = ProductDraw(self.products, self.evidence.statistic, self.design, rng, workers)
        seen = cache(lambda: self.observation(draw.observed, draw.lag))
        # The bound's tails are those of rows that trade places freely.
        bound = (lambda: self.evidence.tail_bound(seen().leaders)) if self.design.is_free else None
        return resampled_pvalue(draw, n_resamples, bound, draw.stages(stages)), seen()

    def observe(self, rng: np.random.Generator, workers: Workers) -> Observation:
        """The same observation, without any resampling."""
        draw = ProductDraw(self.products, self.evidence.statistic, self.design, rng, workers)
        return self.observation(draw.observed, draw.lag)

    def observation(self, products: list[Floats], lag: int = 0) -> Observation:
        values = self.evidence.members.values(products)[0]
        return Observation(products, self.evidence.leaders(values), lag)

    def _piloted(self, rng: np.random.Generator, workers: Workers) -> Self:
        """With moments from resamples, for designs that the closed forms do not describe."""
        old, n = self.evidence, self.design.n
        draw = ProductDraw(self.products, old.members.values, self.design, rng, workers)
        values = draw.pilot(PILOT_RESAMPLES) / np.float32(n)
        pilot = np.stack([values.mean(axis=0, dtype=float), (values**2).mean(axis=0, dtype=float)])
        return replace(self, evidence=Evidence(old.members, old.x, old.y, n, pilot))


def _members(x: Side, y: Side, views: Callable[[Side, tuple[Bank, ...]], Views]) -> Members:
    pairs = prior.choose_pairs(x.banks, y.banks)
    x_banks, y_banks = (set(banks) for banks in zip(*pairs, strict=True))
    return Members(
        views(x, tuple(bank for bank in x.banks if bank in x_banks)),
        views(y, tuple(bank for bank in y.banks if bank in y_banks)),
        pairs,
    )


# All of this depends only on the columns' counts, which recur in screens and simulations.
_column_views = lru_cache(maxsize=128)(Views)
_column_spread = lru_cache(maxsize=128)(Spread.of_table)


@lru_cache(maxsize=8)
def _of_lone_columns(x: Side, y: Side) -> Evidence:
    assert x.counts is not None
    members = _members(x, y, _column_views)
    spreads = _column_spread(members.x), _column_spread(members.y)
    return Evidence(members, *spreads, int(x.counts.sum()))


def _tabulated(views: Views, codes: Codes) -> Features:
    return Tabulated(codes.matrix[:, 0], like(views.table, codes.matrix))


def _measured(
    views: Views, codes: Codes, design: Design, workers: Workers
) -> tuple[Features, Spread]:
    """A side's centred features, and their spread."""
    if views.side.counts is not None and design.blocks is None:
        return _tabulated(views, codes), Spread.of_table(views)
    features = centred(partial(views.on, codes), views.width, design, workers)
    sampled = slice(None) if design.n <= FIT_ROWS else codes.canonical_rows
    return features, Spread.of_rows(views, features, design.n, sampled, workers)


def _runner(workers: Workers, n: int, *columns: int) -> Callable[..., Iterable[Any]]:
    """Maps over the two sides."""
    return workers.map if n >= (THREADED_ROWS if min(columns) > 1 else THREADED_LONE_ROWS) else map
