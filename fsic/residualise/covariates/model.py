"""A location-scale model of one side given z, chosen on a sample of the rows.

It never sees the other side. So its errors owe nothing to that side's noise, and one model serves
every test of its columns with these covariates.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fsic.residualise.covariates.means import MeanSearch
from fsic.residualise.covariates.ridge import Ridge
from fsic.residualise.covariates.scales import Columns, Outcome, clipped, responses_of
from fsic.residualise.covariates.search import MANY_ROWS
from fsic.residualise.covariates.terms import INTERCEPT, Basis, Term
from fsic.runtime.arrays import Floats

#: The last regression divides the penalties by this: a bias that x and y share breaks the level.
UNDERSMOOTHING = 5.0
#: In it, lines and levels are all but unpenalised. An index could otherwise hide their leverage.
LINE_PENALTY = 0.2
#: Penalties for each row: on the indices there, and on the first terms of the spreads.
INDEX_PENALTY, SPREAD_PENALTY = 0.15, 0.5
#: Spreads start from the lines of so many covariates.
SPREAD_LINES = 6
#: A covariate is busy with so many degrees of freedom past its lines, an octave with this share.
BUSY_DF, BUSY_OCTAVE = 1.9, 0.5
#: z all but determines a number, and a discrete column, if it leaves less of their variance.
MIN_UNEXPLAINED, MIN_UNEXPLAINED_DISCRETE = 1e-4, 0.05
#: Fewer rows than this outside a column's commonest value can be set apart by chance.
MIN_CASES = 10
#: Spreads come from a regression of log(|residual| + offset). The factor undoes its flattening.
LOG_OFFSET, LOG_FACTOR = 0.3, 1.3
#: Spreads are uneven if that regression's fitted values have this standard deviation.
UNEVEN = 0.12
#: A normal error's standard deviation over its mean absolute value.
NORMAL_RATIO = 1.25


class Errors(NamedTuple):
    """For each number: response = mean + spread × size × error, where spreads are about 1."""

    errors: Floats
    means: Floats
    spreads: Floats


class Model:
    """Its errors give the features their resolution, and its terms enter the last regression."""

    def __init__(self, basis: Basis, columns: Columns) -> None:
        self.outcomes = [Outcome(values) for values in columns]
        widths = [1 if o.levels is None else len(o.levels) for o in self.outcomes]
        #: Each response's column.
        self.owners = np.arange(len(columns)).repeat(widths)
        self.is_discrete = np.array([o.is_discrete for o in self.outcomes]).repeat(widths)
        self.numbers = np.flatnonzero(~self.is_discrete)

        search = MeanSearch(basis, self.outcomes, columns)
        mean, self.indices = search.fit, search.indices
        self._describe(mean)
        hints = search.hints | {frozenset(term): term for term in _finer(basis, mean)}
        residuals = mean.residuals[self.numbers]
        sizes = np.abs(residuals).sum(axis=1, keepdims=True) / basis.n + 1e-9
        #: Each number's standard deviation, were its errors normal.
        self.sizes = NORMAL_RATIO * sizes * np.sqrt(mean.variance[self.numbers, None], dtype="f")
        spread = self._spread_fit(search, residuals / sizes) if sizes.size else mean
        self._means = mean.predictor(self.numbers)
        self._spreads = spread.predictor(slice(len(sizes)))

        #: Of the means, and of the spreads.
        self.rough_df = search.rough_df(mean), search.rough_df(spread)
        if sizes.size and basis.n > MANY_ROWS and spread.fitted.std(axis=1).max() > UNEVEN:
            # Many rows show that the errors' shape varies too, with both their mean and spread.
            search.interacting |= {*search.busiest(mean), *search.busiest(spread)}
        #: Terms, and columns of z to join, that the last regression needs if both sides list them.
        self.hints, self.interacting = hints | search.hints, search.interacting
        #: The degrees of freedom that each column of z takes.
        self.usage = np.array([mean.usage[c.key] + spread.usage[c.key] for c in basis.covariates])
        #: The terms that the last regression needs for this side.
        self.penalties = self._undersmoothed(basis, mean, spread)

    def responses(self, columns: Columns) -> Floats:
        return responses_of(self.outcomes, columns)

    def errors(self, basis: Basis, responses: Floats) -> Errors:
        means, spreads = self._means(basis), np.exp(LOG_FACTOR * clipped(self._spreads(basis), 2.5))
        return Errors((responses[self.numbers] - means) / (self.sizes * spreads), means, spreads)

    def _spread_fit(self, search: MeanSearch, residuals: Floats) -> Ridge:
        basis, usage = search.basis, search.fit.usage
        numbers = sorted((c for c in basis.covariates if c.scale), key=lambda c: -usage[c.key])
        first = [covariate.lines[-1] for covariate in numbers[:SPREAD_LINES]]
        first += [term for index in self.indices for term in index.lines + index.cosines[:1]]
        start = dict.fromkeys([INTERCEPT, *first], SPREAD_PENALTY * basis.n)
        fit = Ridge(basis, start, np.log(np.abs(residuals) + LOG_OFFSET))
        # Beside a tie, the size of a residual is a rough function of the mean, and no spread.
        is_tied = all(outcome.is_discrete or outcome.scale.is_tied for outcome in self.outcomes)
        return fit if is_tied else search.grown(fit, is_thorough=basis.n > MANY_ROWS)

    def _undersmoothed(self, basis: Basis, mean: Ridge, spread: Ridge) -> dict[Term, float]:
        n, penalties = basis.n, {INTERCEPT: LINE_PENALTY}
        for index in self.indices:
            smooth = [term for term in index.cosines if term[0].start < max(2, n**0.5 / 6)]
            penalties |= dict.fromkeys([*index.lines, *smooth], INDEX_PENALTY * n)
        penalties |= {term: LINE_PENALTY for c in basis.covariates for term in c.lines}
        for term, penalty in [*mean.needed().items(), *spread.needed().items()]:
            # A radial term's bias spreads over all its functions, so it needs more still.
            penalty /= UNDERSMOOTHING * (3 if term and term[0].kind == "radial" else 1)
            penalties[term] = min(penalty, penalties.get(term, np.inf))
        return penalties

    def _describe(self, mean: Ridge) -> None:
        n = mean.responses.shape[1]
        rates = mean.responses.sum(axis=1, keepdims=True) / n
        unexplained = mean.variance / (np.square(mean.responses - rates).sum(axis=1) / n + 1e-6)
        least = np.where(self.is_discrete, MIN_UNEXPLAINED_DISCRETE, MIN_UNEXPLAINED)
        cases = n * (1 - np.array([outcome.scale.mode_share for outcome in self.outcomes]))
        #: For each column.
        self.is_determined = np.bincount(self.owners, unexplained > least) == 0
        self.is_determined &= cases >= MIN_CASES
        #: For a discrete response: its residual variance over the binomial one, or 1 without cases.
        self.dispersions = np.ones(len(rates))
        if self.is_discrete.any():
            binomial = np.abs(binomial_variances(mean.fitted, rates)).sum(axis=1)
            squares = np.square(mean.responses - mean.fitted).sum(axis=1)
            self.dispersions = (squares + 1) / (binomial + 1)


def _finer(basis: Basis, mean: Ridge) -> Iterator[Term]:
    """Cosines just beyond those that the fit has used."""
    for covariate in basis.covariates:
        if mean.usage[covariate.key] - len(covariate.lines) > BUSY_DF:
            yield from covariate.cosines[:2]
        for term, finer in pairwise(covariate.cosines):
            if term in mean.dfs and mean.dfs[term] > BUSY_OCTAVE * len(basis[term]):
                yield finer


def binomial_variances(fitted: Floats, rates: Floats) -> Floats:
    """A linear model's probabilities are first kept away from 0 and 1."""
    probabilities = np.clip(fitted, rates / 10, 1 - (1 - rates) / 10)
    return probabilities * (1 - probabilities)
