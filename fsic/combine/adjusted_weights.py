"""The weights of the pairs of kernels that are left after covariates.

They are rounded from a fit to the power on random models and on real tables. The optimum is flat.
"""

import numpy as np

from fsic.features.blocks import Kind
from fsic.features.marginal import CHI_SQUARED, LINEAR, SQUARE
from fsic.residualise.covariates.features import ERROR_WAVE, WAVE
from fsic.residualise.covariates.pair import MODIFIED
from fsic.runtime.arrays import Floats

#: For a kind of kernel against the other side's mean.
AGAINST_MEAN = {
    LINEAR: 1.0,
    CHI_SQUARED: 1.0,
    SQUARE: 0.42,
    MODIFIED: 0.35,
    WAVE: 0.2,
    ERROR_WAVE: 0.1,
}
#: For two means, two spreads and any other pair. The first is raised from the fit's 1, which costs
#: under a point on average and keeps a linear link's power near the F-test's.
MEANS, SPREADS, OTHER = 1.7, 0.22, 0.03


def adjusted_weights(x: list[Kind], y: list[Kind], n: int) -> Floats:
    """For each of x's distinct kinds with each of y's, in order of their first appearance."""

    def weight(a: Kind, b: Kind) -> float:
        if {a, b} <= {LINEAR, CHI_SQUARED}:
            return MEANS
        if {a, b} & {LINEAR, CHI_SQUARED}:
            return AGAINST_MEAN[a] * AGAINST_MEAN[b]
        return SPREADS if a == b == SQUARE else OTHER

    return np.array([[weight(a, b) for b in dict.fromkeys(y)] for a in dict.fromkeys(x)])
