"""Each family of kernels has a problem that the statistic T solves with it, and not without."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import fsic
from fsic.combine.weights import RESPONSES, WEIGHTS
from fsic.engine import driver
from fsic.engine.searches import Searches

#: Power must lie above the bar with the family, and below it without.
TRIALS, BAR = 32, 0.6


def response(x, signal, size, rng):
    """y is standard normal noise plus a signal whose standard deviation is ``size``."""
    return {"x": x, "y": size * signal / signal.std() + rng.normal(size=len(signal))}


def rotation(size, rng):
    return np.linalg.qr(rng.normal(size=(size, size)))[0]


def band(rng):
    """One high frequency on both sides."""
    x, y = fsic.datasets.sinusoid(800, omega=14.5, rng=rng)
    return {"x": x, "y": y}


def category(rng):
    """Half of many levels have a slightly higher mean."""
    x = rng.integers(100, size=1000)
    return response(pd.Categorical(x), x % 2, 0.39, rng)


def cosine(rng):
    """A rough density: each frequency of x meets each frequency of y, faintly."""
    x, y = rng.uniform(size=(2, 4000))
    f, g = (np.cos(np.pi * np.outer(side, range(1, 33))) for side in (x, y))
    kept = rng.uniform(-1, 1, 4000) < 0.027 * (f @ rng.choice([-1, 1], (32, 32)) * g).sum(axis=1)
    return {"x": x[kept], "y": y[kept]}


def covariance(rng):
    """Each column of y follows all columns of x, faintly."""
    x, noise = rng.normal(size=(2, 150, 250))
    return {"x": x, "y": 0.24 * x @ rotation(250, rng) + noise}


def distance(rng):
    """A step, in very few rows."""
    x = rng.uniform(size=16)
    return response(x, 1.0 * (x > np.median(x)), 1.6, rng)


def gaussian(rng):
    """Rows come in close pairs, and are too few for landmarks. The gain lies at small levels."""
    x, y = np.tile(rng.normal(size=(2, 15, 3)), (2, 1)) + 0.17 * rng.normal(size=(2, 30, 3))
    return {"x": x, "y": y, "n_resamples": 1023}


def landmark(rng):
    """A chequerboard in two columns."""
    x = rng.uniform(size=(400, 2))
    return response(x, np.sin(4 * np.pi * x).prod(axis=1), 0.75, rng)


def level(rng):
    """One cell of a large contingency table has too many rows."""
    x, y = rng.integers(40, size=(2, 2000))
    x[:13] = y[:13] = 0
    return {"x": pd.Categorical(x), "y": pd.Categorical(y)}


def linear(rng):
    """One column of very many has a slope."""
    x = rng.normal(size=(150, 260))
    return response(x, x[:, 0], 0.55, rng)


def mode(rng):
    """A few rows of one sample lie together, in a place of their own."""
    x = rng.normal(size=(800, 40))
    x[:19] = 0.15 * x[:19] + rng.choice([-0.3, 0.3], 40)
    return {"x": x, "y": np.arange(800) < 400}


def polynomial(rng):
    """One column of very many has a parabola."""
    x = rng.normal(size=(150, 260))
    return response(x, x[:, 0] ** 2, 0.75, rng)


def principal(rng):
    """Each side has a weak factor, and the two are correlated."""
    (x, y), (a, b) = rng.normal(size=(2, 1000, 66)), rng.normal(size=(2, 1000, 1))
    return {"x": x + 0.115 * a, "y": y + 0.115 * (0.5 * a + b)}


def product(rng):
    """Two columns of many interact."""
    x = rng.normal(size=(300, 24))
    return response(x, x[:, 0] * x[:, 1], 0.47, rng)


def quadratic(rng):
    """All pairs of columns interact, each faintly."""
    x = rng.normal(size=(600, 14))
    signs = np.triu(rng.choice([-1, 1], (14, 14)), 1)
    return response(x, (x @ signs * x).sum(axis=1), 0.5, rng)


def radial(rng):
    """A few rows form a tight cluster."""
    x, y = rng.uniform(size=(2, 2000))
    x[:22], y[:22] = rng.normal([0.35, 0.62], 0.008, (22, 2)).T
    return {"x": x, "y": y}


def radius(rng):
    """All columns share a scale, which varies a little from row to row."""
    x, y = rng.normal(size=(2, 300, 70)) * rng.lognormal(0, 0.062, (300, 1))
    return {"x": x, "y": y}


def stratum(rng):
    """Opposite slopes in two strata."""
    x, strata = rng.normal(size=200), np.arange(200) % 2
    return response(x, np.where(strata, x, -x), 0.47, rng) | {"strata": strata}


PROBLEMS = (
    *(band, category, cosine, covariance, distance, gaussian, landmark, level, linear),
    *(mode, polynomial, principal, product, quadratic, radial, radius, stratum),
)


def power(problem, seed=0):
    """The share of samples whose statistic exceeds those of all resamples."""
    rng, options = np.random.default_rng(seed), {"n_resamples": 127, "workers": 1}
    results = (fsic.nfsic_test(**options | problem(rng), rng=rng) for _ in range(TRIALS))
    return np.mean([result.pvalue <= 1 / (result.n_resamples + 1) for result in results])


@contextmanager
def switched_off(family):
    """Two families also get weight as the response of a regression."""
    names = [family, *(name for kind, name in RESPONSES.items() if kind[0] == family)]
    # The statistic's cache is keyed by the components, so it misses once they are made anew.
    driver._cached_components.cache_clear()
    try:
        with patch.dict(WEIGHTS, dict.fromkeys(names, 1e-12)):
            yield
    finally:
        driver._cached_components.cache_clear()


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_family_is_needed_for_its_problem(problem, monkeypatch):
    monkeypatch.setattr(Searches, "_plans", [])
    assert power(problem) > BAR
    with switched_off(problem.__name__):
        assert power(problem) < BAR


def test_every_family_has_a_problem():
    families = {name for name in WEIGHTS if " " not in name} - {"alike"} | {"stratum"}
    assert {problem.__name__ for problem in PROBLEMS} == families


def test_a_wide_sides_principal_component_meets_all_the_others_columns():
    rng = np.random.default_rng(2)
    topic = rng.normal(size=(1500, 1))
    x, y = (rng.normal(size=(1500, 600)) + s * topic * rng.normal(size=600) for s in (0.15, 0.022))
    assert fsic.nfsic_test(x, y, rng=0, n_resamples=63).pvalue < 1e-6
