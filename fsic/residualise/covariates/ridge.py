"""Ridge regression of several responses, with one penalty for each term."""

from collections import defaultdict

import numpy as np
from scipy.linalg import lapack

from fsic.residualise.covariates.terms import INTERCEPT, Basis, Key, Predictor, Term, is_step
from fsic.runtime.arrays import Floats, Rows

#: The least penalty, relative to the diagonal, that a single-precision Gram matrix allows.
JITTER = 1e-5
INTERCEPT_PENALTY = 1e-3
#: A larger penalty on a step with this F ratio would let cosines crowd it out.
MAX_STEP_PENALTY, CLEAR_STEP = 0.3, 2.0
#: The penalty, for each row, with which a new smooth term starts.
NEW_TERM = 0.01
#: A term with fewer degrees of freedom than this is idle.
MIN_DF = 0.3
#: A term must earn so many degrees of freedom more than it has. This prior drives idle terms out.
PRIOR_DF, STEP_PRIOR = 1.0, 3.0
#: Two terms that do one job would both be dropped, if an update could multiply a penalty by more.
MAX_FACTOR = 12.0


class Ridge:
    """The penalties start as given, and move towards the best evidence (MacKay, 1992).

    The responses share them. The intercept must come first.
    """

    def __init__(
        self, basis: Basis, penalties: dict[Term, float], responses: Floats, updates: int = 2
    ) -> None:
        self.terms, self.responses, self.design = list(penalties), responses, basis.stack(penalties)
        (count, n), sizes = responses.shape, basis.sizes(penalties)
        self.starts, penalty = sizes.cumsum() - sizes, np.array(list(penalties.values()))
        gram = (self.design @ self.design.T).astype(float)
        cross, jitter = (self.design @ responses.T).astype(float), JITTER * gram.diagonal()
        total, penalty[0] = np.vecdot(responses, responses).astype(float), INTERCEPT_PENALTY
        owners, steps = np.arange(len(sizes)).repeat(sizes), np.array([*map(is_step, self.terms)])
        priors = np.array(
            [STEP_PRIOR if any(f.is_step for f in t) else PRIOR_DF for t in self.terms]
        )
        # Subjects' effects show fully only once the terms that mimic them have shrunk.
        for remaining in range(updates * (2 if basis.clusters else 1), -1, -1):
            diagonal = penalty[owners] + jitter
            root = inverse_root(gram, diagonal)
            slopes = (whitened := cross.T @ root.T) @ root
            squares, kept = slopes * slopes, 1 - diagonal * np.vecdot(root.T, root.T)
            unexplained = total - np.vecdot(whitened, whitened) - squares @ diagonal
            #: Each term's degrees of freedom, and each response's residual variance.
            self.df = df = np.maximum(np.add.reduceat(kept, self.starts), 1e-9)
            self.variance = np.maximum(unexplained, 1e-6 * total + 1e-9) / max(n - df.sum(), 1)
            #: Each term's squared coefficients, over those variances.
            self.signal = np.add.reduceat((1 / self.variance) @ squares, self.starts)
            if remaining:
                # The sum of squares of each term's block of the hat matrix, over its trace.
                blocks = (root.T @ root * diagonal) * (owners[:, None] == owners)
                shares = np.add.reduceat(2 * kept - 1 + np.vecdot(blocks, blocks), self.starts) / df
                ratios = (penalty * self.signal + 1e-9) / (count * df + priors)
                if basis.clusters:
                    left = responses - slopes.astype(np.float32) @ self.design
                    ratios /= basis.design_effects(basis.clustering(self.terms), left)
                is_clear = steps & (ratios > CLEAR_STEP * (1 - shares))
                ceilings = np.where(is_clear, MAX_STEP_PENALTY, 1e3 * n)
                penalty[1:] = np.minimum(penalty * _factors(ratios, shares), ceilings)[1:]
        self.dfs = dict(zip(self.terms, df.tolist(), strict=True))
        self.penalties = dict(zip(self.terms, penalty.tolist(), strict=True))
        self.root, self.coefficients = root.astype(np.float32), slopes.astype(np.float32)
        self.fitted = self.coefficients @ self.design
        #: With variance about 1.
        self.residuals = (responses - self.fitted) / np.sqrt(self.variance, dtype="f")[:, None]
        #: The degrees of freedom of each covariate: in all, and in fine cosines and products.
        self.usage, self.roughness = defaultdict[Key, float](float), defaultdict[Key, float](float)
        for term, own in self.dfs.items():
            for factor in term:
                self.usage[factor.column] += own
                if len(term) > 1 or (factor.kind == "cosines" and factor.start > 1):
                    self.roughness[factor.column] += own

    def predictor(self, responses: Rows) -> Predictor:
        return Predictor(self.terms, self.coefficients[responses])

    def needed(self) -> dict[Term, float]:
        """The penalties of the terms that are not idle."""
        return {t: self.penalties[t] for t, df in self.dfs.items() if df > MIN_DF or t == INTERCEPT}

    def spanned(self, functions: Floats) -> Floats:
        """The part of each function that the fit can follow, as a column of whitened slopes."""
        return self.root @ (self.design @ functions.T)


def _factors(ratios: Floats, shares: Floats) -> Floats:
    """MacKay divides a penalty by its ratio, which takes many steps to drop an idle term.

    This goes straight to where they would end, if the term's functions were orthogonal and each
    kept that share of its least-squares slope.
    """
    direct = shares / np.maximum(ratios - 1 + shares, np.abs(shares) / MAX_FACTOR + 1e-9)
    return np.maximum(direct, 0.3 / np.maximum(ratios, 1))


def inverse_root(gram: Floats, penalties: Floats) -> Floats:
    """The lower triangular R for which RᵀR inverts the penalised Gram matrix."""
    matrix = gram.astype(float, order="C")
    matrix.ravel()[:: len(gram) + 1] += penalties
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed and np.isfinite(gram).all():  # rounding has outweighed the jitter
        return inverse_root(gram, 10 * penalties)
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])
