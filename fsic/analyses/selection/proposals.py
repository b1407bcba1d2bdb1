"""Which columns are worth a test, by score statistics in the working model.

One matrix product scores every column, where a test of each would take a regression.
"""

from collections.abc import Iterator
from itertools import chain
from math import comb, log
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from fsic.analyses.selection.model import Fit, Term, WorkingModel
from fsic.runtime.arrays import Floats, Indices
from fsic.runtime.workers import interruptible

#: A column is scored by its best run of so many first features.
NESTED = (1, 2, 4, np.inf)
#: So many of a category's features enter joint terms, whether it is a candidate or y.
MAX_CONTRASTS = 4
#: So many features are multiplied in twos, and in threes.
MAX_FACTORS = {2: 2048, 3: 64}
#: Up to so many columns, a number's square enters products of two as well.
MAX_BENT = 256
#: So many of the largest products get a closer look.
BEST = 16


class Proposal(NamedTuple):
    #: The gain in log likelihood, less the log of the number of such terms.
    score: float
    term: Term
    #: For several columns: that of the score test, times the number of such terms.
    pvalue: float = 0.0


def proposals(model: WorkingModel, fit: Fit, order: int) -> Iterator[Proposal]:
    """Terms of so many columns, the most promising first."""
    scores = _scores(model, fit)
    if order == 1:
        best = np.argsort(-scores, kind="stable").tolist()
        return (Proposal(scores[j] - log(len(scores)), Term((j,))) for j in best)
    width = 2 if order == 2 and len(scores) <= MAX_BENT else 1
    widths = np.array([MAX_CONTRASTS if t.is_category[0] else width for t in model.columns])
    every = np.flatnonzero(model.places < widths[model.owners])
    # With too many columns, those in the model and those that show most by themselves.
    scores[fit.columns] = np.inf
    factors = every[np.sort(np.argsort(-scores[model.owners[every]])[: MAX_FACTORS[order]])]
    firsts = [[]] if order == 2 else [[k] for k in factors.tolist()]
    found = [_products(model, fit, first, factors, len(every)) for first in interruptible(firsts)]
    found += [_differences(model, fit, factors)] if order == 2 else []
    return iter(sorted(chain(*found), reverse=True))


def _scores(model: WorkingModel, fit: Fit) -> Floats:
    """For each column: what its first features add to the log likelihood, less 1 for each."""
    left = np.maximum(model.n - np.square(fit.basis.T @ model.features).sum(axis=0), model.n / 1000)
    scores = np.zeros(len(model.columns))
    for residuals in (fit.means, fit.spreads):
        gains = (np.square(residuals.T @ model.features) / (2 * left) - 1).sum(axis=0)
        nested = [np.bincount(model.owners, gains * (model.places < k)) for k in NESTED]
        scores += np.logaddexp(0, np.max(nested, axis=0))
    return scores


def _differences(model: WorkingModel, fit: Fit, factors: Indices) -> Iterator[Proposal]:
    """Pairs so alike that only their difference shows, as for before and after."""
    factors = factors[(model.places[factors] == 0) & ~np.isin(model.owners[factors], fit.columns)]
    a, count = model.features[:, factors], len(model.columns) ** 2 / 2
    a -= fit.basis @ (fit.basis.T @ a)
    a /= np.linalg.norm(a, axis=0) + 1e-3
    r, sums = a.T @ a, fit.means[:, :MAX_CONTRASTS].T @ a
    # Each column's χ² given the other, and then the lesser of a pair's two.
    chi2 = sum(np.square(s[:, None] - r * s) for s in sums) / np.maximum(1 - r * r, 1e-4)
    chi2 = np.triu(np.minimum(chi2, chi2.T), 1)
    for pair in _best(chi2 / 2 - log(count)):
        term = Term(tuple(model.owners[factors[list(pair)]].tolist()))
        difference = a[:, pair[0]] - np.sign(r[pair]) * a[:, pair[1]]
        parts = difference[:, None] * fit.means[:, :MAX_CONTRASTS]
        yield _proposal(model, term, parts, chi2[pair], count)


def _products(
    model: WorkingModel, fit: Fit, first: list[int], factors: Indices, choices: int
) -> Iterator[Proposal]:
    """The best products of any ``first`` feature with two later ones, among so many ``choices``."""
    factors = factors[model.owners[factors] > model.owners[first].max(initial=-1)]
    a, owners = model.features[:, factors], model.owners[factors]
    multiplier = model.features[:, first].prod(axis=1, keepdims=True)
    responses = fit.means[:, :MAX_CONTRASTS]
    chi2 = sum(np.square(a.T @ (a * r[:, None])) for r in (multiplier * responses).T)
    chi2 = chi2 / (np.square(a).T @ np.square(a * multiplier) + 1)
    # A factor that is in the model already was chosen among far fewer.
    fitted = max(int(np.isin(owners, fit.columns).sum()), len(fit.columns))
    costs = np.log(np.where(np.isin(owners, fit.columns), fitted, choices), dtype=np.float32)
    for pair in _best((chi2 / 2 - costs[:, None] - costs) * (owners[:, None] < owners)):
        at = [*first, *factors[list(pair)]]
        term = Term(tuple(model.owners[at].tolist()), tuple(model.places[at].tolist()))
        parts = responses * model.features[:, at].prod(axis=1, keepdims=True)
        old = sum(j in fit.columns for j in term.columns)
        count = comb(choices, len(at) - old) * comb(fitted, old)
        yield _proposal(model, term, parts, chi2[pair], count)


def _proposal(
    model: WorkingModel, term: Term, parts: Floats, chi2: float, count: float
) -> Proposal:
    """``parts`` are the rows' shares in the sums that make the χ²."""
    # Where a few rows or groups make a sum, White's variance is far larger than the usual one.
    sums = np.array([np.bincount(model.units, part) for part in parts.T])
    robust = float(np.sum(sums.sum(axis=1) ** 2 / (np.square(sums).sum(axis=1) + 1e-9)))
    score = (min(float(chi2), 2 * robust) - len(sums)) / 2 - log(count)
    return Proposal(score, term, count * chdtrc(len(sums), min(float(chi2), robust)))


def _best(scores: Floats) -> Iterator[tuple[int, int]]:
    """The places of the largest few that are positive."""
    likely = np.flatnonzero(scores > 0)
    return (divmod(k, len(scores)) for k in likely[scores.take(likely).argsort()[-BEST:]].tolist())
