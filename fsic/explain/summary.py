"""Which of a side's columns matter, and the one number a row that sums them up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.observations import Observations
from fsic.explain.stepwise import Stepwise, Term
from fsic.explain.terms import Family, families, main_effect, scores_of
from fsic.read.table import Column
from fsic.residualise.held import Held
from fsic.residualise.strata import Strata
from fsic.runtime.arrays import Floats, Indices, Rows, batches, subsample

#: The terms are chosen on as many rows as give so many values of columns, within these limits.
VALUES, MIN_ROWS, MAX_ROWS = 2**18, 2048, 2**14
#: So many of a side's columns have terms of their own.
POOL = 128


class Summary(NamedTuple):
    #: By their place, the columns that add to the others, with the variance that each explains.
    gains: dict[int, float]
    #: The same for those that are related to the other side by themselves.
    marginal: dict[int, float]
    #: The summary, if it is more than one column, and the degrees of freedom that went into it.
    binned: Binned | None = None
    df: int = 0


def summaries(rows: Observations, hints: Sequence[Sequence[int]]) -> tuple[Summary, Summary]:
    """``hints`` are the columns of each side that the test drew on, most important first."""
    widths = [len(columns) for columns in rows.sides]
    size = min(max(VALUES // sum(widths), MIN_ROWS), MAX_ROWS)
    few = _some_rows(rows, size)
    sides = [_Side(rows, k, few[k], hints[k], [hints[k][0]]) for k in (0, 1)]
    for side, other in (sides, sides[::-1]):
        side.pool = _pool(side, other)
    # Each side in turn is regressed on the other's terms, and hands on its own best combination.
    order = sorted((0, 1), key=widths.__getitem__)
    for k in order * (2 if min(widths) > 1 else 1):
        sides[k].fit(np.hstack([sides[1 - k].responses, _variates(sides)[1 - k]]))
    weights = _canonical(sides[0].chosen(), sides[1].chosen())
    return sides[0].summary(weights[0]), sides[1].summary(weights[1])


@dataclass
class _Side:
    rows: Observations
    index: int
    few: Indices
    hints: Sequence[int]
    pool: list[int]
    families: Sequence[Family] = ()
    features: Floats | None = None
    model: Stepwise | None = None
    terms: Sequence[Term] = ()

    @property
    def columns(self) -> Sequence[Binned]:
        return self.rows.sides[self.index]

    @cached_property
    def held(self) -> Held:
        """On the few rows."""
        held = self.rows.held
        return held.take(self.few).of_side(self.index) if held else Held(len(self.few))

    def centred(self, features: Floats) -> Floats:
        return self.held.residuals(features.T).T

    @cached_property
    def responses(self) -> Floats:
        count = 2 if len(self.pool) > 1 else 4
        effects = (main_effect(self.columns[j], j, count) for j in self.pool)
        return self.centred(np.hstack([family.features(self.few) for family in effects]))

    def fit(self, responses: Floats) -> None:
        if self.features is None:
            self.families = list(families(self.columns, self.pool, self.hints, self.few))
            parts = [family.features(self.few) for family in self.families]
            self.features = self.centred(np.hstack(parts, dtype=np.float32))
        held, units = self.rows.held, self.rows.units
        units = held.codes if units is None and type(held) is Strata else units
        units = None if units is None else units[self.few]
        self.model = Stepwise(self.families, self.features, responses.astype(np.float32), units)
        self.terms = self.model.selected()

    def chosen(self) -> Floats:
        """The chosen terms' features; without any, the first of the leading column."""
        if self.model is None or not self.terms:
            return self.responses[:, :1]
        return self.model.features[:, self.model.places(self.terms)]

    def summary(self, weights: Floats) -> Summary:
        assert self.model is not None
        gains = Counter[int]()
        for term in self.terms:
            columns = self.families[term.family].columns
            gains.update(dict.fromkeys(columns, term.gain / len(columns)))
        alone = ((self.families[term.family].columns, term.gain) for term in self.model.marginal())
        found = Summary(
            dict(gains), {columns[0]: gain for columns, gain in alone if len(columns) == 1}
        )
        if len(gains) < 2 and not any(self.families[t.family].is_diffuse for t in self.terms):
            return found
        # The features come in the order of their families, each as far as its largest term.
        sizes = dict(sorted((term.family, term.size) for term in self.terms))

        def values(rows: Rows) -> Floats:
            parts = [self.families[k].features(rows)[:, :size] for k, size in sizes.items()]
            return np.asarray(np.hstack(parts) @ weights)

        parts = batches(len(self.columns[0].codes), len(weights) + len(self.columns), 2**21)
        binned = Binned.of(Column("summary"), np.concatenate([*map(values, parts)]))
        return found._replace(binned=binned, df=len(weights) - 1)


def _some_rows(rows: Observations, size: int) -> Indices:
    """Of x, above their rows of y."""
    rng, every = np.random.default_rng(0), np.arange(len(rows.x[0].codes))
    pairs = np.array([every[side] for side in rows.pairs])
    drawn = subsample(rows.n, size, rng)
    return pairs[
        :, drawn if rows.weights is None else rows.weights.cumsum().searchsorted(drawn, "right")
    ]


def _pool(side: _Side, other: _Side) -> list[int]:
    """The hints, and then the columns whose scores or squares correlate most with the other's."""
    if len(side.columns) == 1:
        return [0]
    a, b = (scores_of(s.columns, s.few) for s in (side, other))
    b = b[:, other.hints] if len(other.columns) > POOL else b
    b = np.hstack([b, (b * b - 1) / 2**0.5])
    links = np.maximum(np.abs(a.T @ b), np.abs((a * a - 1).T @ b) / 2**0.5).max(axis=1)
    return list(dict.fromkeys([*side.hints, *np.argsort(-links).tolist()]))[:POOL]


def _variates(sides: Sequence[_Side]) -> list[Floats]:
    """The combinations of the two sides' chosen terms that correlate most."""
    a, b = (side.chosen() for side in sides)
    if not sides[0].terms or not sides[1].terms:  # no combination is known yet, so all are offered
        return [a, b]
    return [(features @ w)[:, None] for features, w in zip((a, b), _canonical(a, b), strict=True)]


def _canonical(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Hotelling's first pair of canonical weights."""
    roots = []
    for features in (a, b):
        gram = (features.T @ features).astype(float)
        ridge = np.diag(1e-3 * gram.diagonal() + 1e-6 * len(features))
        roots.append(np.linalg.inv(np.linalg.cholesky(gram + ridge)))
    left, _, right = np.linalg.svd(roots[0] @ (a.T @ b) @ roots[1].T, full_matrices=False)
    return left[:, 0] @ roots[0], right[0] @ roots[1]
