"""Which columns are worth a test, by score statistics in the working model.

One matrix product scores every column, where a test of each would take a regression.
"""

from collections.abc import Iterator
from itertools import chain
from math import comb, exp, log
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from fsic.analyses.selection.model import MAX_CONTRASTS, MIN_LEFT, Fit, Term, WorkingModel
from fsic.runtime.arrays import Floats, Indices
from fsic.runtime.workers import interruptible

#: A column is scored by its best run of so many first features.
NESTED = (1, 2, 4, np.inf)
#: Choosing a step's place costs so much log likelihood. With so few rows past it, it counts half.
STEP_COST, STEP_ROWS = 2.0, 3
#: So many factors are multiplied in twos, and in threes.
MAX_FACTORS = {2: 2048, 3: 64}
#: In products of two, numbers have as many factors each as fit in this total, and at least one.
FEW_FACTORS = 768
#: So many of the largest products get a closer look.
BEST = 32


class Proposal(NamedTuple):
    #: The gain in log likelihood, less the log of the number of such terms.
    score: float
    term: Term
    #: That of the score test, or a bound on it, times the number of such terms.
    pvalue: float = 1.0


def proposals(model: WorkingModel, fit: Fit, order: int) -> Iterator[Proposal]:
    """Terms of so many columns, the most promising first."""
    scores = _scores(model, fit)
    if order == 1:
        best = np.argsort(-scores, kind="stable").tolist()
        scores -= log(len(scores))
        return (Proposal(scores[j], Term((j,)), exp(-scores[j])) for j in best)
    width, (_, owners, places) = max(FEW_FACTORS // len(scores), 1), model.factors
    is_category = np.array([table.is_category[0] for table in model.columns])
    every = np.flatnonzero(is_category[owners] | (places < (width if order == 2 else 1)))
    # With too many columns, those in the model and those that show most by themselves.
    scores[fit.columns] = np.inf
    factors = every[np.sort(np.argsort(-scores[owners[every]])[: MAX_FACTORS[order]])]
    firsts = [[]] if order == 2 else [[k] for k in factors.tolist()]
    found = [_products(model, fit, first, factors, len(every)) for first in interruptible(firsts)]
    found += [_differences(model, fit, np.setdiff1d(owners[factors], fit.columns))] * (order == 2)
    best_shapes = {proposal.term.columns: proposal for proposal in sorted(chain(*found))}
    return iter(sorted(best_shapes.values(), reverse=True))


def _scores(model: WorkingModel, fit: Fit) -> Floats:
    """For each column: what its first features add to the log likelihood, less 1 for each."""
    (values, owners, places), scores = model.features, np.zeros(len(model.columns))
    left = model.n * np.maximum(fit.left, MIN_LEFT)
    for residuals, steps in ((fit.means, _steps(model, fit)), (fit.spreads, scores - np.inf)):
        gains = (np.square(residuals.T @ values) / (2 * left) - 1).sum(axis=0)
        nested = [np.bincount(owners, gains * (places < k)) for k in NESTED]
        scores += np.logaddexp(0, np.max([*nested, steps], axis=0))
    return scores


def _steps(model: WorkingModel, fit: Fit) -> Floats:
    """The same for a number's best step. Its sharp edge tells a column from a noisy copy."""
    below = np.arange(1, model.n, dtype=np.float32)
    chi2 = sum(np.square(residual[model.orders].cumsum(axis=1)) for residual in fit.means.T)
    chi2 = model.rises * chi2 / (below * (1 - below / model.n) + STEP_ROWS)
    return np.asarray(chi2.max(axis=1) / 2 - fit.means.shape[1] - STEP_COST)


def _differences(model: WorkingModel, fit: Fit, columns: Indices) -> Iterator[Proposal]:
    """Pairs so alike that only their difference shows, as for before and after."""
    a = model.features.values[:, model.features.owners.searchsorted(columns)]
    count = len(model.columns) ** 2 / 2
    a -= fit.basis @ (fit.basis.T @ a)
    a /= np.linalg.norm(a, axis=0) + 1e-3
    r, sums = a.T @ a, fit.means[:, :MAX_CONTRASTS].T @ a
    # Each column's χ² given the other, and then the lesser of a pair's two.
    chi2 = sum(np.square(s[:, None] - r * s) for s in sums) / np.maximum(1 - r * r, 1e-4)
    chi2 = np.triu(np.minimum(chi2, chi2.T), 1)
    for pair in _best(chi2 / 2 - log(count)):
        term = Term(tuple(columns[list(pair)].tolist()))
        difference = a[:, pair[0]] - np.sign(r[pair]) * a[:, pair[1]]
        parts = difference[:, None] * fit.means[:, :MAX_CONTRASTS]
        yield _proposal(model, term, parts, chi2[pair], count)


def _products(
    model: WorkingModel, fit: Fit, first: list[int], factors: Indices, choices: int
) -> Iterator[Proposal]:
    """The best products of any ``first`` feature with two later ones, among so many ``choices``."""
    stack = model.factors
    factors = factors[stack.owners[factors] > stack.owners[first].max(initial=-1)]
    a, owners = stack.values[:, factors], stack.owners[factors]
    multiplier = stack.values[:, first].prod(axis=1, keepdims=True)
    responses = fit.means[:, :MAX_CONTRASTS]
    chi2 = sum(np.square(a.T @ (a * r[:, None])) for r in (multiplier * responses).T)
    chi2 = chi2 / (np.square(a).T @ np.square(a * multiplier) + 1)
    # A factor that is in the model already was chosen among far fewer.
    fitted = max(int(np.isin(owners, fit.columns).sum()), len(fit.columns))
    costs = np.log(np.where(np.isin(owners, fit.columns), fitted, choices), dtype=np.float32)
    for pair in _best((chi2 / 2 - costs[:, None] - costs) * (owners[:, None] < owners)):
        at = [*first, *factors[list(pair)]]
        term = Term(tuple(stack.owners[at].tolist()), tuple(stack.places[at].tolist()))
        parts = responses * stack.values[:, at].prod(axis=1, keepdims=True)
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
