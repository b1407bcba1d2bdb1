"""A dependence in terms of the user's rows: which columns, how strong, where and which way."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, product

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.boxes import SINGLE_STARTS, Box, Search
from fsic.explain.changes import changes_in
from fsic.explain.effect import effect_between
from fsic.explain.information import FOUND, Effect
from fsic.explain.observations import Columns, Observations
from fsic.explain.region import Region
from fsic.explain.streamed import with_population
from fsic.explain.summary import Summary, summaries
from fsic.read.stream import Stream
from fsic.read.table import Column, Table

#: A region may be bounded in so many of a side's columns.
REGION_COLUMNS = 4
MAX_EXCESSES, MAX_DEFICITS = 3, 2
#: A link has a direction if a steady rise or fall accounts for this share of it.
STEADY = 0.7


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

    @cached_property
    def columns(self) -> list[dict[Column, float]]:
        """Of each side: those that matter, most important first, with their shares."""
        return [
            {columns[j].column: share for j, share in shares.items()}
            for columns, shares in zip(self.rows.sides, self._shares, strict=True)
        ]

    @cached_property
    def effect(self) -> Effect:
        """Of the two leading columns or the two summaries, whichever is surer to be large."""
        places = (range(min(len(columns), SINGLE_STARTS)) for columns in self.leading.sides)
        effects = [self._effect_of_pair(i, j) for i, j in product(*places)]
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
        rows = self._leading_of(self.rows)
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
        rows = self.leading
        return Search(
            replace(rows, population=None) if rows.held else (rows.population or rows).tallied()
        )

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
        found = []
        for summary, hints in zip(self._summaries, self.hints, strict=True):
            # A faint link may have shown only to the test, which had all the rows and kernels.
            gains = Counter(summary.gains or {hints[0]: 1.0})
            gains |= Counter(summary.marginal if self.compares_samples else {})
            found.append({j: gain / gains.total() for j, gain in gains.most_common()})
        return found

    @property
    def _search_df(self) -> float:
        """Where nothing was found, the best of many columns owes its place to chance."""
        return 2 * np.log(len(self.rows.x) * len(self.rows.y)) * (self.pvalue > FOUND)

    @cached_property
    def _pair_effects(self) -> dict[tuple[int, int], Effect]:
        return {}

    def _effect_of_pair(self, i: int, j: int) -> Effect:
        if (i, j) not in self._pair_effects:
            rows = self._leading_of(self._adjusted) if self.rows.held else self.leading
            rows = rows.population or rows
            found = effect_between(rows.x[i], rows.y[j], rows, self.pvalue, self._search_df)
            self._pair_effects[i, j] = found
        return self._pair_effects[i, j]

    def _leading_of(self, rows: Observations) -> Observations:
        x, y = (
            _with_indicators([columns[j] for j in islice(shares, REGION_COLUMNS)], columns)
            for columns, shares in zip(rows.sides, self._shares, strict=True)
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
