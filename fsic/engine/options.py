"""The options that all tests share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeAlias

import numpy as np

from fsic.read.sample import NAN_POLICIES
from fsic.resample.pvalue import STOPPING, Stopping
from fsic.runtime.arrays import Seed
from fsic.runtime.checks import check_choice, check_count, check_flag, resolve_seed

Period: TypeAlias = float | Sequence[float] | None

MAX_RESAMPLES = 10_000_000


@dataclass(kw_only=True)
class Options:
    """They are checked here, and ``nfsic_test`` describes them."""

    n_resamples: int | None = None
    strata: Any = None
    groups: Any = None
    serial: bool = False
    lags: int = 0
    period: Period = None
    nan_policy: str = "raise"
    rng: Seed = None
    workers: Any = None
    progress: bool = True
    given: Any = None
    counts: Any = None
    #: For many tests with ``given``: the ``Models`` that they share.
    models: Any = None
    #: Whether y only says which sample each row of x is from.
    compares_samples: bool = False
    seed: int = field(init=False)
    #: None where cycles are to be looked for.
    periods: tuple[float, ...] | None = field(init=False)

    @classmethod
    def among(cls, arguments: Mapping[str, Any], **fixed: Any) -> Self:
        """The options among a public function's arguments, which have the same names."""
        names = {option.name for option in fields(cls) if option.init} & arguments.keys()
        return cls(**{name: arguments[name] for name in names} | fixed)

    def __post_init__(self) -> None:
        if self.n_resamples is not None:
            self.n_resamples = check_count("n_resamples", self.n_resamples, most=MAX_RESAMPLES)
        self.serial = check_flag("serial", self.serial)
        self.lags = check_count("lags", self.lags, least=0)
        self.periods = _checked_periods(self.period)
        if not self.serial and (self.lags or self.periods):
            raise ValueError("lags and period apply only to time series. Pass serial=True as well.")
        if self.serial and self.counts is not None:
            raise ValueError("Counts have no time order. For serial=True, pass the series.")
        check_choice("nan_policy", self.nan_policy, NAN_POLICIES)
        if self.given is not None:
            import scipy.linalg  # noqa: F401 (its BLAS must be loaded before the threads limit it)
        self.progress, self.seed = check_flag("progress", self.progress), resolve_seed(self.rng)

    @property
    def others(self) -> dict[str, Any]:
        """The options that have a value for each row."""
        named = {"strata": self.strata, "groups": self.groups, "given": self.given}
        return {name: values for name, values in named.items() if values is not None}

    @property
    def stopping(self) -> Stopping:
        return STOPPING.unless(self.n_resamples)

    @property
    def is_exchangeable(self) -> bool:
        return not (self.others or self.serial)

    @property
    def can_stream(self) -> bool:
        return self.strata is None and self.groups is None and not self.serial


def _checked_periods(period: Period) -> tuple[float, ...] | None:
    if period is None or period is False:
        return None if period is None else ()
    periods = np.ravel(period)
    if periods.dtype.kind not in "iuf" or not ((periods >= 2) & np.isfinite(periods)).all():
        raise ValueError(
            f"period must be None, False, or numbers of at least 2 rows; got {period!r}."
        )
    return tuple(map(float, periods))
