"""The explorer: drag test locations over the training rows, then test on the others."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import traitlets

from fsic.engine.options import Options, Period
from fsic.engine.result import Result
from fsic.locations.basis import KERNELS
from fsic.locations.locations import Locations
from fsic.runtime.arrays import Seed
from fsic.runtime.checks import check_choice, check_count, check_fraction, check_nonnegative
from fsic.widgets import pictures
from fsic.widgets.controls import control, words_of
from fsic.widgets.explorer import edits, gestures, panel, regions, source
from fsic.widgets.explorer.climb import STEPS
from fsic.widgets.explorer.halves import GIVEN, Halves
from fsic.widgets.explorer.looks import Looks
from fsic.widgets.explorer.painter import Painter
from fsic.widgets.explorer.session import Session
from fsic.widgets.explorer.state import MAX_LOCATIONS
from fsic.widgets.explorer.surfaces import SURFACES, View
from fsic.widgets.page import Gesture, Page, Still


class Explorer(Page):
    """Tune test locations by hand, in a notebook.

    Dragging is fitting, so the map and the score use training rows only. `test` uses the others.

    Parameters
    ----------
    x, y, kernel, train_fraction, n_resamples, strata, groups, serial, lags, period, given
        As for `fsic.nfsic_test`, as are ``nan_policy``, ``rng``, ``workers`` and ``progress``.
    locations, n_locations, gamma, held, across, up, surface, selected, sliced
        The state to open in. By default: one location, where the training rows show most, with
        all of ``given`` held fixed.
    looks
        The looks taken so far, as `code` lists them. Without it, ``locations`` count as having
        seen the held-out rows. Pass ``[]`` for locations that owe nothing to these rows.
    screened_pvalue
        If a screen of all rows picked this pair, its adjusted p-value, which `test` then reports.

    Attributes
    ----------
    locations, gamma, held
        Traits to read, set and observe, which say what is tested. ``held`` names the columns of
        ``given``, x or y that are held fixed.
    across, up, surface, selected, sliced
        Traits that say how it is shown. ``across`` and ``up`` name the map's columns. ``surface``
        is "witness", "nfsic", "together", "joint", "product" or "variance". With ``sliced``, the
        map shows only rows near the selected location in the kernel's other columns.
    score, result, stale, looks, edits, optimizing
        Traits to read and observe: NFSIC² on the training rows; this state's test, or else the
        last one shown, which is then stale; the numbers of tests and of finished edits; and
        whether the ascent is running.

    Examples
    --------
    >>> import fsic
    >>> explorer = fsic.widgets.Explorer(*fsic.datasets.sinusoid(500, rng=0), rng=0)
    >>> explorer.test().pvalue < 0.05
    True
    """

    locations = traitlets.Instance(Locations)
    gamma = traitlets.Float(min=0)
    held = traitlets.Tuple()
    across = traitlets.CUnicode()
    up = traitlets.CUnicode()
    surface = traitlets.Enum(list(SURFACES), "witness")
    selected = traitlets.Int(min=0)
    sliced = traitlets.Bool()
    score = traitlets.Float(read_only=True)
    result = traitlets.Instance(Result, allow_none=True, read_only=True)
    stale = traitlets.Bool(read_only=True)
    looks = traitlets.Int(read_only=True)
    edits = traitlets.Int(read_only=True)
    optimizing = traitlets.Bool(read_only=True)

    #: While the state is being written into the traits, a change in them is no edit.
    _is_writing = False
    _call: source.Call | None = None
    _compares_samples = False

    def __init__(
        self,
        x: Any,
        y: Any,
        *,
        locations: Locations | None = None,
        n_locations: int = 1,
        gamma: float | None = None,
        held: Iterable[str] | None = None,
        across: str | None = None,
        up: str | None = None,
        surface: str = "witness",
        selected: int = 0,
        sliced: bool = False,
        looks: Iterable[str] | None = None,
        kernel: str = "gaussian",
        train_fraction: float = 0.5,
        screened_pvalue: float | None = None,
        n_resamples: int | None = None,
        strata: Any = None,
        groups: Any = None,
        serial: bool = False,
        lags: int = 0,
        period: Period = None,
        given: Any = None,
        nan_policy: str = "raise",
        rng: Seed = None,
        workers: int | None = None,
        progress: bool = False,
    ) -> None:
        check_choice("kernel", kernel, KERNELS)
        check_choice("surface", surface, SURFACES)
        check_count("n_locations", n_locations, most=MAX_LOCATIONS)
        check_fraction("train_fraction", train_fraction)
        options = Options.among(locals(), compares_samples=self._compares_samples)
        halves = Halves(x, y, options, train_fraction)
        session = Session(
            halves, halves.names(GIVEN) if held is None else held, n_locations, kernel
        )
        self._session, self._painters = session, cache(Painter)
        self._looks = Looks(halves, () if looks is None else looks, screened_pvalue, self._worded)
        self._own = {"train_fraction": train_fraction, "screened_pvalue": screened_pvalue}
        if locations is not None:
            session.commit(edits.placed(session.training, session.state, locations))
            if looks is None:
                self._looks.suspect(session.state)
        if gamma is not None:
            session.regularise(check_nonnegative("gamma", gamma))
        for side, name in enumerate((across, up)):
            if name is not None:
                session.show(side, str(name))
        session.begin(session.state)
        super().__init__()
        self._show(View(surface, check_count("selected", selected, least=0), bool(sliced)))
        self.observe(self._on_trait, ["locations", "gamma", "held", *panel.PICKERS, *View._fields])

    @property
    def code(self) -> str:
        """Python that opens the explorer as it is now, with the looks taken so far."""
        halves, state = self._session.halves, self._session.state
        rows, own = halves.rows, dict[str, Any](self._own)
        data = {"x": source.described(rows.x), "y": source.described(rows.y)}
        own |= {name: getattr(self, name) for name in ("gamma", *View._fields)}
        own |= {
            p: getattr(self, p) for k, p in enumerate(panel.PICKERS) if len(halves.names(k)) > 1
        }
        if state.held or halves.names(GIVEN):
            own["held"] = list(state.held)
        call, looks = self._call or source.Call(data), self._looks.record
        return source.code(call, self.locations, halves.options, rows.others, **own, looks=looks)

    def optimize(self, steps: int = STEPS) -> Locations:
        """Climb the training score from the current locations, and return the best ones."""
        self._session.stop()
        self._session.start_climb(check_count("steps", steps))
        while self._session.is_climbing:
            self._session.step()
        self._show()
        return self.locations

    def stop(self) -> None:
        """Stop the ascent that the Optimise button started."""
        self._session.stop()
        self._show()

    def test(self) -> Result:
        """Test this state on the held-out rows. The p-value allows for every look taken."""
        self._session.stop()
        result = self._looks.look(self._session.training, self._session.state)
        self._show()
        return result

    def undo(self) -> None:
        """Take back the last edit."""
        self._act({"type": "undo"})

    def reset(self) -> None:
        """Go back to the opening state. Looks already taken still count."""
        self._act({"type": "reset"})

    @property
    def _view(self) -> View:
        return View(self.surface, self.selected, self.sliced)

    def _worded(self, result: Result) -> Result:
        return result

    def _act(self, gesture: Gesture) -> None:
        if gesture.get("name") == "test":
            self.test()
        else:
            self._show(gestures.applied(gesture, self._session, self._view))

    def _on_trait(self, change: dict[str, Any]) -> None:
        if self._is_writing:
            return
        session, name, value = self._session, change["name"], change["new"]
        session.stop()
        try:
            if name == "locations":
                session.commit(edits.placed(session.training, session.state, value))
                self._looks.suspect(session.state)
            elif name == "gamma":
                session.regularise(check_nonnegative("gamma", value))
            elif name == "held" and self._own["screened_pvalue"] is not None:
                raise ValueError("A screen picked this pair, so held cannot change. Screen again.")
            elif name == "held":
                session.hold(value)
            elif name in panel.PICKERS:
                session.show(panel.PICKERS.index(name), value)
        finally:  # a value that was refused is taken back
            self._show()

    def _show(self, view: View | None = None) -> None:
        """Bring the traits and the page up to the session's state."""
        session, view = self._session, view or self._view
        halves, training, state = session.halves, session.training, session.state
        view = view._replace(selected=min(view.selected, len(state) - 1))
        # All the locations' score cannot be had from two of their columns.
        drawn = view._replace(
            sliced=state.has_off_map and (view.sliced or view.surface == "together")
        )
        result, painter = self._looks.seen(training, state), self._painters(training)
        painter.paint(state, drawn, session.climb, regions.boxes(result, training, state))
        traits = view._asdict() | {
            "locations": training.locations(state),
            "gamma": state.gamma,
            "held": state.held,
            "across": halves.name(0, state.x.column),
            "up": halves.name(1, state.y.column),
            "score": painter.score,
            "result": result or self.result,
            "stale": result is None and self.result is not None,
            "looks": len(self._looks),
            "optimizing": session.is_climbing,
            "edits": session.edits,
        }
        self._is_writing = True
        try:
            for name, value in traits.items():
                self.set_trait(name, value)
        finally:
            self._is_writing = False
        controls = [
            *panel.choosers(halves, training, state, drawn, self._own["screened_pvalue"] is None),
            *panel.sliders(training, state),
            *panel.notes(halves, training, state, drawn),
            panel.buttons(session.is_climbing, session.can_undo),
            *panel.verdict(self.result, self.stale, halves.n_held_out),
            *regions.lines(result),
            control("code", "code", label="Code for this state", text=self.code),
        ]
        self._parts = painter.parts | {"panel": controls}
        self._publish(**self._parts)

    def _still(self) -> Still:
        return [pictures.of_map(self._parts), *words_of(self._parts["panel"])]


class Inset(Explorer):
    """An explorer that is drawn on another widget's page, for as long as it is its ``explorer``."""

    def __init__(
        self, host: Page, x: Any, y: Any, call: source.Call | None = None, **options: Any
    ) -> None:
        self._host, self._call = host, call
        super().__init__(x, y, **options)

    def _publish(self, **parts: Any) -> None:
        if self._host and self._host.explorer is self:
            self._host._publish(**parts)
