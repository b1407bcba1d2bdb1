"""What the weights act on: each class's mean 1 / p, for data and for resamples."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from calibration.problems import problem_of
from fsic.combine.statistic import EXPONENT
from fsic.engine.driver import MultiscaleTest
from fsic.engine.options import Options
from fsic.engine.searches import Searches
from fsic.engine.study import study_of
from fsic.features.blocks import Kind
from fsic.resample.scheme import Job
from fsic.runtime.checks import silenced
from fsic.runtime.workers import Workers

SEARCH_TRIALS, TRIALS, RESAMPLES = 8, 10, 15
#: Each problem's strength is set for about this power, where the weights matter.
POWER = 0.65


class Record(NamedTuple):
    kind: str
    n: int
    x_kinds: list[Kind]
    y_kinds: list[Kind]
    #: The classes that were computed, as places in the flattened matrix of pairs of kinds.
    classes: np.ndarray
    #: Trials × classes, and resamples × classes, to the power of the statistic's exponent.
    observed: np.ndarray
    null: np.ndarray
    #: The searches' share of α, and their rough p-value in each trial, over that share.
    share: float
    searched: np.ndarray


def record(number: int) -> Record | None:
    """None if a side turns out constant."""
    (kind, problem), rng, strength = problem_of(number), np.random.default_rng([1, number]), 1.0
    terms: dict[tuple[Kind, Kind], np.ndarray] = defaultdict(
        lambda: np.zeros((TRIALS, RESAMPLES + 1), np.float32)
    )
    searched = np.ones(TRIALS)
    for trial in range(-SEARCH_TRIALS, TRIALS):
        options = Options(workers=1, progress=False)
        with silenced(), study_of(*problem(strength, rng), options) as study:
            if study.is_empty:
                return None
            test = MultiscaleTest.of(study.sample, study.design, rng, study.workers)
            searched[max(trial, 0)] = _rough_pvalue(test.searches, rng)
            if trial < 0:  # a staircase (Robbins and Monro, 1951)
                statistics = test.draw(16, rng, study.workers).statistics
                found = statistics.argmax() == 0 or searched[0] < 1 / 16
                strength *= np.exp((POWER - found) * 1.6 / (2 + SEARCH_TRIALS + trial) ** 0.7)
                continue
            for pair, column in _class_terms(test, rng, study.workers).items():
                terms[pair][trial] = column
    xs, ys = (list(dict.fromkeys(kinds)) for kinds in zip(*terms, strict=True))
    classes = np.array([xs.index(s) * len(ys) + ys.index(t) for s, t in terms])
    values = np.stack([*terms.values()], axis=2)
    observed, null = values[:, 0], values[:, 1:].reshape(-1, len(terms))
    return Record(
        kind, study.sample.n, xs, ys, classes, observed, null, test.searches.share, searched
    )


def _rough_pvalue(searches: Searches, rng: np.random.Generator) -> float:
    if not searches.share:
        return 1.0
    return float(np.exp(-min(searches.probes(rng).observed(), 100)) / searches.share)


def _class_terms(
    test: MultiscaleTest, rng: np.random.Generator, workers: Workers
) -> dict[tuple[Kind, Kind], np.ndarray]:
    """For the data, and then for each resample."""
    components = test.statistic.components

    def terms(products: list[np.ndarray]) -> np.ndarray:
        means, offsets = test.statistic.class_means(components.values(products))
        return np.minimum(means**EXPONENT * np.exp(np.minimum(offsets, 50))[:, None], 1e12)

    drawn = test.design.scheme.sampler(Job(test.products, terms, rng, workers))(RESAMPLES + 1)
    firsts = np.unique(components.classes, return_index=True)[1]
    pairs = (
        (components.x.kinds[components.i[k]], components.y.kinds[components.j[k]]) for k in firsts
    )
    return dict(zip(pairs, drawn.statistics[: RESAMPLES + 1].T, strict=True))
