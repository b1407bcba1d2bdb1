"""The features of one side under its model, and their kernels."""

import numpy as np

from fsic.features.blocks import Kernel
from fsic.features.marginal import CHI_SQUARED, LINEAR, SQUARE
from fsic.residualise.covariates.model import Errors, Model
from fsic.residualise.covariates.scales import Columns, Scale, clipped
from fsic.residualise.covariates.terms import Basis, bounded_exp
from fsic.runtime.arrays import Floats, Indices

#: Of the sines and cosines of a number's own value, in radians for each standard deviation.
FREQUENCIES = np.array([[1.4], [2.5], [3.6], [4.7]], np.float32)
#: Of those of its error, and the phases that make a cosine and a sine.
ERROR_FREQUENCY, PHASES = 2.2, np.array([[0], [np.pi / 2]], np.float32)
#: Errors count up to so many standard deviations: in the line, in the square and in the waves.
#: A few rows that both models miss could otherwise decide the test.
MAX_LINEAR, MAX_SQUARED, MAX_WAVED = 2.1, 2.2, 3.0
#: A side with more columns than this has only linear features and their squares.
MAX_DETAILED = 16
WAVE, ERROR_WAVE = ("cosine", "each"), ("cosine", "error")


class SideFeatures:
    """Mostly features of the errors, since a strong z would leave raw values no resolution.

    A linear one for each response comes first. Then come the numbers' squares, and their waves.
    """

    def __init__(self, model: Model, fit: Errors) -> None:
        self.model, self._error_scales = model, [Scale(values) for values in fit.errors]
        is_left = ~model.is_determined[model.owners]
        singles = np.flatnonzero(is_left & (np.bincount(model.owners)[model.owners] == 1))
        #: The numbers, counted among themselves, that have squares, and waves.
        self._squared = np.flatnonzero(is_left[model.numbers])
        self._waved = self._squared[: len(singles) * (len(singles) <= MAX_DETAILED)]
        #: The responses whose effect may vary with z.
        self.modifiable = singles[: len(singles) * (len(singles) <= MAX_DETAILED)]
        rows = [self._squared, self._waved.repeat(2 + 2 * len(FREQUENCIES))]
        #: Each feature's column.
        self.columns: Indices = np.concatenate(
            [model.owners, *(model.owners[model.numbers[k]] for k in rows)]
        )

    def __call__(self, basis: Basis, columns: Columns) -> Floats:
        responses = self.model.responses(columns)
        return self.of_errors(responses, self.model.errors(basis, responses))

    def of_errors(self, responses: Floats, fit: Errors) -> Floats:
        model, scores, linear = self.model, np.empty_like(fit.errors), responses.copy()
        for k, row in enumerate(model.numbers.tolist()):
            if model.outcomes[model.owners[row]].scale.is_tied:
                # Where a tie is certain the residual is all bias, which ranks would magnify.
                linear[row] = scores[k] = clipped(fit.errors[k] * fit.spreads[k], MAX_SQUARED)
            else:
                scores[k] = self._error_scales[k].normal_scores(fit.errors[k])
                linear[row] = clipped(scores[k], MAX_LINEAR)
        squares = np.minimum(np.square(scores[self._squared]), MAX_SQUARED**2)
        waves = [part for k in self._waved for part in self._waves(scores[k], fit, k)]
        return np.concatenate([linear, squares, *waves])

    def kernels(self, rates: Floats) -> list[list[Kernel]]:
        """For each of the three sorts of feature. ``rates`` are the means of the linear ones."""
        model, linear, waves = self.model, [], []
        for column in np.flatnonzero(~model.is_determined):
            start, stop = model.owners.searchsorted([column, column + 1]).tolist()
            if stop - start == 1:
                linear.append(Kernel(LINEAR, start, stop))
            else:
                linear.append(Kernel(CHI_SQUARED, start, stop, 1 / (rates[start:stop] + 1e-9)))
        start = len(model.owners)
        squares = [Kernel(SQUARE, j, j + 1) for j in range(start, start + len(self._squared))]
        start += len(squares)
        for k in self._waved:
            # Among few values, fine waves would be aliases of coarse ones, or of a constant.
            n_distinct = model.outcomes[model.owners[model.numbers[k]]].scale.n_distinct
            width = 2 * min(len(FREQUENCIES), max(n_distinct // 4, 1))
            waves.append(Kernel(ERROR_WAVE, start, start := start + 2))
            waves += [Kernel(WAVE, j, j + 2) for j in range(start, start + width, 2)]
            start += 2 * len(FREQUENCIES)
        return [linear, squares, waves]

    def _waves(self, scores: Floats, fit: Errors, k: int) -> tuple[Floats, Floats]:
        """Those of a number's error; and of its value, less their expectation for normal errors.

        Left in, that expectation would be too rough a function of z for the regression to follow.
        """
        sd = self.model.sizes[k] * fit.spreads[k]
        values = fit.means[k] + sd * clipped(fit.errors[k], MAX_WAVED)
        seen, central = (
            np.cos((FREQUENCIES * v)[:, None] - PHASES) for v in (values, fit.means[k])
        )
        seen -= bounded_exp(-0.5 * np.square(FREQUENCIES * sd))[:, None] * central
        seen /= np.maximum(fit.spreads[k], 1)
        return np.cos(ERROR_FREQUENCY * scores - PHASES), seen.reshape(-1, len(values))
