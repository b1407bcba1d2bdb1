"""The search for the means of one side's responses, given z."""

from itertools import combinations_with_replacement

import numpy as np

from fsic.residualise.covariates.oblique import boundary
from fsic.residualise.covariates.ridge import NEW_TERM, Ridge
from fsic.residualise.covariates.scales import Columns, Outcome, responses_of, standardised
from fsic.residualise.covariates.search import Search
from fsic.residualise.covariates.terms import (
    INTERCEPT,
    Basis,
    Covariate,
    Factor,
    Index,
    Predictor,
    Term,
    is_curved_interaction,
    is_step,
)
from fsic.runtime.arrays import Floats

#: The covariates share so many first cosines, which start with this penalty for each row.
FIRST_COSINES, FIRST_PENALTY = 9, 1 / 30
#: A number changes its scale if that divides the share of its variance that z leaves by so much,
#: before the search and after it, and if no more than the last share is then left.
EARLY_GAIN, LATE_GAIN, MAX_LEFT = 1.1, 1.05, 0.7
#: A radial term or a curved boundary takes so many numbers, each with so many degrees of freedom.
MAX_BUSY, MIN_BUSY_DF = 6, 0.5
#: The radial term's score, as a normal deviate: for a hint of interactions, and to enter the fit.
RADIAL_HINT, RADIAL_NEED = 1.0, 2.3
#: A nearer copy of a covariate would only blur that one's thresholds.
MAX_INDEX_CORRELATION = 0.99
#: An index must explain so many times the variance that its degrees of freedom do by chance.
MIN_INDEX_F = 2.0
#: From so many degrees of freedom, products are more than noise.
ROUGH_DF = 2.5
#: Fitted values hint at one jump if their (skewness² + 1) / kurtosis is above a uniform's.
MIN_BIMODALITY = 5 / 9
#: A boundary is pursued if its jump has so many standard deviations of the residuals, and then if
#: it leaves at most so many times the fit's variance.
MIN_JUMP, NEARLY = 0.8, 1.15


class MeanSearch(Search):
    """It may change the outcomes' scales."""

    def __init__(self, basis: Basis, outcomes: list[Outcome], columns: Columns) -> None:
        super().__init__(basis)
        self._outcomes, self._columns = outcomes, columns
        #: The columns of z that seem to interact in a curved way.
        self.interacting: set[int] = set()
        flexible = [covariate for covariate in self.covariates if not covariate.is_line]
        reach = min(FIRST_COSINES, basis.n / 10) / len(flexible)
        coarse = [term for c in flexible for term in c.cosines if term[0].start <= reach]
        lines = dict.fromkeys([INTERCEPT, *(t for c in self.covariates for t in c.lines)], 1.0)
        self._start = lines | dict.fromkeys(coarse, FIRST_PENALTY * basis.n)

        responses = responses_of(outcomes, columns)
        if len(flexible) > 1:  # One curve of a linear index often does for the curves of all.
            for index in self._indices(Ridge(basis, lines, responses, updates=0), 1):
                self._start |= dict.fromkeys(index.cosines[:1], FIRST_PENALTY * basis.n)
        fit = Ridge(basis, self._start, responses)
        fit = self.grown(self._rescaled(fit, EARLY_GAIN) or fit)
        if rescaled := self._rescaled(fit, LATE_GAIN):
            fit = self.grown(rescaled)
        fit = self._with_oblique_step(fit, list(lines))
        fit = self._with_radial_term(fit)
        self.fit = self._with_curved_step(fit, list(lines))
        #: Spreads, and the means of features that are not linear, often follow the fitted means.
        self.indices = self._indices(self.fit, 2)

    def rough_df(self, fit: Ridge) -> float:
        """The degrees of freedom of terms that only approximate what they stand for.

        They miss more the more covariates they span, and a step counts thrice for its threshold.
        """
        if (curved := fit.df @ [*map(is_curved_interaction, fit.terms)]) > ROUGH_DF:
            self.interacting |= set(self.busiest(fit))
        jumps = fit.df * np.minimum(fit.signal, 1)  # a small step only patches a curve
        steps = jumps @ [any(factor.is_step for factor in term) for term in fit.terms]
        return float(curved * (1 + max(len(self.interacting), 2)) / 3.75 + 3 * steps)

    def _indices(self, fit: Ridge, count: int) -> list[Covariate]:
        """The first so many principal components of the fitted values, as covariates."""
        basis, sds = self.basis, np.sqrt(fit.variance, dtype="f")[:, None]
        fitted = (fit.fitted - fit.fitted.sum(axis=1, keepdims=True) / basis.n) / sds
        (squares, axes), found = np.linalg.eigh(fitted @ fitted.T), []
        for axis in axes.T[squares > MIN_INDEX_F * fit.df.sum()][::-1][:count]:
            numbers = [covariate for covariate in self.covariates if covariate.scale]
            lines = basis.stack([INTERCEPT, *(covariate.lines[0] for covariate in numbers)])
            correlations = np.abs(lines @ standardised(axis[None] @ fitted)[0]) / basis.n
            if correlations.max() > MAX_INDEX_CORRELATION:
                found.append(numbers[correlations.argmax() - 1])
            else:
                found.append(Index(Predictor(fit.terms, axis @ (fit.coefficients / sds)), basis))
                self.covariates.append(found[-1])
        return found

    def _rescaled(self, fit: Ridge, gain: float) -> Ridge | None:
        """A new fit, if z predicts some number better on its other scale."""
        changed = False
        for outcome, values in zip(self._outcomes, self._columns, strict=True):
            if outcome.is_discrete or not (outcome.scale.is_skewed or outcome.scale.has_long_tails):
                continue
            scales = outcome.is_normalised, not outcome.is_normalised
            both = standardised(np.array([outcome.on_scale(values, scale) for scale in scales]))
            now, then = 1 - np.square(fit.spanned(both)).sum(axis=0) / self.basis.n
            if then < min(now / gain, MAX_LEFT):
                outcome.is_normalised, changed = not outcome.is_normalised, True
        if not changed:
            return None
        return Ridge(self.basis, fit.penalties, responses_of(self._outcomes, self._columns))

    def _with_oblique_step(self, fit: Ridge, lines: list[Term]) -> Ridge:
        """If the fit's largest step is in an index, that index is turned to suit it."""
        signal = fit.signal * [is_step(term) for term in fit.terms]
        largest = fit.terms[signal.argmax()]
        if signal.max() < MIN_JUMP**2 or not isinstance(index := largest[0].column, Index):
            return fit
        guess = self.basis.coordinate(index).values - largest[0].start
        return self._with_boundary(fit, lines, guess)

    def _with_curved_step(self, fit: Ridge, lines: list[Term]) -> Ridge:
        """Many rough terms may be patching up one jump, along a conic section."""
        is_joint = [len({f.column for f in t}) > 1 or is_curved_interaction(t) for t in fit.terms]
        busy = [self.covariates[j].lines[-1] for j in self.busiest(fit)]
        if len(busy) < 2 or fit.df @ is_joint < ROUGH_DF:
            return fit
        fitted = standardised(fit.fitted)[(fit.fitted.var(axis=1) / fit.variance).argmax()]
        squares, n = fitted * fitted, len(fitted)
        if (squares @ fitted / n) ** 2 + 1 < MIN_BIMODALITY * (squares @ squares / n):
            return fit
        conic = lines + [a + b for a, b in combinations_with_replacement(busy, 2)]
        return self._with_boundary(fit, conic, fitted - np.quantile(fitted, [0.05, 0.95]).mean())

    def _with_boundary(self, fit: Ridge, terms: list[Term], guess: Floats) -> Ridge:
        """The search starts afresh from a step, if that alone does nearly as well as the fit."""
        if (slopes := boundary(fit, self.basis.stack(terms), guess)) is None:
            return fit
        index = Index(Predictor(terms, slopes), self.basis)
        step = (Factor(index, "above", float(index(np.zeros(1)).values[0])),)
        sharp = Ridge(self.basis, self._start | {step: 1.0}, fit.responses)
        if (sharp.variance > NEARLY * fit.variance).all():
            return fit
        return min(fit, self.grown(sharp), key=self._risk)

    def _risk(self, fit: Ridge) -> float:
        """Akaike's criterion."""
        return float(self.basis.n * np.log(fit.variance).mean() + 2 * fit.df.sum())

    def _with_radial_term(self, fit: Ridge) -> Ridge:
        """Interactions too faint to be found one by one can add up to a bias. It pools them."""
        if len(columns := self.busiest(fit)) < 2:
            return fit
        # The score test of a variance component, for what the fit does not span.
        functions = self.basis[term := self.basis.radial_term(columns)]
        spanned, count = fit.spanned(functions), len(fit.residuals)
        gram, scores = functions @ functions.T - spanned.T @ spanned, functions @ fit.residuals.T
        noise = self.basis.design_effects(self.basis.clustering([term]), fit.residuals)
        excess = np.sum(np.square(scores) / noise) - count * gram.trace()
        deviate = excess / np.sqrt(2 * count * np.vdot(gram, gram) + 1e-9)
        if deviate > RADIAL_HINT:
            self.interacting |= set(columns)
        if deviate < RADIAL_NEED:
            return fit
        return Ridge(self.basis, fit.needed() | {term: NEW_TERM * self.basis.n}, fit.responses)

    def busiest(self, fit: Ridge) -> list[int]:
        """The places of the few numbers in z that a fit uses most."""
        numbers = [j for j, c in enumerate(self.basis.covariates) if c.scale and not c.is_line]
        busiest = sorted(numbers, key=lambda j: -fit.usage[j])[:MAX_BUSY]
        return sorted(j for j in busiest if fit.usage[j] > MIN_BUSY_DF)
