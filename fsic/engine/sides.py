"""Each side's codes and kernels, its features less what is held fixed, and their moments."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from fsic.combine.moments import KernelMoments, row_sums
from fsic.engine.design import Design
from fsic.features.blocks import Side
from fsic.features.cells import Cells
from fsic.features.joint import several_columns
from fsic.features.marginal import single_column
from fsic.features.margins import FIT_ROWS, Codes, fit_codes
from fsic.read.sample import Sample
from fsic.resample.products import Tabulated
from fsic.residualise.held import STORED_VALUES, Held, less
from fsic.runtime.arrays import Features, Floats, column_sums, like, on_host
from fsic.runtime.workers import Workers

#: From so many rows, a thread for each side outweighs the GIL: for several columns, and for one.
SEVERAL_ROWS, SINGLE_ROWS = 4000, 20_000


def both_sides(workers: Workers, n: int, *columns: int) -> Callable[..., Iterable[Any]]:
    """A ``map`` over the two sides."""
    least = SEVERAL_ROWS if min(columns) > 1 else SINGLE_ROWS
    return workers.map if n >= least else map


def encoded(sample: Sample, rng: np.random.Generator, workers: Workers) -> tuple[Codes, Codes]:
    both = both_sides(workers, sample.n, len(sample.x.columns), len(sample.y.columns))
    tasks = list(zip((sample.x, sample.y), rng.spawn(2), strict=True))
    x, y = both(lambda task: fit_codes(task[0], task[1], workers), tasks)
    return x, y


def sides_of(codes: tuple[Codes, Codes], design: Design, workers: Workers) -> tuple[Side, Side]:
    """Their kernels."""
    both = both_sides(workers, codes[0].n, *(len(side.margins) for side in codes))
    x, y = both(partial(_side, codes, design), [0, 1])
    return x, y


def _side(both: tuple[Codes, Codes], design: Design, index: int) -> Side:
    codes, other = both[index], both[1 - index]
    if not design.holds_nothing and (own := design.held.of_side(index).own_side()):
        return own
    if len(codes.margins) == 1:
        side = single_column(*codes.margins[0].key)
    else:
        side = several_columns(codes, len(other.margins))
    return side if design.holds_nothing else design.held.extended(side, codes)


def residualised(
    side: Side, codes: Codes, held: Held, workers: Workers
) -> tuple[Features, KernelMoments]:
    if side.counts is not None:  # a table's features have mean 0 already
        table = like(side.table, codes.matrix)
        return Tabulated(codes.matrix[:, 0], table), KernelMoments.of_table(side)
    if type(held) is Held and codes.n * side.width > STORED_VALUES:
        return _centred(side, codes, workers)
    features = held.residualised(partial(side.on, codes), side.width, workers)
    shares = _shares(codes.n) if held.weights is None else held.weights / held.weights.sum()
    few = slice(None) if codes.n <= FIT_ROWS else codes.fit_rows
    sums = row_sums(side, features, shares, workers)
    return features, KernelMoments.of_rows(side, sums, features(few), shares[few], codes.n)


def _centred(side: Side, codes: Codes, workers: Workers) -> tuple[Features, KernelMoments]:
    """Features too many to keep are computed anew in each pass, so one gives all their moments."""
    raw, few = partial(side.on, codes), codes.fit_rows
    rough = (on_host(column_sums(raw(few))) / len(few)).astype(np.float32)
    if not codes.table.device and (cells := Cells.of(side, codes.margins, codes.n)):
        places, table = cells.of_rows(codes), cells.table
        shares = np.bincount(places, minlength=len(table)) / codes.n
        table -= rough
        table[shares == 0] = 0  # or they would count among the peaks
        sums = row_sums(side, table.__getitem__, shares, workers)
        table -= sums.means.astype(np.float32)
        features = cells.features(places)
    else:
        sums = row_sums(side, _shifted(raw, rough), _shares(codes.n), workers)
        features = _shifted(raw, rough + on_host(sums.means))
    return features, KernelMoments.of_rows(side, sums, features(few), _shares(len(few)), codes.n)


def _shifted(features: Features, means: Floats) -> Features:
    return lambda rows: less(features(rows), means)


def _shares(n: int) -> Floats:
    return np.broadcast_to(1 / n, n)
