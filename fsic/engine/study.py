"""What every test starts from: checked options and data, their design, one seed and the threads."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fsic.engine.design import Design, design_of
from fsic.engine.options import Options
from fsic.engine.result import LEVEL, Result, listed
from fsic.explain.finding import Finding
from fsic.read.counts import cases_of
from fsic.read.inspection import is_autocorrelated, testable, warn_of_row_order
from fsic.read.parts import LocalParts, Parts, parts_or_tables
from fsic.read.sample import Sample, paired, read_tables
from fsic.read.stream import SAMPLE_ROWS, Stream, stream_of
from fsic.resample.products import Products
from fsic.resample.pvalue import PValue, resampling_test
from fsic.resample.scheme import Draw, Job, Statistic
from fsic.runtime.arrays import Indices
from fsic.runtime.checks import warn
from fsic.runtime.workers import Workers

#: Tables past this many rows are streamed: two single columns, more, and with covariates.
LONG, LONG_AND_WIDE, LONG_ADJUSTED = 2**24, 2**22, 2**19


class Outcome(NamedTuple):
    """What a test found. The default suits a side that cannot show any dependence."""

    statistic: float = 0.0
    pvalue: PValue = PValue(1.0)
    lag: int = 0
    finding: Finding | None = None
    n_training: int = 0


@dataclass(frozen=True, eq=False)
class Study:
    #: The rows to test, with all of the user's columns; and with only those that can be tested.
    whole: Sample
    sample: Sample
    design: Design
    options: Options
    rng: np.random.Generator
    workers: Workers
    n_trimmed: int = 0
    #: If the rows at hand are only a sample of one.
    stream: Stream | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.sample.x.columns and self.sample.y.columns) or self.is_determined

    @property
    def is_determined(self) -> bool:
        """Whether ``given`` leaves nothing of a side."""
        sides = zip((self.sample.x, self.sample.y), self.design.determined, strict=True)
        return any(0 < len(labels) == len(table.columns) for table, labels in sides)

    @property
    def determined(self) -> tuple[Hashable, ...]:
        """The columns that it leaves nothing of. For a number with gaps, that takes both parts."""
        sides = zip((self.sample.x, self.sample.y), self.design.determined, strict=True)
        return tuple(
            label
            for table, labels in sides
            for label in dict.fromkeys(labels)
            if labels.count(label) == sum(column.label == label for column in table.columns)
        )

    @property
    def _qualifier(self) -> str:
        others = self.whole.others
        parts = ["within strata"] * ("strata" in others)
        parts += ["net of trends and cycles"] * self.options.serial
        parts += [f"adjusted for {listed(others['given'].labels)}"] if "given" in others else []
        return ", ".join(parts)

    def take(self, rows: Indices) -> "Study":
        whole, (x, y) = self.whole.take(rows), (self.sample.x.columns, self.sample.y.columns)
        sample = replace(whole, x=whole.x.select(x), y=whole.y.select(y))
        return replace(self, whole=whole, sample=sample, design=self.design.take(rows))

    def resample(self, products: Products, statistic: Statistic) -> tuple[PValue, Draw]:
        job = Job(products, statistic, self.rng, self.workers)
        return resampling_test(self.design.scheme, job, self.options.stopping)

    def result(
        self, method: str, outcome: Outcome, null: str = "permutation", name: str = "NFSIC²"
    ) -> Result:
        given = self.whole.others.get("given")
        return Result(
            method=method,
            statistic_name=name,
            statistic=float(outcome.statistic),
            pvalue=outcome.pvalue.value,
            pvalue_is_bound=outcome.pvalue.is_bound,
            hypothesis=self.design.hypothesis,
            null=null,
            resampling=self.design.scheme.name,
            n_resamples=outcome.pvalue.n_resamples,
            seed=self.options.seed,
            n=self.design.n,
            smallest_pvalue=self.design.scheme.smallest_pvalue,
            periods=getattr(self.design.held.rest, "periods", ()),
            n_dropped=self.whole.n_dropped,
            n_trimmed=self.n_trimmed,
            n_training=outcome.n_training,
            x_names=self.whole.x.labels,
            y_names=self.whole.y.labels,
            given_names=given.labels if given else (),
            determined=self.determined,
            adjusted=self.design.adjusted,
            qualifier=self._qualifier,
            lag=outcome.lag,
            finding=outcome.finding,
        )


@contextmanager
def study_of(
    x: Any, y: Any, options: Options, null: str = "permutation", streams: bool = False
) -> Iterator[Study]:
    """Read and check a test's data. Its workers run until the context ends."""
    if null != "permutation" and not options.is_exchangeable:
        raise ValueError(
            f'null="{null}" holds only for independent rows. With strata, groups or serial, '
            'use null="permutation".'
        )
    rng = np.random.default_rng(options.seed)
    x_name = "the pooled table" if options.compares_samples else "x"
    with Workers(options.workers, options.progress) as workers:
        data = _read(x, y, options, streams)
        if isinstance(data, Parts):
            stream = stream_of(data, options.seed, workers)
            design, sample = (
                Design.streamed(stream),
                testable(stream.sample, stream.level_shares, x_name),
            )
            yield _adjusted(
                Study(stream.sample, sample, design, options, rng, workers, stream=stream)
            )
            return
        if data.x.device:
            workers.suit(data.x.data)
        whole, design = design_of(data, options.serial, options.lags, options.periods)
        if 2 * whole.n < data.n:
            warn(
                f"Only {whole.n:,} of the {data.n:,} rows share a stratum with another, and count."
            )
        if design.scheme.smallest_pvalue > LEVEL:
            warn(
                f"With so few groups, no p-value can be below {design.scheme.smallest_pvalue:.2g}."
            )
        study = Study(
            whole, testable(whole, {}, x_name), design, options, rng, workers, data.n - whole.n
        )
        study = _adjusted(study)
        sides = sorted((study.sample.x, study.sample.y), key=lambda side: len(side.columns))
        is_plain = study.design.is_exchangeable and options.counts is None and not study.is_empty
        if is_plain and not options.compares_samples and all(map(is_autocorrelated, sides)):
            warn_of_row_order()
        yield study


def _adjusted(study: Study) -> Study:
    if study.options.given is None or study.is_empty:
        return study
    from fsic.engine.given import adjusted, drifts  # loads SciPy

    design = adjusted(study.sample, study.design, study.rng, study.workers, study.options.models)
    study = replace(study, design=design)
    if labels := study.determined:
        outcome = "the p-value is 1" if study.is_determined else "only the other columns count"
        warn(f"given all but determines {listed(labels)}, so {outcome}.")
    elif (
        study.options.counts is None and not study.options.compares_samples and drifts(study.design)
    ):
        warn_of_row_order("What given leaves of x and of y is")
    return study


def _read(x: Any, y: Any, options: Options, streams: bool) -> Sample | Parts:
    if isinstance(x, Parts):
        return x
    arguments = {"x": x, "y": y} | options.others
    needs_rows, streams = not streams or options.groups is not None, streams and options.can_stream
    if options.counts is not None:
        tables = read_tables(arguments | {"counts": options.counts})
        if isinstance(cases := cases_of(tables, options.nan_policy, needs_rows), Sample):
            return cases
        tables = cases
    elif not streams:
        tables = read_tables(arguments)
    elif isinstance(found := parts_or_tables(arguments, options.nan_policy, SAMPLE_ROWS), Parts):
        return found
    else:
        tables = found
    if options.serial or options.others.keys() & {"strata", "given"}:
        # Their regressions run on the host, and the data are far smaller than their features.
        tables = {name: table.on_host() for name, table in tables.items()}
    a, b = tables["x"], tables["y"]
    is_long = a.n > (LONG if len(a.columns) == len(b.columns) == 1 else LONG_AND_WIDE)
    if "given" in tables:  # a few categories keep their exact test for as long as they can
        is_long = a.n > (LONG_AND_WIDE if tables["given"].is_category.all() else LONG_ADJUSTED)
    if streams and is_long and not (a.device or b.device):
        return LocalParts(tables, options.nan_policy)
    return paired(tables, options.nan_policy, options.serial)
