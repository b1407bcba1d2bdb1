"""Stepwise selection of a regression's terms."""

from itertools import combinations

import numpy as np

from fsic.residualise.covariates.ridge import NEW_TERM, Ridge
from fsic.residualise.covariates.steps import step_terms
from fsic.residualise.covariates.terms import (
    INTERCEPT,
    OCTAVES,
    Basis,
    Covariate,
    Term,
    cosines,
    is_box,
)
from fsic.runtime.arrays import Floats, batches

MAX_ROUNDS = 6
#: A fit takes no further terms once it has so many smooth functions, as its time is their cube.
MAX_FUNCTIONS = 400
#: A round must raise twice the log likelihood of some response by this much, for another to follow.
MIN_GAIN = 6.0
#: A term that may only echo the best needs about this share of its score.
MIN_SHARE = 0.75
#: However few the candidates are, one must beat about the best of so many that are noise.
MIN_CANDIDATES = 12
#: A term whose normal deviate falls short by less than this is a *hint*.
HINT = 1.2
#: The score of a product of lines counts so many times, or terms that mimic it would crowd it out.
SIMPLE = 3.0
#: About the normal deviate that a step needs.
STEP_HURDLE = 4.0
#: So many lines and so many other single functions are multiplied by further terms.
MAX_LINES, MAX_SINGLES = 4, 6
#: So many of those lines may change their slope at a step.
MAX_SLOPES = 3
MAX_FACTORS, MAX_PARENT_SIZE = 4, 40
#: The kth busiest covariate's cosines enter products up to this frequency over k.
REACH = 10
#: From so many rows, those of a rough covariate reach twice as far.
MANY_ROWS = 2000
#: A covariate's own cosines are scored on residuals that are summed in so many bins.
BINS = 320
BINNED_COSINES = cosines((np.arange(BINS, dtype=np.float32) + 0.5) / BINS, 0, OCTAVES[-1][1])
STARTS, STOPS = np.transpose(OCTAVES)
#: Where z is sparse its cosines overlap, so a term has about this share of independent functions.
RANK_SHARE = 0.55


class Search:
    def __init__(self, basis: Basis) -> None:
        #: Those of z, and then any indices.
        self.basis, self.covariates = basis, list(basis.covariates)
        #: Terms too faint for one side's fit. Those that both sides show would bias the test.
        self.hints: dict[frozenset[object], Term] = {}

    def grown(self, fit: Ridge, is_thorough: bool = True) -> Ridge:
        """Add the terms that the residuals ask for, and drop idle ones, while the fit improves.

        Unless it ``is_thorough``, products take only the coarsest cosines, and steps take no lines.
        """
        basis, n = self.basis, self.basis.n
        for _ in range(MAX_ROUNDS):
            penalties, known = fit.needed(), set(map(frozenset, fit.terms))
            # The functions that one round may add.
            smooth = basis.sizes(t for t in penalties if not t or t[0].kind != "levels").sum()
            room = full = min(n / 3, 4 * n**0.5, MAX_FUNCTIONS - smooth)
            for term, penalty in self._proposals(fit, penalties, is_thorough).items():
                if room > 0 and frozenset(term) not in known:
                    known.add(frozenset(term))
                    penalties[term] = penalty
                    room -= len(basis[term])
            if room == full:
                break
            before, fit = fit, Ridge(basis, penalties, fit.responses)
            if n * np.log(before.variance / fit.variance).max() < MIN_GAIN:
                break
        return fit

    def _proposals(
        self, fit: Ridge, needed: dict[Term, float], is_thorough: bool
    ) -> dict[Term, float]:
        """With their first penalties, the best first."""
        basis, graded = self.basis, [c for c in self.covariates if c.cosines]
        busiest = sorted(self.covariates, key=lambda covariate: -fit.usage[covariate.key])
        lines = [covariate.lines[-1] for covariate in busiest[:MAX_LINES] if covariate.scale]
        singles, pairs = _singles(basis, needed), [a + b for a, b in combinations(lines, 2)]
        reach = (REACH if is_thorough else REACH / 2.5) * (len(busiest) > 1)
        parents = [INTERCEPT, *_parents(basis, busiest, needed, reach), *singles, *pairs]
        scores = _products(basis, fit.residuals, list(dict.fromkeys(parents)))
        scores |= _octaves(basis, fit.residuals, graded)
        self.hints = {frozenset(term): term for term in scores}
        slopes = [t for t in lines if isinstance(t[0].column, int)][: MAX_SLOPES * is_thorough]
        steps = step_terms(basis, fit, graded, [INTERCEPT, *slopes, *singles]) if graded else {}
        scores = {
            t: s * (SIMPLE if _is_plain_product(t) else 1) for t, s in scores.items() if s > 0
        }
        for term, deviate in steps.items():  # A change of slope is no rival to a product of lines.
            scores[term] = min(deviate - STEP_HURDLE, np.inf if is_box(term) else 1.0)
        if not (ranked := sorted(scores, key=lambda term: -scores[term])):
            return {}
        # A strong term flatters others of its covariates, which therefore wait for the next round.
        best = ranked[0]
        own = {factor.column for factor in best} | set(self.covariates[len(basis.covariates) :])
        return {
            term: 1.0 if term in steps else NEW_TERM * basis.n
            for term in ranked
            if scores[term] >= MIN_SHARE * scores[best] - 1
            or (term in steps and is_box(term))  # cosines would soon hide them
            or own.isdisjoint(factor.column for factor in term)
        }


def _is_plain_product(term: Term) -> bool:
    return len({f.column for f in term}) > 1 and all("line" in factor.kind for factor in term)


def _singles(basis: Basis, penalties: dict[Term, float]) -> list[Term]:
    """The strongest steps and products that are one function each, and the steps within them."""
    found = [t for t in penalties if 0 < len(t) < MAX_FACTORS and len(basis[t]) == 1]
    found = [term for term in found if len(term) > 1 or term[0].is_step]
    found = sorted(found, key=penalties.__getitem__)[:MAX_SINGLES]
    return list(dict.fromkeys(found + [(f,) for term in found for f in term if f.is_step]))


def _parents(
    basis: Basis, busiest: list[Covariate], penalties: dict[Term, float], reach: float
) -> list[Term]:
    """The main effects that may enter a product."""
    parents = []
    for place, covariate in enumerate(busiest, 1):
        is_rough = basis.n > MANY_ROWS and any(t in penalties for t in covariate.cosines[1:])
        parents += [term for term in covariate.lines if len(basis[term]) <= MAX_PARENT_SIZE]
        parents += [t for t in covariate.cosines if t[0].start * place <= reach * (1 + is_rough)]
    return parents


def _products(basis: Basis, residuals: Floats, parents: list[Term]) -> dict[Term, float]:
    """The products of two parents that pass a robust score test, or nearly, and by how much."""
    (count, n), sizes, a = residuals.shape, basis.sizes(parents), basis.stack(parents)
    chi2 = np.zeros((len(a), len(a)), np.float32)
    for some in batches(count, a.size, 2**22):
        chi2 += np.square((a * residuals[some, None]) @ a.T).sum(axis=0)
    # White's variance, drawn a little towards the constant one.
    a *= a
    a *= np.sqrt(0.9 * np.square(residuals).sum(axis=0) + 0.1 * count)
    chi2 /= a @ a.T + 1e-3
    starts, ranks = sizes.cumsum() - sizes, np.maximum(RANK_SHARE * sizes, 1)
    sizes = sizes[:, None] * sizes
    means = np.add.reduceat(np.add.reduceat(chi2, starts), starts, axis=1) / sizes
    clustering = basis.clustering(parents)
    means /= basis.design_effects(np.outer(clustering, clustering), residuals)
    deviates, found = _deviates(means, count * ranks[:, None] * ranks), {}
    for i, j in np.argwhere((deviates > -HINT) & (sizes <= n / 4)).tolist():
        term = parents[i] + parents[j]
        if i <= j and (sizes[i, j] == 1 or len({factor.column for factor in term}) == len(term)):
            found[term] = float(deviates[i, j])
    return found


def _octaves(basis: Basis, residuals: Floats, graded: list[Covariate]) -> dict[Term, float]:
    """The same for each covariate's own cosines, however fine."""
    if not graded:
        return {}
    bins = [(basis.coordinates[c.key].positions * BINS).astype(np.intp) for c in graded]
    sums = np.array([np.bincount(b, r, BINS) for b in bins for r in residuals], np.float32)
    count = max(len(covariate.cosines) for covariate in graded)
    starts, sizes = STARTS[:count], (STOPS - STARTS)[:count]
    chi2 = np.square(sums @ BINNED_COSINES[: STOPS[count - 1]].T)
    chi2 = chi2.reshape(len(graded), len(residuals), -1).sum(axis=1)
    means = np.add.reduceat(chi2, starts, axis=1) / (sizes * (residuals.size / 2))
    if basis.clusters:
        for own, covariate in zip(means, graded, strict=True):
            clustering = basis.clustering(covariate.cosines)
            own[: len(clustering)] /= basis.design_effects(clustering, residuals)
    deviates = _deviates(means, len(residuals) * RANK_SHARE * sizes)
    return {
        graded[j].cosines[k]: float(deviates[j, k])
        for j, k in np.argwhere(deviates > -HINT).tolist()
        if k < len(graded[j].cosines)
    }


def _deviates(mean_squares: Floats, df: Floats) -> Floats:
    """Wilson and Hilferty's normal deviates of χ² / df, less about the largest that noise gives."""
    deviates = (np.cbrt(mean_squares) - 1) * np.sqrt(4.5 * df)
    return np.asarray(deviates - (2 * np.log(max(mean_squares.size, MIN_CANDIDATES))) ** 0.5)
