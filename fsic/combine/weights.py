"""How T's α is shared among pairs of kinds of kernel. It affects power, never level.

    W_st = u_s u_t + u_s r_t + r_s u_t + m √(u_s u_t) [s = t]

A family's weight u is split among the kinds of it that a side has. The other terms favour a
regression, in which any shape meets the response's mean or spread (r), and like meeting like (m).
``pixi run fit-weights`` writes the constants. One that they lack is 1.
"""

import json
from collections import Counter
from collections.abc import Mapping
from importlib.resources import files
from math import log

import numpy as np

from fsic.features.blocks import Kind
from fsic.features.marginal import DECAYING, LINEAR, SQUARE
from fsic.runtime.arrays import Array, Floats

FILE = files("fsic.combine") / "weights.json"
WEIGHTS: dict[str, float] = json.loads(FILE.read_bytes())
RESPONSES = {LINEAR: "mean response", SQUARE: "spread response"}
#: Below so many rows these kinds gain weight, since little else can be resolved.
FEW_ROWS, SIMPLE = 150, (LINEAR, DECAYING)


def pair_weights(x: list[Kind], y: list[Kind], n: int) -> Floats:
    """For each of x's distinct kinds with each of y's, in order of their first appearance."""
    x, y = list(dict.fromkeys(x)), list(dict.fromkeys(y))
    alike = WEIGHTS["alike"] * np.array([[s == t for t in y] for s in x])
    return np.asarray(paired(side_weights(x, n)[..., None], side_weights(y, n), alike))


def side_weights(kinds: list[Kind], n: int, weights: Mapping[str, float] = WEIGHTS) -> Floats:
    """u above r, for each of a side's distinct kinds."""
    sizes = Counter(family for family, _ in kinds)
    simple = weights.get("few rows", 1.0) ** max(log(FEW_ROWS / n), 0)
    shapes = [weights.get(f, 1.0) * weights.get(f"{f} {v}", 1.0) / sizes[f] for f, v in kinds]
    shapes = [u * simple if kind in SIMPLE else u for u, kind in zip(shapes, kinds, strict=True)]
    return np.array(
        [shapes, [weights.get(RESPONSES[k], 1.0) if k in RESPONSES else 0 for k in kinds]]
    )


def paired(x: Array, y: Array, alike: Array) -> Array:
    """W, from each side's u and r."""
    return (x[0] + x[1]) * y[0] + x[0] * y[1] + alike * (x[0] * y[0]) ** 0.5
