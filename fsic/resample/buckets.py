"""Cross-products summed by buckets of rows, in one pass."""

from typing import NamedTuple

import numpy as np

from fsic.resample.products import CrossProducts, added, features_at
from fsic.runtime.arrays import Array, Floats, Indices, like, namespace, on_host
from fsic.runtime.workers import Workers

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
    max_rows = 4 * workers.task_values // products.width
    # Each task takes the next rows of every bucket that has any left, for one batched product.
    tasks, done = [], 0
    while done < lengths[0]:
        active = int((lengths > done).sum()) if done else count
        stop = min(max(int(lengths[active // 4]), done + 1), done + max(16, max_rows // active))
        tasks.append((active, np.arange(done, done := stop)))

    def sums(task: tuple[int, Indices]) -> list[Array]:
        active, places = task
        at = np.minimum(starts[:active, None] + places, len(buckets) - 1)
        f, g = features_at(products.x, pairs[0, at]), features_at(products.y, pairs[1, at])
        if not (is_row := places < lengths[:active, None]).all():
            f, g = (side * like(is_row[..., None].astype(np.float32), side) for side in (f, g))
        xp, ones = namespace(f), like(np.ones(len(places), np.float32), f)
        margins = [xp.astype(ones @ values, xp.float64) for values in (f, g, f * f, g * g)]
        return margins + [f[..., a].mT @ g[..., b] for a, b in products.spans]

    totals = [on_host(total)[by_size.argsort()] for total in added(workers.map(sums, tasks))]
    return BucketSums._make([sizes, *totals[:4], totals[4:], 0.0, np.ones(count)])
