"""Views of one column at a time."""

from collections.abc import Iterator

import numpy as np

from fsic.multiscale.banks import Bank, View
from fsic.multiscale.bases import Bases
from fsic.multiscale.sources import Source, folded, lookup
from fsic.runtime.arrays import Floats, Indices

#: Each bank holds the cosines up to its last number; each number is a view of that many.
LONE_SCALES = ((4,), (6, 9, 12), (16, 22, 32), (64,))
#: The same for each of several columns, with the most features that such a bank may have.
SHARED_SCALES = (((2, 4), 1024), ((6, 9), 512), ((16,), 128))
MOST_SPOTTED_COLUMNS = 4
POWERS = ("line", "square", "cubic")
ONLY = np.array([0])


def lone_number(bases: Bases, n: int) -> Iterator[Bank]:
    """The banks of a side that is one column of numbers."""
    powers = bases.powers(ONLY, slice(None))
    degrees = powers.values.shape[2]
    if degrees == 1:
        yield Bank.singly("binary", lookup([powers], 1))
        return
    most = min(max(n // 5, 4), LONE_SCALES[-1][-1])
    source = lookup([powers, *bases.first(bases.waves(most), ONLY, most)], 1)
    reached = 0
    for scales in LONE_SCALES:
        count = min(scales[-1], source.width - degrees)
        if count <= reached:
            break
        waves, frequencies = slice(degrees, degrees + count), np.arange(1.0, count + 1)
        views = [
            View.run(kind, degrees + low, degrees + high)
            for kind, low, high in _runs(scales, reached, count)
        ]
        if not reached:
            views += [
                *(View.run(kind, j, j + 1) for j, kind in enumerate(POWERS[:degrees])),
                View.run("powers", 0, degrees),
                View("smooth-tails", slice(degrees), 0.5 ** np.arange(degrees)),
                View.run("rank", degrees, degrees + 1),
                View.run("bend", degrees + 1, degrees + 2),
                View("smooth", waves, frequencies**-2),
            ]
        elif count <= LONE_SCALES[-2][-1]:
            views.append(View("rough", waves, 1 / frequencies))
        yield Bank(source, degrees + count, views, orthogonal=True)
        reached = count
    yield Bank.singly("spot", lookup([bases.spots(0)], 1))


def lone_category(bases: Bases) -> Iterator[Bank]:
    """Pearson's χ² over a category's indicators, and its version that favours common levels."""
    shares, source = bases.shares(0), lookup([bases.indicators(0)], 1)
    views = [
        View("levels", slice(None), 1 - shares),
        View("common-levels", slice(None), shares * (1 - shares)),
    ]
    yield Bank(source, source.width, views, ["level"] * source.width)


def level_scales(shares: Floats) -> Floats:
    """Factors on a category's indicators that make it weigh as much as one column of numbers."""
    variances = shares * (1 - shares)
    return np.sqrt(variances / variances.sum())


def curves(bases: Bases, numbers: Indices, n: int) -> Iterator[Bank]:
    """Cosines of each of several columns, as fine as their number allows."""
    plan, reached = [], 0
    for scales, most_features in SHARED_SCALES:
        graded = numbers[bases.sizes[numbers] > max(reached + 1, 2)]
        if not 0 < scales[-1] * len(graded) <= most_features or scales[-1] > max(4, n // 10):
            break
        plan.append((scales, reached, graded))
        reached = scales[-1]
    if not plan:
        return
    waves = bases.waves(reached)
    for scales, reached, graded in plan:
        tables = bases.first(waves, graded, scales[-1])
        sizes = [part.values.shape[2] for part in tables for _ in part.columns]
        starts = np.cumsum([0, *sizes[:-1]]).tolist()
        views = [
            View.run(f"each-{kind}", start + low, start + min(high, size))
            for kind, low, high in _runs(scales, reached, scales[-1])
            for start, size in zip(starts, sizes, strict=True)
            if low < size
        ]
        yield Bank(lookup(tables, len(bases.sizes)), sum(sizes), views, orthogonal=True)


def spots(bases: Bases, graded: Indices) -> Iterator[Bank]:
    if 0 < len(graded) <= MOST_SPOTTED_COLUMNS:
        yield Bank.singly("each-spot", lookup([bases.spots(j) for j in graded], len(bases.sizes)))


def squares(bases: Bases, graded: Indices, most: int) -> Source | None:
    if not len(graded):
        return None
    tables, n_columns = [bases.powers(graded, slice(1, 2))], len(bases.sizes)
    return folded(tables, n_columns, most) if len(graded) > most else lookup(tables, n_columns)


def _runs(scales: tuple[int, ...], reached: int, count: int) -> list[tuple[str, int, int]]:
    """Runs of cosines: each scale whole, and bands, which are a scale less a coarser one."""
    runs = [(f"waves-{k}", 0, k) for k in scales]
    kind, size = ("low", 4) if count <= 12 else ("mid", 6) if count <= 32 else ("high", 8)
    stops = range(count, max(reached, size), -size // 2)
    return runs + [(f"band-{kind}", stop - size, stop) for stop in stops]
