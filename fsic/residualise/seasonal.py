"""Seasonal adjustment of the values themselves, before they are ranked.

A feature of trend + cycle is no sum of a trend and a cycle. If these dwarf the noise, a regression
of the features would leave a pattern that x and y share.
"""

from dataclasses import replace

import numpy as np

from fsic.read.table import Column, Table
from fsic.residualise.series import Series
from fsic.runtime.arrays import Floats
from fsic.runtime.workers import Workers

#: A column is adjusted if that leaves a share of its variance within these limits.
MIN_LEFT, MAX_LEFT = 1e-12, 0.5
#: Adjustment breaks ties, and would write the time into a value that holds more of the rows.
MAX_TIED = 0.2


def seasonally_adjusted(
    table: Table, held: Series, max_left: float = MAX_LEFT
) -> tuple[Table, list[Column]]:
    """The table, and those of its columns that lost their trend, cycles and strata's levels."""
    numbers = (column for column in table.columns if column.kind == "number")
    found = {c: _adjusted(table.values(c).astype(float), held, max_left) for c in numbers}
    changed = {column: values for column, values in found.items() if values is not None}
    if not changed:
        return table, []
    data = {c.position: changed.get(c, table.only(c).data[c.position]) for c in table.columns}
    return replace(table, data=data), list(changed)


def _adjusted(values: Floats, held: Series, max_left: float) -> Floats | None:
    """By an additive or a multiplicative model, whichever is likelier. The mean is kept."""
    present = held.present[held.side]
    if np.unique(values[present], return_counts=True)[1].max() > MAX_TIED * present.sum():
        return None
    values = values / (unit := np.abs(values).max())  # so that squares stay within floats
    scales = np.column_stack([values, np.log(values)] if values.min() > 0 else [values])
    means = scales[present].mean(axis=0)
    scales -= means
    left = (scales - held.fit(scales.__getitem__, len(means), Workers(1))(slice(None)))[present]
    # The geometric mean is the Jacobian that makes the two variances comparable (Box and Cox).
    spreads = left.std(axis=0)
    logged = int(len(means) > 1 and spreads[1] * np.exp(means[1]) < spreads[0])
    variance = scales[present, logged].var()
    if not MIN_LEFT * variance < spreads[logged] ** 2 < max_left * variance:
        return None
    adjusted = np.empty(len(values))
    adjusted[present] = (np.exp if logged else np.asarray)(left[:, logged] + means[logged])
    adjusted[~present] = np.resize(adjusted[present], np.count_nonzero(~present))
    return adjusted * unit
