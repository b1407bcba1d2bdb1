"""The training rows, and everything the explorer computes from them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fsic.inputs.axis import Axis
from fsic.inputs.sample import Sample
from fsic.inputs.table import Table
from fsic.kernels.widths import spreads
from fsic.methods.study import Study
from fsic.nulls.serial import Serial
from fsic.plots.ruler import Ruler
from fsic.runtime.arrays import Floats, Indices, subsample
from fsic.statistics.surfaces import joint_surface, product_means, single_locations, whitened_terms
from fsic.tuning.optimize import Tuned, best_direction, centred_kernels, scout, typical_variance
from fsic.tuning.start import starting_probes
from fsic.widgets.state import SideState, State

#: The map and the score use at most this many training rows, so they keep up with a drag.
MOST_ROWS = 20_000
CELLS = 96
NOISE_CELLS, NOISE_ROWS, NOISE_DRAWS = 48, 1500, 9
SURFACES = {
    "witness": "Witness",
    "nfsic": "NFSIC², one location",
    "together": "NFSIC², all locations",
    "joint": "Joint, μ_xy",
    "product": "Product, μ_x μ_y",
    "variance": "Variance, Σ̂",
}


class Surface(NamedTuple):
    #: x's cells × y's cells.
    values: Floats
    #: From 0 to 1: whether both margins have rows near each cell.
    support: Floats
    #: The largest size that independent rows typically reach anywhere on the map.
    noise: float | None


class Training:
    def __init__(self, study: Study, count: int, kernel: str) -> None:
        self.n = study.sample.n
        if isinstance(study.design, Serial):
            rows: Indices = np.arange(min(self.n, MOST_ROWS))
        else:
            rows = subsample(self.n, MOST_ROWS, study.rng)
        given, design = study.given, study.design.take(rows)
        self.sample = Sample(given.x.snapshot(rows), given.y.snapshot(rows), given.labels_at(rows))
        x, y = self.sample.x.select(study.sample.x.axes), self.sample.y.select(study.sample.y.axes)
        if (sample := replace(self.sample, x=x, y=y).varying()) is None:
            raise ValueError(
                "x or y is constant in the training rows, so there is nothing to explore."
            )
        #: The columns that the pickers offer.
        self.choices = sample.x.axes, sample.y.axes
        with study.workers as workers:
            lead, self.lag = scout(sample, design, study.rng, workers)
        if self.lag:
            self.sample = self.sample.lagged(self.lag)
        probes = starting_probes(lead.for_search(), count, kernel)
        gamma = 0.05 * typical_variance(*centred_kernels(self.sample, *probes))
        self.start = State(SideState(probes[0]), SideState(probes[1]), float(f"{gamma:.0e}"))
        self._noise_rows = np.arange(0, self.sample.n, -(-self.sample.n // NOISE_ROWS))
        self._pairings = design.pilot(NOISE_DRAWS, study.rng)[:, self._noise_rows] % self.sample.n
        self._rulers: dict[tuple[int, Axis], Ruler] = {}

    @property
    def tables(self) -> tuple[Table, Table]:
        return self.sample.x, self.sample.y

    def ruler(self, side: int, axis: Axis) -> Ruler:
        if (side, axis) not in self._rulers:
            self._rulers[side, axis] = Ruler.of(axis, self.tables[side].values(axis))
        return self._rulers[side, axis]

    def rulers(self, state: State) -> tuple[Ruler, Ruler]:
        return self.ruler(0, state.x.axis), self.ruler(1, state.y.axis)

    def spread(self, side: int, axis: Axis) -> float:
        column = self.tables[side].select([axis])
        return float(spreads(column.host_numbers(), column.is_category)[0])

    def score(self, state: State) -> float:
        witness, _ = whitened_terms(*self._kernels(state), state.gamma)
        return self.sample.n * float(witness @ witness)

    def tuned(self, state: State) -> Tuned:
        k, m = self._kernels(state)
        return Tuned(state.x.probe, state.y.probe, best_direction(k, m, (k * m).sum(axis=1)))

    def surface(self, kind: str, state: State, selected: int) -> Surface:
        """A surface over the shown columns; the others stay at the selected location's values."""
        grids = []
        for side, ruler, table in zip(state.sides, self.rulers(state), self.tables, strict=True):
            centres = side.along(selected, ruler.number(ruler.cells(CELLS)))
            grids.append(side.with_centres(centres).probe.on(table))
        k, m = (np.where(grid > 1e-15, grid, 0).astype(np.float32) for grid in grids)
        a, b, n = self.sample.demeaned(k), self.sample.demeaned(m), self.sample.n
        support = np.outer(*(1 - np.exp(-grid.sum(axis=1)) for grid in grids))
        witness, variance, nfsic = single_locations(product_means(a, b), n, state.gamma)
        if kind in ("joint", "product", "variance"):
            joint = (k @ m.T).astype(float) / n
            plain = {"joint": joint, "product": joint - witness, "variance": variance}
            return Surface(plain[kind], support, None)
        witness_noise, noise = self._noise(a, b, state.gamma)
        if kind == "witness":
            return Surface(witness, support, witness_noise)
        if kind == "nfsic":
            return Surface(nfsic, support, noise)
        others = state.without(selected)
        fixed = self._kernels(others) if len(others) else (np.empty((0, n)),) * 2
        together = joint_surface(a, b, fixed[0], fixed[1], state.gamma)
        return Surface(together, support, float(together.min()) + noise)

    def free_place(self, state: State, selected: int) -> tuple[float, float]:
        """Where one more location would add most."""
        found = self.surface("together", state.taking([*range(len(state)), selected]), len(state))
        cell = np.unravel_index((found.values * found.support).argmax(), found.values.shape)
        v, w = (
            float(r.number(r.cells(CELLS)[j]))
            for r, j in zip(self.rulers(state), cell, strict=True)
        )
        return v, w

    def _noise(self, a: Floats, b: Floats, gamma: float) -> tuple[float, float]:
        """How far the witness and NFSIC² typically reach on shuffled rows, on a coarser map."""
        rows, (a, b) = self._noise_rows, (side[:: 1 + len(side) // NOISE_CELLS] for side in (a, b))
        means = (product_means(a[:, rows], b[:, pairing]) for pairing in self._pairings)
        peaks = [np.abs(single_locations(m, len(rows), gamma)).max(axis=(1, 2)) for m in means]
        witness, _, nfsic = np.median(peaks, axis=0).tolist()
        return witness * (len(rows) / self.sample.n) ** 0.5, nfsic

    def _kernels(self, state: State) -> tuple[Floats, Floats]:
        return centred_kernels(self.sample, state.x.probe, state.y.probe)
