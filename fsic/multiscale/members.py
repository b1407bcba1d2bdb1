"""A *member* is a view of x with a view of y: a grid of locations, with an NFSIC² of its own."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np

from fsic.multiscale.banks import Bank
from fsic.multiscale.sources import Source
from fsic.multiscale.views import Run, Views
from fsic.nulls.swaps import Block
from fsic.runtime.arrays import Floats, ranges


class Members:
    def __init__(self, x: Views, y: Views, pairs: Sequence[tuple[Bank, Bank]]) -> None:
        self.x, self.y = x, y
        # Banks of one source are nested, so the products of the widest pair hold the others'.
        widest: dict[tuple[Source, Source], list[tuple[int, int, int]]] = defaultdict(list)
        #: The features of x and of y whose cross-products are needed.
        self.blocks: list[Block] = []
        self._grids: list[tuple[int, Run, Run]] = []
        for a, b in sorted(pairs, key=lambda pair: -pair[0].width * pair[1].width):
            known = widest[a.source, b.source]
            block = next((k for k, p, q in known if a.width <= p and b.width <= q), None)
            if block is None:
                known.append((block := len(self.blocks), a.width, b.width))
                self.blocks.append((x.runs_of[a][0].features, y.runs_of[b][0].features))
            self._grids += [(block, *runs) for runs in product(x.runs_of[a], y.runs_of[b])]
        x_starts, heights, y_starts, widths = np.array(
            [(a.views.start, len(a.views), b.views.start, len(b.views)) for _, a, b in self._grids]
        ).T
        self._ends = (heights * widths).cumsum()
        row_widths = widths.repeat(heights)
        #: Each member's view of x and of y.
        self.i = ranges(x_starts, heights).repeat(row_widths)
        self.j = ranges(y_starts.repeat(heights), row_widths)

    def block_of(self, member: int) -> int:
        return self._grids[self._ends.searchsorted(member, side="right")][0]

    def values(self, products: list[Floats]) -> Floats:
        """n × NFSIC² for each resample and member, from each block's cross-products."""
        squares, parts = [block * block for block in products], []
        for block, a, b in self._grids:
            grid: Floats = squares[block][:, : a.bank.width, : b.bank.width]
            # The side that shrinks most goes first.
            if len(a.views) * b.bank.width < len(b.views) * a.bank.width:
                grid = b.across(a.down(grid))
            else:
                grid = a.down(b.across(grid))
            parts.append(grid.reshape(len(grid), -1))
        return np.concatenate(parts, axis=1)
