"""From training rows to locations, and to the direction in which their witness should point."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from fsic.inputs.sample import Sample
from fsic.kernels.probe import Probe
from fsic.multiscale.lead import CLEAR, Lead, find_lead
from fsic.multiscale.scan import Scan
from fsic.nulls.designs import Design
from fsic.runtime.arrays import Floats, subsample
from fsic.runtime.workers import Workers
from fsic.tuning.start import starting_probes

# From a good start, more or larger steps fit the training rows' noise and lose power.
STEPS, RATE = 8, 0.025
#: Regularisers, relative to the witnesses' variance: of the ascent, and of the direction.
GAMMA, RIDGE = 0.3, 0.1
FIRST_ROWS = 4096


class Tuned(NamedTuple):
    x: Probe
    y: Probe
    #: Weights on the J witnesses whose sum is expected to be positive on new rows.
    direction: Floats | None = None


def scout(
    sample: Sample, design: Design, rng: np.random.Generator, workers: Workers
) -> tuple[Lead, int]:
    """The multiscale scan's lead on these rows, and its lag, without any resampling."""
    is_long = design.is_free and sample.n > 4 * FIRST_ROWS
    if is_long and (few := sample.take(subsample(sample.n, FIRST_ROWS, rng)).varying()):
        # If a few rows already leave no doubt, the others would only cost time.
        lead, _ = scout(few, Design(FIRST_ROWS), rng, workers)
        if lead.effect_size**2 * FIRST_ROWS > 2 * CLEAR:
            return lead, 0
    scan = Scan.of(sample, design, rng, workers)
    seen = scan.observe(rng, workers)
    return find_lead(scan, seen, sample, rng), seen.lag


def tune(lead: Lead, count: int, kernel: str) -> Tuned:
    from fsic.tuning.ascent import ascend  # autograd loads only when it is needed

    x, y = starting_probes(lead, count, kernel)
    rows = lead.thinned().sample
    gamma = GAMMA * typical_variance(*centred_kernels(rows, x, y))
    x, y, _ = max(islice(ascend(rows, x, y, gamma, RATE), STEPS + 1), key=lambda s: s.objective)
    k, m = centred_kernels(lead.sample, x, y)
    # The scan's smoothed witness is far less noisy than û at locations tuned on the same rows.
    witness = (lead.loadings(k, lead.a) * lead.loadings(m, lead.b)).sum(axis=1)
    return Tuned(x, y, best_direction(k, m, witness))


def centred_kernels(sample: Sample, x: Probe, y: Probe) -> tuple[Floats, Floats]:
    """K and L, less their row means, for a sample small enough to hold them."""
    return sample.demeaned(x.on(sample.x)), sample.demeaned(y.on(sample.y))


def typical_variance(k: Floats, m: Floats) -> float:
    """The mean of Σ̂'s diagonal under independence."""
    return float(np.mean(k.var(axis=1) * m.var(axis=1)))


def best_direction(k: Floats, m: Floats, witness: Floats) -> Floats:
    """Σ⁻¹u, regularised, with Σ as it is under independence."""
    covariance = (k @ k.T) * (m @ m.T)
    ridge = RIDGE * np.diag(np.diag(covariance) + 0.1 * np.diag(covariance).mean() + 1e-30)
    return np.linalg.solve(covariance + ridge, witness)
