"""The NFSIC test of independence."""

from typing import Any

from fsic.engine.findings import finding_of
from fsic.engine.options import Options, Period
from fsic.engine.preview import previewed
from fsic.engine.result import Result
from fsic.engine.study import Outcome, Study, study_of
from fsic.explain.tuning import Tuned
from fsic.locations.basis import KERNELS
from fsic.locations.binding import bind, unbind
from fsic.locations.locations import Locations
from fsic.methods.fixed import fixed_test, random_locations
from fsic.methods.optimized import held_out_test, split, tuned_on
from fsic.runtime.arrays import Seed
from fsic.runtime.checks import check_choice, check_count, check_fraction, check_nonnegative

METHODS = {
    "multiscale": "Multiscale NFSIC test of independence",
    "optimized": "NFSIC test of independence, optimised locations",
    "random": "NFSIC test of independence, random locations",
    "given": "NFSIC test of independence, given locations",
}
MAX_LOCATIONS = 1000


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
    period: Period = None,
    given: Any = None,
    counts: Any = None,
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
        Each row's subject or cluster. As with clustered standard errors, the null is that x and y
        are independent in a row, while the rows of one group may be related.
    serial
        Treat x and y as time series, in row order, and hold their trends and cycles fixed. Each
        group, or else each stratum, is a series of its own.
    lags
        With ``serial``, also look this many rows ahead and behind. The p-value pays for it.
    period
        With ``serial``, the length in rows of one or more cycles, or False for none. By default
        they are found from each series.
    given
        Covariates, as any table that x could be: test whether x and y are independent given them.
        A few categories are held fixed exactly, as strata. Otherwise both sides are regressed on
        them, and the level is approximate. The result describes what is left after them.
    counts
        How many times each row occurs, as from a ``GROUP BY``: whole numbers, not survey weights.
        The answer is that of the repeated rows, which past a million are never built.
    kernel
        ``"gaussian"`` or ``"imq"`` (inverse multiquadric), for locations that fsic chooses.
    gamma
        The regulariser γ in Σ̂ + γI, for J locations.
    train_fraction
        The share of rows on which ``"optimized"`` tunes.
    nan_policy
        ``"raise"``; ``"omit"`` to drop the rows that have a missing value; or ``"keep"`` to count
        being missing as a value of its own, in every argument.
    rng
        A seed, or anything else that ``numpy.random.default_rng`` takes, for repeatable results.
    workers
        The number of threads; by default one per core. It never changes the result.
    progress
        Whether long calls show a progress bar in terminals and notebooks.

    Returns
    -------
    Result
        With ``pvalue``, ``statistic``, ``effect_size``, the columns and region, and ``plot``.

    See Also
    --------
    screen : Every column of a table against a target, or all pairs.

    Notes
    -----
    The multiscale test compares the joint distribution with the product of its margins through
    many pairs of kernels, combines their p-values into one statistic, and resamples that. Its time
    is linear in the rows. The manual's page on the method has the formulas.

    References
    ----------
    Jitkrittum, W., Szabó, Z. and Gretton, A. (2017). An adaptive test of independence with
    analytic kernel embeddings. International Conference on Machine Learning.

    Examples
    --------
    >>> import numpy as np, fsic
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 500))
    >>> fsic.nfsic_test(x, np.cos(3 * x) + noise, rng=0).pvalue < 0.001
    True
    """
    if isinstance(locations, Locations):
        mode, count = "given", len(locations)
    else:
        check_choice("locations", locations, ("multiscale", "optimized", "random"))
        mode, count = locations, n_locations
    count = check_count("n_locations", count, most=MAX_LOCATIONS)
    check_choice("null", null, ("permutation", "chi2"))
    check_choice("kernel", kernel, KERNELS)
    gamma = check_nonnegative("gamma", gamma)
    train_fraction = check_fraction("train_fraction", train_fraction)
    options = Options.among(locals())

    if mode == "multiscale":
        if null == "chi2":
            raise ValueError(
                'null="chi2" holds only for J locations: "optimized", "random" or your own. '
                'The multiscale test needs null="permutation".'
            )
        with study_of(x, y, options, streams=True) as study:
            outcome = Outcome() if study.is_empty else multiscale(study, count, kernel)
        return study.result(METHODS[mode], outcome, name="T")
    if given is not None:
        raise ValueError(
            'given needs locations="multiscale": kernels at fixed locations cannot follow x and y '
            "as the covariates move them. For categories, strata works with any locations."
        )
    with study_of(x, y, options, null) as study:
        _check_enough_rows(count, study.sample.n)
        if study.is_empty:
            outcome = Outcome()
        elif isinstance(locations, Locations):
            outcome = fixed_test(
                study, Tuned(*bind(locations, study.whole)), null, gamma, locations
            )
        elif mode == "random":
            outcome = fixed_test(study, random_locations(study, count, kernel), null, gamma)
        else:
            training, held_out = split(study, train_fraction)
            tuned, lag = tuned_on(training, count, kernel)
            outcome = held_out_test(study, held_out, tuned, lag, null, gamma)
        return study.result(METHODS[mode], outcome, null)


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

    The multiscale statistic gives the start, and gradient ascent refines it.

    Parameters
    ----------
    x, y, n_locations, kernel, nan_policy, rng, workers, progress
        As for `nfsic_test`.

    Returns
    -------
    Locations
        Columns that play no part have an infinite width.

    Examples
    --------
    >>> import fsic
    >>> x, y = fsic.datasets.sinusoid(1000, rng=0)
    >>> at = fsic.optimize_locations(x[:500], y[:500], n_locations=4, rng=0)
    >>> fsic.nfsic_test(x[500:], y[500:], locations=at, rng=0).pvalue < 0.01
    True
    """
    check_choice("kernel", kernel, KERNELS)
    count = check_count("n_locations", n_locations, most=MAX_LOCATIONS)
    options = Options(nan_policy=nan_policy, rng=rng, workers=workers, progress=progress)
    with study_of(x, y, options) as study:
        _check_enough_rows(count, study.sample.n)
        if study.is_empty:
            raise ValueError("x or y is constant, so no location is better than another.")
        tuned, _ = tuned_on(study, count, kernel)
        return unbind(tuned.x, tuned.y, study.whole)


def multiscale(study: Study, count: int = 10, kernel: str = "gaussian") -> Outcome:
    """``count`` and ``kernel`` are for the locations that describe the result."""
    test, pvalue, seen = previewed(study)
    dependence = test.explain(seen, study.rng)
    finding = finding_of(
        study,
        dependence,
        pvalue.value,
        seen.lag,
        test.codes,
        seen.pattern,
        n_locations=count,
        kernel=kernel,
    )
    return Outcome(seen.statistic, pvalue, seen.lag, finding)


def _check_enough_rows(count: int, n: int) -> None:
    if count >= n:
        raise ValueError(
            f"{count} locations are too many for {n} rows. Pass an n_locations below {n}, "
            'or use locations="multiscale".'
        )
