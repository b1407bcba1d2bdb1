"""Tables whose relevant columns are known: ``rng -> (x, y, their positions)``."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

Problem = tuple[Any, Any, set[int]]


def _chained(rng: Generator, n: int, p: int, rho: float) -> np.ndarray:
    """Each column has correlation rho with the next."""
    x = rng.normal(size=(n, p))
    for j in range(1, p):
        x[:, j] = rho * x[:, j - 1] + (1 - rho**2) ** 0.5 * x[:, j]
    return x


def _friedman(x: np.ndarray) -> np.ndarray:
    a, b, c, d, e = x[:, :5].T
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def friedman(rng: Generator) -> Problem:
    x = rng.random((500, 50))
    return x, _friedman(x) + rng.normal(size=500), set(range(5))


def noisy_copies(rng: Generator) -> Problem:
    x = rng.random((800, 40))
    y = _friedman(x) + 2 * rng.normal(size=800)
    x[:, 5:20] = np.tile(x[:, :5], 3) + np.repeat([0.05, 0.1, 0.2], 5) * rng.normal(size=(800, 15))
    return x[:, ::-1], y, set(range(35, 40))


def correlated(rng: Generator) -> Problem:
    x, used = _chained(rng, 600, 100, 0.8), [5, 20, 22, 50, 70, 90]
    return x, x[:, used] @ [1, 1, -1, 0.7, 0.5, 0.4] + rng.normal(size=600), set(used)


def weak(rng: Generator) -> Problem:
    x = rng.normal(size=(1000, 30))
    return x, 0.17 * x[:, :10].sum(axis=1) + rng.normal(size=1000), set(range(10))


def wide(rng: Generator) -> Problem:
    x = rng.normal(size=(150, 2000))
    y = x[:, 0] + x[:, 1] - 1.2 * np.tanh(2 * x[:, 2]) + 0.7 * x[:, 3] ** 2
    return x, y + 0.5 * rng.normal(size=150), set(range(4))


def pairs(rng: Generator) -> Problem:
    x = rng.normal(size=(800, 200))
    signs = np.sign(x)
    y = x[:, 0] + signs[:, 1] * signs[:, 2] + x[:, 3] * signs[:, 4] + x[:, 0] * x[:, 5] / 2
    x[:, 6:12] = x[:, :6] + 0.4 * rng.normal(size=(800, 6))
    return x, y + rng.normal(size=800), set(range(6))


def differences(rng: Generator) -> Problem:
    """Before and after, of which only the change matters; and a ring-shaped exclusive or."""
    x = rng.normal(size=(600, 60))
    x[:, 10:20] = x[:, :10] + 0.1 * rng.normal(size=(600, 10))
    rings = (np.abs(x[:, 20]) > 0.67) ^ (np.abs(x[:, 21]) > 0.67)
    return x, 7 * (x[:, 10] - x[:, 0]) + 1.5 * rings + rng.normal(size=600), {0, 10, 20, 21}


def parity(rng: Generator) -> Problem:
    x = rng.integers(2, size=(600, 30))
    return x, (x[:, :3].sum(axis=1) + (rng.random(600) < 0.15)) % 2, set(range(3))


def spread_and_wave(rng: Generator) -> Problem:
    x = rng.normal(size=(1000, 30))
    y = np.sin(8 * x[:, 0]) + 2 * (x[:, 1] > 1.5) + np.abs(x[:, 2])
    x[:, 4:8] = x[:, :4] + 0.5 * rng.normal(size=(1000, 4))
    return x, y + 0.7 * np.exp(x[:, 3] / 2) * rng.normal(size=1000), set(range(4))


def classes(rng: Generator) -> Problem:
    x = _chained(rng, 1000, 40, 0.5)
    a, b, c, d, e = x[:, [0, 8, 16, 24, 32]].T
    utilities = np.column_stack([0 * a, 1.5 * a, b**2 - 1, 1.5 * c * d, -e])
    y = np.array(list("vwxyz"))[(utilities + rng.gumbel(size=(1000, 5))).argmax(axis=1)]
    return x, y, {0, 8, 16, 24, 32}


def rare_outcome(rng: Generator) -> Problem:
    x = np.exp(_chained(rng, 3000, 30, 0.6))
    a, b, c, d = np.log(x[:, [2, 9, 15, 25]]).T
    odds = a - 0.7 * b + 1.5 * (c > 0.5) + 0.4 * d**2 - 5
    return x, odds + rng.logistic(size=3000) > 0, {2, 9, 15, 25}


def messy(rng: Generator) -> Problem:
    """Categories, counts and gaps, with exact copies and a constant."""
    n = 800
    region, shift = rng.integers(12, size=n), rng.integers(3, size=n)
    visits, income, smoker = rng.poisson(1.5, n), rng.lognormal(size=n), rng.random(n) < 0.3
    is_unsaid = rng.random(n) < 0.2
    y = np.sin(2 * region) + 0.4 * visits + 0.6 * np.log(income) * ~is_unsaid + is_unsaid
    y += 2 * (smoker - 0.3) * (shift == 1) - 2 * (smoker - 0.3) * (shift == 2)
    x = {
        "region": np.char.add("r", region.astype(str)),
        "visits": visits,
        "income": np.where(is_unsaid, np.nan, income),
        "smoker": smoker,
        "shift": np.array(["day", "late", "night"])[shift],
        "log income": np.where(is_unsaid, np.nan, np.log(income)),
        "coast": region < 4,
        "any visit": visits > 0,
        "version": 1,
    }
    for j in range(5):
        x[f"label {j}"] = np.char.add("k", rng.integers(3 + 6 * j, size=n).astype(str))
        x[f"gappy {j}"] = np.where(rng.random(n) < 0.3, np.nan, rng.poisson(3, n))
    return pd.DataFrame(x), y + rng.normal(size=n), set(range(5))


SHAPES: list[Callable[[np.ndarray], np.ndarray]] = [
    lambda a: a,
    np.square,
    np.abs,
    np.tanh,
    lambda a: np.sin(2 * a),
    lambda a: np.cos(4 * a),
    lambda a: np.exp(-(a**2)),
    lambda a: a > 0.8,
]


def drawn(rng: Generator) -> Problem:
    """Four shapes and an interaction, each with 4% to 16% of y's variance, and close copies."""
    n, x = 800, _chained(rng, 800, 80, rng.choice([0, 0.5]))
    used = x[:, 0:48:8].T
    parts = [SHAPES[k](a) for k, a in zip(rng.choice(len(SHAPES), 4), used, strict=False)]
    parts.append(rng.choice([np.sign, np.tanh, np.asarray])(used[4] * used[5]))
    y = np.sqrt(shares := rng.uniform(0.04, 0.16, 5)) @ [part / part.std() for part in parts]
    x[:, 62:] = np.tile(used.T, 3) + rng.uniform(0.2, 0.7, 18) * rng.normal(size=(n, 18))
    return x, y + (1 - shares.sum()) ** 0.5 * rng.normal(size=n), set(range(0, 48, 8))


PROBLEMS: dict[str, Callable[[Generator], Problem]] = {
    "Friedman's first, 500 × 50": friedman,
    "the same with 15 noisy copies, 800 × 40": noisy_copies,
    "linear, neighbours correlated 0.8, 600 × 100": correlated,
    "ten weak columns, 1,000 × 30": weak,
    "wide, 150 × 2,000": wide,
    "pairs that matter only together, with copies, 800 × 200": pairs,
    "a difference of near twins, and a product of bends, 600 × 60": differences,
    "parity of three bits, 600 × 30": parity,
    "a wave, a tail and a spread, with copies, 1,000 × 30": spread_and_wave,
    "random shapes and an interaction, with 18 copies, 800 × 80": drawn,
    "five classes, 1,000 × 40": classes,
    "a rare outcome, skewed columns, 3,000 × 30": rare_outcome,
    "categories, gaps and exact copies, 800 × 19": messy,
}
