"""Repeated tests of simulated rows, or of subsamples of pilot data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from inspect import signature
from typing import Any, Self

import numpy as np

from fsic.analyses.shared import MIN_RESAMPLES, shared_null, under_shared_null
from fsic.engine.driver import MultiscaleTest
from fsic.engine.options import Options
from fsic.engine.study import Study, study_of
from fsic.features.margins import Codes, fit_codes
from fsic.methods.nfsic import nfsic_test
from fsic.read.sample import Sample, read_sample
from fsic.resample.pvalue import Stopping
from fsic.runtime.arrays import Floats, batches
from fsic.runtime.checks import silenced
from fsic.runtime.workers import THREADED_ROWS, Workers

#: A shared null's resamples for each trial, at α = 0.05. Its error then adds 7% to the power's.
TRIAL_RESAMPLES, MAX_SHARED_RESAMPLES = 20, 2**17
#: Fewer trials are not worth one.
MIN_SHARED_TRIALS = 10
#: The trials in a task: each with its own resamples, and at most with a shared null.
OWN_TRIALS, SHARED_TRIALS = 5, 32
#: Resampling ends once a p-value is this share of α, since only the decision counts.
CLEAR = 1 / 3
#: At α = 0.05 these are fine enough for a rate, and take half the time.
USUAL_STAGES = ((32, 0.25), (128, 0.15), (640, 0.0))
#: The options of the default test that leave it the default test.
PLAIN_OPTIONS = {"n_resamples", "strata", "groups", "serial", "lags", "period", "nan_policy"}


@dataclass(frozen=True, eq=False)
class Trials:
    problem: Callable[..., Any]
    n: int
    test: Callable[..., Any]
    options: dict[str, Any]
    alpha: float
    seed: int
    #: For samples whose two margins have these keys, as all without ties do: T's null distribution.
    keys: tuple[object, ...] = ()
    null: Floats | None = None

    def pvalues(self, count: int, pool: Workers) -> Floats:
        trials = self._with_null(count, pool)
        size = OWN_TRIALS if trials.null is None else SHARED_TRIALS
        parts = batches(count, self.n, min(size * self.n, 2**18))
        # A user's function may keep state, which other processes would each repeat.
        is_pure = _is_ours(self.test) and (
            isinstance(self.problem, Pilot) or _is_ours(self.problem)
        )
        each = pool.spread if is_pure and self.n < THREADED_ROWS else pool.map
        return np.concatenate([*each(trials._run, parts)])

    @property
    def _is_default(self) -> bool:
        return self.test is nfsic_test and self.options.keys() <= PLAIN_OPTIONS

    @property
    def _stopping(self) -> Stopping:
        stopping = Stopping(decisive=CLEAR * self.alpha)
        return stopping._replace(stages=USUAL_STAGES) if self.alpha == 0.05 else stopping

    def _with_null(self, count: int, pool: Workers) -> Self:
        """If the first two samples have the same margins."""
        if count < MIN_SHARED_TRIALS or not self._is_default or "n_resamples" in self.options:
            return self
        first, second = pool.map(partial(self._in_study, _single_columns), [0, 1])
        if not (first and second and _keys(first) == _keys(second)):
            return self
        size = max(TRIAL_RESAMPLES * count, MIN_RESAMPLES) * max(0.05 / self.alpha, 1)
        null = shared_null(first, int(min(size, MAX_SHARED_RESAMPLES)), [self.seed, self.n], pool)
        return replace(self, keys=_keys(first), null=null)

    def _run(self, part: slice) -> list[float]:
        trials = range(part.start, part.stop)
        if not self._is_default:
            return [*map(self._of_any_test, trials)]
        found = [self._in_study(self._pvalue_or_codes, trial) for trial in trials]
        if self.null is None or not (alike := [f for f in found if isinstance(f, tuple)]):
            return found
        with Workers(1):
            rng = np.random.default_rng([self.seed, self.n, part.start, 0])
            tests = under_shared_null(self.null, alike, rng, self._stopping)
            return [next(tests)[2] if isinstance(f, tuple) else f for f in found]

    def _drawn(self, trial: int) -> tuple[Any, Any, dict[str, Any]]:
        """x, y and the options for their test."""
        rng = np.random.default_rng([self.seed, self.n, trial])
        x, y, *z = self.problem(self.n, rng=rng)
        options = self.options | ({"given": z[0]} if z else {})
        if _is_ours(self.test):
            return x, y, {"workers": 1, "progress": False} | options | {"rng": rng}
        return x, y, options | ({"rng": rng} if "rng" in signature(self.test).parameters else {})

    @silenced()  # a subsample may well lack a rare value
    def _of_any_test(self, trial: int) -> float:
        x, y, options = self._drawn(trial)
        return float(np.squeeze(self.test(x, y, **options).pvalue))

    @silenced()
    def _in_study(self, function: Callable[[Study], Any], trial: int) -> Any:
        x, y, options = self._drawn(trial)
        with study_of(x, y, Options(**options), streams=True) as study:
            return function(study)

    def _pvalue_or_codes(self, study: Study) -> float | tuple[Codes, Codes]:
        """The codes, if the shared null serves them."""
        if self.keys and (codes := _single_columns(study)) and _keys(codes) == self.keys:
            return codes
        if study.is_empty:
            return 1.0
        test = MultiscaleTest.of(study.sample, study.design, study.rng, study.workers)
        stopping = self._stopping.unless(study.options.n_resamples)
        return test.run(study.rng, study.workers, stopping)[0].value


@dataclass(frozen=True, eq=False)
class Pilot:
    sample: Sample
    #: fsic's tests take typed tables; any other gets matrices of numbers.
    as_tables: bool

    @classmethod
    def of(cls, data: Any, test: Callable[..., Any], options: dict[str, Any]) -> Self:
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


def _single_columns(study: Study) -> tuple[Codes, Codes] | None:
    """Their codes, if each side is one and the rows are exchangeable."""
    x, y = study.sample.x, study.sample.y
    if not study.design.is_exchangeable or x.device or not len(x.columns) == len(y.columns) == 1:
        return None
    return fit_codes(x, study.rng, study.workers), fit_codes(y, study.rng, study.workers)


def _keys(codes: tuple[Codes, Codes]) -> tuple[object, ...]:
    return tuple(side.margins[0].key for side in codes)


def _is_ours(test: Callable[..., Any]) -> bool:
    return getattr(getattr(test, "func", test), "__module__", "").startswith("fsic.")
