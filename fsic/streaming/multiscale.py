"""The multiscale test over parts, whose rows never leave them.

Rows can trade places only within a *run* of neighbours. That is exact, but blind to whatever
lies between the runs, which in a sorted file is everything. So a second exact test shuffles
whole *cells* of runs, by their sums alone, and the two tests share α.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from fsic.inputs.sample import MIN_ROWS, Sample
from fsic.multiscale.evidence import Evidence
from fsic.multiscale.lead import Lead, find_lead
from fsic.multiscale.scan import Scan
from fsic.multiscale.spread import Spread
from fsic.multiscale.views import Views
from fsic.nulls.centring import centred
from fsic.nulls.designs import Design
from fsic.nulls.products import CrossProducts, Features
from fsic.nulls.pvalue import PValue, resampled_pvalue
from fsic.nulls.swaps import walsh_hadamard
from fsic.runtime.arrays import Floats
from fsic.runtime.workers import Workers
from fsic.streaming.parts import Parts
from fsic.streaming.passes import Featurizer, Pass, SideSums, Sums
from fsic.streaming.survey import Survey

CELLS, GROUPS, RUN_ROWS = 1024, 128, 4096
#: The share of α for the test within runs.
WITHIN = 0.75
#: Every orbit is a pass over the data: one for a plain answer, and else this many statistics.
PLAIN, DECISIVE, MOST_STATISTICS = 0.15, 0.01, 512


def streamed_test(
    parts: Parts, found: Survey, sample: Sample, n_resamples: int | None, seed: int
) -> tuple[PValue, Lead]:
    """``sample`` is the survey's paired sample, with only the columns to test."""
    rng = np.random.default_rng(seed)
    unpaired = Sample(sample.x, found.y.select(sample.y.axes))
    scan = Scan.of(unpaired, Design(sample.n), rng, parts.workers)
    evidence = Evidence(scan.evidence.members, scan.evidence.x, scan.evidence.y, found.n)
    job = _plan(scan, sample, found, seed)
    first = parts.fold(job, Sums.merged)
    between = _shared(_between_cells(scan, first, rng, parts.workers, n_resamples), 1 - WITHIN)
    within = _within_runs(parts, job, first, evidence, n_resamples, between.value < DECISIVE)

    observed = []
    for spectrum, means, (a, b) in zip(first.spectra, first.between, job.blocks, strict=True):
        overall = np.outer(first.x.totals[a], first.y.totals[b]) / found.n
        observed.append((spectrum.sum(axis=0) + means - overall).astype(np.float32))
    paired = CrossProducts(job.x.on(sample.x), job.y.on(sample.y), job.blocks)
    scan = replace(scan, evidence=evidence, products=paired)
    lead = find_lead(scan, scan.observation(observed), sample, rng)
    return min(_shared(within, WITHIN), between), lead


def _within_runs(
    parts: Parts, job: Pass, first: Sums, evidence: Evidence, n_resamples: int | None, hasty: bool
) -> PValue:
    def shrinkage(spread: Spread, sums: SideSums) -> Floats:
        # Rare values may be commoner than the sample suggested, which must not pass for evidence.
        seen = np.maximum(sums.squares / evidence.n, spread.variances + 1e-30)
        return np.sqrt(spread.variances / seen).astype(np.float32)

    x, y = shrinkage(evidence.x, first.x), shrinkage(evidence.y, first.y)

    def values(sums: Sums) -> Floats:
        blocks = zip(sums.spectra, job.blocks, strict=True)
        products = [walsh_hadamard(s)[:, 0] * np.outer(x[a], y[b]) for s, (a, b) in blocks]
        return evidence.members.values(products)

    orbits = [values(first)]

    def draw(count: int) -> Floats:
        while len(orbits) * job.groups < count:
            orbits.append(values(parts.fold(replace(job, orbit=len(orbits)), Sums.merged)))
        return np.concatenate([evidence.combined(orbit) for orbit in orbits])

    stages = ((job.groups, PLAIN), (MOST_STATISTICS, 0.0))[: 1 if hasty else 2]
    bound = partial(evidence.tail_bound, evidence.leaders(orbits[0][0]))
    return resampled_pvalue(draw, n_resamples, bound, stages)


def _between_cells(
    scan: Scan, first: Sums, rng: np.random.Generator, workers: Workers, n_resamples: int | None
) -> PValue:
    x, y = np.concatenate(first.x.cells), np.concatenate(first.y.cells)
    if len(x) < MIN_ROWS:
        return PValue(1.0)
    design, members = Design(len(x)), scan.evidence.members

    def measured(views: Views, cells: Floats) -> tuple[Features, Spread]:
        features = centred(lambda rows: cells[rows].copy(), views.width, design, workers)
        return features, Spread.of_rows(views, features, design.n, slice(None), workers, False)

    (f, x_spread), (g, y_spread) = measured(members.x, x), measured(members.y, y)
    evidence = Evidence(members, x_spread, y_spread, design.n)
    cells = Scan(scan.codes, evidence, CrossProducts(f, g, members.blocks), design)
    return cells.test(rng, workers, n_resamples)[0]


def _plan(scan: Scan, sample: Sample, found: Survey, seed: int) -> Pass:
    # Half of all rows lie in parts of at least this size.
    typical = int(np.quantile(found.sizes, 0.5, weights=found.sizes, method="inverted_cdf"))
    cell_rows = max(1, min(max(found.n // CELLS, 4 * GROUPS), typical // 2))
    groups = min(GROUPS, 1 << (cell_rows.bit_length() - 1))
    run_rows = min(RUN_ROWS, cell_rows - cell_rows % groups)
    members = scan.evidence.members
    x = Featurizer(sample.x.axes, scan.codes[0].margins, members.x)
    y = Featurizer(sample.y.axes, scan.codes[1].margins, members.y)
    return Pass(x, y, members.blocks, groups, run_rows, cell_rows // run_rows, seed)


def _shared(pvalue: PValue, share: float) -> PValue:
    return pvalue._replace(value=min(1.0, pvalue.value / share))
