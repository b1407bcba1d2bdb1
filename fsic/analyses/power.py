"""How often a test rejects, and how many rows it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fsic.analyses.trials import Pilot, Trials
from fsic.engine.covariates import TooFewRowsError
from fsic.methods.nfsic import nfsic_test
from fsic.read.sample import MIN_ROWS
from fsic.runtime.arrays import Floats, Indices, Seed
from fsic.runtime.checks import (
    check_count,
    check_flag,
    check_fraction,
    needs_extra,
    resolve_seed,
)
from fsic.runtime.console import printable
from fsic.runtime.workers import Workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIRST_SIZE = 25


@dataclass(frozen=True, eq=False, repr=False)
class Power:
    """Rejection rates at one or more sample sizes ``n``, each from ``trials`` tests."""

    n: Indices
    #: Sizes × trials. Those of the default test are rough where they are far below ``alpha``.
    pvalues: Floats
    alpha: float
    seed: int

    @property
    def trials(self) -> int:
        return int(self.pvalues.shape[1])

    @property
    def power(self) -> Floats:
        """The share of trials that rejected, for each size."""
        return (self.pvalues <= self.alpha).mean(axis=1)

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """The ends of Wilson's 95% confidence interval, for each size."""
        from scipy.stats import binomtest

        tests = (binomtest(round(rate * self.trials), self.trials) for rate in self.power)
        low, high = np.array([test.proportion_ci(method="wilson") for test in tests]).T
        return low, high

    def plot(self, ax: "Axes | None" = None, label: str | None = None) -> "Axes":
        """Draw power against n, with its interval.

        Parameters
        ----------
        ax, label
            Axes to draw into, and the curve's name in their legend.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import fsic
        >>> fsic.power(fsic.datasets.sinusoid, [20, 40], trials=5, rng=0).plot().get_xlabel()
        'rows'
        """
        with needs_extra("plot", "Plotting"):
            from fsic.plots.power import plot_power

        return plot_power(self, ax, label)

    def __repr__(self) -> str:
        rows = zip(self.n, self.power, *self.interval, strict=True)
        lines = [
            f"Power at α = {self.alpha:g}, from {self.trials:,} trials at each n",
            f"{'n':>10}  power  95% interval",
            *(f"{n:>10,}   {rate:.2f}  {low:.2f} to {high:.2f}" for n, rate, low, high in rows),
        ]
        return printable("\n".join(lines))


def power(
    problem: Any,
    n: int | Sequence[int],
    *,
    test: Callable[..., Any] = nfsic_test,
    trials: int = 200,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: Any = None,
    progress: bool = True,
    **test_options: Any,
) -> Power:
    """Estimate how often a test rejects.

    Parameters
    ----------
    problem
        A function ``(n, *, rng) -> (x, y)``, such as those in `fsic.datasets`; or pilot data
        ``(x, y)``, whose rows are subsampled without replacement. Subsamples inherit the pilot's
        chance patterns, so the estimate is too high as ``n`` nears the pilot's size. A function
        may return a third table, which the test gets as ``given``.
    n
        One or more sample sizes.
    test
        Any function of ``(x, y)`` that returns an object with a ``pvalue``. It is given an
        ``rng`` if it takes one.
    trials, alpha
        The number of samples at each size, and the level at which each is tested.
    rng, progress
        As for `nfsic_test`.
    workers
        The number of cores to use, a ``concurrent.futures`` executor or a Dask client.
    **test_options
        Passed on to ``test``. With pilot data, the rows of ``given`` are subsampled too.

    Returns
    -------
    Power
        With ``power`` and ``interval`` for each size, and ``plot``.

    Examples
    --------
    >>> import fsic
    >>> fsic.power(fsic.datasets.sinusoid, 300, trials=10, rng=0).power
    array([1.])
    """
    sizes = np.array([check_count("n", size, MIN_ROWS) for size in np.array(n, object).ravel()])
    if not sizes.size:
        raise ValueError("n is empty. Pass at least one sample size.")
    trials, alpha = check_count("trials", trials), check_fraction("alpha", alpha)
    seed = resolve_seed(rng)
    if not callable(problem):
        problem = Pilot.of(problem, test, test_options)
        if sizes.max() > problem.sample.n:
            raise ValueError(
                f"n={sizes.max()} is more than the pilot's {problem.sample.n} rows, and repeated "
                "rows would look like dependence. Pass a smaller n, or simulate the data."
            )
        test_options.pop("given", None)
    elif test_options.get("given") is not None:
        raise ValueError(
            "given cannot match simulated rows. Have the function return (x, y, z) instead."
        )
    with Workers.for_jobs(workers, check_flag("progress", progress)) as pool:
        each = (Trials(problem, int(size), test, test_options, alpha, seed) for size in sizes)
        pvalues = np.array([experiment.pvalues(trials, pool) for experiment in each])
    return Power(sizes, pvalues, alpha, seed)


def sample_size(
    problem: Any,
    target: float = 0.8,
    *,
    max_n: int = 100_000,
    test: Callable[..., Any] = nfsic_test,
    trials: int = 200,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: Any = None,
    progress: bool = True,
    **test_options: Any,
) -> int:
    """The number of rows at which a test's power reaches a target.

    Doubles n until the target is passed, then halves that last step twice and interpolates.

    Parameters
    ----------
    problem, test, trials, alpha, rng, workers, progress, **test_options
        As for `power`, whose sampling error the answer shares.
    target, max_n
        The power to reach, and the most rows to try.

    Returns
    -------
    int

    Examples
    --------
    >>> import fsic
    >>> fsic.sample_size(fsic.datasets.sinusoid, trials=20, rng=0) < 150
    True
    """
    estimate = partial(
        power, test=test, trials=trials, alpha=alpha, workers=workers, progress=progress
    )
    target, seed = check_fraction("target", target), resolve_seed(rng)
    most = check_count("max_n", max_n, MIN_ROWS)
    if not callable(problem):
        most = min(most, Pilot.of(problem, test, test_options).sample.n)
    rates: dict[int, float] = {}

    def reaches(n: int) -> bool:
        try:
            rates[n] = float(estimate(problem, n, rng=seed, **test_options).power[0])
        except TooFewRowsError:
            if n == most:
                raise
            rates[n] = 0.0
        return rates[n] >= target

    low = high = min(FIRST_SIZE, most)
    while not reaches(high):
        if high == most:
            limit = "max_n" if most == max_n else "the whole pilot"
            raise ValueError(
                f"Power is only {rates[high]:.2f} at {most:,} rows, which is {limit}. "
                f"More rows than that are needed for {target:g}."
            )
        low, high = high, min(2 * high, most)
    for _ in range(2 if high - low > 4 else 0):
        middle = round((low * high) ** 0.5)
        low, high = (low, middle) if reaches(middle) else (middle, high)
    return int(np.ceil(np.interp(target, [rates[low], rates[high]], [low, high])))
