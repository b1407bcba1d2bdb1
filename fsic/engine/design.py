"""How the rows were sampled: what is held fixed, and how the null is resampled."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, cast

import numpy as np

from fsic.combine.components import Weigh
from fsic.combine.weights import pair_weights
from fsic.engine.covariates import as_strata, regressors
from fsic.explain.observations import Observations
from fsic.read.sample import MIN_ROWS, Sample, row_codes
from fsic.read.stream import Stream
from fsic.read.table import Table
from fsic.resample.counted import CountedFlips
from fsic.resample.flips import STRETCHES, SeriesFlips, SignFlips
from fsic.resample.permutations import Permutations, StratifiedPermutations
from fsic.resample.scheme import Scheme
from fsic.resample.streamed import StreamedFlips
from fsic.residualise.counted import Counted
from fsic.residualise.cycles import find_periods, without_repeats
from fsic.residualise.held import Held
from fsic.residualise.seasonal import seasonally_adjusted
from fsic.residualise.series import Series
from fsic.residualise.strata import Strata
from fsic.residualise.timeline import Timeline
from fsic.runtime.arrays import Indices, subsample

#: Series need this many rows for each lag that is searched.
MIN_SERIES = 20
MIN_GROUPS = 4
GIVEN = "given the covariates, "
LINEAR_SHARE = 0.3
#: From so many strata, flipping their signs is as good as permuting their rows, and far faster.
MANY_STRATA = 200
#: A stratum or a panel's series is flipped whole if there are so many, and it has few of the rows.
MANY_SERIES, MAX_UNIT_SHARE = 20, 1 / 64


@dataclass(frozen=True, eq=False)
class Design:
    held: Held
    scheme: Scheme
    hypothesis: str = "x and y are independent"
    #: If the rows at hand are only a sample of those to test.
    stream: Stream | None = None
    #: What ``given`` leaves to a regression, which ``engine.given`` fits once x and y are checked.
    covariates: Table | None = None
    #: The labels of the columns of x, and of y, that ``given`` leaves nothing of.
    determined: tuple[tuple[Hashable, ...], ...] = ((), ())
    #: The labels of the columns whose values are seasonally adjusted.
    adjusted: tuple[Hashable, ...] = ()
    #: Covariates bring kernels of their own, and so weights too.
    weigh: Weigh = pair_weights

    @classmethod
    def exchangeable(cls, n: int) -> Self:
        return cls(Held(n), Permutations(n))

    @classmethod
    def streamed(cls, stream: Stream) -> Self:
        held = Held(stream.sample.n)
        scheme = StreamedFlips(stream.n, held, np.arange(held.n), "rows", stream.parts)
        if (given := stream.sample.others.get("given")) is None:
            return cls(held, scheme, stream=stream)
        return cls(held, scheme, GIVEN + cls.hypothesis, stream, regressors(given, None, stream.n))

    @property
    def n(self) -> int:
        """The rows in which both sides have values."""
        return self.held.pairs(0).shape[1] if isinstance(self.held.rest, Series) else self.scheme.n

    @property
    def is_exchangeable(self) -> bool:
        return type(self.scheme) is Permutations

    @property
    def linear_share(self) -> float:
        """Designs leave fewer independent units, which can resolve little more than a line."""
        is_long = self.stream or self.held.weights is not None
        return 0.0 if self.is_exchangeable or is_long or self.covariates else LINEAR_SHARE

    @property
    def holds_nothing(self) -> bool:
        return type(self.held) is Held

    def some_pairs(self, lag: int, count: int, rng: np.random.Generator) -> Indices:
        """At most so many of the rows at hand: those of x above their rows of y."""
        if self.holds_nothing:
            return np.tile(subsample(self.held.n, count, rng), (2, 1))
        pairs = self.held.pairs(lag)
        return pairs[:, subsample(pairs.shape[1], count, rng)]

    def observations(self, lag: int) -> partial[Observations]:
        """A function that puts the binned columns of x and y under this design."""
        is_grouped = isinstance(self.scheme, SignFlips) and self.scheme.unit_name != "rows"
        units = cast(SignFlips, self.scheme).units if is_grouped else None
        is_free = self.holds_nothing or (isinstance(self.held, Counted) and self.held.is_whole)
        held = None if is_free else self.held
        return partial(Observations, held=held, lag=lag, units=units, weights=self.held.weights)

    def take(self, rows: Indices) -> Self:
        return replace(self, held=self.held.take(rows), scheme=self.scheme.take(rows))


def design_of(
    sample: Sample, serial: bool, lags: int, periods: tuple[float, ...] | None
) -> tuple[Sample, Design]:
    """The rows that count, and their design. If ``periods`` is None, cycles are looked for."""
    if cases := sample.cases:
        held = Counted(sample.n, cases.strata, cases.counts)
        flips = CountedFlips(int(cases.counts.sum()), held, cases.origins, "rows")
        within = " within each stratum" * ("strata" in sample.others)
        hypothesis = GIVEN * ("given" in sample.others) + Design.hypothesis + within
        return sample, Design(held, flips, hypothesis)
    if not (sample.others or serial):
        return sample, Design.exchangeable(sample.n)
    labels = {name: row_codes(table) for name, table in sample.others.items() if name != "given"}
    if "given" not in sample.others:
        return _labelled(sample, labels, serial, lags, periods)
    # With serial, each stratum would be a series of its own.
    cells = None if serial else as_strata(sample)
    strata = {} if cells is None else {"strata": cells}
    sample, design = _labelled(sample, labels | strata, serial, lags, periods)
    design = replace(design, hypothesis=GIVEN + design.hypothesis)
    if cells is not None:
        return sample, design
    covariates = regressors(sample.others["given"], sample.others.get("strata"), design.n)
    return sample, replace(design, covariates=covariates)


def _labelled(
    sample: Sample,
    labels: dict[str, Indices],
    serial: bool,
    lags: int,
    periods: tuple[float, ...] | None,
) -> tuple[Sample, Design]:
    """The design for strata, groups and series."""
    if not (labels or serial):
        return sample, Design.exchangeable(sample.n)
    rows = None if "strata" not in labels else _in_company(labels["strata"])
    if rows is not None:
        sample, labels = sample.take(rows), {name: codes[rows] for name, codes in labels.items()}
    n, strata, groups = sample.n, labels.get("strata"), labels.get("groups")
    held = Held(n) if strata is None else Strata(n, strata)
    within = " within each stratum" if "strata" in sample.others else ""
    if groups is not None and (count := len(np.unique(groups))) < MIN_GROUPS:
        raise ValueError(
            f"groups has {count} distinct values, and a test needs at least {MIN_GROUPS} "
            "independent groups. To test within each group, pass them as strata."
        )
    if serial:
        return _series(sample, held, strata, groups, lags, periods)
    if groups is not None:
        hypothesis = (
            f"x and y are independent in a row{within}, while a group's rows may be related"
        )
        return sample, Design(held, SignFlips(n, held, groups, "groups"), hypothesis)
    assert strata is not None
    sizes, scheme = np.bincount(strata), StratifiedPermutations(n, strata)
    if np.count_nonzero(sizes) >= MANY_STRATA:
        units = np.where(sizes[strata] > MAX_UNIT_SHARE * n, len(sizes) + np.arange(n), strata)
        return sample, Design(held, SignFlips(n, held, units, "strata"), Design.hypothesis + within)
    return sample, Design(held, scheme, Design.hypothesis + within)


def _in_company(strata: Indices) -> Indices | None:
    """The rows that share their stratum, unless all do."""
    rows = np.flatnonzero(np.bincount(strata)[strata] > 1)
    if len(rows) < MIN_ROWS:
        raise ValueError(
            f"Only {len(rows)} rows do not have a stratum of their own, and can be compared with "
            "another. strata takes categories: cut a continuous column into bins first."
        )
    return rows if len(rows) < len(strata) else None


def _series(
    sample: Sample,
    inner: Held,
    strata: Indices | None,
    groups: Indices | None,
    lags: int,
    periods: tuple[float, ...] | None,
) -> tuple[Sample, Design]:
    """Each group is a series of its own, or else each stratum."""
    n, series = sample.n, strata if groups is None else groups
    line = Timeline(np.zeros(n, dtype=int) if series is None else series)
    present, longest = sample.present or (np.ones(n, dtype=bool),) * 2, int(line.lengths.max())
    if (count := min(map(np.count_nonzero, present))) < (needed := MIN_SERIES * (2 * lags + 1)):
        raise ValueError(
            f"serial=True with lags={lags} needs at least {needed} rows; got {count}. "
            "Pass longer series or fewer lags."
        )
    if lags > longest - 2 or any(period > min(longest, n / 2) for period in periods or ()):
        raise ValueError(
            f"The longest series has {longest} rows: too few for such lags or so long a period."
        )
    held, tables = Series(n, inner, line, line.steps, (), present), (sample.x, sample.y)
    if periods is None:
        found = (find_periods(tables[k], held.of_side(k)) for k in (0, 1))
        periods = without_repeats([period for side in found for period in side], longest)
    held, adjusted = replace(held, periods=periods), []
    if "given" not in sample.others:  # its regression takes the values as they are
        (x, xs), (y, ys) = (seasonally_adjusted(tables[k], held.of_side(k)) for k in (0, 1))
        sample, adjusted = replace(sample, x=x, y=y), xs + ys
    if groups is not None or (len(np.unique(line.series)) >= MANY_SERIES and longest < n / 10):
        units, name = line.series, "whole series"
    else:
        length = max(3, round(n ** (1 / 3)))
        units, name = line.series * (longest // length + 1) + line.steps // length, STRETCHES
    cycles = "".join(f", a cycle of {period:.4g} rows" for period in periods)
    hypothesis = f"the series are independent{'' if strata is None else ' within each stratum'}"
    scheme = SeriesFlips(n, held, units, name, lags=range(-lags, lags + 1))
    hypothesis += f", with their trends{cycles} and their own past held fixed"
    return sample, Design(held, scheme, hypothesis, adjusted=tuple(c.label for c in adjusted))
