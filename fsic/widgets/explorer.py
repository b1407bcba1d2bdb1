"""The explorer: drag test locations over the training rows, then test on the others."""

import threading
from collections.abc import Callable
from functools import partial
from html import escape
from itertools import islice
from typing import Any

import ipywidgets as ui
import numpy as np
import traitlets

from fsic.engine.result import Result
from fsic.engine.study import Options, Period, study_of
from fsic.explain.ascent import ascend
from fsic.locations.basis import KERNELS
from fsic.locations.binding import unbind
from fsic.locations.locations import Locations
from fsic.methods.optimized import split
from fsic.runtime.arrays import Seed
from fsic.runtime.checks import check_choice, check_count, check_fraction, check_nonnegative
from fsic.runtime.workers import Workers
from fsic.widgets import captions, edits
from fsic.widgets.canvas import Canvas
from fsic.widgets.controls import Controls, close_all
from fsic.widgets.looks import Looks
from fsic.widgets.painter import Painter
from fsic.widgets.state import MAX_LOCATIONS, State
from fsic.widgets.training import SURFACES, Training

STEPS, RATE, FRAME_SECONDS = 60, 0.06, 0.03


class Explorer(ui.HBox):
    """Tune test locations by hand, in Jupyter.

    Dragging is fitting, so the map and the score use training rows only. `test` uses the others.

    Parameters
    ----------
    x, y, kernel, train_fraction, n_resamples, strata, groups, serial, lags, period, nan_policy, rng
        As for `fsic.nfsic_test`, as are ``workers`` and ``progress``.
    locations, n_locations, gamma
        The state to open in. By default: one location, where the training rows show most.
    screened_pvalue
        If a screen of all rows picked this pair, its adjusted p-value, which `test` then reports.

    Attributes
    ----------
    locations, gamma, selected, surface
        Traits to read, set and observe. ``surface`` is "witness", "nfsic", "together", "joint",
        "product" or "variance".
    score, result, stale, looks, edits, optimizing
        Traits to read and observe: NFSIC² on the training rows, the last test, whether an edit has
        outdated it, the numbers of tests and of finished edits, and whether the ascent is running.

    Examples
    --------
    >>> import fsic
    >>> explorer = fsic.widgets.Explorer(*fsic.datasets.sinusoid(500, rng=0), rng=0)
    >>> explorer.test().pvalue < 0.05
    True
    """

    locations = traitlets.Instance(Locations)
    gamma = traitlets.Float(min=0)
    selected = traitlets.Int(min=0)
    surface = traitlets.Enum(list(SURFACES), "witness")
    score = traitlets.Float(read_only=True)
    result = traitlets.Instance(Result, allow_none=True, read_only=True)
    stale = traitlets.Bool(read_only=True)
    looks = traitlets.Int(read_only=True)
    edits = traitlets.Int(read_only=True)
    optimizing = traitlets.Bool(read_only=True)

    def __init__(
        self,
        x: Any,
        y: Any,
        *,
        locations: Locations | None = None,
        n_locations: int = 1,
        gamma: float | None = None,
        kernel: str = "gaussian",
        train_fraction: float = 0.5,
        screened_pvalue: float | None = None,
        n_resamples: int | None = None,
        strata: Any = None,
        groups: Any = None,
        serial: bool = False,
        lags: int = 0,
        period: Period = None,
        nan_policy: str = "raise",
        rng: Seed = None,
        workers: int | None = None,
        progress: bool = False,
    ) -> None:
        check_choice("kernel", kernel, KERNELS)
        check_count("n_locations", n_locations, most=MAX_LOCATIONS)
        options = Options.among(locals())
        with study_of(x, y, options) as self._study:
            training, held_out = split(
                self._study, check_fraction("train_fraction", train_fraction)
            )
        self._training = Training(training, n_locations, kernel)
        self._n_held_out = held_out.sample.n
        self._looks = Looks(self._study, held_out, self._training.lag, screened_pvalue)
        self._own = {"train_fraction": train_fraction, "screened_pvalue": screened_pvalue}
        self._state = self._training.start
        if locations is not None:
            self._state = edits.placed(self._training, self._state, locations)
        if gamma is not None:
            self._state = self._state.with_gamma(check_nonnegative("gamma", gamma))
        #: Finished edits, oldest first. During a drag or an ascent, the state is ahead of the last.
        self._history = [self._state]
        self._trace: list[float] = []
        #: The thread that is writing the state into traits and controls, which is no edit.
        self._writer: int | None = None
        self._stop, self._ascent = threading.Event(), threading.Thread()

        self._canvas, self._controls = Canvas(self._on_gesture), Controls(self._training.choices)
        self._painter = Painter(self._training, self._canvas)
        map_layout = ui.Layout(flex="3 1 380px", min_width="0", max_width="680px", display="block")
        children = [ui.Box([self._canvas], layout=map_layout), self._controls.panel]
        super().__init__(children, layout=ui.Layout(flex_flow="row wrap", grid_gap="8px 24px"))
        self.add_class("fsic-explorer")
        self._show(self._state)
        self._connect()

    @property
    def code(self) -> str:
        """Python that opens the explorer in this state, given the same ``x`` and ``y``."""
        return captions.code(self.locations, self.gamma, self._study.options, self._own)

    def optimize(self, steps: int = STEPS) -> Locations:
        """Climb the training score from the current locations, and return the best ones."""
        self.stop()
        self._climb(check_count("steps", steps), pause=0)
        return self.locations

    def stop(self) -> None:
        """Stop the ascent that the Optimise button started."""
        if self._ascent.is_alive() and self._ascent is not threading.current_thread():
            self._stop.set()
            self._ascent.join()
        self._stop.clear()

    def test(self) -> Result:
        """Test the locations on the held-out rows. The p-value allows for every look taken."""
        self.stop()
        result = self._looks.look(self._training.tuned(self._state), self.locations, self.gamma)
        self.set_trait("looks", len(self._looks))
        self.set_trait("result", result)
        self._show(self._state)
        return result

    def undo(self) -> None:
        """Take back the last edit."""
        self.stop()
        if len(self._history) > 1:
            self._history.pop()
            self._settle(self._history[-1])

    def reset(self) -> None:
        """Go back to the opening state. Looks already taken still count."""
        self._edit(lambda _: self._history[0])

    def close(self) -> None:
        if self.comm is not None:
            self.stop()
            close_all(self)
        super().close()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return super()._repr_mimebundle_(**options) | {
            "text/plain": f"fsic explorer\n{self.locations}",
            "image/png": self._painter.picture(self._state, self.surface),
        }

    def _connect(self) -> None:
        controls, training = self._controls, self._training

        def on_change(owner: Any, name: str, action: Callable[[Any], None]) -> None:
            def observer(change: dict[str, Any]) -> None:
                if self._writer != threading.get_ident():
                    action(change["new"])

            owner.observe(observer, name)

        def edit_on(owner: Any, name: str, edit: Callable[[State, Any], State]) -> None:
            on_change(owner, name, lambda value: self._edit(lambda state: edit(state, value)))

        def counted(state: State, count: int) -> State:
            return edits.counted(training, state, count, self.selected)

        def showing(side: int, state: State, column: Any) -> State:
            return edits.showing(training, side, state, column, controls.keep.value)

        edit_on(self, "locations", partial(edits.placed, training))
        edit_on(self, "gamma", State.with_gamma)
        edit_on(controls.gamma, "value", State.with_gamma)
        edit_on(controls.count, "value", counted)
        for side in (0, 1):
            edit_on(controls.widths[side], "value", partial(edits.widened, training, side))
            edit_on(controls.pickers[side], "value", partial(showing, side))
        for name in ("selected", "surface"):
            on_change(self, name, self._redraw)
        on_change(controls.surface, "value", partial(setattr, self, "surface"))
        controls.optimise.on_click(lambda _: self._toggle_ascent())
        controls.undo.on_click(lambda _: self.undo())
        controls.reset.on_click(lambda _: self.reset())
        controls.test.on_click(lambda _: self.test())

    @traitlets.validate("locations")
    def _check_locations(self, proposal: Any) -> Any:
        edits.placed(self._training, self._state, proposal["value"])
        return proposal["value"]

    def _on_gesture(self, gesture: dict[str, Any]) -> None:
        self.stop()
        state, kind = self._state, gesture["type"]
        index = min(gesture.get("index", self.selected), len(state) - 1)
        across, up = self._training.rulers(state)
        v, w = float(across.number(gesture.get("x", 0))), float(up.number(gesture.get("y", 0)))
        if kind == "select":
            self.selected = index
        elif kind == "drag":
            self._show(state.moved(index, v, w), index)
        elif kind == "drop":
            self._edit(lambda state: state.moved(index, v, w), index)
        elif kind == "add" and len(state) < MAX_LOCATIONS:
            self._edit(lambda state: state.adding(index, v, w), len(state))
        elif kind == "delete" and len(state) > 1:
            self._edit(lambda state: state.without(index))

    def _redraw(self, _: object) -> None:
        self.stop()
        self._show(self._state)

    def _edit(self, change: Callable[[State], State], selected: int | None = None) -> None:
        self.stop()
        self._history.append(change(self._state))
        self._settle(self._history[-1], selected)

    def _settle(self, state: State, selected: int | None = None, paths: Any = ()) -> None:
        self._canvas.paths = list(paths)
        self._trace = self._trace if len(paths) else []
        self._show(state, selected)
        self.set_trait("edits", self.edits + 1)

    def _toggle_ascent(self) -> None:
        if self.optimizing:
            self.stop()
            return
        self._ascent = threading.Thread(None, self._climb, "fsic-ascent", (STEPS, FRAME_SECONDS))
        self._ascent.start()

    def _climb(self, steps: int, pause: float) -> None:
        best = start = self._state
        path = ascend(
            self._training.sample,
            self._training.held.residuals,
            start.x.basis,
            start.y.basis,
            start.gamma,
            RATE,
        )
        self._trace, trail = [], []
        self.set_trait("optimizing", True)
        try:
            with Workers(1):
                for x, y, score in islice(path, steps + 1):
                    state = start.with_bases(x, y)
                    best = state if score > max(self._trace, default=np.inf) else best
                    self._trace.append(score)
                    trail.append(self._painter.places(state))
                    if pause:
                        self._canvas.paths = np.stack(trail, axis=1).round(4).tolist()
                        self._show(state, with_surface=len(trail) % 10 == 0)
                    if self._stop.wait(pause):
                        break
        finally:
            self.set_trait("optimizing", False)
            self._history.append(best)
            self._settle(best, paths=np.stack(trail, axis=1).round(4).tolist() if trail else ())

    def _show(self, state: State, selected: int | None = None, with_surface: bool = True) -> None:
        """Make ``state`` current, in the traits, on the map and in the controls."""
        self._state, controls, training = state, self._controls, self._training
        with self._canvas.hold_sync():
            self._writer = threading.get_ident()
            try:
                self.selected = min(self.selected if selected is None else selected, len(state) - 1)
                self.gamma = state.gamma
                self.set_trait("score", training.score(state))
                self.locations = unbind(state.x.basis, state.y.basis, training.sample)
                fresh = self._looks.seen(self.locations, state.gamma) is self.result
                self.set_trait("stale", self.result is not None and not fresh)
                self._painter.paint(state, self.selected, self.surface, with_surface)
                self._canvas.readout = captions.readout(self.score, self._trace, training)
                controls.show(state, training)
                controls.surface.value = self.surface
                controls.optimise.description = "Stop" if self.optimizing else "Optimise"
                controls.undo.disabled = len(self._history) == 1
                controls.kernel_note.value = captions.kernel_note(state, self.selected, training)
                controls.verdict.value = captions.verdict(self.result, self.stale, self._n_held_out)
                controls.code.value = f'<pre class="fsic-code">{escape(self.code)}</pre>'
            finally:
                self._writer = None
