"""Several samples of the same columns as one table."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fsic.read.sample import levels_by_appearance
from fsic.read.table import Column, Table
from fsic.read.text import with_text_parsed
from fsic.runtime.arrays import Array, Indices, is_sparse

KINDS = {"number": "numbers", "time": "times", "duration": "durations"}


def in_one_order(samples: Mapping[str, Table], by_position: bool) -> list[Table]:
    """The samples, with their columns in the order of the first's, and under its labels."""
    (first, reference), found = next(iter(samples.items())), []
    by_name = not by_position and all(c.named for t in samples.values() for c in t.columns)
    for name, table in samples.items():
        if by_name:
            own = _by_label(table, name)
            for (one, a), (other, b) in (
                ((first, reference), (name, table)),
                ((name, table), (first, reference)),
            ):
                if absent := [label for label in a.labels if label not in b.labels]:
                    raise ValueError(
                        f"{one} has the column{'s' * (len(absent) > 1)} "
                        f"{', '.join(map(repr, absent[:5]))}, and {other} does not. "
                        "Pass the columns that all samples have."
                    )
            table = table.select(own[column.label] for column in reference.columns)
        elif len(table.columns) != len(reference.columns):
            raise ValueError(
                f"{first} has {len(reference.columns)} columns but {name} has "
                f"{len(table.columns)}. Pass the same columns of each sample."
            )
        found.append(table)
    return found


def _by_label(table: Table, name: str) -> dict[Hashable, Column]:
    for label, count in Counter(table.labels).most_common(1):
        if count > 1:
            raise ValueError(f"{name} has {count} columns named {label!r}. Rename all but one.")
    return {column.label: column for column in table.columns}


def stacked(tables: Sequence[Table], names: Sequence[str], unnamed: str = "") -> Table:
    """The rows of tables whose columns are in one order. Messages use their ``names``."""
    tables = [table.checked().on_host() for table in tables]
    columns = [_common(tables, k, unnamed) for k in range(len(tables[0].columns))]
    if (matrix := _stacked_matrices(tables)) is not None:
        return Table(tuple(columns), matrix)
    found = [
        _stacked_column([table.only(table.columns[j]) for table in tables], column, names)
        for j, column in enumerate(columns)
    ]
    data = {j: table.data[j] for j, table in enumerate(found)}
    missing = {j: mask for table in found for j, mask in table.missing.items()}
    return Table(tuple(table.columns[0] for table in found), data, missing)


def _stacked_matrices(tables: Sequence[Table]) -> Array | None:
    """If they are whole matrices of one type without gaps, which need no work by column."""
    matrices: list[Any] = [table.data for table in tables]
    if any(
        isinstance(t.data, dict) or t.missing or len(t.columns) < t.data.shape[1] for t in tables
    ):
        return None
    if len({(matrix.dtype, is_sparse(matrix)) for matrix in matrices}) > 1:
        return None
    if not is_sparse(matrices[0]):
        return np.concatenate(matrices)
    from scipy.sparse import vstack

    return vstack(matrices, format="csr")


def sample_labels(names: Sequence[str], codes: Indices) -> Table:
    return Table((Column("sample", "category", tuple(names)),), {0: codes})


def _common(tables: Sequence[Table], k: int, unnamed: str) -> Column:
    """The k-th column's label and place. One that has no name of its own gets a neutral one."""
    versions = [table.columns[k] for table in tables]
    column = next((c for c in versions if c.named), versions[0])
    label = unnamed or "value" if len(tables[0].columns) == 1 else f"{unnamed or 'column'} {k}"
    is_named = column.named and len({c.label for c in versions if c.named}) == 1
    return replace(column, label=column.label if is_named else label, named=is_named, position=k)


def _stacked_column(parts: list[Table], place: Column, names: Sequence[str]) -> Table:
    masks = [part.missing.get(part.columns[0].position, np.zeros(part.n, bool)) for part in parts]
    # A column with no values at all has no kind of its own.
    known = [k for k, mask in enumerate(masks) if not mask.all()] or [0]
    if len({_kind(parts[k].columns[0]) for k in known}) > 1:
        parts = [with_text_parsed(levels_by_appearance(part)) for part in parts]
    kinds = {_kind(parts[k].columns[0]): names[k] for k in reversed(known)}
    if len(kinds) > 1:
        found = " but ".join(
            f"{kind} in {name}" for kind, name in sorted(kinds.items(), key=lambda item: item[1])
        )
        raise TypeError(f"Column {place.label!r} holds {found}. Give it one type in all samples.")
    own = [parts[k] for k in known]
    column, vectors = (_shared_levels if own[0].columns[0].levels else _shared_numbers)(own)
    filled = dict(zip(known, vectors, strict=True))
    values = np.concatenate(
        [filled.get(k, np.zeros(part.n, vectors[0].dtype)) for k, part in enumerate(parts)]
    )
    column = replace(column, label=place.label, named=place.named, position=place.position)
    mask = np.concatenate(masks)
    return Table(
        (column,), {column.position: values}, {column.position: mask} if mask.any() else {}
    )


def _kind(column: Column) -> str:
    zone = " with a time zone" * (column.kind == "time" and column.zone is not None)
    return KINDS.get(column.kind, "categories") + zone


def _shared_numbers(parts: Sequence[Table]) -> tuple[Column, list[Any]]:
    columns = [part.columns[0] for part in parts]
    vectors, origin = [part.data[part.columns[0].position] for part in parts], columns[0].origin
    if len({(c.origin, v.dtype.kind == "m") for c, v in zip(columns, vectors, strict=True)}) > 1:
        vectors = [p.host_numbers()[:, 0] + (p.columns[0].origin - origin) for p in parts]
    # 0.1 in single precision is not 0.1 in double, and ranks would tell the two samples apart.
    floats = sorted({v.dtype for v in vectors if v.dtype.kind == "f"}, key=lambda t: t.itemsize)
    if len(floats) > 1:
        vectors = [v.astype(floats[0]) if v.dtype.kind == "f" else v for v in vectors]
    is_boolean, is_date = all(c.is_boolean for c in columns), all(c.is_date for c in columns)
    return replace(columns[0], is_boolean=is_boolean, is_date=is_date), vectors


def _shared_levels(parts: Sequence[Table]) -> tuple[Column, list[Any]]:
    """Levels match by label, or else by value, as 1 does 1.0. An order holds if all agree on it."""
    columns = [part.columns[0] for part in parts]
    longest = max(columns, key=lambda column: len(column.levels))
    labels: dict[Hashable, str] = {}
    codes: dict[str, int] = {}

    def recoded(column: Column) -> Indices:
        own = (labels.setdefault(column.originals.get(k, k), k) for k in column.levels)
        return np.array([codes.setdefault(label, len(codes)) for label in own])

    _, *recodings = map(recoded, (longest, *columns))
    is_ordered = len(codes) == len(longest.levels) and all(
        column.kind == "ordered" and (np.diff(recoding) > 0).all()
        for column, recoding in zip(columns, recodings, strict=True)
    )
    shared = replace(
        longest,
        kind="ordered" if is_ordered else "category",
        levels=tuple(codes),
        is_text=all(column.is_text for column in columns),
        originals={k: v for column in columns for k, v in column.originals.items()},
    )
    return shared, [new[p.values(p.columns[0])] for new, p in zip(recodings, parts, strict=True)]
