"""Which columns carry a dependence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import TypeAlias

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.observations import Columns, Observations
from fsic.explain.patterns import search_from
from fsic.explain.summary import Summary, summaries
from fsic.read.table import Table
from fsic.search.family import Pattern

#: A side's columns by their place, the most important first, with what each explains.
Gains: TypeAlias = dict[int, float]

#: A region may be bounded in so many of a side's columns.
REGION_COLUMNS = 7
#: A regression that explains less than this may have missed what the test saw.
FAINT = 0.1


@dataclass(frozen=True, eq=False)
class Relevance:
    rows: Observations
    #: The columns of each side that the test drew on, most important first; and what it saw.
    hints: Sequence[Sequence[int]]
    pattern: Pattern | None
    #: Whether a column counts if it is related by itself, even if it adds nothing to the others.
    is_marginal: bool

    @cached_property
    def adjusted(self) -> Observations:
        """With numbers as they would be at average covariates, if there are any."""
        if self.rows.held is None:
            return self.rows
        x, y = (_shown(columns, side, self.rows) for side, columns in enumerate(self.rows.sides))
        return replace(self.rows, x=x, y=y)

    @cached_property
    def summaries(self) -> tuple[Summary, Summary]:
        return summaries(self.adjusted, self.hints)

    @property
    def is_faint(self) -> bool:
        return all(sum(summary.gains.values()) < FAINT for summary in self.summaries)

    @cached_property
    def gains(self) -> list[Gains]:
        """The columns that the regression needs, and any others that the test's pattern does."""
        if len(self.rows.x) == len(self.rows.y) == 1:
            return [{0: 1.0}, {0: 1.0}]
        offered = [self._with_hints(side) for side in (0, 1)]
        found = [offered[k] if self._needs_hints(k) else self._regressed(k) for k in (0, 1)]
        if self.is_faint and any(len(offered[k]) > max(len(found[k]), 1) for k in (0, 1)):
            for side, places in enumerate(self._in_patch(offered)):
                found[side] |= {j: gain for j, gain in offered[side].items() if j in places}
        # A faint link may have shown only to the test, which had all the rows and kernels.
        return [own or {hints[0]: 1.0} for own, hints in zip(found, self.hints, strict=True)]

    def leading(self, rows: Observations) -> Observations:
        """The rows, or the adjusted ones, in the leading columns."""
        return rows if len(rows.x) == len(rows.y) == 1 else _leading(rows, self.gains)

    def _regressed(self, side: int) -> Gains:
        summary = self.summaries[side]
        gains = Counter(summary.gains) | Counter(summary.marginal if self.is_marginal else {})
        return dict(gains.most_common())

    def _with_hints(self, side: int) -> Gains:
        gains = self._regressed(side)
        return gains | {
            j: min(gains.values(), default=1) for j in self.hints[side] if j not in gains
        }

    def _needs_hints(self, side: int) -> bool:
        """A search that names only some of the columns, as for a parity, needs all of those."""
        is_searched = self.pattern is not None and not self.pattern.is_fitted
        return is_searched and len(self.hints[side]) < len(self.rows.sides[side])

    def _in_patch(self, offered: list[Gains]) -> list[set[int]]:
        """A small patch in several columns shows in no regression, but makes a clear box."""
        search = search_from(self.pattern, rows := _leading(self.rows, offered))
        if not (box := next(search.boxes(1), None)) or not search.is_joint(box):
            return []
        sides = zip(box, rows.sides, self.rows.sides, strict=True)
        return [{every.index(columns[j]) for j in faces} for faces, columns, every in sides]


def _leading(rows: Observations, gains: Sequence[Gains]) -> Observations:
    x, y = (
        _with_indicators([columns[j] for j in islice(own, REGION_COLUMNS)], columns)
        for columns, own in zip(rows.sides, gains, strict=True)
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
