"""Each recorded problem's power, as a smooth function of the logs of the weights."""

from collections import Counter

import autograd.numpy as anp
import numpy as np
from autograd import value_and_grad
from autograd.extend import defvjp, primitive
from autograd.tracer import getval
from scipy import sparse
from scipy.optimize import minimize

from calibration.record import TRIALS, Record
from fsic.combine.statistic import EXPONENT
from fsic.combine.weights import RESPONSES, paired, side_weights

ALPHA = 0.05
#: The width of the step from accepting to rejecting, in log statistic, which gives a gradient.
SOFTNESS = 0.14
#: Pulls the logs of the weights towards 0 where the problems say little.
PENALTY = 1e-4


@primitive
def product(matrix: sparse.csr_array, vector: np.ndarray) -> np.ndarray:
    return (matrix @ vector.astype(np.float32)).astype(float)


defvjp(product, None, lambda _, matrix, __: lambda gradient: product(matrix.T, gradient))


class Power:
    def __init__(self, records: list[Record]) -> None:
        sides = [(kinds, r.n) for r in records for kinds in (r.x_kinds, r.y_kinds)]
        kinds = [kind for own, _ in sides for kind in own]
        sizes = Counter(family for family, _ in set(kinds))
        variants = {f"{family} {variant}" for family, variant in kinds if sizes[family] > 1}
        self.names = [*sorted({*sizes, *variants}), *RESPONSES.values(), "few rows", "alike"]

        # The logs of a side's weights are linear in those of the constants.
        def logs(weights: dict[str, float]) -> np.ndarray:
            return np.log(np.hstack([side_weights(*side, weights) for side in sides]) + 1e-30)

        self._offsets = logs({})
        self._slopes = np.stack([logs({name: np.e}) - self._offsets for name in self.names], axis=2)
        starts = np.cumsum([0, *(len(own) for own, _ in sides[:-1])]).reshape(-1, 2, 1)
        places = (np.divmod(r.classes, len(r.y_kinds)) for r in records)
        self._i, self._j = np.hstack([*map(np.add, starts, places)])
        self._alike = np.array(
            [kinds[i] == kinds[j] for i, j in zip(self._i, self._j, strict=True)]
        )
        terms = [sparse.csr_array(np.vstack([r.observed, r.null])) for r in records]
        self._terms = sparse.block_diag(terms, format="csr")
        self._is_found = np.array([r.searched <= ALPHA for r in records])
        # The share of α that the searches take raises T's critical value.
        self._discounts = EXPONENT * np.log1p([[-r.share] for r in records])

    def __call__(self, logs: np.ndarray, softness: float = 1e-9) -> np.ndarray:
        sides, alike = anp.exp(anp.dot(self._slopes, logs) + self._offsets), anp.exp(logs[-1])
        weights = paired(sides[:, self._i], sides[:, self._j], alike * self._alike)
        statistics = anp.log(product(self._terms, weights) + 1e-9).reshape(len(self._is_found), -1)
        observed, null = statistics[:, :TRIALS], statistics[:, TRIALS:]
        # The mean of the order statistics around the critical one moves smoothly with the weights.
        rank = round(ALPHA * null.shape[1])
        around = np.argsort(-getval(null), axis=1)[:, rank // 2 : rank + rank // 2 - 1]
        critical = anp.mean(null[np.arange(len(around))[:, None], around], axis=1, keepdims=True)
        rejected = 0.5 + 0.5 * anp.tanh((observed - critical + self._discounts) / (2 * softness))
        return anp.mean(anp.maximum(rejected, self._is_found), axis=1)

    def fitted(self, is_used: np.ndarray) -> np.ndarray:
        def loss(logs: np.ndarray) -> float:
            return 100 * (PENALTY * anp.dot(logs, logs) - anp.mean(self(logs, SOFTNESS)[is_used]))

        start, options = np.zeros(len(self.names)), {"maxiter": 25}
        return minimize(value_and_grad(loss), start, jac=True, method="L-BFGS-B", options=options).x
