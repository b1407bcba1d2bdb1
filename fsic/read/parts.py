"""Rows in parts, and passes over them that bring back only small results."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, TypeAlias

from fsic.read.containers import is_lazy
from fsic.read.queries import PART_ROWS, Spool
from fsic.read.sample import Sample, check_missing, complete_rows, read_tables
from fsic.read.table import Table
from fsic.runtime.arrays import slices
from fsic.runtime.memory import holes_in_heap
from fsic.runtime.workers import Workers

#: Work on one part, given its number and its complete rows, whose text is not yet parsed.
Job: TypeAlias = Callable[[int, Sample], Any]
Merge: TypeAlias = Callable[[Any, Any], Any]
#: A job's result, which is None for no rows, and the missing values that it met.
Found: TypeAlias = tuple[Any, Counter[str]]


class Parts(ABC):
    #: The rows, before any with missing values are dropped.
    n: int
    nan_policy: str

    def fold(self, job: Job, merge: Merge, workers: Workers) -> Any:
        """Run the job on every part that has rows, and merge its results in order."""
        result, missing = self._fold(job, partial(_merge, merge), workers)
        check_missing(missing, self.nan_policy)
        if result is None:
            raise ValueError("x and y have no complete rows.")
        return result

    @abstractmethod
    def _fold(self, job: Job, merge: Merge, workers: Workers) -> Found: ...


class LocalParts(Parts):
    """Long tables. A memory map or a spool among them is read a part at a time."""

    def __init__(self, tables: Mapping[str, Table | Spool], nan_policy: str) -> None:
        self._tables, self.n, self.nan_policy = tables, tables["x"].n, nan_policy

    def _fold(self, job: Job, merge: Merge, workers: Workers) -> Found:
        def run(part: tuple[int, slice]) -> Found:
            tables = {name: table.take(part[1]) for name, table in self._tables.items()}
            return _run(job, part[0], tables, self.nan_policy)

        return reduce(merge, workers.map(run, list(enumerate(slices(self.n, PART_ROWS)))))


class DaskParts(Parts):
    """The work runs on Dask's current scheduler: a client's workers, if there is a client."""

    def __init__(self, arguments: Mapping[str, Any], nan_policy: str) -> None:
        from fsic.read.lazy import paired_partitions  # needs the dask extra

        self._parts, sizes = paired_partitions(arguments)
        self.n, self.nan_policy = sum(sizes), nan_policy

    def _fold(self, job: Job, merge: Merge, workers: Workers) -> Found:
        from dask import delayed

        shared = delayed(job, traverse=False)  # sent to each worker once
        run = delayed(_run)
        results = [run(shared, j, part, self.nan_policy) for j, part in enumerate(self._parts)]
        while len(results) > 1:
            pairs = [results[j : j + 2] for j in range(0, len(results), 2)]
            results = [delayed(merge)(*pair) if len(pair) == 2 else pair[0] for pair in pairs]
        return results[0].compute()


def parts_or_tables(
    arguments: Mapping[str, Any], nan_policy: str, held_rows: int = -1
) -> Parts | dict[str, Table]:
    """Parts for long queries, and for Dask collections of more than ``held_rows`` rows."""
    if is_lazy(arguments["x"]) or is_lazy(arguments["y"]):
        parts = DaskParts(arguments, nan_policy)
        if parts.n > held_rows:
            return parts
    tables = read_tables(arguments, streams=True)
    is_spooled = any(isinstance(table, Spool) for table in tables.values())
    return LocalParts(tables, nan_policy) if is_spooled else tables


def _run(job: Job, index: int, part: Mapping[str, Any], nan_policy: str) -> Found:
    with Workers(1), holes_in_heap():
        sample = complete_rows(read_tables(part), nan_policy)
        return job(index, sample) if sample.n else None, sample.missing


def _merge(merge: Merge, one: Found, other: Found) -> Found:
    results = [result for result, _ in (one, other) if result is not None]
    return reduce(merge, results) if results else None, one[1] + other[1]
