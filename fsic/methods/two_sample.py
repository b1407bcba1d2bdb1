"""Whether samples differ, which is whether their rows depend on the sample that they are in."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

from fsic.engine.comparison import Comparison
from fsic.engine.options import Options
from fsic.engine.result import Result
from fsic.engine.study import Outcome, study_of
from fsic.methods.nfsic import multiscale
from fsic.read.inspection import is_autocorrelated
from fsic.read.samples import pooled
from fsic.runtime.arrays import Seed
from fsic.runtime.checks import warn

METHOD = "Multiscale NFSIC test of equal distributions"


def two_sample_test(
    a: Any,
    b: Any,
    *more: Any,
    names: Sequence[str] | None = None,
    given: Any = None,
    strata: Any = None,
    groups: Any = None,
    n_resamples: int | None = None,
    nan_policy: str = "keep",
    rng: Seed = None,
    workers: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Test whether samples differ in any way, and say in which columns and where.

    Parameters
    ----------
    a, b, *more
        The samples, of any sizes, each as any table that `nfsic_test` takes. Their columns are
        matched by name, or by position if they have none.
    names
        What the result calls the samples. By default a, b, c and so on.
    given, strata, groups
        As for `nfsic_test`: the labels of columns of the samples, which are then not compared; or
        a tuple with the values for each sample; or values for all their rows, in order. A subject
        that is in several samples needs the same label in each.
    nan_policy
        By default ``"keep"``, so that a change in how often values are missing is a difference.
        ``"omit"`` drops the rows that have any, and ``"raise"`` refuses them.
    n_resamples, rng, workers, progress
        As for `nfsic_test`.

    Returns
    -------
    Result
        Its ``x_columns`` are the columns that differ, alone or only together. Its ``changes`` name
        new levels and shifts in missing values, and its regions' ``y`` is ``{"sample": {name}}``.

    Examples
    --------
    >>> import fsic
    >>> survey = fsic.datasets.anes96()[["age", "TVnews", "PID"]]
    >>> old, new = survey[::2], survey[1::2].assign(age=lambda rows: rows.age + 8)
    >>> fsic.two_sample_test(old, new, rng=0).x_columns
    ('age',)
    """
    options, samples = Options.among(locals()), (a, b, *more)
    labels = checked_names(names, len(samples))
    data = pooled(
        dict(zip(labels, samples, strict=True)), options.others, nan_policy, options.can_stream
    )
    options = replace(
        options, rng=options.seed, compares_samples=True, **dict[str, Any](data.others)
    )
    with study_of(data.x, data.y, options, streams=True) as study:
        first = study.sample.x.take(slice(0, data.sizes[labels[0]] - study.sample.n_dropped))
        if (
            not (study.stream or study.is_empty)
            and groups is None
            and first.n > 1
            and is_autocorrelated(first)
        ):
            warn(
                f"The rows of {labels[0]} are strongly autocorrelated in their order, but the test "
                "takes rows to be independent. Pass groups= for repeated measures, or with the "
                "week or day of each row. If the rows are merely sorted, the result stands."
            )
        outcome = Outcome() if study.is_empty else multiscale(study)
    return compared(study.result(METHOD, outcome, name="T"), data.sizes, options)


def compared(result: Result, sizes: dict[str, int], options: Options) -> Comparison:
    """A test of the pooled rows against their sample, in the words of a comparison."""
    hypothesis = "given the covariates, " * bool(result.given_names)
    hypothesis += "the samples come from one distribution"
    hypothesis += " within each stratum" * (options.strata is not None)
    hypothesis += ", while a group's rows may be related" * (options.groups is not None)
    return Comparison(**vars(replace(result, hypothesis=hypothesis)), sizes=tuple(sizes.items()))


def checked_names(names: Sequence[str] | None, count: int) -> list[str]:
    if names is None:
        is_few = count <= len(ascii_lowercase)
        return list(ascii_lowercase[:count]) if is_few else [str(k + 1) for k in range(count)]
    if (
        isinstance(names, str)
        or len(labels := list(map(str, names))) != count
        or len(set(labels)) < count
    ):
        raise ValueError(
            f"names must be {count} distinct names, one for each sample; got {names!r}."
        )
    return labels
