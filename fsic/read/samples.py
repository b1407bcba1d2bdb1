"""The arguments of a comparison of samples, as those of a test of independence."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fsic.read.containers import is_lazy
from fsic.read.parts import DaskParts, LocalParts, Parts
from fsic.read.pooled_parts import Layout, PooledParts
from fsic.read.pooling import in_one_order, sample_labels, stacked
from fsic.read.queries import PART_ROWS, Spool
from fsic.read.sample import check_missing, read_tables
from fsic.read.stream import SAMPLE_ROWS
from fsic.read.table import Table

#: A Dask collection's columns are matched on so many of its first rows.
HEAD = 1000


class Pooled(NamedTuple):
    #: The samples' rows, and each row's sample. A stream holds both, and then there is no ``y``.
    x: Table | Parts
    y: Table | None
    #: Strata, groups and covariates. For a stream, only their first rows.
    others: dict[str, Table]
    #: Each sample's rows, by its name.
    sizes: dict[str, int]


def pooled(
    samples: Mapping[str, Any], others: Mapping[str, Any], nan_policy: str, streams: bool
) -> Pooled:
    """Each of the ``others`` names columns, or has values for each sample or for all rows."""
    names = list(samples)
    sources = {name: _source(data, name, nan_policy, streams) for name, data in samples.items()}
    sizes = {name: source.n for name, source in sources.items()}
    if min(sizes.values()) < 2:
        name = min(sizes, key=sizes.__getitem__)
        raise ValueError(f"{name} has {sizes[name]} rows. Each sample needs at least 2.")
    heads = {name: _head(samples[name], name, source) for name, source in sources.items()}
    is_series = all(len(getattr(data, "shape", (0, 0))) == 1 for data in samples.values())
    tables = in_one_order(heads, by_position=is_series)

    places = {
        role: found for role, value in others.items() if (found := _places(value, tables[0], role))
    }
    taken = {j for found in places.values() for j in found}
    if not (left := [j for j in range(len(tables[0].columns)) if j not in taken]):
        raise ValueError(f"No column is left to compare, besides those in {' and '.join(places)}.")
    roles = {
        role: [table.select(table.columns[j] for j in found) for table in tables]
        for role, found in ({"x": left} | places).items()
    }
    if not all(isinstance(source, Table) for source in sources.values()):
        if valued := others.keys() - places.keys():
            raise TypeError(f"With samples this large, {min(valued)} must name their columns.")
        parts = [
            s if isinstance(s, Parts) else LocalParts({"x": s, "y": s}, nan_policy)
            for s in sources.values()
        ]
        stream = PooledParts(parts, Layout.of(roles, names), nan_policy)
        return Pooled(stream, None, {role: roles[role][0] for role in others}, sizes)

    for name, table in zip(names, tables, strict=True) if nan_policy == "raise" else ():
        gaps = {column.subject(name): int(mask.sum()) for column, mask in table.missing_rows()}
        check_missing(Counter(gaps), nan_policy)
    whole = {role: stacked(own, names) for role, own in roles.items()}
    whole |= {role: _values(others[role], role, sizes) for role in others.keys() - places.keys()}
    codes = np.arange(len(names)).repeat(list(sizes.values()))
    return Pooled(whole.pop("x"), sample_labels(names, codes), whole, sizes)


def _source(data: Any, name: str, nan_policy: str, streams: bool) -> Table | Spool | Parts:
    if (
        streams
        and is_lazy(data)
        and (parts := DaskParts({"x": data, "y": data}, nan_policy)).n > SAMPLE_ROWS
    ):
        return parts
    source: Table | Spool = read_tables({name: data}, streams)[name]
    return source


def _head(data: Any, name: str, source: Table | Spool | Parts) -> Table:
    """Rows that show the columns: all of them, if they are at hand."""
    if isinstance(source, Parts):
        first = data.head(HEAD, compute=False) if hasattr(data, "head") else data.blocks[0]
        head: Table = read_tables({name: first})[name]
        return head
    return source if isinstance(source, Table) else source.take(slice(0, PART_ROWS))


def _places(value: Any, table: Table, role: str) -> list[int]:
    """Those of the columns that a value names, if it is labels at all."""
    labels = value if isinstance(value, list) else [value]
    if len(labels) > len(table.columns) or not all(
        isinstance(label, str | int) for label in labels
    ):
        return []
    known = [column.label if column.named else j for j, column in enumerate(table.columns)]
    if absent := [label for label in labels if label not in known]:
        raise ValueError(f"{role} names the column {absent[0]!r}, which the samples do not have.")
    return [known.index(label) for label in labels]


def _values(value: Any, role: str, sizes: Mapping[str, int]) -> Table:
    if not (isinstance(value, tuple | list) and len(value) == len(sizes)):
        table: Table = read_tables({role: value})[role]
        if table.n != sum(sizes.values()):
            raise ValueError(
                f"{role} has {table.n:,} rows, and the samples have {sum(sizes.values()):,}. "
                "Pass column names, or a tuple with the values for each sample."
            )
        return table
    arguments: Sequence[str] = [f"{role} for {name}" for name in sizes]
    tables = {k: read_tables({k: own})[k] for k, own in zip(arguments, value, strict=True)}
    for (argument, table), (name, n) in zip(tables.items(), sizes.items(), strict=True):
        if table.n != n:
            raise ValueError(f"{argument} has {table.n:,} rows, but {name} has {n:,}.")
    is_single = all(len(table.columns) == 1 for table in tables.values())
    return stacked(in_one_order(tables, by_position=is_single), arguments, role)
