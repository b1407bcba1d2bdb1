"""Seeded inputs of many shapes and types."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl


def normal(n: int, dx: int = 1, dy: int = 1, seed: int = 0, z: float = 0.0) -> tuple[Any, Any]:
    """Normal data in which one pair of columns has a correlation of about z standard errors."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(n, dx)), rng.normal(size=(n, dy))
    y[:, 0] += z / n**0.5 * x[:, 0]
    return x, y


def rounded(n: int, seed: int = 0, z: float = 0.0) -> tuple[Any, Any]:
    """Ties give each sample margins of its own, so no call can reuse another's tables."""
    x, y = normal(n, seed=seed, z=z)
    return x.round(1), y.round(1)


def text_and_dates(n: int, seed: int = 0, z: float = 0.0) -> tuple[Any, Any]:
    x, y = normal(n, 2, seed=seed, z=z)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta((200 * x[:, 0]).round(), "D")
    return pd.DataFrame({"day": day, "city": [f"city {k:.0f}" for k in 1.5 * x[:, 1]]}), y


def in_polars(n: int, seed: int = 0, z: float = 0.0) -> tuple[Any, Any]:
    x, y = text_and_dates(n, seed, z)
    return pl.from_pandas(x), y
