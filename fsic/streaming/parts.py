"""Rows in parts, and passes over them that bring back only small results."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np
from array_api_compat import is_dask_array

from fsic.inputs.lazy import has_chunk_sizes, paired_partitions
from fsic.inputs.libraries import is_lazy, is_on_device
from fsic.inputs.read import read
from fsic.inputs.sample import (
    Sample,
    check_aligned,
    check_gaps,
    check_lengths,
    check_nan_policy,
    read_sample,
)
from fsic.runtime.arrays import row_blocks
from fsic.runtime.workers import Workers

#: Work on one part, given its number and its complete rows.
Job: TypeAlias = Callable[[int, Sample], Any]
Merge: TypeAlias = Callable[[Any, Any], Any]
#: A job's result, and the missing values that it met.
Found: TypeAlias = tuple[Any, Counter[str]]

#: Dask collections up to this many rows are simply loaded.
SMALL = 2**17
#: Arrays past this many rows are streamed: for two single columns, and for more.
LONG, LONG_AND_WIDE = 2**24, 2**22
PART_ROWS = 2**16


class Parts(ABC):
    #: The rows in each part, before any with missing values are dropped.
    sizes: list[int]

    def __init__(self, nan_policy: str, workers: Workers) -> None:
        check_nan_policy(nan_policy)
        self._nan_policy, self.workers = nan_policy, workers

    def fold(self, job: Job, merge: Merge) -> Any:
        """Run the job on every part, and merge its results in order."""
        result, gaps = self._fold(job, partial(_merge, merge))
        check_gaps(gaps, self._nan_policy)
        return result

    @abstractmethod
    def _fold(self, job: Job, merge: Merge) -> Found: ...


class LocalParts(Parts):
    def __init__(self, x: Any, y: Any, nan_policy: str, workers: Workers) -> None:
        super().__init__(nan_policy, workers)
        self._takers: tuple[Callable[[slice], Any], ...]
        # A plain array is read part by part, so that a memory map is never held whole.
        if isinstance(x, np.ndarray) and isinstance(y, np.ndarray):
            check_lengths({"x": len(x), "y": len(y)})
            self._takers = x.__getitem__, y.__getitem__
        else:
            tables = {"x": read(x, "x"), "y": read(y, "y")}
            check_aligned({"x": x, "y": y}, tables)
            self._takers = tables["x"].take, tables["y"].take
        self._rows = row_blocks(x.shape[0], PART_ROWS)
        self.sizes = [rows.stop - rows.start for rows in self._rows]

    def _fold(self, job: Job, merge: Merge) -> Found:
        def run(index: int) -> Found:
            return _run(job, index, [take(self._rows[index]) for take in self._takers])

        return reduce(merge, self.workers.map(run, range(len(self._rows))))


class DaskParts(Parts):
    """The work runs on Dask's current scheduler: a client's workers, if there is a client."""

    def __init__(self, x: Any, y: Any, nan_policy: str, workers: Workers) -> None:
        import dask

        super().__init__(nan_policy, workers)
        x, y = _chunked_alike(x, y)
        self._pairs = paired_partitions(x, y)
        lengths = (dask.delayed(len)(pair[0]) for pair in self._pairs)
        self.sizes = list(x.chunks[0] if has_chunk_sizes(x) else dask.compute(*lengths))

    def _fold(self, job: Job, merge: Merge) -> Found:
        from dask import delayed

        shared = delayed(job, traverse=False)  # sent to each worker once
        results = [delayed(_run)(shared, j, pair) for j, pair in enumerate(self._pairs)]
        while len(results) > 1:
            pairs = [results[j : j + 2] for j in range(0, len(results), 2)]
            results = [delayed(merge)(*pair) if len(pair) == 2 else pair[0] for pair in pairs]
        return results[0].compute()


def parts_of(x: Any, y: Any, nan_policy: str, workers: Workers) -> Parts | None:
    """The data in parts, or None if they are better handled whole."""
    if is_lazy(x) or is_lazy(y):
        parts = DaskParts(x, y, nan_policy, workers)
        return parts if sum(parts.sizes) > SMALL else None
    shapes = [tuple(getattr(side, "shape", ())) for side in (x, y)]
    if not all(shapes) or is_on_device(x) or is_on_device(y):
        return None
    most = LONG if all(shape[1:] in ((), (1,)) for shape in shapes) else LONG_AND_WIDE
    return LocalParts(x, y, nan_policy, workers) if shapes[0][0] > most else None


def _run(job: Job, index: int, pair: Sequence[Any]) -> Found:
    with Workers(1):
        sample = read_sample(pair[0], pair[1], "omit", least=0)
        return job(index, sample), sample.gaps


def _merge(merge: Merge, one: Found, other: Found) -> Found:
    return merge(one[0], other[0]), one[1] + other[1]


def _chunked_alike(x: Any, y: Any) -> tuple[Any, Any]:
    if not (is_lazy(x) and is_lazy(y)):
        raise TypeError(
            "Only one of x and y is a Dask collection. Pass both as Dask collections, or neither."
        )
    if has_chunk_sizes(x) and has_chunk_sizes(y):
        check_lengths({"x": len(x), "y": len(y)})
        y = y.rechunk({0: x.chunks[0]})
    x, y = (s.rechunk({1: -1}) if is_dask_array(s) and s.ndim == 2 else s for s in (x, y))
    return x, y
