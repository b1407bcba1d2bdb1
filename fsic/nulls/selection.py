"""From a call's options to its design."""

from collections.abc import Mapping

import numpy as np

from fsic.nulls.designs import Design, Strata
from fsic.nulls.groups import CLASS_SIZE, Groups
from fsic.nulls.serial import Serial
from fsic.runtime.arrays import Indices

#: A series needs this many rows for each lag that is searched.
MIN_SERIES = 20


def usable_design(
    n: int, labels: Mapping[str, Indices], serial: bool, lags: int
) -> tuple[Indices | None, Design]:
    """The rows that can be used (None for all) and their design.

    Combinations that cannot be valid are refused.
    """
    design = _design(n, labels, serial, lags)
    if isinstance(design, Groups) and len(rows := design.evened()) < n:
        return rows, design.take(rows)
    return None, design


def _design(n: int, labels: Mapping[str, Indices], serial: bool, lags: int) -> Design:
    strata, groups = labels.get("strata"), labels.get("groups")
    if serial:
        if labels:
            raise ValueError(
                "serial=True cannot be combined with strata or groups: a shift in time would cross "
                "them. For many short series, pass groups alone, with rows in time order."
            )
        if n < (needed := MIN_SERIES * (2 * lags + 1)):
            raise ValueError(
                f"serial=True with lags={lags} needs at least {needed} rows; got {n}. "
                "Pass longer series or fewer lags."
            )
        return Serial(n, lags)
    if lags:
        raise ValueError("lags applies only to time series. Pass serial=True as well.")
    if groups is not None:
        strata = np.zeros(n, dtype=int) if strata is None else strata
        if len(np.unique(strata * (groups.max() + 1) + groups)) > (count := len(np.unique(groups))):
            raise ValueError(
                "strata vary within groups, so whole groups cannot trade places within a stratum. "
                "Pass strata that are constant in each group, or only one of the two."
            )
        if count < CLASS_SIZE:
            raise ValueError(
                f"groups has {count} distinct values, and a test needs at least {CLASS_SIZE} "
                "independent groups. To test within each group, pass them as strata."
            )
        return Groups(n, groups, strata)
    if strata is not None:
        if np.bincount(strata).max() == 1:
            raise ValueError(
                "Every row has a stratum of its own, so none can be compared with another. "
                "strata takes categories: cut a continuous column into bins first."
            )
        return Strata(n, strata)
    return Design(n)
