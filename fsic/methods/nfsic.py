"""The NFSIC test of independence."""

from typing import Any

from fsic.kernels.binding import bind, unbind
from fsic.kernels.locations import Locations
from fsic.kernels.probe import KERNELS
from fsic.methods.fixed import Outcome, fixed_test, random_probe
from fsic.methods.optimized import held_out_test, split, tuned_on
from fsic.methods.result import Result
from fsic.methods.study import Options, Study, prepare
from fsic.multiscale.lead import find_lead
from fsic.multiscale.scan import Scan
from fsic.nulls.designs import Design
from fsic.nulls.pvalue import PValue
from fsic.runtime.arrays import Seed
from fsic.runtime.checks import (
    check_choice,
    check_count,
    check_fraction,
    check_nonnegative,
    check_resamples,
    resolve_seed,
)
from fsic.runtime.workers import Workers
from fsic.streaming.multiscale import streamed_test
from fsic.streaming.parts import Parts, parts_of
from fsic.streaming.survey import survey
from fsic.tuning.finding import Finding, template_of

METHODS = {
    "multiscale": "Multiscale NFSIC test of independence",
    "optimized": "NFSIC test of independence, optimised locations",
    "random": "NFSIC test of independence, random locations",
    "given": "NFSIC test of independence, given locations",
}
MOST_LOCATIONS = 1000


def nfsic_test(
    x: Any,
    y: Any,
    *,
    locations: str | Locations = "multiscale",
    n_locations: int = 10,
    null: str = "permutation",
    n_resamples: int | None = None,
    strata: Any = None,
    groups: Any = None,
    serial: bool = False,
    lags: int = 0,
    kernel: str = "gaussian",
    gamma: float = 0.0,
    train_fraction: float = 0.5,
    nan_policy: str = "raise",
    rng: Seed = None,
    workers: int | None = None,
    progress: bool = True,
) -> Result:
    """Test whether x and y are related in any way, and say where.

    Parameters
    ----------
    x, y
        One row per observation: lists, arrays, series or data frames, with columns of numbers,
        dates, durations or categories.
    locations
        ``"multiscale"`` looks at many scales on all rows, and is the most powerful.
        ``"optimized"`` (NFSIC-opt) tunes J locations on some rows and tests on the others.
        ``"random"`` (NFSIC-med) draws J locations from the margins. A `Locations` is tested as
        it is, so it must not have been tuned on these rows.
    n_locations
        J. For the multiscale test, only the number of locations that describe the result.
    null
        ``"permutation"`` is exact. ``"chi2"`` is the paper's large-sample approximation, for J
        locations and independent rows.
    n_resamples
        The least number of resamples. By default, resampling stops once the answer is plain.
    strata
        Categories, in one or more columns: test independence within them.
    groups
        Each row's subject or cluster: rows of one group need not be independent.
    serial
        Treat x and y as stationary time series, in row order.
    lags
        With ``serial``, also look this many rows ahead and behind. The p-value pays for it.
    kernel
        ``"gaussian"`` or ``"imq"`` (inverse multiquadric), for locations that fsic chooses.
    gamma
        The regulariser γ in Σ̂ + γI, for J locations.
    train_fraction
        The share of rows on which ``"optimized"`` tunes.
    nan_policy
        ``"raise"``, or ``"omit"`` to drop the rows that have a missing value.
    rng
        A seed or a NumPy generator, for repeatable results.
    workers
        The number of threads; by default one per core. It never changes the result.
    progress
        Whether long calls show a progress bar in terminals and notebooks.

    Examples
    --------
    >>> import numpy as np, fsic
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 500))
    >>> fsic.nfsic_test(x, np.cos(3 * x) + noise, rng=0).pvalue < 0.001
    True
    """
    if not isinstance(locations, Locations):
        check_choice("locations", locations, ("multiscale", "optimized", "random"))
    mode = "given" if isinstance(locations, Locations) else locations
    check_choice("null", null, ("permutation", "chi2"))
    check_choice("kernel", kernel, KERNELS)
    gamma = check_nonnegative("gamma", gamma)
    train_fraction = check_fraction("train_fraction", train_fraction)
    count = (
        len(locations)
        if isinstance(locations, Locations)
        else check_count("n_locations", n_locations)
    )
    if null == "chi2" and mode == "multiscale":
        raise ValueError(
            'null="chi2" holds only for J locations: "optimized", "random" or your own. '
            'The multiscale test needs null="permutation".'
        )
    if mode == "multiscale" and strata is None and groups is None and serial is False and not lags:
        check_location_count(count, None)
        if parts := parts_of(x, y, nan_policy, Workers(workers, progress)):
            return _streamed(parts, count, kernel, {"n_resamples": n_resamples, "rng": rng})
    with prepare(
        x, y, n_resamples=n_resamples, strata=strata, groups=groups, serial=serial, lags=lags,
        nan_policy=nan_policy, rng=rng, workers=workers, progress=progress,
    ) as study:  # fmt: skip
        study.check_null(null)
        check_location_count(count, None if mode == "multiscale" else study.sample.n)
        if study.is_empty:
            return study.result(METHODS[mode], 0, PValue(1.0))
        if mode == "multiscale":
            scan = Scan.of(study.sample, study.design, study.rng, study.workers)
            pvalue, seen = scan.test(study.rng, study.workers, study.n_resamples)
            lead, lag = find_lead(scan, seen, study.sample, study.rng), seen.lag
            finding = Finding(lead, template_of(study.given), count, kernel)
            return study.result(METHODS[mode], lead.statistic, pvalue, lag=lag, finding=finding)
        n_training = 0
        if isinstance(locations, Locations):
            outcome = fixed_test(study, *bind(locations, study.given), None, null, gamma)
        elif mode == "random":
            v, w = (
                random_probe(t, count, kernel, study.rng) for t in (study.sample.x, study.sample.y)
            )
            outcome = fixed_test(study, v, w, None, null, gamma)
            locations = unbind(v, w, study.given)
        else:
            training, held_out = split(study, train_fraction)
            tuned, lag = tuned_on(training, count, kernel)
            outcome = held_out_test(held_out, tuned, lag, null, gamma)
            locations, n_training = (
                unbind(tuned.x, tuned.y, study.given),
                study.sample.n - held_out.sample.n,
            )
        return located_result(study, mode, outcome, locations, null=null, n_training=n_training)


def _streamed(parts: Parts, count: int, kernel: str, options: Options) -> Result:
    """The multiscale test in a few passes over parts of the rows."""
    options["rng"] = seed = resolve_seed(options["rng"])
    check_resamples(options["n_resamples"])
    with parts.workers:
        found = survey(parts, seed)
        study = Study.of(found.paired, Design(found.n), options)
        if study.is_empty:
            return study.result(METHODS["multiscale"], 0, PValue(1.0))
        pvalue, lead = streamed_test(parts, found, study.sample, study.n_resamples, seed)
    finding = Finding(lead, template_of(study.given), count, kernel)
    return study.result(METHODS["multiscale"], lead.statistic, pvalue, finding=finding)


def located_result(
    study: Study, mode: str, outcome: Outcome, locations: Locations, **details: Any
) -> Result:
    finding = Finding(outcome.lead, template_of(study.given), tested=locations)
    return study.result(
        METHODS[mode],
        outcome.statistic,
        outcome.pvalue,
        lag=outcome.lag,
        finding=finding,
        **details,
    )


def check_location_count(count: int, n: int | None) -> None:
    if count > MOST_LOCATIONS:
        raise ValueError(f"n_locations is limited to {MOST_LOCATIONS}; got {count}.")
    if n is not None and count >= n:
        raise ValueError(
            f"{count} locations are too many for {n} rows. Pass an n_locations below {n}, "
            'or use locations="multiscale".'
        )


def optimize_locations(
    x: Any,
    y: Any,
    *,
    n_locations: int = 10,
    kernel: str = "gaussian",
    nan_policy: str = "raise",
    rng: Seed = None,
    workers: int | None = None,
    progress: bool = True,
) -> Locations:
    """Find locations and widths at which NFSIC² is large, to be tested on other rows.

    A multiscale scan gives the start, and gradient ascent refines it. Columns that play no part
    get an infinite width. The arguments are those of `nfsic_test`.
    """
    check_choice("kernel", kernel, KERNELS)
    count = check_count("n_locations", n_locations)
    with prepare(x, y, nan_policy=nan_policy, rng=rng, workers=workers, progress=progress) as study:
        check_location_count(count, study.sample.n)
        if study.is_empty:
            raise ValueError("x or y is constant, so no location is better than another.")
        tuned, _ = tuned_on(study, count, kernel)
        return unbind(tuned.x, tuned.y, study.given)
