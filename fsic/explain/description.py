"""A dependence in terms of the user's rows: which columns, how strong, where and which way."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, product
from typing import cast

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.boxes import SINGLE_STARTS, Box, Search
from fsic.explain.changes import changes_in
from fsic.explain.effect import effect_between
from fsic.explain.information import FOUND, Effect
from fsic.explain.observations import Columns, Observations
from fsic.explain.patterns import box_effect, pattern_box, pattern_effect
from fsic.explain.region import Region
from fsic.explain.streamed import with_population
from fsic.explain.summary import Summary, summaries
from fsic.read.stream import Stream
from fsic.read.table import Column, Table
from fsic.search.family import Pattern

#: A region may be bounded in so many of a side's columns.
REGION_COLUMNS = 7
MAX_EXCESSES, MAX_DEFICITS = 3, 2
#: A link has a direction if a steady rise or fall accounts for this share of it.
STEADY = 0.7
#: A regression that explains less than this may have missed what the test saw.
FAINT = 0.1


@dataclass(frozen=True, eq=False)
class Description:
    """Each part is worked out when first asked for."""

    rows: Observations
    pvalue: float
    #: The columns of each side that the test drew on, by place, most important first.
    hints: Sequence[Sequence[int]] = ((0,), (0,))
    #: If the rows are a sample of one.
    stream: Stream | None = None
    #: Whether y is each row's sample. A column then counts even if it adds nothing to the others.
    compares_samples: bool = False
    #: What the test saw.
    pattern: Pattern | None = None

    @cached_property
    def columns(self) -> list[dict[Column, float]]:
        """Of each side: those that matter, most important first, with their shares."""
        return [
            {columns[j].column: share / sum(shares.values()) for j, share in shares.items()}
            for columns, shares in zip(self.rows.sides, self._shares, strict=True)
        ]

    @cached_property
    def effect(self) -> Effect:
        """Of the two leading columns or the two summaries, whichever is surer to be large."""
        places = (range(min(len(columns), SINGLE_STARTS)) for columns in self.leading.sides)
        effects = [self._effect_of_pair(i, j) for i, j in product(*places)]
        if self.pattern and not self.pattern.is_fitted:
            effects.append(
                pattern_effect(self.pattern, _leading(self.rows, self._shares), self.pvalue)
            )
        if (
            self._is_faint
            and max(map(len, self.leading.sides)) > 1
            and self._search.is_joint(self.box)
        ):
            effects.append(box_effect(cast(Box, self.box), self.leading, self.pvalue))
        if any(summary.binned for summary in self._summaries):
            parts = zip(self._summaries, self._adjusted.sides, self._shares, strict=True)
            x, y = (own.binned or columns[next(iter(shares))] for own, columns, shares in parts)
            df = sum(summary.df for summary in self._summaries) + self._search_df
            effects.append(effect_between(x, y, self._adjusted, self.pvalue, df))
        return (
            effects[0]
            if len(effects) == 1
            else max(effects, key=lambda e: e.size + e.interval()[0])
        )

    @cached_property
    def leading(self) -> Observations:
        """The rows in the leading columns."""
        rows = _leading(self.rows, self._shares)
        return with_population(rows, self.stream) if self.stream else rows

    @cached_property
    def box(self) -> Box | None:
        """The clearest excess."""
        return next(self._excesses, None)

    @cached_property
    def regions(self) -> tuple[Region, ...]:
        excesses = chain([self.box], islice(self._excesses, MAX_EXCESSES - 1)) if self.box else ()
        deficits = islice(self._search.boxes(-1), MAX_DEFICITS)
        found = (Region.of(box, self.leading) for box in chain(excesses, deficits))
        # A number and its indicator can both say "not missing".
        return tuple({region.condition: region for region in found}.values())

    @cached_property
    def region(self) -> Region | None:
        return self.box and Region.of(self.box, self.leading)

    @cached_property
    def direction(self) -> str | None:
        """Of the link between the leading region's first two columns, if it has one."""
        i, j = (min(faces) for faces in self.box) if self.box else (0, 0)
        x, y = self.leading.x[i], self.leading.y[j]
        # Two levels leave no room for a bend. The best of many columns must clear a higher bar.
        share = STEADY if min(x.size, y.size) > 2 else STEADY / 2
        chi2 = 4 + 3 * np.log(len(self.rows.x) * len(self.rows.y))
        sign = self._effect_of_pair(i, j).direction(share, chi2) if self.pvalue <= FOUND else 0
        return direction_in_words(x, y, sign)

    @cached_property
    def changes(self) -> tuple[str, ...]:
        if not self.compares_samples:
            return ()
        rows = self.leading.population or replace(self.rows, held=None)
        return tuple(words for column in rows.x for words in changes_in(column, rows))

    @cached_property
    def _search(self) -> Search:
        return self._search_in(self.leading)

    @cached_property
    def _excesses(self) -> Iterator[Box]:
        return self._search.boxes(1)

    @cached_property
    def _adjusted(self) -> Observations:
        """With numbers as they would be at average covariates, if there are any."""
        if self.rows.held is None:
            return self.rows
        x, y = (_shown(columns, side, self.rows) for side, columns in enumerate(self.rows.sides))
        return replace(self.rows, x=x, y=y)

    @cached_property
    def _summaries(self) -> tuple[Summary, Summary]:
        return summaries(self._adjusted, self.hints)

    @cached_property
    def _shares(self) -> list[dict[int, float]]:
        """The columns that the regression needs, and any others that the test's pattern does."""
        found, offered = list[dict[int, float]](), list[dict[int, float]]()
        for summary, hints, columns in zip(
            self._summaries, self.hints, self.rows.sides, strict=True
        ):
            gains = Counter(summary.gains) | Counter(
                summary.marginal if self.compares_samples else {}
            )
            found.append(dict(gains.most_common()))
            offered.append(
                found[-1] | {j: min(gains.values(), default=1) for j in hints if j not in gains}
            )
            if self.pattern and not self.pattern.is_fitted and len(hints) < len(columns):
                found[-1] = offered[-1]  # a search that names only some columns needs them all
        if self._is_faint and any(
            len(a) > max(len(b), 1) for a, b in zip(offered, found, strict=True)
        ):
            # A small patch in several columns shows in no regression, but makes a clear box.
            rows = _leading(self.rows, offered)
            if (search := self._search_in(rows)).is_joint(box := next(search.boxes(1), None)):
                for k, faces in enumerate(box or ()):
                    bounded = {rows.sides[k][j].column for j in faces}
                    found[k] |= {
                        j: v
                        for j, v in offered[k].items()
                        if self.rows.sides[k][j].column in bounded
                    }
        # A faint link may have shown only to the test, which had all the rows and kernels.
        return [named or {hints[0]: 1.0} for named, hints in zip(found, self.hints, strict=True)]

    @property
    def _is_faint(self) -> bool:
        return all(sum(summary.gains.values()) < FAINT for summary in self._summaries)

    def _search_in(self, rows: Observations) -> Search:
        pattern = self.pattern
        is_needless = pattern and pattern.is_fitted and len(rows.x) == len(rows.y) == 1
        lead = pattern_box(pattern, rows) if pattern and not is_needless else None
        if rows.held:
            return Search(replace(rows, population=None), lead)
        return Search((rows.population or rows).tallied(), lead)

    @property
    def _search_df(self) -> float:
        """Where nothing was found, the best of many columns owes its place to chance."""
        return 2 * np.log(len(self.rows.x) * len(self.rows.y)) * (self.pvalue > FOUND)

    @cached_property
    def _pair_effects(self) -> dict[tuple[int, int], Effect]:
        return {}

    def _effect_of_pair(self, i: int, j: int) -> Effect:
        if (i, j) not in self._pair_effects:
            rows = _leading(self._adjusted, self._shares) if self.rows.held else self.leading
            rows = rows.population or rows
            found = effect_between(rows.x[i], rows.y[j], rows, self.pvalue, self._search_df)
            self._pair_effects[i, j] = found
        return self._pair_effects[i, j]


def _leading(rows: Observations, shares: Sequence[dict[int, float]]) -> Observations:
    x, y = (
        _with_indicators([columns[j] for j in islice(own, REGION_COLUMNS)], columns)
        for columns, own in zip(rows.sides, shares, strict=True)
    )
    return replace(rows, x=x, y=y)


def _with_indicators(chosen: Columns, columns: Columns) -> Columns:
    """A number's gap is in none of its intervals, so a region needs its indicator to name it."""
    indicators = {c.column.owner: c for c in columns if c.column.is_indicator}
    pairs = ((c, indicators.get(c.column.owner, c)) for c in chosen)
    return list(dict.fromkeys(chain(*pairs)))[:REGION_COLUMNS]


def _shown(columns: Columns, side: int, rows: Observations) -> Columns:
    assert rows.held is not None
    held, schema = rows.held.of_side(side), Table(tuple(c.column for c in columns), {})
    values = held.shown(schema, schema, np.arange(held.n)).data
    return [
        Binned.of(binned.column, values[binned.column.position])
        if binned.column.position in values and binned.is_continuous
        else binned
        for binned in columns
    ]


def direction_in_words(x: Binned, y: Binned, sign: int) -> str | None:
    is_flag = [b.size == 2 and bool(b.column.is_category or b.column.is_boolean) for b in (x, y)]
    if not sign or all(is_flag):
        return None
    if not any(is_flag):
        return f"{y.column.name} tends to {'rise' if sign > 0 else 'fall'} with {x.column.name}"
    flag, number = (x, y) if is_flag[0] else (y, x)
    level = flag.column.format(flag.ends[0, int(sign > 0)])
    if source := flag.column.source:
        way = "higher" if sign > 0 else "lower"
        return f"{number.column.name} tends to be {way} where {source.name} is missing"
    return f"{number.column.name} tends to be higher for {flag.column.name} {level}"
