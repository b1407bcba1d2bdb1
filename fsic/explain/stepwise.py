"""Stepwise regression of one side's features on the other side's terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsic.combine.statistic import gamma_log_tail
from fsic.explain.terms import Family
from fsic.residualise.clusters import Clusters
from fsic.runtime.arrays import Floats, Indices, ranges

#: Bonferroni's bound on the chance that noise adds a term.
ALPHA = 0.01
MAX_TERMS = 40
#: With many rows, a term that adds less than this share of the first one's only patches up misfit.
MIN_GAIN = 0.001


class Term(NamedTuple):
    family: int
    size: int
    #: The share of some response's variance that it added.
    gain: float


class Stepwise:
    """``features`` are the families' own, side by side. They and the responses are centred.

    Rows that share one of the ``units`` need not be independent.
    """

    def __init__(
        self, families: Sequence[Family], features: Floats, responses: Floats, units: Indices | None
    ) -> None:
        self.features, self.responses, self.n = features, responses, len(features)
        counts = [len(family.sizes) for family in families]
        self._firsts = np.cumsum([0, *(family.sizes[-1] for family in families)])
        #: Each term's family and number of features.
        self._families = np.repeat(range(len(families)), counts)
        self._sizes = np.concatenate([family.sizes for family in families])
        self._is_diffuse = np.repeat([family.is_diffuse for family in families], counts)
        self._threshold = np.log(len(self._sizes) * responses.shape[1] / ALPHA)
        self._cross, f, g = (features.T @ responses).astype(float), features**2, responses**2
        self._squares, self._totals = f.sum(axis=0, dtype=float), g.sum(axis=0, dtype=float) + 1e-9
        # White's variance, so that two rare values which meet once are no finding.
        independent = np.outer(self._squares, self._totals) / self.n + 1e-9
        self._inflation = np.maximum((f.T @ g) / independent, 1)
        if units is not None:
            clusters = Clusters(units)
            a, b = (clusters.correlations(values.T) for values in (features, responses))
            self._inflation *= clusters.design_effects(a[:, None], b)

    def marginal(self) -> list[Term]:
        """The terms that are related to a response by themselves, the clearest last."""
        evidence, gains = self._evidence(self._cross, self._squares, self._totals)
        found = np.flatnonzero((evidence > self._threshold) & ~self._is_diffuse)
        found = found[np.argsort(evidence[found])]
        return [*map(Term, self._families[found], self._sizes[found], gains[found])]

    def selected(self) -> list[Term]:
        """Forward selection, and then backward elimination of what later terms made needless."""
        merged: dict[int, Term] = {}
        for family, size, gain in self._forward():
            _, known, before = merged.get(family, (family, 0, 0.0))
            merged[family] = Term(family, max(size, known), gain + before)
        terms = list(merged.values())
        for term in terms[::-1]:
            others = [t for t in terms if t is not term]
            if others and self._added(term, others) < self._threshold:
                terms = others
        return terms

    def places(self, terms: Sequence[Term]) -> Indices:
        """The terms' features, each once."""
        firsts, sizes = np.array([(self._firsts[t.family], t.size) for t in terms]).T
        return np.unique(ranges(firsts, sizes))

    def _forward(self) -> list[Term]:
        cross, squares, left = self._cross.copy(), self._squares.copy(), self._totals.copy()
        span, terms = np.zeros((self.n, 0), np.float32), list[Term]()
        while len(terms) < MAX_TERMS and span.shape[1] < self.n / 2:
            evidence, gains = self._evidence(cross, squares, left)
            passes = (evidence > self._threshold) & (
                gains > MIN_GAIN * (terms[0].gain if terms else 0)
            )
            # A diffuse term would bring columns along, whether or not they matter.
            passes &= ~self._is_diffuse | (gains > sum(term.gain for term in terms))
            if not passes.any():
                break
            offered = passes & ~self._is_diffuse if (passes & ~self._is_diffuse).any() else passes
            best = np.argmax(evidence * offered)
            terms.append(Term(self._families[best], self._sizes[best], gains[best]))
            new = _orthonormal(self.features[:, self.places(terms[-1:])], span)
            a, b = self.features.T @ new, self.responses.T @ new
            cross, span = cross - a @ b.T, np.hstack([span, new])
            squares, left = squares - (a * a).sum(axis=1), left - (b * b).sum(axis=1)
        return terms

    def _evidence(self, cross: Floats, squares: Floats, left: Floats) -> tuple[Floats, Floats]:
        """Each term's -log p for the response that it suits best, and its gain there."""
        is_new = squares > 1e-3 * self._squares + 1e-6
        sums = cross**2 * (is_new / np.where(is_new, squares, 1))[:, None]
        chi2 = self.n * sums / self._inflation / np.maximum(left, 1e-4 * self._totals)
        logs = gamma_log_tail(self._by_term(chi2) / 2, self._sizes[:, None] / 2)
        best = logs.argmax(axis=1)
        return logs.max(axis=1), self._by_term(sums)[np.arange(len(best)), best] / self._totals[
            best
        ]

    def _by_term(self, values: Floats) -> Floats:
        totals, starts = (
            np.vstack([0 * values[:1], values.cumsum(axis=0)]),
            self._firsts[self._families],
        )
        return np.asarray(totals[starts + self._sizes] - totals[starts])

    def _added(self, term: Term, others: Sequence[Term]) -> float:
        """-log p of a term, given the others."""
        span = _orthonormal(
            self.features[:, self.places(others)], np.zeros((self.n, 0), np.float32)
        )
        # A bend in the others' fit is no reason to keep a proxy for them.
        slopes = span.T @ self.responses
        fit = span @ slopes[:, np.argmax(np.square(slopes).sum(axis=0) / self._totals)]
        bends = np.tanh(fit / (2 * fit.std() + 1e-9))[:, None] ** np.arange(1, 5, dtype=np.float32)
        span = np.hstack([span, _orthonormal(bends - bends.mean(axis=0), span)])
        new = _orthonormal(self.features[:, self.places([term])], span)
        gained, before = (np.square(part.T @ self.responses).sum(axis=0) for part in (new, span))
        chi2 = self.n * gained / np.maximum(self._totals - before - gained, 1e-4 * self._totals)
        return float(gamma_log_tail(chi2 / 2, np.array(max(new.shape[1], 1) / 2)).max())


def _orthonormal(features: Floats, span: Floats) -> Floats:
    """An orthonormal basis of what the features add to an orthonormal ``span``."""
    rest = features - span @ (span.T @ features)
    values, vectors = np.linalg.eigh((rest.T @ rest).astype(float))
    kept = values > 1e-4 * np.square(features).sum(axis=0).max() + 1e-9
    return rest @ (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
