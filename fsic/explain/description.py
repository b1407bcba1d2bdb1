"""A dependence in terms of the user's rows: which columns, how strong, where and which way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, product

import numpy as np

from fsic.explain.boxes import SINGLE_STARTS, Box, Search
from fsic.explain.effect import effect_between
from fsic.explain.information import FOUND, Effect
from fsic.explain.observations import Observations
from fsic.explain.patterns import box_effect, pattern_effect, search_from
from fsic.explain.region import Region
from fsic.explain.relevance import Relevance
from fsic.explain.streamed import with_population
from fsic.explain.words import changes_in, direction_in_words
from fsic.read.stream import Stream
from fsic.read.table import Column
from fsic.search.family import Pattern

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
    #: What the test saw.
    pattern: Pattern | None = None

    @cached_property
    def columns(self) -> list[dict[Column, float]]:
        """Of each side: those that matter, most important first, with their shares."""
        return [
            {columns[j].column: gain / sum(gains.values()) for j, gain in gains.items()}
            for columns, gains in zip(self.rows.sides, self._relevance.gains, strict=True)
        ]

    @cached_property
    def effect(self) -> Effect:
        """Each summary of the sides gives a lower bound. This is the surest to be large."""
        first, *others = self._effects()
        return max(first, *others, key=lambda e: e.size + e.interval()[0]) if others else first

    @cached_property
    def leading(self) -> Observations:
        """The rows in the leading columns."""
        rows = self._relevance.leading(self.rows)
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
        return search_from(self.pattern, self.leading)

    @cached_property
    def _excesses(self) -> Iterator[Box]:
        return self._search.boxes(1)

    @cached_property
    def _relevance(self) -> Relevance:
        return Relevance(self.rows, self.hints, self.pattern, self.compares_samples)

    @property
    def _search_df(self) -> float:
        """Where nothing was found, the best of many columns owes its place to chance."""
        return 2 * np.log(len(self.rows.x) * len(self.rows.y)) * (self.pvalue > FOUND)

    @cached_property
    def _pair_effects(self) -> dict[tuple[int, int], Effect]:
        return {}

    def _effects(self) -> Iterator[Effect]:
        relevance, pattern = self._relevance, self.pattern
        across, up = (range(len(columns)) for columns in self.leading.sides)
        most = None if min(len(across), len(up)) == 1 else SINGLE_STARTS
        yield from (self._effect_of_pair(i, j) for i, j in product(across[:most], up[:most]))
        if pattern and not pattern.is_fitted:
            yield pattern_effect(pattern, relevance.leading(self.rows), self.pvalue)
        if len(self.rows.x) == len(self.rows.y) == 1:
            return
        if relevance.is_faint and self.box and self._search.is_joint(self.box):
            yield box_effect(self.box, self.leading, self.pvalue)
        if any(summary.binned for summary in relevance.summaries):
            parts = zip(relevance.summaries, relevance.adjusted.sides, relevance.gains, strict=True)
            x, y = (own.binned or columns[next(iter(gains))] for own, columns, gains in parts)
            df = sum(summary.df for summary in relevance.summaries) + self._search_df
            yield effect_between(x, y, relevance.adjusted, self.pvalue, df)

    def _effect_of_pair(self, i: int, j: int) -> Effect:
        if (i, j) not in self._pair_effects:
            rows = (
                self._relevance.leading(self._relevance.adjusted)
                if self.rows.held
                else self.leading
            )
            rows = rows.population or rows
            found = effect_between(rows.x[i], rows.y[j], rows, self.pvalue, self._search_df)
            self._pair_effects[i, j] = found
        return self._pair_effects[i, j]
