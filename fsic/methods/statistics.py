"""The paper's statistics at given locations, on the data as they are."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsic.inputs.libraries import is_lazy
from fsic.inputs.sample import read_sample
from fsic.inputs.table import Table
from fsic.kernels.binding import bind, bind_points
from fsic.kernels.locations import Locations
from fsic.kernels.probe import KERNELS, Probe
from fsic.kernels.widths import WIDTH_ROWS, median_widths
from fsic.runtime.checks import check_choice, check_count, check_nonnegative
from fsic.runtime.workers import Workers
from fsic.statistics.moments import Moments, moments
from fsic.statistics.surfaces import Surfaces, surfaces
from fsic.streaming.moments import streamed_moments
from fsic.streaming.parts import DaskParts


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

    Examples
    --------
    >>> import fsic
    >>> at = fsic.Locations(v=[1.0], w=[1.0], width_x=1.0, width_y=1.0)
    >>> round(fsic.nfsic_statistic([0, 1, 2, 3, 4], [1, 0, 2, 4, 3], at), 3)
    20.303
    """
    gamma = check_nonnegative("gamma", gamma)
    return _moments(x, y, locations, nan_policy, workers).nfsic(gamma)


def fsic_statistic(
    x: Any, y: Any, locations: Locations, *, nan_policy: str = "raise", workers: int | None = None
) -> float:
    """FSIC² = ûᵀû / J, the mean squared witness at the locations."""
    return float(np.mean(_moments(x, y, locations, nan_policy, workers, False).witness ** 2))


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
    locations
        Supplies the widths and the kernel, and the points for a side of several columns.
    v, w
        Points of x and of y, as for `Locations`; their numbers may differ. For a side of one
        column the default is ``size`` points across its range, or its levels.
    width_x, width_y
        The kernels' σ. The default is that of ``locations``, or else the median distance.
    kernel
        ``"gaussian"`` (the default) or ``"imq"``.

    Returns
    -------
    Surfaces
        ``joint`` (μ_xy), ``product`` (μ_x μ_y), ``witness`` (û), ``variance`` (Σ̂) and ``nfsic``,
        each ``len(v)`` × ``len(w)``, and the points ``v`` and ``w``.
    """
    gamma, size = check_nonnegative("gamma", gamma), check_count("size", size, least=2)
    sample = read_sample(x, y, nan_policy)
    given = (None, None) if locations is None else bind(locations, sample)
    kernel = kernel or (locations.kernel if locations else "gaussian")
    check_choice("kernel", kernel, KERNELS)
    x_probe = _grid(sample.x, "x", v, width_x, given[0], kernel, size)
    y_probe = _grid(sample.y, "y", w, width_y, given[1], kernel, size)
    with Workers(workers) as pool:
        return surfaces(sample, x_probe, y_probe, gamma, pool)


def _moments(
    x: Any, y: Any, locations: Locations, nan_policy: str, workers: int | None, whole: bool = True
) -> Moments:
    with Workers(workers) as pool:
        if is_lazy(x) or is_lazy(y):
            return streamed_moments(DaskParts(x, y, nan_policy, pool), locations)
        sample = read_sample(x, y, nan_policy)
        return moments(sample, *bind(locations, sample), pool, whole)


def _grid(
    table: Table, side: str, points: Any, widths: Any, given: Probe | None, kernel: str, size: int
) -> Probe:
    if widths is None and given is not None:
        found = dict(zip(given.axes, given.widths, strict=True))
        widths = [found.get(axis, np.inf) for axis in table.axes]
    elif widths is None:
        rows = table.host_numbers(slice(0, table.n, -(-table.n // WIDTH_ROWS)))
        widths = median_widths(rows, table.is_category)
    if points is None:
        points = _default_points(table, side, given, size)
    return bind_points(points, widths, kernel, table, side)


def _default_points(table: Table, side: str, given: Probe | None, size: int) -> Table:
    axes = tuple(replace(axis, position=j) for j, axis in enumerate(table.axes))
    if len(axes) == 1:
        numbers = table.host_numbers()
        across = np.linspace(numbers.min(), numbers.max(), size)
        return Table(axes, (np.arange(len(axes[0].levels)) if axes[0].levels else across)[:, None])
    if given is None:
        raise ValueError(
            f"{side} has {len(axes)} columns, which no grid can cover. "
            f"Pass its points as {'v' if side == 'x' else 'w'}, or pass locations."
        )
    points = np.zeros((len(given.centres), len(axes)))
    points[:, [table.axes.index(axis) for axis in given.axes]] = given.centres
    return Table(axes, points)
