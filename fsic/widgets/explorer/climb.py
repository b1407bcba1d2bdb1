"""The ascent on the training score, one step at a time."""

from dataclasses import replace

import numpy as np

from fsic.explain.ascent import ascend
from fsic.runtime.workers import Workers
from fsic.widgets.explorer.state import State
from fsic.widgets.explorer.training import Training

STEPS, RATE = 60, 0.06


class Climb:
    def __init__(self, training: Training, start: State, steps: int) -> None:
        self._start, self._steps = start, steps
        x, y = start.x.basis, start.y.basis
        self._path = ascend(training.sample, training.held.residuals, x, y, start.gamma, RATE)
        #: The states so far, and their scores. The first is the start.
        self.states: list[State] = []
        self.scores: list[float] = []
        self.step()

    @property
    def is_done(self) -> bool:
        return len(self.states) > self._steps

    @property
    def best(self) -> State:
        return self.states[best] if (best := int(np.nanargmax(self.scores))) else self._start

    def step(self) -> State:
        with Workers(1):
            x, y, score = next(self._path)
        start = self._start
        self.states.append(replace(start, x=start.x.knowing(x), y=start.y.knowing(y)))
        self.scores.append(score)
        return self.states[-1]

    def stop(self) -> None:
        self._steps = 0
