"""A *member* is a view of x with a view of y: a grid of locations, with an NFSIC² of its own."""

from collections.abc import Sequence

import numpy as np

from fsic.multiscale.banks import Bank
from fsic.multiscale.views import Views
from fsic.runtime.arrays import Floats


class Members:
    def __init__(self, x: Views, y: Views, pairs: Sequence[tuple[Bank, Bank]]) -> None:
        self.x, self.y = x, y
        #: The features of x and of y whose cross-products each pair of banks needs.
        self.blocks = [(x.runs_of[a][0].features, y.runs_of[b][0].features) for a, b in pairs]
        self._grids = [
            (block, down, across)
            for block, (a, b) in enumerate(pairs)
            for down in x.runs_of[a]
            for across in y.runs_of[b]
        ]
        x_starts, heights, y_starts, widths = np.array(
            [(a.views.start, len(a.views), b.views.start, len(b.views)) for _, a, b in self._grids]
        ).T
        self._ends = (heights * widths).cumsum()
        row_widths = widths.repeat(heights)
        #: Each member's view of x and of y.
        self.i = _ranges(x_starts, heights).repeat(row_widths)
        self.j = _ranges(y_starts.repeat(heights), row_widths)

    def block_of(self, member: int) -> int:
        return self._grids[self._ends.searchsorted(member, side="right")][0]

    def values(self, products: list[Floats]) -> Floats:
        """n × NFSIC² for each resample and member, from each block's cross-products."""
        squares, parts = [product * product for product in products], []
        for block, a, b in self._grids:
            # The side that shrinks most goes first.
            if len(a.views) * b.bank.width < len(b.views) * a.bank.width:
                grid = b.across(a.down(squares[block]))
            else:
                grid = a.down(b.across(squares[block]))
            parts.append(grid.reshape(len(grid), -1))
        return np.concatenate(parts, axis=1)


def _ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Several ranges, end to end."""
    ends = sizes.cumsum()
    return np.arange(ends[-1]) + (starts + sizes - ends).repeat(sizes)
