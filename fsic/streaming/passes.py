"""One pass of the multiscale test over one part: its products under all shifts within runs."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fsic.inputs.axis import Axis
from fsic.inputs.sample import Sample
from fsic.inputs.table import Table
from fsic.multiscale.codes import encoded
from fsic.multiscale.margins import Margin
from fsic.multiscale.views import Views
from fsic.nulls.products import Features
from fsic.nulls.swaps import Block, Deal, spectra_of
from fsic.runtime.arrays import Floats, row_blocks
from fsic.streaming.survey import conformed


class Featurizer(NamedTuple):
    """What a worker needs of a side."""

    axes: tuple[Axis, ...]
    margins: list[Margin]
    views: Views

    def on(self, table: Table) -> Features:
        return partial(self.views.on, encoded(conformed(table, self.axes), self.margins))


class SideSums(NamedTuple):
    """For each feature: its sum, its sum of squares within runs, and its sum in each cell."""

    totals: Floats
    squares: Floats
    cells: list[Floats]

    def merged(self, other: Self) -> Self:
        return type(self)(
            self.totals + other.totals, self.squares + other.squares, self.cells + other.cells
        )


class Sums(NamedTuple):
    x: SideSums
    y: SideSums
    #: For each block: the spectrum within runs, and the products that the runs' means explain.
    spectra: list[Floats]
    between: list[Floats]

    def merged(self, other: Self) -> Self:
        return type(self)(
            self.x.merged(other.x),
            self.y.merged(other.y),
            list(map(np.add, self.spectra, other.spectra)),
            list(map(np.add, self.between, other.between)),
        )


class _Runs:
    """One side's features, a run at a time and centred within it, with their sums."""

    def __init__(self, side: Featurizer, table: Table, count: int) -> None:
        self._features = side.on(table) if count else None
        self.sums, self._squares = np.zeros((count, side.views.width)), np.zeros(side.views.width)

    def centred(self, run: int, rows: np.ndarray) -> Floats:
        assert self._features is not None
        values = self._features(rows)
        self.sums[run] = np.ones(len(rows), np.float32) @ values
        values -= (self.sums[run] / len(rows)).astype(np.float32)
        self._squares += np.einsum("ij,ij->j", values, values)
        return values

    def summary(self, n_cells: int, runs_per_cell: int) -> SideSums:
        whole = self.sums[: n_cells * runs_per_cell]
        cells = whole.reshape(n_cells, runs_per_cell, whole.shape[1]).sum(axis=1)
        return SideSums(self.sums.sum(axis=0), self._squares, [cells.astype(np.float32)])


@dataclass(frozen=True, eq=False)
class Pass:
    x: Featurizer
    y: Featurizer
    blocks: list[Block]
    groups: int
    run_rows: int
    runs_per_cell: int
    seed: int
    #: Orbit 0 holds the observed pairing; the others start from shuffles within the runs.
    orbit: int = 0

    def __call__(self, index: int, sample: Sample) -> Sums:
        rng = np.random.default_rng([self.seed, 1 + self.orbit, index])
        runs = row_blocks(sample.n, self.run_rows)
        sizes = np.array([run.stop - run.start for run in runs])
        x, y = _Runs(self.x, sample.x, len(runs)), _Runs(self.y, sample.y, len(runs))
        shapes = ((self.groups, 1, a.stop - a.start, b.stop - b.start) for a, b in self.blocks)
        spectra: list[Floats] = [np.zeros(shape, np.float32) for shape in shapes]
        for j, (run, size) in enumerate(zip(runs, sizes, strict=True)):
            rows = run.start + rng.permutation(size)
            sides = x.centred(j, rows), y.centred(j, rng.permutation(rows) if self.orbit else rows)
            for part, groups in Deal(rows, self.groups, size - size % self.groups).parts(size):
                f, g = (values[part].reshape(groups, 1, -1, values.shape[1]) for values in sides)
                for spectrum, more in zip(spectra, spectra_of(f, g, self.blocks), strict=True):
                    spectrum[:groups] += more
        between = [(x.sums[:, a] / sizes[:, None]).T @ y.sums[:, b] for a, b in self.blocks]
        cells = sample.n // (self.run_rows * self.runs_per_cell), self.runs_per_cell
        return Sums(x.summary(*cells), y.summary(*cells), spectra, between)
