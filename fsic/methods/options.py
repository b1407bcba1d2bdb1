"""The options that all tests share. ``nfsic_test`` describes them."""

from typing import Any, TypedDict

from fsic.runtime.arrays import Seed
from fsic.runtime.checks import check_count, check_flag, resolve_seed

MOST_RESAMPLES = 10_000_000


class Options(TypedDict, total=False):
    n_resamples: int | None
    strata: Any
    groups: Any
    serial: bool
    lags: int
    nan_policy: str
    rng: Seed
    workers: Any
    progress: bool


class Settings:
    """The options, checked and with their defaults."""

    def __init__(self, options: Options) -> None:
        if unknown := sorted(options.keys() - Options.__optional_keys__):
            raise TypeError(f"There is no option {unknown[0]!r}. See the function's help.")
        self.n_resamples = options.get("n_resamples")
        if self.n_resamples is not None:
            self.n_resamples = check_count("n_resamples", self.n_resamples, most=MOST_RESAMPLES)
        labels = {"strata": options.get("strata"), "groups": options.get("groups")}
        self.labels = {name: value for name, value in labels.items() if value is not None}
        self.serial = check_flag("serial", options.get("serial", False))
        self.lags = check_count("lags", options.get("lags", 0), least=0)
        self.nan_policy = options.get("nan_policy", "raise")
        self.seed = resolve_seed(options.get("rng"))
        self.workers = options.get("workers")
        self.progress = check_flag("progress", options.get("progress", True))

    @property
    def is_free(self) -> bool:
        """Whether the rows are taken to be independent."""
        return not (self.labels or self.serial or self.lags)
