"""NFSIC-opt: tune locations on some rows, and test them on the others."""

from dataclasses import replace

from fsic.inputs.sample import MIN_ROWS
from fsic.kernels.binding import unbind
from fsic.methods.fixed import fixed_test, random_locations
from fsic.methods.study import Outcome, Study
from fsic.nulls.serial import Serial
from fsic.runtime.arrays import Indices
from fsic.tuning.optimize import Tuned, scout, tune


def split(study: Study, train_fraction: float) -> tuple[Study, Study]:
    """The training rows and the held-out rows."""
    training, held_out = study.design.split(train_fraction, study.rng)
    if min(len(training), len(held_out)) < MIN_ROWS:
        raise ValueError(
            f"train_fraction={train_fraction} leaves {len(training)} rows for tuning and "
            f"{len(held_out)} for testing, and each needs at least {MIN_ROWS}. "
            'Pass more rows, or use locations="multiscale", which needs no split.'
        )
    return _part(study, training), _part(study, held_out)


def tuned_on(study: Study, count: int, kernel: str) -> tuple[Tuned, int]:
    """Locations tuned on all of a study's rows, and the lag at which they apply."""
    if (useful := study.sample.varying()) is None:
        # A rare value fell wholly among the held-out rows, which leaves nothing to learn from.
        return random_locations(study, count, kernel), 0
    lead, lag = scout(useful, study.design, study.rng, study.workers)
    return tune(replace(lead, smooth=True), count, kernel), lag


def held_out_test(
    whole: Study, held_out: Study, tuned: Tuned, lag: int, null: str, gamma: float
) -> Outcome:
    """Test at the lag chosen on the training rows, which costs the p-value nothing."""
    n_training = whole.sample.n - held_out.sample.n
    if isinstance(held_out.design, Serial):
        aligned = held_out.given.lagged(lag)
        held_out = replace(held_out, given=aligned, design=Serial(aligned.n))
    outcome = fixed_test(held_out, tuned, null, gamma, unbind(tuned.x, tuned.y, whole.given))
    return outcome._replace(lag=lag, n_training=n_training)


def _part(study: Study, rows: Indices) -> Study:
    given = study.given.take(rows)
    x, y = given.x.select(study.sample.x.axes), given.y.select(study.sample.y.axes)
    sample = replace(given, x=x, y=y)
    return replace(study, given=given, sample=sample, design=study.design.take(rows))
