"""The explorer on several samples of the same columns."""

from collections.abc import Iterable, Sequence
from inspect import signature
from typing import Any

from fsic.engine.options import Options
from fsic.engine.result import Result
from fsic.locations.locations import Locations
from fsic.methods.two_sample import checked_names, compared
from fsic.read.samples import pooled
from fsic.runtime.arrays import Seed
from fsic.widgets.explorer import Explorer
from fsic.widgets.explorer.source import Call


class TwoSampleExplorer(Explorer):
    """Explore how samples differ: an `Explorer` of their pooled rows against each row's sample.

    Parameters
    ----------
    a, b, *more, names, given, strata, groups, n_resamples, nan_policy, rng, workers, progress
        As for `fsic.two_sample_test`.
    locations, n_locations, gamma, held, across, surface, selected, sliced, looks
        As for `Explorer`, as are ``kernel`` and ``train_fraction``.

    Examples
    --------
    >>> import fsic
    >>> survey = fsic.datasets.anes96()[["age", "TVnews", "PID"]]
    >>> old, new = survey[::2], survey[1::2].assign(age=lambda rows: rows.age + 12)
    >>> explorer = fsic.widgets.TwoSampleExplorer(old, new, rng=0)
    >>> explorer.across, explorer.test().pvalue < 0.05
    ('age', True)
    """

    _compares_samples = True

    def __init__(
        self,
        a: Any,
        b: Any,
        *more: Any,
        names: Sequence[str] | None = None,
        locations: Locations | None = None,
        n_locations: int = 1,
        gamma: float | None = None,
        held: Iterable[str] | None = None,
        across: str | None = None,
        surface: str = "witness",
        selected: int = 0,
        sliced: bool = False,
        looks: Iterable[str] | None = None,
        kernel: str = "gaussian",
        train_fraction: float = 0.5,
        n_resamples: int | None = None,
        given: Any = None,
        strata: Any = None,
        groups: Any = None,
        nan_policy: str = "keep",
        rng: Seed = None,
        workers: int | None = None,
        progress: bool = False,
    ) -> None:
        arguments, passed = (
            dict(locals()),
            signature(Explorer.__init__).parameters.keys() - {"self"},
        )
        options = {name: arguments[name] for name in passed & arguments.keys()}
        labels = checked_names(names, 2 + len(more))
        others = Options(given=given, strata=strata, groups=groups).others
        data = pooled(dict(zip(labels, (a, b, *more), strict=True)), others, nan_policy, False)
        self._sizes, variables = data.sizes, checked_names(None, len(labels))
        meanings = (f"the sample {label!r}, of {size:,} rows" for label, size in data.sizes.items())
        self._call = Call(
            {f"sample_{v}": meaning for v, meaning in zip(variables, meanings, strict=True)},
            "fsic.widgets.TwoSampleExplorer",
            keywords=(f"names={labels!r}",),
        )
        super().__init__(data.x, data.y, **options | dict[str, Any](data.others))

    def _worded(self, result: Result) -> Result:
        return compared(result, self._sizes, self._session.halves.options)
