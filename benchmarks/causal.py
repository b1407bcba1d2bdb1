"""The skeletons that causal-learn's PC finds with each test, and its time."""

import time
from itertools import combinations
from typing import Any

import numpy as np
from causallearn.search.ConstraintBased.PC import pc

import fsic
from benchmarks.timing import table

ROWS, COLUMNS, EDGES, TABLES = 1000, 10, 13, 8
CURVES = (np.asarray, np.tanh, np.square, lambda u: np.cos(1.5 * u), np.sign, lambda u: u.clip(0))


def standard(values: Any) -> Any:
    return (values - values.mean()) / values.std()


def network(rng: np.random.Generator) -> tuple[Any, Any]:
    """A table whose columns are sums of curves of their parents and noise, and its skeleton."""
    linked, data = np.zeros((COLUMNS, COLUMNS), dtype=bool), np.empty((ROWS, COLUMNS))
    for i, j in rng.permutation(list(combinations(range(COLUMNS), 2)))[:EDGES]:
        linked[i, j] = True
    for j, parents in enumerate(linked.T):
        noise = standard(rng.gamma(4, size=ROWS) if rng.random() < 0.3 else rng.normal(size=ROWS))
        curves = [standard(CURVES[rng.integers(len(CURVES))](u)) for u in data.T[parents]]
        data[:, j] = standard(sum(rng.choice([-0.8, 0.8]) * curve for curve in curves) + noise)
    return data, linked | linked.T


def main() -> None:
    fsic.causal.register()
    tests = {"fsic": {"workers": 1}, "rcit": {}, "fisherz": {}}
    figures = np.empty((TABLES, len(tests), 2))
    for seed, row in enumerate(figures):
        data, true = network(np.random.default_rng(seed))
        for k, (name, options) in enumerate(tests.items()):
            start = time.process_time()
            found = pc(data, 0.05, name, show_progress=False, **options).G.graph != 0
            f1 = 2 * (found & true).sum() / (found.sum() + true.sum())
            row[k] = f1, time.process_time() - start
    means = zip(tests, figures.mean(axis=0), strict=True)
    rows = ([name, f"{f1:.2f}", f"{seconds:.2f}"] for name, (f1, seconds) in means)
    table(f"PC on {TABLES} tables of {ROWS:,} rows", "test | skeleton F1 | CPU seconds", rows)
