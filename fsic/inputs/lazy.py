"""Dask collections, loaded whole or taken apart.

A shuffle or a merge leaves a partition's rows in a different order each time that it runs. So
collections that describe the same rows must share one graph, or their rows would be mispaired.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from array_api_compat import is_dask_array

from fsic.inputs.libraries import is_lazy

MOST_COLLECTED = 100_000_000


def collected(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, with those that are Dask collections in memory."""
    lazy = {name: data for name, data in arguments.items() if is_lazy(data)}
    if not lazy:
        return dict(arguments)
    import dask

    for name, size in zip(lazy, dask.compute(*map(_size, lazy.values())), strict=True):
        if size > MOST_COLLECTED:
            raise ValueError(
                f"{name} is a Dask collection of {size:,} values, and this call loads at most "
                f"{MOST_COLLECTED:,}. Only nfsic_statistic, fsic_statistic and the multiscale "
                "nfsic_test without strata, groups or serial stream over larger data."
            )
    return {**arguments, **dict(zip(lazy, dask.compute(*lazy.values()), strict=True))}


def has_chunk_sizes(data: Any) -> bool:
    """Frames have none, and nor do arrays that were filtered or made from a frame."""
    return is_dask_array(data) and not np.isnan(data.size)


def paired_partitions(x: Any, y: Any) -> list[Any]:
    """For each partition, a delayed pair of x's rows and y's."""
    import dask

    if x.npartitions != y.npartitions:
        raise ValueError(
            f"x has {x.npartitions} partitions but y has {y.npartitions}. "
            "Take both from one frame, or repartition them alike."
        )
    # Dask would merge a file's partitions by how many columns are read, so x's and y's apart.
    with dask.config.set({"optimization.tune.active": False}):
        if is_dask_array(x) or is_dask_array(y):
            parts = (s.to_delayed().ravel() if is_dask_array(s) else s.to_delayed() for s in (x, y))
            return list(map(dask.delayed(_pair), *parts))
        plain = {"meta": (None, object), "enforce_metadata": False, "align_dataframes": False}
        return list(x.map_partitions(_pair, y, **plain).to_delayed())


def _pair(x: Any, y: Any) -> tuple[Any, Any]:
    return x, y


def _size(data: Any) -> Any:
    if is_dask_array(data) and not has_chunk_sizes(data):
        return data.copy().compute_chunk_sizes().size
    return data.size
