"""Fit the weights for mean power on three quarters of the problems, and score them on all."""

import json
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.timing import table
from calibration.record import Record, record
from fsic.combine.weights import FILE, RESPONSES, pair_weights

PROBLEMS, ALPHA = 2400, 0.05
#: The width of the step from accepting to rejecting, in log statistic, which gives a gradient.
SOFTNESS = 0.12
#: Pulls the logs of the weights towards 0 where the problems say little.
PENALTY = 1e-4


def power(found: Record, weights: dict[str, float], softness: float = 1e-9) -> float:
    classes = pair_weights(found.x_kinds, found.y_kinds, 0, weights).ravel()[found.classes]
    observed, null = (np.log(terms @ np.float32(classes) + 1e-9) for terms in found[-2:])
    # The mean of the order statistics around the critical one moves smoothly with the weights.
    rank = round(ALPHA * len(null))
    critical = np.sort(null)[::-1][rank // 2 : rank + rank // 2].mean()
    return float(expit((observed - critical).astype(float) / softness).mean())


def fit(records: list[Record]) -> dict[str, float]:
    families = sorted({family for found in records for family, _ in found.x_kinds + found.y_kinds})
    names = [*families, *RESPONSES.values(), "alike"]

    def loss(logs: np.ndarray) -> float:
        weights = dict(zip(names, np.exp(logs), strict=True))
        return PENALTY * logs @ logs - np.mean([power(r, weights, SOFTNESS) for r in records])

    options = {"maxiter": 15, "eps": 0.01}
    best = minimize(loss, np.zeros(len(names)), method="L-BFGS-B", options=options).x
    return dict(zip(names, np.exp(best).round(2).tolist(), strict=True))


def main() -> None:
    with ProcessPoolExecutor() as processes:
        records = dict(enumerate(processes.map(record, range(PROBLEMS), chunksize=20)))
    fitted, held_out = (
        [found for number, found in records.items() if found and (number % 4 == 3) == is_held_out]
        for is_held_out in (False, True)
    )
    weights = fit(fitted)
    Path(str(FILE)).write_text(json.dumps(weights, indent=2) + "\n")
    rows = []
    for name, part in (("fitted", fitted), ("held out", held_out)):
        means = (np.mean([power(r, w) for r in part]) for w in (weights, dict.fromkeys(weights, 1)))
        rows.append([name, len(part), *(f"{mean:.3f}" for mean in means)])
    table("Mean power", "problems | number | fitted weights | all constants 1", rows)


if __name__ == "__main__":
    main()
