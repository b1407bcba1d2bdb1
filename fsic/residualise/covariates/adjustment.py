"""The last regression, of every feature on the model's terms. It adds up over batches of rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fsic.residualise.covariates.model import binomial_variances
from fsic.residualise.covariates.pair import Expansion, ModelFeatures
from fsic.residualise.covariates.ridge import JITTER, inverse_root
from fsic.runtime.arrays import Floats, Rows, take_rows

#: Below this mean leverage, every row is taken to have the mean.
NEGLIGIBLE_LEVERAGE = 0.005
#: The bias of a sum of products, in its standard deviations, is taken to be so much for each rough
#: degree of freedom past the first few, at a sample of one row. It falls as the sample's 4th root.
BIAS_PER_DF, HARMLESS_DF = 0.17, 2


class Residuals(NamedTuple):
    """Rows × features, as the engine has them."""

    x: Floats
    y: Floats
    #: What the sign flips use in their place. For a side of numbers, that is the same.
    x_stand_ins: Floats
    y_stand_ins: Floats
    leverage: Floats

    @classmethod
    def joined(cls, parts: Sequence["Residuals"]) -> "Residuals":
        if len(parts) == 1:
            return parts[0]
        x, y, x_stand_ins, y_stand_ins, leverage = zip(*parts, strict=True)
        f, g = np.concatenate(x), np.concatenate(y)
        f_stand_ins = f if x_stand_ins[0] is x[0] else np.concatenate(x_stand_ins)
        g_stand_ins = g if y_stand_ins[0] is y[0] else np.concatenate(y_stand_ins)
        return cls(f, g, f_stand_ins, g_stand_ins, np.concatenate(leverage))

    def take(self, rows: Rows) -> "Residuals":
        return Residuals._make(take_rows(values, rows) for values in self)


def normal_equations(rows: Expansion) -> Floats:
    """The design's products with itself, with x's features and with y's, side by side."""
    return np.hstack([rows.design @ part.T for part in (rows.design, *rows.features)], dtype=float)


class Adjustment:
    """One smoother serves both sides, so that the product of their biases is as small as can be."""

    def __init__(self, features: ModelFeatures, equations: Floats, seed: int) -> None:
        self.features, self._seed = features, seed
        gram, cross = equations[:, : len(equations)], equations[:, len(equations) :]
        root = inverse_root(gram, penalties := features.penalties + JITTER * gram.diagonal())
        self.root, self.n = root.astype(np.float32), float(gram[0, 0])
        self._mean_leverage = (len(gram) - np.vecdot(root.T, root.T) @ penalties) / self.n
        sides = slice(width := len(features.sides[0].columns)), slice(width, None)
        slopes = ((root @ cross).T @ root).astype(np.float32)
        self._slopes = [slopes[side] for side in sides]
        #: Each side's features' means, as the design starts with the intercept.
        self.means = [(cross[0, side] / self.n).astype(np.float32) for side in sides]

    @cached_property
    def bias_allowances(self) -> Floats:
        """Factors on the variance of the observed sums: for rough means, and for rough spreads.

        No basis follows a kink that runs across several covariates. What it misses is alike in x
        and y, and adds up over the rows faster than noise does.
        """
        shared_df = np.min([model.rough_df for model in self.features.models], axis=0)
        excess, m = np.maximum(shared_df - HARMLESS_DF, 0), self.features.n
        return np.asarray(1 + self.n / m * (BIAS_PER_DF * excess / m**0.25) ** 2)

    def __call__(self, rows: Expansion, key: int) -> Residuals:
        """Each batch of rows needs a ``key`` of its own, which seeds its stand-ins."""
        (x, x_stand_ins), (y, y_stand_ins) = (self._side(rows, side, key) for side in (0, 1))
        if self._mean_leverage < NEGLIGIBLE_LEVERAGE:
            leverage = np.full(len(x), self._mean_leverage, np.float32)
        else:
            leverage = np.einsum("ij,ij->j", whitened := self.root @ rows.design, whitened)
        return Residuals(x, y, x_stand_ins, y_stand_ins, leverage)

    def _side(self, rows: Expansion, side: int, key: int) -> tuple[Floats, Floats]:
        model, fitted = self.features.models[side], self._slopes[side] @ rows.design

        def with_modified(values: Floats) -> Floats:
            """An effect that changes sign with z would otherwise cancel."""
            modified = [values[j] * rows.modifiers for j in self.features.modified[side]]
            return np.concatenate([values, *modified]).T.copy()

        residuals = rows.features[side] - fitted
        features = with_modified(residuals)
        if not (discrete := np.flatnonzero(model.is_discrete)).size:
            return features, features
        # A few cases of a rare level would decide the flips: half the variance is the model's.
        variances = binomial_variances(fitted[discrete], self.means[side][discrete, None])
        variances *= model.dispersions[discrete, None]
        rng = np.random.default_rng([self._seed, key, side])
        signs = 2 * rng.integers(2, size=variances.shape, dtype=np.int8) - 1
        residuals[discrete] = (residuals[discrete] + signs * np.sqrt(variances)) / 2**0.5
        return features, with_modified(residuals)
