"""An explorer's work so far: its state, the edits that led there, and any ascent."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from fsic.read.table import Column
from fsic.widgets.explorer import edits
from fsic.widgets.explorer.climb import Climb
from fsic.widgets.explorer.halves import Halves
from fsic.widgets.explorer.state import State
from fsic.widgets.explorer.training import Training


class Session:
    def __init__(self, halves: Halves, held: Any, count: int, kernel: str) -> None:
        self.halves = halves
        self._trainings = cache(lambda held: Training(halves.training(held), held, count, kernel))
        self.begin(self._trainings(halves.checked(held)).start)

    @property
    def training(self) -> Training:
        return self._trainings(self.state.held)

    @property
    def is_climbing(self) -> bool:
        return self.climb is not None and not self.climb.is_done

    @property
    def can_undo(self) -> bool:
        return len(self._history) > 1

    def begin(self, state: State) -> None:
        #: During a drag or an ascent, the state is ahead of the last finished edit.
        self.state = self.start = state
        self._history, self.edits = [state], 0
        #: The state under each set of held columns since its last edit, to go back exactly.
        self._twins: dict[tuple[str, ...], State] = {}
        #: The ascent that is running, or that led to the state.
        self.climb: Climb | None = None

    def commit(self, state: State) -> None:
        """Finish an edit. One that changes nothing is none."""
        if not state.is_like(self._history[-1]):
            self._history.append(state)
            self.edits, self.climb = self.edits + 1, None
        self.state = self._history[-1] = state

    def undo(self) -> None:
        if self.can_undo:
            self._history.pop()
            self.state, self.edits, self.climb = self._history[-1], self.edits + 1, None

    def show(self, side: int, name: str) -> None:
        """Put a column on the map. Showing the last one again takes that back, so it is no edit."""
        choices = self._choices(side)
        if name not in choices:
            raise ValueError(f"{'xy'[side]} has no column {name!r} that the map can show.")
        self.state = edits.showing(self.training, self.state, side, choices[name])
        self._history[-1], self.climb = self.state, None

    def toggle(self, name: str) -> None:
        side = self.halves.columns[name][0]
        self.commit(edits.toggled(self.training, self.state, side, self._choices(side)[name]))

    def hold(self, names: Iterable[str]) -> None:
        held, state = self.halves.checked(names), self.state
        if not self._twins.get(state.held, self.start).is_like(state):
            self._twins = {}
        self._twins[state.held] = state
        if held not in self._twins or _shown(self._twins[held]) != _shown(state):
            self._twins[held] = edits.carried(self.training, self._trainings(held), state)
        self.commit(self._twins[held])

    def regularise(self, gamma: float) -> None:
        self.commit(replace(self.state, gamma=gamma))

    def start_climb(self, steps: int) -> None:
        self.climb = Climb(self.training, self.state, steps)

    def step(self) -> None:
        if self.climb and self.is_climbing:
            self.state = self.climb.step()
            if self.climb.is_done:
                self._finish(self.climb)

    def stop(self) -> None:
        if self.climb and self.is_climbing:
            self._finish(self.climb)

    def _finish(self, climb: Climb) -> None:
        climb.stop()
        self.commit(climb.best)
        self.climb = climb

    def _choices(self, side: int) -> dict[str, Column]:
        return {self.halves.name(side, column): column for column in self.training.choices[side]}


def _shown(state: State) -> list[int]:
    return [side.column.position for side in state.sides]
