"""Cross-products summed by buckets of rows, in one pass."""

from typing import NamedTuple

import numpy as np

from fsic.features.blocks import concatenated
from fsic.resample.products import MIN_DEPTH, CrossProducts, added, features_at
from fsic.runtime.arrays import Array, Floats, Indices, like, namespace, on_host, slices
from fsic.runtime.workers import Workers, interruptible

BUCKETS = 128


class BucketSums(NamedTuple):
    #: For each bucket: its rows, the sums of x's features and of y's, and those of their squares.
    sizes: Floats
    x: Floats
    y: Floats
    x_squares: Floats
    y_squares: Floats
    #: For each span, buckets × p × q.
    products: list[Floats]
    #: The ordered pairs of rows that share a unit, and each bucket's mean of 1 / (1 - leverage).
    pairs: float
    inflation: Floats

    def merged(self, other: "BucketSums") -> "BucketSums":
        products = list(map(np.add, self.products, other.products))
        return BucketSums._make([*map(np.add, self[:5], other[:5]), products, *self[6:]])


def bucket_sums(
    products: CrossProducts, pairs: Indices, buckets: Indices, count: int, workers: Workers
) -> BucketSums:
    """``pairs`` holds rows of x above their rows of y, each with one of ``count`` buckets."""
    sizes = np.bincount(buckets, minlength=count)
    pairs, by_size = pairs[:, buckets.astype(np.uint16).argsort(kind="stable")], np.argsort(-sizes)
    lengths, starts = sizes[by_size], (sizes.cumsum() - sizes)[by_size]
    max_rows = max(workers.task_values // products.width, MIN_DEPTH)

    def sums(run: slice, part: slice) -> list[Array]:
        places = np.arange(part.start, part.stop)
        at = np.minimum(starts[run, None] + places, len(buckets) - 1)
        f, g = features_at(products.x, pairs[0, at]), features_at(products.y, pairs[1, at])
        if not (is_row := places < lengths[run, None]).all():
            padding = like(np.logical_not(is_row), f)
            f[padding], g[padding] = 0, 0
        xp, ones = namespace(f), like(np.ones(len(places), np.float32), f)
        found = products.tiles.products(f, g)
        margins = [ones @ f, ones @ g]
        f *= f
        g *= g
        return [xp.astype(m, xp.float64) for m in (*margins, ones @ f, ones @ g)] + found

    def run_sums(run: slice) -> list[Array]:
        parts = slices(max(int(lengths[run.start]), 1), max_rows)
        return added(sums(run, part) for part in interruptible(parts))

    found = zip(*workers.map(run_sums, _runs(lengths, max_rows)), strict=True)
    totals = [on_host(concatenated(parts, axis=0))[by_size.argsort()] for parts in found]
    spans = products.tiles.by_span(totals[4:])
    return BucketSums._make([sizes, *totals[:4], spans, 0.0, np.ones(count)])


def _runs(lengths: Indices, max_rows: int) -> list[slice]:
    """Of buckets, from the longest. A run is padded to one length, for one batched product."""
    runs, start = [], 0
    while start < len(lengths):
        alike = int(np.count_nonzero(lengths[start:] >= lengths[start] // 2))
        count = min(alike, max(max_rows // max(int(lengths[start]), 1), 1))
        runs.append(slice(start, start := start + count))
    return runs
