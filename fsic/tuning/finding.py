"""Where a test saw dependence. What takes time is worked out when first asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fsic.inputs.sample import Sample
from fsic.inputs.table import Table
from fsic.kernels.binding import unbind
from fsic.kernels.locations import Locations
from fsic.kernels.probe import Probe
from fsic.multiscale.lead import Lead
from fsic.runtime.arrays import Floats, midranks
from fsic.runtime.workers import Workers
from fsic.tuning.optimize import tune

NAMED_COLUMNS = 3
#: Kernel widths, as shares of the rows, at which regions are compared.
REGION_WIDTHS = np.array([0.2, 0.1, 0.05, 0.025], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Finding:
    lead: Lead
    #: One row with all of the user's columns.
    template: Sample
    n_locations: int = 10
    kernel: str = "gaussian"
    #: The locations that were tested, if any were.
    tested: Locations | None = None

    @cached_property
    def locations(self) -> Locations:
        if self.tested is not None:
            return self.tested
        with Workers(1):
            x, y, _ = tune(self.lead.for_search(), self.n_locations, self.kernel)
        return unbind(x, y, self.template)

    @cached_property
    def where(self) -> str:
        return f"more rows than independence predicts near {region(self.lead)}"


def region(lead: Lead) -> str:
    """The neighbourhood of x and of y, in ranks, whose excess of rows is clearest."""
    lead = lead.thinned()
    x, y = (side.select(side.axes[:NAMED_COLUMNS]) for side in (lead.sample.x, lead.sample.y))
    x_weights, x_loadings = _neighbourhoods(lead, x, lead.a)
    y_weights, y_loadings = _neighbourhoods(lead, y, lead.b)
    i, j = np.divmod((x_loadings @ y_loadings.T).argmax(), len(y_loadings))
    return ", ".join(_typical(x, x_weights[i]) + _typical(y, y_weights[j]))


def _neighbourhoods(lead: Lead, table: Table, factors: Floats) -> tuple[Floats, Floats]:
    """Kernels around some of the rows, and their loadings on the lead, per deviation."""
    columns = zip(table.is_category, table.host_numbers().T, strict=True)
    places = np.column_stack([c if is_category else midranks(c) for is_category, c in columns])
    strongest = np.argsort(-(factors**2).sum(axis=1), kind="stable")
    picks = (np.linspace(0, 1, 24 * len(table.axes)) ** 2 * (table.n - 1)).astype(int)
    probe = Probe(table.axes, places[strongest[picks]], np.ones(len(table.axes)))
    exponent = probe.exponent(places).astype(np.float32) / REGION_WIDTHS[:, None, None] ** 2
    weights = np.exp(np.maximum(exponent, -50)).reshape(-1, table.n)
    centred = lead.sample.demeaned(weights)
    deviations = np.sqrt((centred**2).sum(axis=1, keepdims=True) + 0.5)
    return weights, lead.loadings(centred, factors) / deviations


def _typical(table: Table, weights: Floats) -> list[str]:
    words = []
    for axis, column in zip(table.axes, table.host_numbers().T, strict=True):
        if axis.is_category:
            value, resolution = np.bincount(column.astype(int), weights).argmax(), 0.0
        else:
            low, value, high = np.quantile(
                column, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf"
            )
            resolution = high - low
        words.append(f"{axis.name} {axis.label(float(value), resolution)}")
    return words


def template_of(sample: Sample) -> Sample:
    first = np.arange(1)
    return Sample(sample.x.snapshot(first), sample.y.snapshot(first))
