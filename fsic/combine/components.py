"""A kernel of x and a kernel of y make a *component*: Q = Σ_ab w_a v_b (Σ_i f_a(x_i) g_b(y_i))².

Q / n is the NFSIC² of a grid of locations whose covariance under independence factorises.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from fsic.combine.weights import pair_weights
from fsic.features.blocks import Block, FeatureMap, Kind, Side
from fsic.features.marginal import LINEAR
from fsic.runtime.arrays import Floats, ranges

#: The weight of each of x's kinds with each of y's, for a number of rows.
Weigh: TypeAlias = Callable[[list[Kind], list[Kind], int], Floats]

#: The budget, and what is left of it at least after the essential blocks.
MAX_PRODUCTS, MIN_PRODUCTS = 50_000, 20_000
#: A pair of blocks must carry at least this share of the weight for each product that it costs.
MIN_DENSITY = 5e-6


class Components:
    """Those of the pairs of blocks that give the most weight for their cost, within a budget."""

    def __init__(
        self,
        x: Side,
        y: Side,
        n: int,
        linear_share: float = 0.0,
        weigh: Weigh = pair_weights,
        among: frozenset[Block] | None = None,
    ) -> None:
        """The class of the linear kernels gets ``linear_share`` of the weight beyond its own.

        If only pairs ``among`` some blocks are wanted, the others keep their weight.
        """
        carried = _affordable(x, y, weights := weigh(x.kinds, y.kinds, n))
        pairs = [pair for pair in carried if among is None or among.issuperset(pair)]
        self.weight_left_out = sum(carried.values()) - sum(map(carried.__getitem__, pairs))
        self.x, self.y = (
            (Side.keeping if side.counts is None else _cached_keeping)(side, frozenset(blocks))
            for side, blocks in zip((x, y), zip(*pairs, strict=True), strict=True)
        )
        #: The features of x and of y whose cross-products are needed.
        self.spans: list[tuple[slice, slice]] = []
        self._pairs: list[tuple[int, Block, Block]] = []
        # Blocks of one map are nested, so the products of the widest pair hold the others'.
        widest: dict[tuple[FeatureMap, FeatureMap], list[tuple[int, int, int]]] = defaultdict(list)
        for a, b in sorted(pairs, key=lambda pair: -pair[0].width * pair[1].width):
            known = widest[a.features, b.features]
            span = next((k for k, p, q in known if a.width <= p and b.width <= q), len(self.spans))
            if span == len(self.spans):
                known.append((span, a.width, b.width))
                self.spans.append((self.x.span(a), self.y.span(b)))
            self._pairs.append((span, a, b))
        x_first, y_first = self.x.first_kernels, self.y.first_kernels
        x_starts, heights, y_starts, widths = np.array(
            [(x_first[a], len(a.kinds), y_first[b], len(b.kinds)) for _, a, b in self._pairs]
        ).T
        self._ends, row_widths = (heights * widths).cumsum(), widths.repeat(heights)
        #: Each component's kernel of x and of y.
        self.i = ranges(x_starts, heights).repeat(row_widths)
        self.j = ranges(y_starts.repeat(heights), row_widths)

        s, t = _kind_numbers(x, self.x), _kind_numbers(y, self.y)
        cells = (s * weights.shape[1])[self.i] + t[self.j]
        present = np.bincount(cells, minlength=weights.size) > 0
        #: Components of the same two kinds form a *class*. Each one's class, and its share of it.
        self.classes = (present.cumsum() - 1)[cells]
        self.shares = (1 / np.bincount(s)[s])[self.i] * (1 / np.bincount(t)[t])[self.j]
        #: Each class's weight.
        if linear_share and LINEAR in x.kinds and LINEAR in y.kinds:
            linear = s[self.x.kinds.index(LINEAR)], t[self.y.kinds.index(LINEAR)]
            weights[linear] += weights.ravel()[present].sum() * linear_share / (1 - linear_share)
        self.weights = weights.ravel()[present]

    def span_of(self, component: int) -> int:
        return self._pairs[self._ends.searchsorted(component, side="right")][0]

    def values(self, products: list[Floats]) -> Floats:
        """Q for each resample and component, from the cross-products in each span."""
        squares, parts = [span * span for span in products], []
        for span, a, b in self._pairs:
            grid: Floats = squares[span][:, : a.width, : b.width]
            # The side that shrinks most goes first.
            if len(a.kinds) * b.width < len(b.kinds) * a.width:
                grid = b.sum_columns(a.sum_rows(grid))
            else:
                grid = a.sum_rows(b.sum_columns(grid))
            parts.append(grid.reshape(len(grid), -1))
        return np.concatenate(parts, axis=1)


_cached_keeping = lru_cache(maxsize=128)(Side.keeping)  # so that a column's tables are made once


def _affordable(x: Side, y: Side, weights: Floats) -> dict[tuple[Block, Block], float]:
    """The pairs of blocks and their weights, for these weights of the pairs of kinds."""
    carried = _kinds_held(x) @ weights @ _kinds_held(y).T
    sizes = np.outer([a.width for a in x.blocks], [b.width for b in y.blocks])
    density, costs = carried / carried.sum() / sizes, np.outer(_new_widths(x), _new_widths(y))
    x_linear, y_linear = ([s.span(b) == s.span(s.blocks[0]) for b in s.blocks] for s in (x, y))
    x_essential, y_essential = ([block.is_essential for block in s.blocks] for s in (x, y))
    essential = np.outer(x_linear, y_essential) | np.outer(x_essential, y_linear)
    budget = max(MAX_PRODUCTS - costs[essential].sum(), MIN_PRODUCTS)
    always = essential | np.outer(x_linear, y_linear)
    costs[always], density[always] = 0, np.inf
    cutoff = MIN_DENSITY / max(1, sizes[0, 0] / 1000)
    # Pairs of equal density stand or fall together, so that x and y are treated alike.
    spent = (density.ravel() >= density[..., None] * (1 - 1e-9)) @ costs.ravel()
    chosen = np.argwhere((spent <= budget) & (density >= cutoff)).tolist()
    return {(x.blocks[i], y.blocks[j]): carried.item(i, j) for i, j in chosen}


def _new_widths(side: Side) -> list[int]:
    """Blocks of one map are nested, so each costs only the features that it adds."""
    reached: dict[FeatureMap, int] = defaultdict(int)
    widths = []
    for block in side.blocks:
        widths.append(max(block.width - reached[block.features], 0))
        reached[block.features] += widths[-1]
    return widths


def _kinds_held(side: Side) -> Floats:
    """Blocks × kinds: the share of each kind's kernels that lie in each block."""
    kinds = _kind_numbers(side, side)
    held = np.zeros((len(side.blocks), kinds.max() + 1))
    np.add.at(held, (np.repeat(range(len(held)), [len(b.kinds) for b in side.blocks]), kinds), 1)
    return held / held.sum(axis=0)


def _kind_numbers(whole: Side, kept: Side) -> np.ndarray:
    """The kinds of the ``kept`` kernels, numbered as they first appear in the ``whole`` side."""
    numbers = {kind: j for j, kind in enumerate(dict.fromkeys(whole.kinds))}
    return np.array([*map(numbers.__getitem__, kept.kinds)])
