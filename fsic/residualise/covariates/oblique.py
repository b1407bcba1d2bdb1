"""A jump along a boundary that lies oblique to the covariates, or is curved.

A smooth fit places the boundary only to within 1/√n. That puts some √n rows on the wrong side, for
a bias as large as the noise, however many rows there are.
"""

import numpy as np
from scipy.linalg import lapack

from fsic.residualise.covariates.ridge import Ridge
from fsic.runtime.arrays import Floats

#: A sigmoid stands in for the step, and narrows in so many stages from this width, relative to the
#: index's mean size, to this width over the number of rows.
STAGES, FIRST_WIDTH, LAST_WIDTH = 12, 0.7, 10.0
#: Full steps of Gauss and Newton's overshoot, since the true jump is sharper than the sigmoid.
DAMPING = 0.5


def boundary(fit: Ridge, design: Floats, guess: Floats) -> Floats | None:
    """The slopes of a function that is 0 where the responses jump. So is ``guess``, roughly."""
    design, is_above = design.astype(float), guess > 0
    # The mix of responses that jumps most clearly.
    response = (fit.responses @ (is_above - is_above.mean()) / fit.variance) @ fit.responses
    slopes = _least_squares(design, guess)
    for width in np.geomspace(FIRST_WIDTH, LAST_WIDTH / len(guess), STAGES):
        if not (spread := np.abs(index := slopes @ design).sum() / len(guess)) > 1e-9:
            return None  # the index has collapsed to a constant
        # One Gauss-Newton step, for a response that is linear in the design but for the sigmoid.
        sigmoid = np.tanh(index / (spread * width))
        gradient = design * ((1 - sigmoid**2) / width)
        found = _least_squares(np.concatenate([sigmoid[None], design, gradient]), response)
        slopes = slopes / spread + DAMPING * found[1 + len(design) :] / (found[0] or 1.0)
    return np.asarray(slopes / np.abs(slopes).max(), np.float32)


def _least_squares(design: Floats, response: Floats) -> Floats:
    gram = design @ design.T
    gram += np.diag(1e-3 * gram.diagonal() + 1e-9)
    return np.asarray(lapack.dposv(gram, design @ response)[1])
