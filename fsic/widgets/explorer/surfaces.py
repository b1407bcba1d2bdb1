"""The surfaces that colour the map."""

from typing import NamedTuple

import numpy as np

from fsic.locations.surfaces import joint_surface, product_means, single_locations
from fsic.resample.products import CrossProducts
from fsic.resample.scheme import Job
from fsic.runtime.arrays import Floats
from fsic.runtime.workers import Workers
from fsic.widgets.explorer.state import State
from fsic.widgets.explorer.training import Training

CELLS, NOISE_CELLS, NOISE_DRAWS = 96, 48, 32
#: The map fades where a sample of so many rows would leave some cells in a row empty.
SEEN_ROWS, BLUR = 500, np.exp(-(np.linspace(-3, 3, 25) ** 2))
SURFACES = {
    "witness": "Witness",
    "nfsic": "NFSIC², one location",
    "together": "NFSIC², all locations",
    "joint": "Joint, μ_xy",
    "product": "Product, μ_x μ_y",
    "variance": "Variance, Σ̂",
}
#: These speak of the rows at a place. The others speak of a location that is put there.
OF_ROWS = ("witness", "joint", "product")


class View(NamedTuple):
    """How a state is looked at."""

    surface: str
    selected: int
    #: Whether the map is of the rows near the selected location, in the columns off the map.
    sliced: bool


class Surface(NamedTuple):
    #: x's cells × y's cells.
    values: Floats
    #: From 0 to 1: whether both margins have rows near each cell.
    support: Floats
    #: A size that independent rows seldom pass anywhere on the map.
    noise: float | None


def surface(training: Training, state: State, view: View) -> Surface:
    grids = [_grid(training, state, view, side) for side in (0, 1)]
    k, m = (np.where(grid > 1e-15, grid, 0).astype(np.float32) for grid in grids)
    if view.surface in OF_ROWS:
        return _of_rows(training, state, view, k, m)
    a, b, n = training.held.residuals(k), training.held.residuals(m), training.sample.n
    support = np.outer(*(1 - np.exp(-grid.sum(axis=1)) for grid in grids))
    _, variance, nfsic = single_locations(product_means(a, b), n, state.gamma)
    if view.surface == "variance":
        return Surface(variance, support, None)
    _, noise = _noise(training, a, b, state.gamma)
    if view.surface == "nfsic":
        return Surface(nfsic, support, noise)
    others = state.without(view.selected)
    fixed = training.kernels(others) if len(others) else (np.empty((0, n)),) * 2
    together = joint_surface(a, b, fixed[0], fixed[1], state.gamma)
    return Surface(together, support, float(together.min()) + noise)


def slice_weights(training: Training, state: State, view: View) -> Floats:
    """Each row's share in the map, which is 1 at most."""
    exponent = np.zeros(training.sample.n)
    for own, table in zip(state.taking([view.selected]).sides, training.tables, strict=True):
        if view.sliced and own.off_map:
            basis = own.on(own.off_map)
            exponent += basis.exponent(table.select(basis.columns).host_numbers())[0]
    return np.exp(exponent - exponent.max())


def _of_rows(training: Training, state: State, view: View, k: Floats, m: Floats) -> Surface:
    """The dots' own joint distribution, against the product of their own margins."""
    weights, near = slice_weights(training, state, view), []
    for side, ruler, table in zip(
        state.sides, training.rulers(state), training.tables, strict=True
    ):
        places = ruler.place(table.values(side.column))
        counts = np.histogram(places, len(ruler.cells(CELLS)), (0, 1), weights=weights)[0]
        # However wide the kernel, it must not speak of rows where the eye sees none.
        blur = [1] if ruler.has_slots else BLUR * min(1, SEEN_ROWS / weights.sum())
        near.append(1 - np.exp(-np.convolve(counts, blur, "same")))
    support, shares = np.outer(near[0], near[1]), (weights / weights.sum()).astype(np.float32)
    a, b = (training.held.residuals(grid) for grid in (k, m))
    a, b = ((side - (side @ shares)[:, None]) * np.sqrt(shares * len(shares)) for side in (a, b))
    witness = (a @ b.T).astype(float) / (len(shares) - 1)
    if view.surface == "witness":
        # Shuffling parts a row's two weights, and so misses how few rows a slice has.
        inflation = float(len(shares) * shares @ shares) ** 0.5
        return Surface(witness, support, _noise(training, a, b, state.gamma)[0] * inflation)
    joint = (k * shares @ m.T).astype(float)
    return Surface(joint if view.surface == "joint" else joint - witness, support, None)


def _grid(training: Training, state: State, view: View, side: int) -> Floats:
    """Cells × rows: how much each row counts at each place along an axis."""
    own, table, ruler = state.sides[side], training.tables[side], training.rulers(state)[side]
    if ruler.has_slots and view.surface in OF_ROWS:
        # A slot's colour is that of its own rows, however many levels it pools.
        return 1.0 * (ruler.place(table.values(own.column)) == ruler.places[:, None])
    values = ruler.number(ruler.cells(CELLS))
    along = own.taking([view.selected] * len(values)).with_values(values)
    if view.sliced and view.surface not in OF_ROWS:
        return along.basis.on(table)
    # A kernel on d columns is about √d times wider in each than it would be on that one alone.
    return along.with_width(own.width / len(own.basis.columns) ** 0.5).on([own.column]).on(table)


def _noise(training: Training, a: Floats, b: Floats, gamma: float) -> tuple[float, float]:
    """What the witness and NFSIC² stay within on 9 shuffles in 10, on a coarser map."""
    rows = training.noise_rows
    a, b = (side[:: 1 + len(side) // NOISE_CELLS, rows].T for side in (a, b))
    variances = np.outer(a.var(axis=0), b.var(axis=0)) + gamma + 1e-30

    def peaks(sums: list[Floats]) -> Floats:
        witness = np.abs(sums[0]) / len(rows)
        return np.array([witness, len(rows) * witness**2 / variances]).max(axis=(2, 3)).T

    every = slice(0, a.shape[1]), slice(0, b.shape[1])
    products = CrossProducts(a.__getitem__, b.__getitem__, [every])
    job = Job(products, peaks, np.random.default_rng(0), Workers(1))
    draws = training.noise_scheme.pilot(job, NOISE_DRAWS)
    witness, nfsic = np.quantile(draws, 0.9, axis=0).tolist()
    return witness * (len(rows) / training.sample.n) ** 0.5, nfsic
