"""The parts of the map for a state, redoing only what an edit changed."""

from typing import Any

import numpy as np

from fsic.engine.result import listed
from fsic.plots.ruler import Ruler
from fsic.runtime.arrays import Floats
from fsic.widgets.colours import Scale
from fsic.widgets.explorer.climb import Climb
from fsic.widgets.explorer.state import State
from fsic.widgets.explorer.surfaces import View, slice_weights, surface
from fsic.widgets.explorer.training import Training

MAX_DOTS, SHARP_PIXELS, LABEL_CHARACTERS = 2500, 384, 20
MEANINGS = {
    "witness": "Red: more rows than {} predicts. Blue: fewer.",
    "nfsic": "The score that one location would get here.",
    "together": "The score as the selected location moves and the others stay.",
    "joint": "How many rows lie near here.",
    "product": "How many rows {} predicts near here.",
    "variance": "How noisy the witness is here.",
}


class Painter:
    def __init__(self, training: Training) -> None:
        self._training, self._key = training, list[Any]()
        #: The page's traits, less their underscores.
        self.parts: dict[str, Any] = {}

    def paint(self, state: State, view: View, climb: Climb | None, regions: list[Any]) -> None:
        training, is_climbing = self._training, bool(climb and not climb.is_done)
        # An ascent changes the widths at every step, and the surface follows at every tenth.
        if not (climb and is_climbing and len(climb.states) % 10):
            self._paint_rows(state, view)
        one = state.taking([view.selected])
        weights = one.x.basis.on(self._rows.x)[0] * one.y.basis.on(self._rows.y)[0]
        paths = np.stack([*map(self._places, climb.states)], axis=1).round(4) if climb else None
        scores = np.nan_to_num(climb.scores if climb else [0.0])
        self.score = training.score(state)
        self.parts |= {
            "weights": (255 * weights).astype(np.uint8).tobytes(),
            "marks": {
                "handles": [self._handle(state, j) for j in range(len(state))],
                "selected": view.selected,
                "paths": [] if paths is None else paths.tolist(),
                "regions": regions,
            },
            "readout": {
                "value": f"{self.score:,.1f}",
                "text": f"NFSIC² on {training.sample.n:,} training rows",
                "trace": ((scores - scores.min()) / (np.ptp(scores) or 1)).tolist(),
                "climbing": is_climbing,
            },
        }

    def _paint_rows(self, state: State, view: View) -> None:
        """The axes, the surface, and the rows that it describes."""
        training, rng = self._training, np.random.default_rng(0)
        rulers = training.rulers(state)
        # The key leaves out where the selected location is, so a drag never moves the colours.
        parked = state.moved(view.selected, 0, 0)
        key: list[Any] = [view.surface, state.gamma, rulers, view.sliced and view.selected + 1]
        for side in (
            parked if view.surface == "together" else parked.taking([view.selected])
        ).sides:
            basis = side.basis if view.sliced else side.on([side.column])
            key += [
                side.basis.columns,
                basis.kernel,
                basis.widths.tobytes(),
                basis.centres.tobytes(),
            ]
        if key == self._key:
            return
        self._key, found = key, surface(training, state, view)
        scale = Scale.of(found.values, view.surface == "witness", found.noise)
        colours = scale.colours(found.values)
        colours[..., 3] *= found.support

        # A row is drawn with a chance in proportion to its weight in the colours.
        luck = rng.random(training.sample.n) / (slice_weights(training, state, view) + 1e-300)
        rows = np.argsort(luck)[: min(MAX_DOTS, np.count_nonzero(luck < 1))]
        self._rows = training.sample.take(rows)
        dots = [
            ruler.scatter(table.values(side.column), rng)[rows]
            for ruler, table, side in zip(rulers, training.tables, state.sides, strict=True)
        ]
        meaning = MEANINGS[view.surface].format(training.null)
        if view.sliced:
            names = tuple(column.name for side in state.sides for column in side.off_map)
            meaning += f" Only rows near location {view.selected + 1} in {listed(names)} count."
        self.parts |= {
            "frame": {"x": _axis(rulers[0]), "y": _axis(rulers[1])},
            "image": _image(colours, [not ruler.has_slots for ruler in rulers]),
            "legend": scale.legend(meaning, found.noise),
            "dots": np.column_stack(dots).astype("<f4").tobytes(),
        }

    def _places(self, state: State) -> Floats:
        """J × 2."""
        sides = zip(self._training.rulers(state), state.sides, strict=True)
        return np.column_stack([ruler.place(side.values) for ruler, side in sides])

    def _handle(self, state: State, j: int) -> dict[str, Any]:
        reach, words, places = [], [], []
        for side, ruler in zip(state.sides, self._training.rulers(state), strict=True):
            value = side.values[j]
            if ruler.column.is_category:
                reach += [0.5 / len(ruler.places)] * 2
            else:
                low, high = value - side.width, value + side.width
                ends = np.diff(ruler.place(np.array([low, value, high])))
                # At the map's edge the footprint runs on, out of sight.
                outside = low < ruler.numbers[0], high > ruler.numbers[-1]
                reach += np.where(outside, ends.max(), ends).tolist()
            words.append(f"{ruler.column.name} {ruler.column.format(value, side.width / 10)}")
            places.append(float(ruler.place(value)))
        return {"x": places[0], "y": places[1], "reach": reach, "text": ", ".join(words)}


def _axis(ruler: Ruler) -> dict[str, Any]:
    places, labels = ruler.ticks(most=LABEL_CHARACTERS)
    ticks = list(zip(places.tolist(), labels, ruler.ticks(most=1000)[1], strict=True))
    return {"title": ruler.title, "ticks": ticks, "slots": len(places) * ruler.has_slots}


def _image(colours: Floats, smooth: list[bool]) -> dict[str, Any]:
    """From x's cells × y's cells × RGBA, from 0 to 1."""
    # A smooth axis beside one of slots: repeat the slots, so that their edges stay sharp.
    for axis in (0, 1):
        if any(smooth) and not smooth[axis]:
            colours = colours.repeat(-(-SHARP_PIXELS // colours.shape[axis]), axis)
    pixels = (255 * colours.transpose(1, 0, 2)[::-1]).round().astype(np.uint8).tobytes()
    width, height, _ = colours.shape
    return {"width": width, "height": height, "smooth": any(smooth), "pixels": pixels}
