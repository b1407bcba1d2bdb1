"""How often a test rejects, and how many rows it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np

from fsic.engine.covariates import TooFewRowsError
from fsic.methods.nfsic import nfsic_test
from fsic.read.sample import MIN_ROWS, Sample, read_sample
from fsic.runtime.arrays import Floats, Indices, Seed, slices
from fsic.runtime.checks import (
    check_count,
    check_flag,
    check_fraction,
    needs_extra,
    resolve_seed,
    silenced,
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
    #: Sizes × trials.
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
        A number of threads, a ``concurrent.futures`` executor or a Dask client.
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
        problem = _Pilot.of(problem, test, test_options)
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
    run = partial(_trials, problem, test, test_options, seed)
    tasks = [(int(size), part) for size in sizes for part in slices(trials, 5)]
    with Workers.for_jobs(workers, check_flag("progress", progress)) as pool:
        pvalues = np.concatenate(list(pool.map(run, tasks)))
    return Power(sizes, pvalues.reshape(len(sizes), trials), alpha, seed)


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
        most = min(most, _Pilot.of(problem, test, test_options).sample.n)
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


@dataclass(frozen=True, eq=False)
class _Pilot:
    sample: Sample
    #: fsic's tests take typed tables; any other gets matrices of numbers.
    as_tables: bool

    @classmethod
    def of(cls, data: Any, test: Callable[..., Any], options: dict[str, Any]) -> "_Pilot":
        if not isinstance(data, tuple | list) or len(data) != 2:
            raise TypeError(
                "problem must be a function (n, *, rng) -> (x, y), or a pair (x, y) of pilot data; "
                f"got {type(data).__name__}."
            )
        labelled = any(options.get(name) is not None for name in ("strata", "groups"))
        if labelled or options.get("serial"):
            raise ValueError(
                "Subsamples of pilot rows would break up strata, groups or series. "
                "Pass a function that simulates such data instead."
            )
        given = {} if options.get("given") is None else {"given": options["given"]}
        sample = read_sample(data[0], data[1], options.get("nan_policy", "raise"), **given)
        return cls(sample, _is_ours(test))

    def __call__(self, n: int, *, rng: np.random.Generator) -> list[Any]:
        rows = self.sample.take(rng.choice(self.sample.n, n, replace=False))
        tables = [rows.x, rows.y, *rows.others.values()]
        return tables if self.as_tables else [table.host_numbers().squeeze() for table in tables]


def _trials(
    problem: Callable[..., Any],
    test: Callable[..., Any],
    options: dict[str, Any],
    seed: int,
    task: tuple[int, slice],
) -> list[float]:
    n, part = task
    takes = set(signature(test).parameters)
    if _is_ours(test):
        takes.add("rng")
        options = {"workers": 1, "progress": False} | options
    pvalues = []
    for trial in range(part.start, part.stop):
        rng = np.random.default_rng([seed, n, trial])
        with silenced():  # a subsample may well lack a rare value
            x, y, *z = problem(n, rng=rng)
            drawn = ({"rng": rng} if "rng" in takes else {}) | ({"given": z[0]} if z else {})
            result = test(x, y, **options | drawn)
        pvalues.append(float(np.squeeze(result.pvalue)))
    return pvalues


def _is_ours(test: Callable[..., Any]) -> bool:
    return getattr(getattr(test, "func", test), "__module__", "").startswith("fsic.")
