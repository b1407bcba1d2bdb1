"""Kernels that look at one column at a time."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from fsic.features.bases import Bases
from fsic.features.blocks import Block, Kernel, Kind, Side
from fsic.runtime.arrays import Indices

#: The cosines in each of a single column's blocks, and the first so many that make a kernel.
SINGLE_SCALES = {4: (4,), 12: (6, 9), 32: (16, 32), 64: (64,)}
#: Those kernels for each of several columns, and the most features that their block may have.
SHARED_SCALES = (((2, 4), 1024), ((6, 9), 512), ((16,), 128))
LINEAR, SQUARE, CUBIC = ("linear", "score"), ("polynomial", 2), ("polynomial", 3)
BEND, DECAYING = ("polynomial", "bend"), ("distance", "column")
RADIAL, LEVEL, CHI_SQUARED = ("radial", "column"), ("level", "each"), ("category", "all")


@lru_cache(maxsize=128)  # margins recur in screens and simulations
def single_column(key: bytes, has_levels: bool) -> Side:
    """The side of one column, from its margin's key."""
    counts = np.frombuffer(key, dtype=np.intp)
    bases = Bases([counts])
    blocks = _category(bases) if has_levels else _number(bases, int(counts.sum()))
    return Side(tuple(blocks), counts=counts)


def cosine_blocks(bases: Bases, numbers: Indices, n: int) -> Iterator[Block]:
    """Cosines of each of several columns, as fine as their number allows."""
    plan, reached = [], 0
    for scales, max_features in SHARED_SCALES:
        columns = numbers[bases.sizes[numbers] > max(reached + 1, 2)]
        if not 0 < scales[-1] * len(columns) <= max_features or scales[-1] > max(4, n // 10):
            break
        plan.append((scales, reached, columns))
        reached = scales[-1]
    cosines = bases.cosines(reached) if plan else np.empty(0)
    for scales, reached, columns in plan:
        lookups = bases.first(cosines, columns, scales[-1])
        sizes = [part.tables.shape[2] for part in lookups for _ in part.columns]
        starts = np.cumsum([0, *sizes[:-1]]).tolist()
        kernels = [
            Kernel(kind, start + low, start + min(high, size))
            for kind, low, high in _cosine_kernels(scales, reached, scales[-1])
            for start, size in zip(starts, sizes, strict=True)
            if low < size
        ]
        if not reached:
            decays = [np.arange(1.0, size + 1) ** -2 for size in sizes]
            kernels += [
                Kernel(DECAYING, j, j + len(w), w) for j, w in zip(starts, decays, strict=True)
            ]
        yield Block.of(bases.feature_map(lookups), kernels, orthogonal=True)


def _number(bases: Bases, n: int) -> Iterator[Block]:
    only = np.array([0])
    powers = bases.powers(only, slice(None))
    if (degrees := powers.tables.shape[2]) == 1:
        yield Block.singles(bases.feature_map([powers]), LINEAR)
        return
    finest, reached = min(max(n // 5, 4), max(SINGLE_SCALES)), 0
    features = bases.feature_map([powers, *bases.first(bases.cosines(finest), only, finest)])
    for size, scales in SINGLE_SCALES.items():
        if (count := min(size, features.width - degrees)) <= reached:
            break
        runs = _cosine_kernels(scales, reached, count)
        kernels = [Kernel(kind, degrees + low, degrees + high) for kind, low, high in runs]
        if not reached:
            power_kinds = (LINEAR, SQUARE, CUBIC)[:degrees]
            kernels += [Kernel(kind, j, j + 1) for j, kind in enumerate(power_kinds)]
            kernels.append(Kernel(BEND, degrees + 1, degrees + 2))
            kernels.append(Kernel(DECAYING, degrees, None, np.arange(1.0, count + 1) ** -2))
        yield Block.of(features, kernels, degrees + count, orthogonal=True)
        reached = count
    yield Block.singles(bases.feature_map([bases.radial(0)]), RADIAL)


def _category(bases: Bases) -> Iterator[Block]:
    """Each level against the rest, Pearson's χ², and a version that favours common levels."""
    shares, features = bases.shares(0), bases.feature_map([bases.indicators(0)])
    yield Block.singles(features, LEVEL)
    common = Kernel(("category", "common"), weights=shares * (1 - shares))
    yield Block.of(features, [Kernel(CHI_SQUARED, weights=1 - shares), common])


def _cosine_kernels(scales: Iterable[int], reached: int, count: int) -> list[tuple[Kind, int, int]]:
    """Runs of cosines: the first so many for each scale, and bands past those ``reached``."""
    size = 4 if count <= 12 else 6 if count <= 32 else 8
    stops = range(count, max(reached, size), -size // 2)
    bands = [(("band", size), stop - size, stop) for stop in stops]
    return [*((("cosine", scale), 0, scale) for scale in scales), *bands]
