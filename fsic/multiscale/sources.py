"""Recipes for a side's features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fsic.multiscale.bases import Tables
from fsic.runtime.arrays import Array, Floats, Indices, blocks_of, like, namespace


@dataclass(frozen=True, eq=False)
class Source:
    """Float32 features, computed from rows of codes and of scores (see ``Side``)."""

    compute: Callable[[Array, Array], Array]
    #: Features × columns: how much each feature draws on each column.
    reach: Floats
    #: Whether each feature mixes the columns so that ``reach`` says little.
    is_diffuse: bool = False

    @property
    def width(self) -> int:
        return len(self.reach)


def owners(tables: Sequence[Tables]) -> Indices:
    """The column of each feature."""
    return np.concatenate([part.columns.repeat(part.values.shape[2]) for part in tables])


def lookup(tables: Sequence[Tables], n_columns: int) -> Source:
    """Features read from a table for each column."""
    columns = owners(tables)
    reach = np.zeros((len(columns), n_columns), dtype=np.float32)
    reach[np.arange(len(columns)), columns] = 1
    return Source(reader(tables), reach)


def folded(tables: Sequence[Tables], n_columns: int, most: int) -> Source:
    """The tables' features added up, with fixed random signs, into ``most`` sums."""
    read, columns = reader(tables), owners(tables)
    sums = np.arange(len(columns)) % most
    sizes = np.bincount(sums)[sums]
    signs = (np.random.default_rng(0).choice([-1, 1], len(sums)) / sizes**0.5).astype(np.float32)
    reach = np.zeros((most, n_columns), dtype=np.float32)
    reach[sums, columns] = 1 / sizes

    def compute(codes: Array, _: Array) -> Array:
        total = like(np.zeros((codes.shape[0], most), dtype=np.float32), codes)
        for rows in blocks_of(codes.shape[0], len(sums)):
            values = read(codes[rows, :], None) * like(signs, codes)
            for layer in blocks_of(len(sums), 1, most):
                total[rows, : layer.stop - layer.start] += values[:, layer]
        return total

    return Source(compute, reach)


def reader(tables: Sequence[Tables]) -> Callable[[Array, Array], Array]:
    parts = [
        (columns, index * values.shape[1], values.reshape(-1, values.shape[2]).copy())
        for columns, values, index in tables
    ]

    def compute(codes: Array, _: Array) -> Array:
        xp, found = namespace(codes), []
        for columns, offsets, values in parts:
            if len(columns) < codes.shape[1]:
                places = xp.astype(xp.take(codes, like(columns, codes), axis=1), xp.int64)
            else:
                places = xp.astype(codes, xp.int64)
            places += like(offsets, codes)
            read = xp.take(like(values, codes), xp.reshape(places, (-1,)), axis=0)
            found.append(xp.reshape(read, (codes.shape[0], -1)))
        return side_by_side(found)

    return compute


def joined(sources: Sequence[Source], scores: Source | None = None) -> Source:
    """Several sources as one. The side's ``scores`` are at hand, and are not computed again."""

    def compute(codes: Array, values: Array) -> Array:
        return side_by_side([values if s is scores else s.compute(codes, values) for s in sources])

    return Source(compute, np.concatenate([source.reach for source in sources]))


def side_by_side(parts: Sequence[Array]) -> Array:
    return parts[0] if len(parts) == 1 else namespace(parts[0]).concat(parts, axis=1)
