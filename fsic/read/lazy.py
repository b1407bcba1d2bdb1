"""Dask collections, loaded whole or taken apart, with their rows still paired.

Dask's default shuffles, as in a merge, leave a partition's rows in a different order each time that
they run. So collections that describe the same rows must share one graph.
"""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import dask
import numpy as np
from array_api_compat import is_dask_array

from fsic.read.containers import MAX_LOADED, is_lazy

#: The tasks of a frame's shuffle, on disk, between peers or by tasks.
SHUFFLE = re.compile(r"(disk|task|simple|p2p)shuffle|shuffle_p2p|hash-?join")


def loaded(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments in memory. A dict's columns may be collections too."""
    columns: dict[tuple[str, Any], Any] = {}
    for name, data in arguments.items():
        items = data.items() if isinstance(data, Mapping) else [(..., data)]
        columns |= {(name, label): values for label, values in items}
    lazy = {key: values for key, values in columns.items() if is_lazy(values)}
    with _repeatable():
        _check_same_order([(name, values) for (name, _), values in columns.items()])
        for (name, _), size in zip(lazy, dask.compute(*map(_size, lazy.values())), strict=True):
            if size > MAX_LOADED:
                raise ValueError(
                    f"{name} is a Dask collection of {size:,} values, and this call loads at most "
                    f"{MAX_LOADED:,}. Only nfsic_statistic, fsic_statistic and the multiscale "
                    "nfsic_test of independent rows stream over larger data."
                )
        columns |= zip(lazy, dask.compute(*lazy.values()), strict=True)
    return {
        name: {label: columns[name, label] for label in data}
        if isinstance(data, Mapping)
        else columns[name, ...]
        for name, data in arguments.items()
    }


def paired_partitions(arguments: Mapping[str, Any]) -> tuple[list[Any], list[int]]:
    """For each partition, a delayed dict of the arguments' rows, and their number. x is first."""
    if not (is_lazy(x := arguments["x"]) and is_lazy(arguments["y"])):
        raise TypeError(
            "Only one of x and y is a Dask collection. Pass both as Dask collections, or neither."
        )
    collections = [_aligned(data, name, x) for name, data in arguments.items()]
    x, together = collections[0], partial(_named, tuple(arguments))
    with _repeatable():
        _check_same_order(named := list(zip(arguments, collections, strict=True)))
        for name, data in named:
            if x.npartitions != data.npartitions:
                raise ValueError(
                    f"x has {x.npartitions} partitions but {name} has {data.npartitions}. "
                    "Take both from one frame, or repartition them alike."
                )
        if any(map(is_dask_array, collections)):
            each = (c.to_delayed() for c in collections)
            each = (d.ravel() if isinstance(d, np.ndarray) else d for d in each)
            parts = list(map(dask.delayed(together), *each))
        else:
            plain = {"meta": (None, object), "enforce_metadata": False, "align_dataframes": False}
            parts = list(x.map_partitions(together, *collections[1:], **plain).to_delayed())
    lengths = (dask.delayed(len)(part["x"]) for part in parts)
    return parts, list(x.chunks[0] if _has_chunk_sizes(x) else dask.compute(*lengths))


def _aligned(data: Any, name: str, x: Any) -> Any:
    """With x's chunks of rows where those are known, and with whole rows in each."""
    if not is_lazy(data):
        raise TypeError(
            f"x and y are Dask collections, so {name} must be one too, with their rows."
        )
    if _has_chunk_sizes(x) and _has_chunk_sizes(data):
        if len(x) != len(data):
            raise ValueError(
                f"x has {len(x)} rows but {name} has {len(data)}. Pass the same rows of each."
            )
        data = data.rechunk({0: x.chunks[0]})
    return data.rechunk({1: -1}) if is_dask_array(data) and data.ndim == 2 else data


def _repeatable() -> AbstractContextManager[Any]:
    """Shuffles by tasks keep one order. Tuning would merge x's partitions apart from y's."""
    method = dask.config.get("dataframe.shuffle.method", None) or "tasks"
    return dask.config.set({"dataframe.shuffle.method": method, "optimization.tune.active": False})


def _check_same_order(arguments: list[tuple[str, Any]]) -> None:
    """Frames share their shuffles with each other, but an array has a copy of its own."""

    def shuffles(data: Any) -> object:
        keys = data.__dask_graph__() if is_lazy(data) else ()
        names = {key[0] if isinstance(key, tuple) else key for key in keys}
        found = frozenset(filter(SHUFFLE.search, map(str, names)))
        return found if is_dask_array(data) or not found else "of frames"

    orders = {shuffles(data): name for name, data in arguments}
    if len(orders) > 1:
        raise ValueError(
            f"{' and '.join(sorted(set(orders.values())))} do not share the merge or shuffle that "
            "orders their rows, so the rows cannot be paired. Pass columns of one Dask frame, "
            "without .values, to_dask_array() or compute()."
        )


def _has_chunk_sizes(data: Any) -> bool:
    """Frames have none, and nor do arrays that were filtered or made from a frame."""
    return is_dask_array(data) and not np.isnan(data.size)


def _named(names: tuple[str, ...], *parts: Any) -> dict[str, Any]:
    return dict(zip(names, parts, strict=True))


def _size(data: Any) -> Any:
    if is_dask_array(data) and not _has_chunk_sizes(data):
        return data.copy().compute_chunk_sizes().size
    return data.size
