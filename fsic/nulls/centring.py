"""Features made ready for resampling."""

from functools import partial

import numpy as np

from fsic.nulls.designs import Design
from fsic.nulls.products import VALUES_PER_TASK, Features
from fsic.runtime.arrays import (
    Array,
    Floats,
    Indices,
    Rows,
    blocks_of,
    like,
    namespace,
    on_host,
    take_rows,
)
from fsic.runtime.workers import Workers

#: Features up to this many values are computed once and kept.
STORED_VALUES = 2**24


def centred(features: Features, width: int, design: Design, workers: Workers) -> Features:
    """Features less their means, as float32. ``features`` must return an array of its own.

    Means are taken within the design's blocks: those are the same under every pairing, so they
    could only drown the signal.
    """
    n, blocks = design.n, design.blocks
    stored = features(slice(0, n)) if n * width <= STORED_VALUES else None

    def sums(part: slice) -> tuple[Indices, Floats]:
        values = on_host(features(part) if stored is None else stored[part, :])
        if blocks is None:
            return np.zeros(1, dtype=int), np.ones((1, len(values)), values.dtype) @ values
        order = np.argsort(blocks[part], kind="stable")
        present, starts = np.unique(blocks[part][order], return_index=True)
        return present, np.add.reduceat(values[order], starts, dtype=float)

    sizes = np.array([n]) if blocks is None else np.bincount(blocks)
    means = np.zeros((len(sizes), width))
    parts = blocks_of(n, width, VALUES_PER_TASK)
    for present, total in (workers.map if stored is None else map)(sums, parts):
        means[present] += total / sizes[present, None]

    def centre(rows: Rows, values: Array = None) -> Array:
        values = features(rows) if values is None else values
        xp = namespace(values)
        shifts = xp.astype(like(means, values), values.dtype)
        values -= shifts if blocks is None else take_rows(shifts, blocks[rows])
        return xp.astype(values, xp.float32, copy=False)

    return centre if stored is None else partial(take_rows, centre(slice(0, n), stored))
