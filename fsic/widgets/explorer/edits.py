"""What each gesture and control does to the explorer's state."""

from dataclasses import replace

import numpy as np

from fsic.locations.basis import RadialBasis
from fsic.locations.binding import bind, translate
from fsic.locations.locations import Locations
from fsic.read.table import Column
from fsic.runtime.checks import check_count
from fsic.widgets.explorer.state import MAX_LOCATIONS, SideState, State
from fsic.widgets.explorer.surfaces import CELLS, View, surface
from fsic.widgets.explorer.training import Training

#: A column that joins the kernel starts with this width, in units of its scale.
FIRST_WIDTH = 0.7


def placed(training: Training, state: State, locations: Locations) -> State:
    """With these locations. The map keeps its columns if they use them."""
    bases = bind(locations, training.sample)
    check_count("The explorer's number of locations", len(locations), most=MAX_LOCATIONS)
    x, y = (
        replace(new, column=old.column) if old.column in new.home else new
        for new, old in zip(training.opening(*bases), state.sides, strict=True)
    )
    return replace(state, x=x, y=y)


def dropped(training: Training, state: State, location: int, x: float, y: float) -> State:
    """With a location at this place on the map. Along an axis on which it stays, nothing moves."""
    values = []
    for side, ruler, place in zip(state.sides, training.rulers(state), (x, y), strict=True):
        old, new = side.values[location], ruler.number(np.array(place))
        values.append(old if abs(ruler.place(new) - ruler.place(old)) < 1e-6 else float(new))
    return state.moved(location, *values)


def counted(training: Training, state: State, count: int, selected: int) -> State:
    """Drop the last locations, or add some where they raise the score most."""
    state = state.taking(list(range(min(count, len(state)))))
    while (new := len(state)) < count:
        state = state.copying(min(selected, new - 1))
        found = surface(training, state, View("together", new, sliced=True))
        i, j = np.unravel_index((found.values * found.support).argmax(), found.values.shape)
        across, up = (ruler.cells(CELLS) for ruler in training.rulers(state))
        state = dropped(training, state, new, across[i], up[j])
    return state


def widened(training: Training, state: State, side: int, doublings: float) -> State:
    old = state.sides[side]
    return state.with_side(side, old.with_width(training.scale(side, old.column) * 2**doublings))


def showing(training: Training, state: State, side: int, column: Column) -> State:
    return state.with_side(side, replace(_knowing(training, state, side, column), column=column))


def toggled(training: Training, state: State, side: int, column: Column) -> State:
    """With a column that is off the map added to the kernel, or taken out of it."""
    own = _knowing(training, state, side, column)
    return state.with_side(side, replace(own, home=frozenset(own.basis.columns) ^ {column}))


def carried(before: Training, after: Training, state: State) -> State:
    """The locations, on training rows with other columns held fixed.

    Adjusting a column narrows it. The kernels narrow with it, or any link would seem to vanish.
    """
    for side, own in enumerate(state.sides):
        theirs = {column.position: column for column in after.choices[side]}
        if own.column.position not in theirs:
            raise ValueError(f"{own.column.name} is on the map, so it cannot be held fixed.")
        old = own.on(column for column in own.known.columns if column.position in theirs)
        columns = tuple(theirs[column.position] for column in old.columns)
        centres, widths = old.centres.copy(), old.widths.copy()
        for j, (source, target) in enumerate(zip(old.columns, columns, strict=True)):
            if source.is_category:  # those rows were read anew, so the levels have other codes
                centres[:, j] = translate(centres[:, j], source, target, "xy"[side]).clip(0)
            elif before.is_adjusted(side, source) or after.is_adjusted(side, target):
                values = before.tables[side].values(source)
                shares = (values <= centres[:, j, None]).mean(axis=1)
                centres[:, j] = np.quantile(after.tables[side].values(target), shares)
                widths[j] *= after.scale(side, target) / before.scale(side, source)
        home = frozenset(theirs[c.position] for c in own.home if c.position in theirs)
        known = RadialBasis(columns, centres, widths, old.kernel)
        state = state.with_side(side, SideState(known, home, theirs[own.column.position]))
    return replace(state, held=after.start.held)


def _knowing(training: Training, state: State, side: int, column: Column) -> SideState:
    """In a column that is new to them, the locations take the places that they have on the map."""
    own = state.sides[side]
    if column in own.known.columns:
        return own
    values = training.ruler(side, column).number(training.ruler(side, own.column).place(own.values))
    widths = np.array([FIRST_WIDTH * training.scale(side, column)])
    return own.knowing(RadialBasis((column,), values[:, None], widths, own.known.kernel))
