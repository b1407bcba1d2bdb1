"""Fit the weights for mean power on three quarters of the problems, and score them on all."""

import json
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.timing import table
from calibration.fit import Power
from calibration.record import Record, record
from fsic.combine.weights import FILE

PROBLEMS = 3200


def refit(records: dict[int, Record]) -> None:
    power, is_held_out = Power([*records.values()]), np.array([*records]) % 4 == 3
    logs = power.fitted(~is_held_out)
    weights = dict(zip(power.names, np.exp(logs).round(2).tolist(), strict=True))
    Path(str(FILE)).write_text(json.dumps(weights, indent=2) + "\n")
    kinds = np.array([found.kind for found in records.values()])
    parts = {"fitted": ~is_held_out, "held out": is_held_out}
    parts |= {f"held out, {kind}": is_held_out & (kinds == kind) for kind in np.unique(kinds)}
    both = power(logs), power(0 * logs)
    rows = (
        [name, part.sum(), *(f"{rates[part].mean():.3f}" for rates in both)]
        for name, part in parts.items()
    )
    table("Mean power", "problems | number | fitted weights | all constants 1", rows)


def main() -> None:
    with ProcessPoolExecutor() as processes:
        records = enumerate(processes.map(record, range(PROBLEMS), chunksize=20))
        refit({number: found for number, found in records if found})


if __name__ == "__main__":
    main()
