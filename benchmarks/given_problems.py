"""Problems meant to break ``given=``. Each draws x, y and the test's options.

With ``link=0`` the null is true. With ``link=1`` the effect shrinks as 1/√n, to keep power alike.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit
from test_given import driven_series, in_strata, subjects_of_unequal_size

Draw: TypeAlias = tuple[Any, Any, dict[str, Any]]
Problem: TypeAlias = Callable[[np.random.Generator, int, float], Draw]
Function: TypeAlias = Callable[..., Any]
Generator = np.random.Generator


def normal(rng: Generator, *shape: int) -> Any:
    return rng.normal(size=shape)


def skewed(rng: Generator, *shape: int) -> Any:
    return rng.lognormal(size=shape)


def cauchy(rng: Generator, *shape: int) -> Any:
    return rng.standard_cauchy(shape)


def total(z: Any) -> Any:
    return z.sum(axis=0) / len(z) ** 0.5


def tree(z: Any) -> Any:
    return np.where(z[0] > 0.2, 1.5 * (z[1] > -0.5), -1.0 * (z[2] > 0.6)) + 1.2 * (z[3] > 0)


def shared(
    mean: Function,
    spread: Function | float = 1.0,
    *,
    columns: int = 3,
    covariates: Function = normal,
    noise: Function = normal,
    effect: Function = lambda e, z: 3.4 * e,
    seen: Function = np.asarray,
) -> Problem:
    """x and y have the same mean and spread given z, which is the worst case for bias."""

    def draw(rng: Generator, n: int, link: float) -> Draw:
        z, (e, u) = covariates(rng, columns, n), noise(rng, 2, n)
        errors = np.array([e, u + link * effect(e, z) / n**0.5])
        x, y = seen(mean(z) + (spread(z) if callable(spread) else spread) * errors)
        return x, y, {"given": z.T}

    return draw


def binary(logit: Function, effect: float) -> Problem:
    def draw(rng: Generator, n: int, link: float) -> Draw:
        z = normal(rng, 3, n)
        x = rng.random(n) < expit(logit(z))
        return x, rng.random(n) < expit(logit(z) + link * effect * x / n**0.5), {"given": z.T}

    return draw


def counts(rng: Generator, n: int, link: float) -> Draw:
    z, frailty = normal(rng, 3, n), link * 1.3 * n**-0.25 * normal(rng, n)
    x, y = rng.poisson(np.exp(0.7 * z[0] + 0.5 * np.abs(z[1]) + frailty), (2, n))
    return x, y, {"given": z.T}


def levels(count: int, slopes: float) -> Problem:
    def draw(rng: Generator, n: int, link: float) -> Draw:
        site, (z, e, u) = rng.integers(count, size=n), normal(rng, 3, n)
        a, b = normal(rng, 2, count)
        mean, given = a[site] + z * (1 + slopes * b[site]), {"site": pd.Categorical(site), "z": z}
        return mean + e, mean + u + link * 3.8 * e / n**0.5, {"given": given}

    return draw


def subjects(rng: Generator, link: float, median: float, spread: float) -> Draw:
    """30 subjects of lognormal sizes. x and y both rise with size."""
    sizes = np.ceil(rng.lognormal(np.log(median), 1, 30)).astype(int)
    subject = np.arange(30).repeat(sizes)
    means, (e, u) = np.log(sizes) + spread * normal(rng, 2, 30), normal(rng, 2, len(subject))
    x, y = means[:, subject] + [e, u + link * e]
    return x, y, {"given": sizes[subject], "groups": subject}


def panel(rng: Generator, link: float) -> Draw:
    z, e, u = lfilter([1], [1, -0.8], normal(rng, 3, 25, 30)).reshape(3, -1)
    firm = np.arange(25).repeat(30)
    mean = normal(rng, 25)[firm] + np.sin(z)
    return mean + e, mean + u + link * e, {"given": z, "strata": firm, "serial": True}


def seasonal(rng: Generator, link: float) -> Draw:
    time, (z, e, u) = np.arange(400), lfilter([1], [1, -0.9], normal(rng, 3, 400))
    cycle = 3 * np.sin(np.pi * time / 6)
    mean = z + 2 * cycle + time / 100
    x = np.where(rng.random(400) < 0.05, np.nan, mean + e)
    return x, mean + u + link * e, {"given": z + cycle, "serial": True, "nan_policy": "omit"}


LINEAR = {
    "1 covariate": shared(total, columns=1),
    "12 covariates": shared(total, columns=12),
    "skewed covariates": shared(total, covariates=skewed),
}
PROBLEMS = {
    "tight curve": shared(lambda z: z[0] + np.tanh(z[1]), 0.03),
    "fast wave": shared(lambda z: np.sin(7 * z[0]), 0.3, columns=2),
    "threshold": shared(lambda z: 3.0 * (z[0] > 0.3) + z[1], 0.5),
    "staircase": shared(lambda z: np.floor(1.5 * z[0]), 0.3, columns=2),
    "box": shared(lambda z: 3.0 * (z[0] > -0.3) * (z[1] < 0.5), 0.5),
    "tree of faint steps": shared(tree, 0.8, columns=4),
    "oblique threshold": shared(lambda z: 2.0 * (z[0] + z[1] > 0.4), 0.7),
    "disc": shared(lambda z: 2.0 * (z[0] ** 2 + z[1] ** 2 < 1.4), 0.7, columns=2),
    "product of three": shared(lambda z: z[0] * z[1] * z[2], 0.7),
    "largest of five": shared(lambda z: z.max(axis=0), 0.4, columns=5),
    "ratio": shared(lambda z: z[0] / z[1], 0.1, covariates=skewed),
    "spread follows z": shared(lambda z: z[0], lambda z: np.exp(0.7 * z[1])),
    "Cauchy noise": shared(lambda z: 2 * np.sin(2 * z[0]) + z[1], noise=cauchy),
    "censored": shared(lambda z: z[0] + z[1], seen=lambda values: np.maximum(values, 0)),
    "U-shaped link": shared(total, effect=lambda e, z: 3 * (e * e - 1)),
    "link that changes sign": shared(total, effect=lambda e, z: 4.5 * e * z[2]),
    "binary, 3% each": binary(lambda z: 0.5 * z[0] - 3.6, 50),
    "counts": counts,
    "100 levels": levels(100, 0),
    "15 levels with slopes": levels(15, 1),
}
DESIGNS: dict[str, Callable[[Generator, float], Draw]] = {
    "40 strata": in_strata,
    "30 subjects, median size 7": subjects_of_unequal_size,
    "30 subjects, median size 20": lambda rng, link: subjects(rng, link, 20, 0.5),
    "the same, with no subject effects": lambda rng, link: subjects(rng, link, 20, 0),
    "series, with lags=1": driven_series,
    "panel of 25 series": panel,
    "persistent seasonal series, with gaps": seasonal,
}
