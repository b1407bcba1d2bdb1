"""How surprising a member's NFSIC² is: -log of its approximate p-value under permutation.

Both functions cancel few digits, so that float32 will do.
"""

import numpy as np

from fsic.runtime.arrays import Floats


def gamma_surprise(value: Floats, shape: Floats) -> Floats:
    """-log P(Gamma(shape) > value) for values above the mean, to within a few tenths."""
    excess = np.maximum(value - shape, 0)
    mills = excess + 1
    mills += np.sqrt(mills * mills + 2.5 * shape)
    # Γ(s) is close to √(2π(s + 1/6)) (s / e)^s / s, even as s nears 0 (Gosper).
    mills *= np.sqrt(np.pi / 2 * (shape + 1 / 6)) / shape
    return excess - shape * np.log1p(excess / shape) + np.log(mills)


def tempered(surprise: Floats, coarseness: Floats) -> Floats:
    """A Gaussian-like surprise, lowered as Bennett's inequality does for a sum of large terms.

    ``coarseness`` is the size of one row's term against the standard deviation of the sum.
    """
    u = np.maximum(np.sqrt(2 * np.maximum(surprise, 0)) * coarseness, 0.01)
    return surprise * 2 * ((1 + u) * np.log1p(u) - u) / (u * u)
