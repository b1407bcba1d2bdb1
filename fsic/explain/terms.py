"""The terms from which a summary of several columns is built."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fsic.explain.binned import Binned
from fsic.explain.observations import Columns, indicators
from fsic.features.polynomial import principal_axes
from fsic.runtime.arrays import Features, Floats, Indices, Rows

#: A number's terms are its first so many features. With many columns, the last is left out.
SIZES, FEW_COLUMNS = (1, 2, 6, 14, 40), 16
#: Products are formed among so many leading columns, and cells of so many.
PRODUCT_COLUMNS, CELL_COLUMNS, MAX_CELLS = 16, 7, 128
#: Up to so many columns, all principal components are a term, which is to say any weighted sum.
MAX_WHITENED = 512


class Family(NamedTuple):
    """Features, the first so many of which make a term for each of the ``sizes``."""

    features: Features
    sizes: Sequence[int]
    #: The columns that a term speaks for.
    columns: tuple[int, ...]
    #: Such a term is offered only for what those of one or two columns leave.
    is_diffuse: bool = False


def basis(column: Binned, count: int) -> Floats:
    """Bins × features, orthonormal: a number's normal score, its square, and then cosines."""
    if column.column.is_category:
        features = np.eye(column.size)[:, : min(count, column.size - 1)]
    else:
        waves = np.cos(np.pi * column.ranks[:, None] * np.arange(3, count + 1))
        features = np.column_stack([column.scores, column.scores**2, waves])
        features = features[:, : min(count, column.size - 1)]
    roots = np.sqrt(column.shares)[:, None]
    q = np.linalg.qr(np.hstack([roots, roots * features]))[0]
    return np.asarray(q[:, 1:] / roots, np.float32)


def main_effect(column: Binned, place: int, count: int) -> Family:
    table = basis(column, 4 * count if column.column.is_category else count)
    sizes = [] if column.column.is_category else [size for size in SIZES if size < table.shape[1]]
    return Family(lambda rows: table[column.codes[rows]], [*sizes, table.shape[1]], (place,))


def families(
    columns: Columns, pool: Sequence[int], hints: Sequence[int], few: Indices
) -> Iterator[Family]:
    """For the ``pool`` of columns. ``hints`` are those that the test drew on, in order."""
    is_rich = len(pool) <= FEW_COLUMNS and len(few) >= 10 * SIZES[-1]
    count = SIZES[-1] if is_rich else min(SIZES[-2], len(few) // 8)
    yield from (main_effect(columns[j], j, max(count, 2)) for j in pool)
    ordered = [j for j in pool if not columns[j].column.is_category or columns[j].size == 2]
    for pair in combinations(ordered[:PRODUCT_COLUMNS], 2):
        yield _product(columns, pair)
    for width in range(2, min(len(hints), CELL_COLUMNS) + 1):
        for parts in (2, 3, 5, 10):
            if parts**width <= min(MAX_CELLS, len(few) / 4):
                cells, _ = Binned.joint([columns[j] for j in hints[:width]], parts)
                features = indicators(cells.codes, cells.size - 1)
                yield Family(features, [cells.size - 1], tuple(hints[:width]), is_diffuse=True)
    if len(numbers := [c for c in columns if not c.column.is_category]) >= 3:
        yield from _dense(numbers, tuple(hints), few)


def scores_of(columns: Columns, rows: Rows) -> Floats:
    return np.array([column.scores[column.codes[rows]] for column in columns], np.float32).T


def _product(columns: Columns, pair: tuple[int, ...]) -> Family:
    both = [columns[j] for j in pair]
    return Family(lambda rows: scores_of(both, rows).prod(axis=1, keepdims=True), [1], pair)


def _dense(numbers: Columns, hints: tuple[int, ...], few: Indices) -> Iterator[Family]:
    """For a dependence spread thinly over all columns: principal components, and the radius."""
    scores = scores_of(numbers, few)
    if len(numbers) > min(MAX_WHITENED, len(few) / 4):
        variances, axes = principal_axes(scores)
    else:
        variances, axes = np.linalg.eigh(scores.T @ scores / len(few))
        kept = np.flatnonzero(variances > 1e-4)[::-1]
        variances, axes = variances[kept], axes[:, kept]
    rotation = (axes / np.sqrt(variances)).astype(np.float32)
    most = min(len(variances), len(few) / 4)
    sizes = [size for size in sorted({1, 4, 12, len(variances)}) if size <= most]

    def components(rows: Rows) -> Floats:
        return np.asarray(scores_of(numbers, rows) @ rotation[:, : sizes[-1]])

    def radius(rows: Rows) -> Floats:
        return np.asarray(np.square(scores_of(numbers, rows)).mean(axis=1, keepdims=True))

    yield Family(components, sizes, hints, is_diffuse=True)
    yield Family(radius, [1], hints, is_diffuse=True)
