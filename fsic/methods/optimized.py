"""NFSIC-opt: tune locations on some rows, and test them on the others."""

from dataclasses import replace

import numpy as np

from fsic.engine.design import Design
from fsic.engine.driver import MultiscaleTest
from fsic.engine.study import Outcome, Study
from fsic.explain.dependence import CLEAR, Dependence
from fsic.explain.tuning import Tuned, tune
from fsic.locations.basis import RadialBasis
from fsic.locations.binding import unbind
from fsic.locations.widths import robust_scales
from fsic.methods.fixed import fixed_test, random_locations
from fsic.read.sample import MIN_ROWS, Sample
from fsic.read.table import Table
from fsic.runtime.arrays import subsample
from fsic.runtime.workers import Workers

FIRST_ROWS = 4096


def split(study: Study, train_fraction: float) -> tuple[Study, Study]:
    """The training rows and the held-out rows."""
    training, held_out = study.design.scheme.split(train_fraction, study.rng)
    if min(len(training), len(held_out)) < MIN_ROWS:
        raise ValueError(
            f"train_fraction={train_fraction} leaves {len(training)} rows for tuning and "
            f"{len(held_out)} for testing, and each needs at least {MIN_ROWS}. "
            'Pass more rows, or use locations="multiscale", which needs no split.'
        )
    return study.take(training), study.take(held_out)


def tuned_on(study: Study, count: int, kernel: str) -> tuple[Tuned, int]:
    """Locations tuned on all of a study's rows, and the lag at which they apply."""
    if (useful := study.sample.varying()) is None:
        # A rare value fell wholly among the held-out rows, which leaves nothing to learn from.
        return random_locations(study, count, kernel), 0
    dependence, lag = strongest_dependence(useful, study.design, study.rng, study.workers)
    tuned = tune(replace(dependence, smooth=True), count, kernel)
    if study.options.serial:  # a series wanders, and the later rows would miss narrow kernels
        tuned = Tuned(
            _widened(tuned.x, dependence.sample.x), _widened(tuned.y, dependence.sample.y)
        )
    return tuned, lag


def held_out_test(
    study: Study, held_out: Study, tuned: Tuned, lag: int, null: str, gamma: float
) -> Outcome:
    """Test at the lag chosen on the training rows, which costs the p-value nothing."""
    n_training = study.sample.n - held_out.sample.n
    design = replace(held_out.design, scheme=replace(held_out.design.scheme, lags=(lag,)))
    outcome = fixed_test(
        replace(held_out, design=design),
        tuned,
        null,
        gamma,
        unbind(tuned.x, tuned.y, study.whole),
        study,
    )
    return outcome._replace(lag=lag, n_training=n_training)


def strongest_dependence(
    sample: Sample, design: Design, rng: np.random.Generator, workers: Workers
) -> tuple[Dependence, int]:
    """What the multiscale test sees in these rows, and at which lag, without any resampling."""
    is_long = design.is_exchangeable and sample.n > 4 * FIRST_ROWS
    if is_long and (few := sample.take(subsample(sample.n, FIRST_ROWS, rng)).varying()):
        # If a few rows already leave no doubt, the others would only cost time.
        dependence, _ = strongest_dependence(few, Design.exchangeable(FIRST_ROWS), rng, workers)
        if dependence.correlation**2 * FIRST_ROWS > 2 * CLEAR:
            return dependence, 0
    test = MultiscaleTest.of(sample, design, rng, workers)
    seen = test.observe(rng, workers)
    return test.explain(seen, rng), seen.lag


def _widened(basis: RadialBasis, table: Table) -> RadialBasis:
    scales = robust_scales(table.host_numbers(), table.is_category)
    return replace(basis, widths=np.maximum(basis.widths, scales))
