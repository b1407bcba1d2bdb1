"""Which columns are worth a test, by score statistics in a quick working model of y.

One matrix product scores every column, where a test of each would take a regression. The scores
only set the order of the tests, and no p-value rests on them.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import comb, log
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fsic.read.table import Table
from fsic.runtime.arrays import Floats, Indices, ranks, subsample
from fsic.runtime.workers import interruptible

#: The rows for each feature of a number, and of a category; and the most features that each gets.
ROWS_PER_CURVE, ROWS_PER_LEVEL, MAX_CURVES, MAX_LEVELS = 60, 15, 8, 32
#: The model is fitted to at most so many values and rows, but to no fewer rows than the last.
MAX_VALUES, MAX_ROWS, MIN_ROWS = 2**25, 2**15, 2000
#: So many of a category's features enter products, and so many classes of y are told apart.
MAX_CONTRASTS, MAX_CLASSES = 4, 12
#: So many features are multiplied in twos, and in threes.
MAX_FACTORS = {2: 2048, 3: 64}
#: So many of the largest products get a closer look.
BEST = 16
#: A column is scored by its best run of so many first features.
NESTED = (1, 2, 4, np.inf)


class Term(NamedTuple):
    """One column, or a product of one feature from each of several."""

    columns: tuple[int, ...]
    features: tuple[int, ...] = ()


class Proposal(NamedTuple):
    #: Roughly a log Bayes factor, less the log of the number of such terms.
    score: float
    term: Term


class Fit(NamedTuple):
    """What some terms leave of y: of its mean responses, and for a number of its spread too."""

    means: Floats
    spreads: Floats
    #: Orthonormal columns that span the terms.
    basis: Floats
    columns: list[int]


class WorkingModel:
    def __init__(
        self, columns: Sequence[Table], y: Table, given: Sequence[Table], rng: np.random.Generator
    ) -> None:
        size = min(max(MAX_VALUES // (MAX_CURVES * len(columns)), MIN_ROWS), MAX_ROWS)
        self.columns, self.rows = columns, subsample(y.n, size, rng)
        self.n = len(self.rows)
        blocks = [_features(table)[self.rows] for table in interruptible(columns)]
        self._features, widths = np.hstack(blocks), [block.shape[1] for block in blocks]
        self._starts = np.cumsum([0, *widths])
        #: Each feature's column, and its place among that column's features.
        self._owners = np.repeat(range(len(columns)), widths)
        self._places = np.arange(len(self._owners)) - self._starts[self._owners]
        n_linear = np.array([MAX_CONTRASTS if table.is_category[0] else 1 for table in columns])
        self._factors = np.flatnonzero(self._places < n_linear[self._owners])
        self._fixed = [np.ones((self.n, 1)), *(_features(table)[self.rows] for table in given)]
        sides = [y.only(column) for column in y.columns]
        responses = [_features(side)[self.rows] for side in sides]
        # A number of few values may well name classes, in no order.
        is_graded = [len(np.unique(block[:, 0])) > MAX_CLASSES for block in responses]
        responses = [
            r[:, : 1 if g else MAX_CLASSES] for r, g in zip(responses, is_graded, strict=True)
        ]
        self._responses = np.hstack(responses)
        self._is_graded = np.repeat(is_graded, [block.shape[1] for block in responses])

    def count(self, term: Term, selected: Sequence[int]) -> int:
        """The number of terms like this one, in how many columns they have and how many are new."""
        old = sum(j in selected for j in term.columns)
        if not term.features:
            return len(self.columns)
        return comb(len(self._factors), len(term.columns) - old) * comb(len(selected), old)

    def product(self, term: Term) -> Floats:
        """A product's values on all rows."""
        return np.prod([_features(self.columns[j])[:, k] for j, k in zip(*term, strict=True)], 0)

    def fit(self, terms: Iterable[Term]) -> Fit:
        """By least squares on the terms' columns and products."""
        terms = list(terms)
        columns = sorted({j for term in terms for j in term.columns})
        design = [*self._fixed, self._features[:, np.isin(self._owners, columns)]]
        for term in (term for term in terms if term.features):
            factors = self._starts[list(term.columns)] + term.features
            design.append(self._features[:, factors].prod(axis=1, keepdims=True))
        basis = _orthonormal(np.hstack(design))
        # Powers of the fitted values stand for a link function, as in Ramsey's RESET.
        fitted = np.tanh(basis @ (basis.T @ self._responses) / 2)
        basis = _orthonormal(np.hstack([basis, fitted**2, fitted**3]))

        def standard_residuals(values: Floats) -> Floats:
            values = values - basis @ (basis.T @ values)
            variances = np.square(values).sum(axis=0) / max(self.n - basis.shape[1], 1)
            return (values / np.sqrt(variances + 1e-9)).astype(np.float32)

        means = standard_residuals(self._responses)
        spreads = standard_residuals(np.sqrt(np.abs(means[:, self._is_graded])))
        return Fit(means, spreads, basis.astype(np.float32), columns)

    def proposals(self, fit: Fit, order: int) -> Iterator[Proposal]:
        """Terms of so many columns, the most promising first."""
        scores = self._scores(fit)
        if order == 1:
            best = np.argsort(-scores, kind="stable").tolist()
            return (Proposal(scores[j] - log(len(scores)), Term((j,))) for j in best)
        # With too many columns, those in the model and those that show most by themselves.
        scores[fit.columns] = np.inf
        best = np.argsort(-scores[self._owners[self._factors]], kind="stable")
        factors = np.sort(self._factors[best[: MAX_FACTORS[order]]])
        firsts = [[]] if order == 2 else [[k] for k in factors.tolist()]
        found = (self._products(fit, first, factors) for first in interruptible(firsts))
        return iter(sorted(chain(*found), reverse=True))

    def _scores(self, fit: Fit) -> Floats:
        """For each column: what its first features add to the log likelihood, less 1 for each."""
        left = self.n - np.square(fit.basis.T @ self._features).sum(axis=0)
        scores = np.zeros(len(self.columns))
        for residuals in (fit.means, fit.spreads):
            chi2 = np.square(residuals.T @ self._features) / np.maximum(left, 1e-3 * self.n)
            gains = (chi2 / 2 - 1).sum(axis=0)
            nested = [np.bincount(self._owners, gains * (self._places < k)) for k in NESTED]
            scores += np.logaddexp(0, np.max(nested, axis=0))
        return scores

    def _products(self, fit: Fit, first: list[int], factors: Indices) -> list[Proposal]:
        """The best products of any ``first`` feature with two later ones."""
        factors = factors[self._owners[factors] > self._owners[first].max(initial=-1)]
        a, owners = self._features[:, factors], self._owners[factors]
        multiplier, responses = self._features[:, first].prod(axis=1), fit.means[:, :MAX_CONTRASTS]
        chi2 = sum(np.square(a.T @ (a * (multiplier * r)[:, None])) for r in responses.T)
        chi2 = chi2 / (np.square(a).T @ np.square(a * multiplier[:, None]) + 1)
        # A factor that is in the model already was chosen among far fewer.
        costs = np.log(np.where(np.isin(owners, fit.columns), len(fit.columns), len(self._factors)))
        scores = np.where(owners[:, None] < owners, chi2 / 2 - costs[:, None] - costs, -np.inf)
        found = []
        likely = np.flatnonzero(scores > 0)
        for flat in likely[scores.take(likely).argsort()[-BEST:]]:
            at = [*first, *factors[list(divmod(flat, len(factors)))]]
            term = Term(tuple(self._owners[at].tolist()), tuple(self._places[at].tolist()))
            # Where a few rows make the sum, White's variance is far larger than the usual one.
            parts = responses * self._features[:, at].prod(axis=1, keepdims=True)
            robust = np.sum(parts.sum(axis=0) ** 2 / (np.square(parts).sum(axis=0) + 1))
            evidence = min(chi2.flat[flat] / 2, robust) - responses.shape[1] / 2
            found.append(Proposal(evidence - log(self.count(term, fit.columns)), term))
        return found


def _features(table: Table) -> Floats:
    """Of one column of the user's, with mean 0 and variance 1, and uncorrelated."""
    (column, *indicators), values = table.columns, table.values(table.columns[0])
    if column.is_category:
        counts = np.bincount(values)
        width = min(len(counts) - 1, max(table.n // ROWS_PER_LEVEL, 2), MAX_LEVELS)
        raw = [values == level for level in np.argsort(-counts, kind="stable")[:width]]
    else:
        u = ranks(values)
        scores = ndtri(u).clip(-2.75, 2.75)
        width = min(len(np.unique(u)) - 1, max(table.n // ROWS_PER_CURVE, 2), MAX_CURVES)
        raw = [scores, scores**2, u, *(np.cos(np.pi * k * u) for k in range(2, width - 1))][:width]
    raw += [table.values(indicator) for indicator in indicators]
    q, r = np.linalg.qr(np.column_stack([np.ones(table.n), *raw]))
    return (q * (np.abs(r.diagonal()) > 1e-6) * table.n**0.5)[:, 1:].astype(np.float32)


def _orthonormal(design: Floats) -> Floats:
    variances, axes = np.linalg.eigh(design.T @ design)
    is_kept = variances > 1e-7 * variances[-1]
    return design @ (axes[:, is_kept] / np.sqrt(variances[is_kept]))
