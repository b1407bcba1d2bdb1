"""How the test's α is shared among pairs of kinds of kernel. It affects power, never level.

    W_st = u_s u_t + u_s r_t + r_s u_t + m √(u_s u_t) [s = t]

A family's weight u is split evenly among the kinds of it that a side has. The other terms favour a
regression, in which any shape meets the response's mean or spread (r), and like meeting like (m).
``pixi run fit-weights`` writes the constants. A family that they lack has weight 1.
"""

import json
from collections import Counter
from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from fsic.features.blocks import Kind
from fsic.features.marginal import LINEAR, SQUARE
from fsic.runtime.arrays import Floats

FILE = files("fsic.combine") / "weights.json"
WEIGHTS: dict[str, float] = json.loads(FILE.read_bytes())
RESPONSES = {LINEAR: "mean response", SQUARE: "spread response"}


def pair_weights(
    x: list[Kind], y: list[Kind], n: int, weights: Mapping[str, float] = WEIGHTS
) -> Floats:
    """For each of x's distinct kinds with each of y's, in order of their first appearance."""

    def terms(kinds: list[Kind]) -> Floats:
        sizes = Counter(family for family, _ in kinds)
        shapes = [weights.get(family, 1.0) / sizes[family] for family, _ in kinds]
        return np.array([shapes, [weights[RESPONSES[k]] if k in RESPONSES else 0 for k in kinds]])

    x, y = list(dict.fromkeys(x)), list(dict.fromkeys(y))
    (u, r), (v, q), alike = terms(x), terms(y), np.array([[s == t for t in y] for s in x])
    return np.outer(u + r, v) + np.outer(u, q) + weights["alike"] * alike * np.sqrt(np.outer(u, v))
