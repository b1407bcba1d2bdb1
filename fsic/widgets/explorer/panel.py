"""The controls beside the map, and what the explorer says in words."""

import numpy as np

from fsic.engine.result import LEVEL, Result, listed
from fsic.widgets.controls import Control, button, control, select, slider, text
from fsic.widgets.explorer.halves import GIVEN, Halves
from fsic.widgets.explorer.state import MAX_LOCATIONS, State
from fsic.widgets.explorer.surfaces import SURFACES, View
from fsic.widgets.explorer.training import Training

#: The names of the controls, and of the traits, that pick each side's column; and of its width.
PICKERS, WIDTHS = ("across", "up"), ("width_x", "width_y")
HINT = "Drag a location, or use the arrow keys. Double-click adds one; Delete removes it."


def choosers(
    halves: Halves, training: Training, state: State, view: View, can_hold: bool
) -> list[Control]:
    """The colours, and the columns that are on the map, in the kernel and held fixed."""
    found, others = [select("surface", "Colour", view.surface, SURFACES)], []
    for k, side in enumerate(state.sides):
        names, shown = [halves.name(k, c) for c in training.choices[k]], halves.name(k, side.column)
        others += [name for name in names if name != shown]
        if len(names) > 1:
            found.append(select(PICKERS[k], PICKERS[k].title(), shown, names))
    used = [halves.name(k, column) for k in (0, 1) for column in state.sides[k].off_map]
    if others:
        found.append(_chips("kernel", "Also uses", used, used, others))
    if used:
        label = f"Slice: only the rows near location {view.selected + 1} in those"
        is_forced = view.surface == "together"
        found.append(control("check", "sliced", label=label, value=view.sliced, disabled=is_forced))
    offered = list(dict.fromkeys([*halves.names(GIVEN), *state.held]))
    if can_hold and (offered or others):
        found.append(_chips("held", "Hold fixed", offered, list(state.held), others))
    return found


def sliders(training: Training, state: State) -> list[Control]:
    found = [slider("count", "Locations", len(state), f"{len(state)}", (1, MAX_LOCATIONS, 1))]
    for k, side in enumerate(state.sides):
        doublings = float(np.log2(side.width / training.scale(k, side.column)))
        width = side.column.format_span(side.width)
        found.append(slider(WIDTHS[k], f"Width {'xy'[k]}", doublings, width, (-6, 3, 0.1)))
    power = float(np.log10(max(state.gamma, 1e-10)))
    return [*found, slider("gamma", "γ", power, f"{state.gamma:.2g}", (-10, 0, 0.25))]


def notes(halves: Halves, training: Training, state: State, view: View) -> list[Control]:
    places = [
        f"{column.name} {column.format(side.on([column]).centres[view.selected, 0])}"
        for side in state.sides
        for column in side.off_map
    ]
    sentences = []
    if places:
        sentences.append(f"Off the map, location {view.selected + 1} is at {listed((*places,))}.")
    if state.held:
        sentences.append(
            f"The colours and the score show what {listed(state.held)} cannot explain."
        )
    if training.lag:
        sentences.append(f"y is shown at lag {training.lag}.")
    if halves.options.strata is not None:
        sentences.append("The witness and the scores are taken within strata.")
    return [text("notes", " ".join(sentences))] * bool(sentences) + [text("hint", HINT)]


def buttons(is_climbing: bool, can_undo: bool) -> Control:
    row = [
        button("optimise", "Stop" if is_climbing else "Optimise", "Climb the training score"),
        button("undo", "Undo", "Take back the last edit", disabled=not can_undo),
        button("reset", "Reset", "Go back to the start"),
        button("test", "Test", "Test this state on the held-out rows"),
    ]
    return control("buttons", "buttons", buttons=row)


def verdict(result: Result | None, stale: bool, n_held_out: int) -> list[Control]:
    if result is None:
        advice = f"A score that you tune is no evidence. Test uses {n_held_out:,} held-out rows."
        return [text("source", advice)]
    finding = f"{'' if result.pvalue <= LEVEL else 'no '}{result.link} found".capitalize()
    if result.given_names:
        finding += f", given {listed(result.given_names)}"
    source = "Corrected"
    if result.n_resamples:
        source = f"From {n_held_out:,} held-out rows, corrected"
    if result.n_resamples and result.given_names:
        pair = f"{listed(result.x_names)} against {listed(result.y_names)}"
        source = f"The default test of {pair}, wherever the locations lie. {source}"
    note = (
        "Stale: this test was of another state." if stale else f"{source} for {result.correction}."
    )
    line = f"p {'<' if result.pvalue_is_bound else '='} {result.pvalue:.2g} · {finding}"
    return [text("verdict", line, "stale" if stale else "verdict"), text("source", note)]


def _chips(name: str, label: str, shown: list[str], on: list[str], others: list[str]) -> Control:
    chips, taken = [(chip, chip in on) for chip in shown], set(shown)
    return control(
        "chips", name, label=label, chips=chips, more=[o for o in others if o not in taken]
    )
