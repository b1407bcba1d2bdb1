"""The paper's statistics at given locations, on the data as they are."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsic.locations.basis import KERNELS, RadialBasis
from fsic.locations.binding import bind, bind_points
from fsic.locations.locations import Locations
from fsic.locations.moments import moments, streamed_moments, witness_at
from fsic.locations.surfaces import Surfaces, surfaces
from fsic.locations.widths import WIDTH_ROWS, median_widths
from fsic.read.parts import Parts, parts_or_tables
from fsic.read.sample import paired, read_sample
from fsic.read.table import Table
from fsic.runtime.arrays import Floats
from fsic.runtime.checks import check_choice, check_count, check_nonnegative
from fsic.runtime.workers import Workers

#: A missing number is at no distance from a location, so these functions cannot keep it.
COMPLETE = ("raise", "omit")


def nfsic_statistic(
    x: Any,
    y: Any,
    locations: Locations,
    *,
    gamma: float = 0.0,
    nan_policy: str = "raise",
    workers: int | None = None,
) -> float:
    """NFSIC² = n ûᵀ(Σ̂ + γI)⁻¹û. Where the matrix is singular, its pseudo-inverse serves.

    Parameters
    ----------
    x, y, nan_policy, workers
        As for `nfsic_test`. Dask collections and long queries are streamed, in one pass.
    locations
        Where the joint distribution is compared with its margins.
    gamma
        The regulariser γ.

    Returns
    -------
    float

    Examples
    --------
    >>> import fsic
    >>> at = fsic.Locations(v=[1.0], w=[1.0], width_x=1.0, width_y=1.0)
    >>> round(fsic.nfsic_statistic([0, 1, 2, 3, 4], [1, 0, 2, 4, 3], at), 3)
    20.303
    """
    gamma = check_nonnegative("gamma", gamma)
    check_choice("nan_policy", nan_policy, COMPLETE)
    with Workers(workers) as pool:
        if isinstance(data := parts_or_tables({"x": x, "y": y}, nan_policy), Parts):
            return streamed_moments(data, locations, pool).nfsic(gamma)
        sample = paired(data, nan_policy)
        return moments(sample, *bind(locations, sample), pool).nfsic(gamma)


def fsic_statistic(
    x: Any, y: Any, locations: Locations, *, nan_policy: str = "raise", workers: int | None = None
) -> float:
    """FSIC² = ûᵀû / J, the mean squared witness at the locations.

    Parameters
    ----------
    x, y, locations, nan_policy, workers
        As for `nfsic_statistic`.

    Returns
    -------
    float

    Examples
    --------
    >>> import fsic
    >>> at = fsic.Locations(v=[1.0], w=[1.0], width_x=1.0, width_y=1.0)
    >>> round(fsic.fsic_statistic([0, 1, 2, 3, 4], [1, 0, 2, 4, 3], at), 4)
    0.0138
    """
    check_choice("nan_policy", nan_policy, COMPLETE)
    with Workers(workers) as pool:
        if isinstance(data := parts_or_tables({"x": x, "y": y}, nan_policy), Parts):
            found = streamed_moments(data, locations, pool).witness
        else:
            sample = paired(data, nan_policy)
            found = witness_at(sample, *bind(locations, sample), pool)
    return float(np.mean(found**2))


def witness(
    x: Any,
    y: Any,
    locations: Locations | None = None,
    *,
    v: Any = None,
    w: Any = None,
    width_x: Any = None,
    width_y: Any = None,
    kernel: str | None = None,
    gamma: float = 0.0,
    size: int = 64,
    nan_policy: str = "raise",
    workers: int | None = None,
) -> Surfaces:
    """The five surfaces of a single location, for every pairing of the points ``v`` and ``w``.

    Parameters
    ----------
    x, y, nan_policy, workers
        As for `nfsic_test`.
    locations
        Supplies the widths and the kernel, and the points for a side of several columns.
    v, w
        Points of x and of y, as for `Locations`; their numbers may differ.
    size
        A side of one column gets so many points across its range by default, or its levels.
    width_x, width_y
        The kernels' σ. The default is that of ``locations``, or else the median distance.
    kernel
        ``"gaussian"`` (the default) or ``"imq"``.
    gamma
        The regulariser γ in n û² / (Σ̂ + γ).

    Returns
    -------
    Surfaces
        ``joint`` (μ_xy), ``product`` (μ_x μ_y), ``witness`` (û), ``variance`` (Σ̂) and ``nfsic``,
        each ``len(v)`` × ``len(w)``, and the points ``v`` and ``w``.

    Examples
    --------
    >>> import fsic
    >>> fsic.witness(*fsic.datasets.sinusoid(500, rng=0), size=16).nfsic.shape
    (16, 16)
    """
    gamma, size = check_nonnegative("gamma", gamma), check_count("size", size, least=2)
    check_choice("nan_policy", nan_policy, COMPLETE)
    sample = read_sample(x, y, nan_policy)
    given = (None, None) if locations is None else bind(locations, sample)
    kernel = kernel or (locations.kernel if locations else "gaussian")
    check_choice("kernel", kernel, KERNELS)
    bases, sides = [], [("x", sample.x, v, width_x), ("y", sample.y, w, width_y)]
    for (side, table, points, widths), basis in zip(sides, given, strict=True):
        widths = _default_widths(table, basis) if widths is None else widths
        points = _default_points(table, side, basis, size) if points is None else points
        bases.append(bind_points(points, widths, kernel, table, side))
    with Workers(workers) as pool:
        return surfaces(sample, bases[0], bases[1], gamma, pool)


def _default_widths(table: Table, given: RadialBasis | None) -> Floats | list[float]:
    if given is None:
        rows = table.host_numbers(slice(0, table.n, -(-table.n // WIDTH_ROWS)))
        return median_widths(rows, table.is_category)
    found = dict(zip(given.columns, given.widths, strict=True))
    return [found.get(column, np.inf) for column in table.columns]


def _default_points(table: Table, side: str, given: RadialBasis | None, size: int) -> Table:
    columns = tuple(replace(column, position=j) for j, column in enumerate(table.columns))
    if len(columns) == 1:
        numbers, levels = table.host_numbers(), columns[0].levels
        grid = np.arange(len(levels)) if levels else np.linspace(numbers.min(), numbers.max(), size)
        return Table(columns, grid[:, None])
    if given is None:
        raise ValueError(
            f"{side} has {len(columns)} columns, which no grid can cover. "
            f"Pass its points as {'v' if side == 'x' else 'w'}, or pass locations."
        )
    points = np.zeros((len(given.centres), len(columns)))
    points[:, [table.columns.index(column) for column in given.columns]] = given.centres
    return Table(columns, points)
