"""A side's chosen banks as one matrix of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fsic.multiscale.banks import Bank
from fsic.multiscale.codes import Codes
from fsic.multiscale.side import Side
from fsic.multiscale.sources import Source, side_by_side
from fsic.runtime.arrays import Array, Floats, Rows, namespace, row_blocks
from fsic.runtime.workers import interruptible


@dataclass(frozen=True, eq=False)
class Run:
    """Consecutive views of one bank: its features one by one, or its weighted sums of them."""

    bank: Bank
    features: slice
    views: range
    #: Views × features, or None for the features one by one.
    weights: Floats | None

    def down(self, squares: Floats) -> Floats:
        """Values for each feature, along the last axis but one, as values for each view."""
        return squares if self.weights is None else self.weights @ squares

    def across(self, squares: Floats) -> Floats:
        """The same along the last axis."""
        if self.weights is None:
            return squares
        stacked = squares.reshape(-1, squares.shape[-1])
        return (stacked @ self.weights.T).reshape(*squares.shape[:-1], -1)

    def weights_of(self, view: int) -> Floats:
        index = view - self.views.start
        return np.eye(1, len(self.views), index)[0] if self.weights is None else self.weights[index]


class Views:
    def __init__(self, side: Side, banks: Sequence[Bank]) -> None:
        self.side, self.width = side, 0
        self.kinds: list[str] = []
        self.runs_of: dict[Bank, list[Run]] = {}
        self._starts: dict[Source, int] = {}
        for bank in banks:
            if bank.source not in self._starts:
                self._starts[bank.source] = self.width
                self.width += bank.source.width
            start, first = self._starts[bank.source], len(self.kinds)
            self.kinds += bank.kinds
            features, middle = slice(start, start + bank.width), first + len(bank.alone)
            runs = (
                Run(bank, features, range(first, middle), None),
                Run(bank, features, range(middle, len(self.kinds)), bank.weights),
            )
            self.runs_of[bank] = [run for run in runs if run.views]
        self.runs = [run for runs in self.runs_of.values() for run in runs]

    def run_of(self, view: int) -> Run:
        return next(run for run in self.runs if view < run.views.stop)

    @cached_property
    def table(self) -> Floats:
        """A lone column's features at each of its codes."""
        assert self.side.counts is not None
        return self.compute(np.arange(len(self.side.counts), dtype=np.uint8)[:, None])

    def compute(self, codes: Array) -> Array:
        """The features of some rows of codes, before they are centred."""
        own = self.side.scores
        scores = own.compute(codes, None) if own else None
        return side_by_side(
            [scores if s is own else s.compute(codes, scores) for s in self._starts]
        )

    def on(self, codes: Codes, rows: Rows) -> Array:
        """The same for any number of rows, in blocks that bound the memory."""
        rows = np.arange(*rows.indices(codes.n)) if isinstance(rows, slice) else rows
        blocks = row_blocks(len(rows), max(64, 2**21 // max(self.width, len(codes.margins))))
        parts = [self.compute(codes(rows[block])) for block in interruptible(blocks)]
        return parts[0] if len(parts) == 1 else namespace(parts[0]).concat(parts)
