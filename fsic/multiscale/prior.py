"""How the test's α is shared among pairs of views. The weights affect power, never level."""

from collections import Counter

import numpy as np

from fsic.multiscale.banks import Bank
from fsic.runtime.arrays import Floats, Indices

#: For each kind of view, how likely it is to be the shape in y = f(x) + noise, to be the
#: response there, and to meet its own kind. All views of a kind share its weights.
KINDS: dict[str, tuple[float, float, float]] = {
    # One column of numbers
    "binary": (1.3, 0.5, 1.3),
    "line": (1.9, 1.4, 1.2),
    "rank": (0.95, 0.1, 2.5),
    "square": (3.7, 0.41, 0.6),
    "bend": (0.84, 0.03, 3.0),
    "cubic": (1.5, 0.02, 2.2),
    "powers": (0.36, 0.0, 0.39),
    "smooth": (0.74, 0.05, 0.74),
    "smooth-tails": (0.4, 0.02, 0.38),
    "rough": (1.9, 0.01, 1.0),
    "waves-4": (0.47, 0.0, 0.55),
    "waves-6": (0.42, 0.0, 0.66),
    "waves-9": (0.3, 0.0, 0.66),
    "waves-12": (0.22, 0.0, 0.36),
    "waves-16": (0.29, 0.0, 0.56),
    "waves-22": (0.24, 0.0, 0.58),
    "waves-32": (0.11, 0.0, 0.31),
    "waves-64": (0.43, 0.0, 0.84),
    "band-low": (1.5, 0.0, 3.0),
    "band-mid": (1.3, 0.0, 2.2),
    "band-high": (0.16, 0.0, 0.45),
    "spot": (1.1, 0.0, 3.5),
    # One category
    "level": (1.0, 0.04, 0.75),
    "levels": (1.1, 0.02, 0.76),
    "common-levels": (1.7, 0.06, 2.4),
    # Each of several columns
    "each-line": (1.8, 0.17, 1.6),
    "each-square": (1.0, 0.04, 2.5),
    "each-waves-2": (0.85, 0.01, 1.1),
    "each-waves-4": (0.45, 0.0, 0.79),
    "each-waves-6": (0.65, 0.0, 1.9),
    "each-waves-9": (0.41, 0.0, 0.83),
    "each-waves-16": (0.59, 0.0, 1.4),
    "each-band-low": (0.83, 0.0, 0.88),
    "each-band-mid": (0.23, 0.0, 0.52),
    "each-spot": (0.6, 0.0, 1.5),
    "each-level": (2.5, 0.1, 2.4),
    "each-levels": (3.6, 0.04, 3.1),
    # Several columns together
    "lines": (0.48, 0.02, 0.21),
    "radius": (0.41, 0.01, 0.96),
    "factors-1": (0.44, 0.03, 1.4),
    "factors-4": (0.64, 0.03, 1.1),
    "factors-8": (0.79, 0.05, 0.95),
    "factors-root": (0.3, 0.02, 0.23),
    "factors-all": (4.0, 0.1, 0.79),
    "pair": (1.6, 0.06, 0.86),
    "triple": (0.24, 0.01, 0.27),
    "many": (0.17, 0.01, 0.2),
    "quadratic": (0.86, 0.01, 1.7),
    "kernel": (0.67, 0.04, 1.3),
    "kernel-root": (0.55, 0.01, 0.49),
    "landmarks-16": (0.55, 0.0, 1.0),
    "landmarks-48": (1.0, 0.0, 1.7),
    "landmarks-128": (0.7, 0.0, 1.2),
    "clusters": (0.24, 0.0, 0.35),
    # Within strata
    "in-stratum": (1.0, 0.02, 0.0),
    "across-strata": (1.5, 0.02, 0.0),
}
BACKGROUND = 0.07

MOST_PRODUCTS = 50_000
#: A pair of banks must carry at least this share of α for each product that it costs.
LEAST_DENSITY = 3e-6


def _pair_weights() -> Floats:
    shape, response, matched = np.array(list(KINDS.values())).T
    names = np.array([kind.removeprefix("each-") for kind in KINDS])
    regression = np.outer(shape, response + BACKGROUND / 2 * shape)
    return regression + regression.T + np.outer(matched, matched) * (names[:, None] == names)


INDEX = {kind: j for j, kind in enumerate(KINDS)}
PAIR_WEIGHTS = _pair_weights()


def families(
    x_kinds: list[str], y_kinds: list[str], i: Indices, j: Indices
) -> tuple[Indices, Floats, Floats]:
    """For the members of views ``i`` and ``j``: their families and shares, and the weights."""
    x, y = (np.array([INDEX[kind] for kind in kinds]) for kinds in (x_kinds, y_kinds))
    pairs = (x * len(KINDS))[i] + y[j]
    present = np.bincount(pairs, minlength=PAIR_WEIGHTS.size) > 0
    shares = (1 / np.bincount(x)[x])[i] * (1 / np.bincount(y)[y])[j]
    return (present.cumsum() - 1)[pairs], shares, PAIR_WEIGHTS.ravel()[present]


def choose_pairs(x_banks: list[Bank], y_banks: list[Bank]) -> list[tuple[Bank, Bank]]:
    """The pairs of banks that give the most weight for their cost, within a budget."""
    weights = _kinds_held(x_banks) @ PAIR_WEIGHTS @ _kinds_held(y_banks).T
    costs = np.outer([bank.width for bank in x_banks], [bank.width for bank in y_banks])
    density = weights / weights.sum() / costs
    # The straight lines of all columns always meet, and wide tables may spend as much again twice.
    lines, costs[0, 0], density[0, 0] = int(costs[0, 0]), 0, np.inf
    budget, least = max(MOST_PRODUCTS, 2 * lines + 20_000), LEAST_DENSITY / max(1, lines / 1000)
    # Pairs of equal density stand or fall together, so x and y are treated alike.
    spent = (density.ravel() >= density[..., None] * (1 - 1e-9)) @ costs.ravel()
    chosen = (spent <= budget) & (density >= least)
    return [(x_banks[i], y_banks[j]) for i, j in np.argwhere(chosen).tolist()]


def _kinds_held(banks: list[Bank]) -> Floats:
    held = np.zeros((len(banks), len(KINDS)))
    for row, bank in zip(held, banks, strict=True):
        for kind, count in Counter(bank.kinds).items():
            row[INDEX[kind]] = count
    return held / np.maximum(held.sum(axis=0), 1)
