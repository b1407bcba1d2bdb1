"""What every test starts from: checked data, their design, one seed and the call's threads."""

from dataclasses import dataclass
from typing import Any, Self, TypedDict, Unpack

import numpy as np

from fsic.inputs.inspection import is_autocorrelated, testable, warn_of_row_order
from fsic.inputs.sample import Sample, read_sample
from fsic.methods.result import Result
from fsic.nulls.designs import Design, usable_design
from fsic.nulls.pvalue import PValue
from fsic.runtime.arrays import Seed
from fsic.runtime.checks import check_resamples, resolve_seed
from fsic.runtime.workers import Workers


class Options(TypedDict, total=False):
    """The options that all tests share; ``nfsic_test`` describes them."""

    n_resamples: int | None
    strata: Any
    groups: Any
    serial: bool
    lags: int
    nan_policy: str
    rng: Seed
    workers: int | None
    progress: bool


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
    def of(cls, given: Sample, design: Design, options: Options, n_trimmed: int = 0) -> Self:
        n_resamples = check_resamples(options.get("n_resamples"))
        workers = Workers(options.get("workers"), options.get("progress", True))
        seed = resolve_seed(options.get("rng"))
        rng = np.random.default_rng(seed)
        return cls(given, testable(given), design, seed, rng, workers, n_resamples, n_trimmed)

    def __enter__(self) -> Self:
        self.workers.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.__exit__()

    @property
    def is_empty(self) -> bool:
        return not (self.sample.x.axes and self.sample.y.axes)

    def check_null(self, null: str) -> None:
        if null != "permutation" and not self.design.is_free:
            raise ValueError(
                f'null="{null}" holds only for independent rows. With strata, groups or serial, '
                'use null="permutation".'
            )

    def result(self, method: str, statistic: float, pvalue: PValue, **details: Any) -> Result:
        fields: dict[str, Any] = {"null": "permutation", "statistic_name": "NFSIC²"} | details
        return Result(
            statistic=float(statistic),
            pvalue=pvalue.value,
            n=self.design.n,
            method=method,
            hypothesis=self.design.hypothesis,
            resampling=self.design.resampling,
            n_resamples=pvalue.n_resamples,
            pvalue_is_bound=pvalue.is_bound,
            seed=self.seed,
            n_dropped=self.given.n_dropped,
            n_trimmed=self.n_trimmed,
            x_names=tuple(axis.name for axis in self.given.x.axes),
            y_names=tuple(axis.name for axis in self.given.y.axes),
            **fields,
        )


def prepare(x: Any, y: Any, **options: Unpack[Options]) -> Study:
    """Read and check a test's arguments. The study's workers run inside ``with``."""
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"There is no option {unknown[0]!r}. See the function's help.")
    nan_policy = options.get("nan_policy", "raise")
    read = read_sample(x, y, nan_policy, strata=options.get("strata"), groups=options.get("groups"))
    serial, lags = options.get("serial", False), options.get("lags", 0)
    rows, design = usable_design(read.n, read.labels, serial, lags)
    given = read if rows is None else read.take(rows)
    study = Study.of(given, design, options, n_trimmed=read.n - given.n)
    sides = () if study.is_empty or not design.is_free else (study.sample.x, study.sample.y)
    if sides and all(map(is_autocorrelated, sorted(sides, key=lambda side: len(side.axes)))):
        warn_of_row_order()
    return study
