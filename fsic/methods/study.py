"""What every test starts from: checked data, their design, one seed and the call's threads."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from fsic.inputs.inspection import is_autocorrelated, testable, warn_of_row_order
from fsic.inputs.sample import Sample, read_sample
from fsic.methods.options import Settings
from fsic.methods.result import Result
from fsic.nulls.designs import Design
from fsic.nulls.pvalue import PValue
from fsic.nulls.selection import usable_design
from fsic.runtime.workers import Workers
from fsic.tuning.finding import Finding


class Outcome(NamedTuple):
    """What a test found. The default suits a side that cannot show any dependence."""

    statistic: float = 0.0
    pvalue: PValue = PValue(1.0)
    lag: int = 0
    finding: Finding | None = None
    n_training: int = 0


@dataclass(frozen=True, eq=False)
class Study:
    #: The rows to test, with all of the user's columns.
    given: Sample
    #: The same rows, with only the columns that can be tested.
    sample: Sample
    design: Design
    seed: int
    rng: np.random.Generator
    workers: Workers
    n_resamples: int | None = None
    n_trimmed: int = 0

    @classmethod
    def of(cls, given: Sample, design: Design, settings: Settings, n_trimmed: int = 0) -> Self:
        seed, workers = settings.seed, Workers(settings.workers, settings.progress)
        sample, rng = testable(given), np.random.default_rng(seed)
        return cls(given, sample, design, seed, rng, workers, settings.n_resamples, n_trimmed)

    def __enter__(self) -> Self:
        self.workers.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.__exit__()

    @property
    def is_empty(self) -> bool:
        return not (self.sample.x.axes and self.sample.y.axes)

    def result(
        self, method: str, outcome: Outcome, null: str = "permutation", name: str = "NFSIC²"
    ) -> Result:
        return Result(
            method=method,
            statistic_name=name,
            statistic=float(outcome.statistic),
            pvalue=outcome.pvalue.value,
            pvalue_is_bound=outcome.pvalue.is_bound,
            hypothesis=self.design.hypothesis,
            null=null,
            resampling=self.design.resampling,
            n_resamples=outcome.pvalue.n_resamples,
            seed=self.seed,
            n=self.design.n,
            n_dropped=self.given.n_dropped,
            n_trimmed=self.n_trimmed,
            n_training=outcome.n_training,
            x_names=tuple(axis.name for axis in self.given.x.axes),
            y_names=tuple(axis.name for axis in self.given.y.axes),
            lag=outcome.lag,
            finding=outcome.finding,
        )


def prepare(x: Any, y: Any, settings: Settings, null: str = "permutation") -> Study:
    """Read and check a test's data. The study's workers run inside ``with``."""
    if null != "permutation" and not settings.is_free:
        raise ValueError(
            f'null="{null}" holds only for independent rows. With strata, groups or serial, '
            'use null="permutation".'
        )
    read = read_sample(x, y, settings.nan_policy, **settings.labels)
    rows, design = usable_design(read.n, read.labels, settings.serial, settings.lags)
    given = read if rows is None else read.take(rows)
    study = Study.of(given, design, settings, n_trimmed=read.n - given.n)
    sides = sorted((study.sample.x, study.sample.y), key=lambda side: len(side.axes))
    if design.is_free and not study.is_empty and all(map(is_autocorrelated, sides)):
        warn_of_row_order()
    return study
