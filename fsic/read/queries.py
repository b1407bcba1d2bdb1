"""Queries and Arrow streams, each run once. Long results wait on disk, a part at a time."""

import pickle
import weakref
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from tempfile import TemporaryFile
from threading import Lock
from typing import Any

from fsic.read.containers import MAX_LOADED, is_query, read
from fsic.read.ordering import in_one_order
from fsic.read.series import library_of
from fsic.read.table import Table
from fsic.runtime.checks import needs_extra

PART_ROWS = 2**17
#: A call that can stream holds a query's result in memory up to so many values.
HELD_VALUES = 2**23


class Spool:
    """Parts of a table in a temporary file, which goes when this does."""

    def __init__(self, parts: Iterable[Table]) -> None:
        self._file, self._lock = TemporaryFile(), Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets, self.n = {}, 0
        for part in parts:
            self._offsets[self.n] = self._file.tell()
            pickle.dump(part, self._file, protocol=5)
            self.n += part.n

    def take(self, rows: slice) -> Table:
        """The part that starts at these rows."""
        with self._lock:
            self._file.seek(self._offsets[rows.start])
            return pickle.load(self._file)


def fetched(arguments: Mapping[str, Any], streams: bool) -> dict[str, Any]:
    """With each query replaced by a frame of its rows, or if the call streams perhaps a spool."""
    native = {k: v.to_native() if library_of(v) == "narwhals" else v for k, v in arguments.items()}
    return {
        name: _fetched(data, name, streams) if is_query(data) else data
        for name, data in in_one_order(native).items()
    }


def _fetched(query: Any, argument: str, streams: bool) -> Any:
    import narwhals.stable.v2 as nw

    held, values, parts = [], 0, _even_parts(_batches(query, argument))
    for part in parts:
        held.append(part)
        values += len(part) * len(part.columns)
        if streams and values > HELD_VALUES and len(held) > 1:
            return Spool(read(part, argument) for part in chain(_drained(held), parts))
        if values > MAX_LOADED:
            raise ValueError(
                f"{argument} has more than {MAX_LOADED:,} values, the most that this call loads. "
                "Only nfsic_statistic, fsic_statistic and the multiscale nfsic_test of "
                "independent rows stream over larger data."
            )
    if not values:
        raise ValueError(f"{argument} has no rows. If it is a stream, it can be read only once.")
    return nw.concat(held).to_native()


def _batches(query: Any, argument: str) -> Iterable[Any]:
    """Polars or Arrow frames of any lengths, in the query's order."""
    if library_of(query) == "polars":
        return query.collect_batches(chunk_size=PART_ROWS)
    with needs_extra("arrow", f"Reading {argument}"):
        import pyarrow as pa

    if library_of(query) == "duckdb":  # a projection leaves the user's own relation unread
        batches = query.select("*").to_arrow_reader(PART_ROWS)
    elif hasattr(type(query), "to_batches"):
        batches = query.to_batches()
    else:
        batches = pa.RecordBatchReader.from_stream(query)
    return (pa.Table.from_batches([batch]) for batch in batches)


def _even_parts(batches: Iterable[Any]) -> Iterator[Any]:
    """Of ``PART_ROWS`` rows but for the last, so that the parts of x and of y pair up."""
    import narwhals.stable.v2 as nw

    waiting, count = [], 0
    for batch in batches:
        waiting.append(nw.from_native(batch, eager_only=True))
        count += len(batch)
        while count >= PART_ROWS:
            rows = nw.concat(waiting)
            yield rows[:PART_ROWS]
            waiting, count = [rows[PART_ROWS:]], count - PART_ROWS
    if count:
        yield nw.concat(waiting)


def _drained(items: list[Any]) -> Iterator[Any]:
    while items:
        yield items.pop(0)
