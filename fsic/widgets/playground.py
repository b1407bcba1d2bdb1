"""The explorer on synthetic problems, beside the null distribution and the power."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import traitlets

from fsic import datasets
from fsic.analyses.power import Power, power
from fsic.methods.nfsic import nfsic_test
from fsic.methods.statistics import nfsic_statistic
from fsic.runtime.arrays import Seed
from fsic.runtime.checks import resolve_seed
from fsic.widgets import pictures
from fsic.widgets.controls import select, slider
from fsic.widgets.explorer import Inset
from fsic.widgets.explorer.source import Call
from fsic.widgets.page import Gesture, Page, Still

TRIALS, RESAMPLES, SHUFFLES = 30, 99, 200
#: Each problem at a difficulty from 1 to 6.
PROBLEMS: dict[str, Callable[[int], "partial[Any]"]] = {
    "Sinusoid": lambda level: partial(datasets.sinusoid, omega=level),
    "Rotation": lambda level: partial(datasets.rotation, angle=np.pi / 4 / 1.8 ** (level - 1)),
    "Gaussian sign": lambda level: partial(datasets.gaussian_sign, dx=level),
    "Independent": lambda level: partial(datasets.independent_gaussians, dx=level, dy=level),
}
SETTINGS = ("problem", "difficulty", "n")


class Playground(Page):
    """Pick a synthetic problem, slide its difficulty and size, and watch the test respond.

    Parameters
    ----------
    rng
        A seed or a NumPy generator, for repeatable samples.

    Attributes
    ----------
    problem, difficulty, n
        Traits to read, set and observe.
    explorer
        The `Explorer` of the current sample.
    power
        The share of fresh samples on which each test rejects, by name. They have half of ``n``
        rows, as many as the explorer's Test uses.

    Examples
    --------
    >>> import fsic
    >>> fsic.widgets.Playground(rng=0).power["Multiscale (default)"]
    1.0
    """

    problem = traitlets.Enum(list(PROBLEMS), "Sinusoid")
    difficulty = traitlets.Int(2, min=1, max=6)
    n = traitlets.Int(1000, min=50, max=4000)
    power = traitlets.Dict(read_only=True)
    explorer: Any = None

    def __init__(self, *, rng: Seed = None) -> None:
        super().__init__()
        self._seed, self._draws, self._is_own = resolve_seed(rng), 0, False
        self._draw_sample()
        self.observe(self._draw_sample, list(SETTINGS))

    def _act(self, gesture: Gesture) -> None:
        if gesture.get("name") in SETTINGS:
            setattr(self, gesture["name"], gesture["value"])
        else:
            self.explorer._act(gesture)

    def _still(self) -> Still:
        setting = f"{self.problem}, at difficulty {self.difficulty}, with {self.n:,} rows"
        return [setting, *self.explorer._still(), self._picture, self._caption]

    def _rest(self) -> None:
        if self._tested != (tested := (self.explorer.locations, self.explorer.gamma)):
            self._tested: tuple[Any, ...] = tested
            self._draw_tests()
        super()._rest()

    def _draw_sample(self, change: dict[str, Any] | None = None) -> None:
        # Every sample is new, so locations that are carried over have not seen its held-out rows.
        self._source, seed = PROBLEMS[self.problem](self.difficulty), [self._seed, self._draws]
        self._draws, self._tested = self._draws + 1, ()
        x, y = self._source(self.n, rng=np.random.default_rng(seed))
        shape = "".join(f"{name}={value!r}, " for name, value in self._source.keywords.items())
        drawn = f"x, y = fsic.datasets.{self._source.func.__name__}({self.n}, {shape}rng={seed})"
        state = self._carried(change["name"], x.shape[1]) if change else {}
        self._half = self.n - round(self.n / 2)
        self._rates = {
            "Random locations": self._rate(locations="random"),
            "Multiscale (default)": self._rate(),
        }
        self._caption = (
            f"Both pictures use fresh samples of {self._half:,} rows, as many as Test holds out. "
            f"The power is from {TRIALS} of them. nfsic_test needs no split, and would use all "
            f"{self.n:,}."
        )
        header = [
            select("problem", "Problem", self.problem, list(PROBLEMS)),
            slider("difficulty", "Difficulty", self.difficulty, f"{self.difficulty}", (1, 6, 1)),
            slider("n", "Rows", self.n, f"{self.n:,}", (50, 4000, 50)),
        ]
        call = Call({"x": "", "y": ""}, before=(drawn,))
        self.explorer = Inset(self, x, y, call, n_locations=3, rng=self._seed, **state)
        self._publish(header=header, **self.explorer._parts)

    def _carried(self, changed: str, columns: int) -> dict[str, Any]:
        """What a new explorer takes over. The user's own locations stay for as long as they fit."""
        old, names = self.explorer, ["surface"]
        self._is_own = changed != "problem" and (old.edits > 0 or self._is_own)
        if (self._is_own or changed == "n") and old.locations.v.shape[1] == columns:
            names += ["locations", "gamma", "held", "across", "up", "selected", "sliced"]
        return {name: getattr(old, name) for name in names} | {"looks": []}

    def _rate(self, **options: Any) -> Power:
        test = partial(nfsic_test, n_resamples=RESAMPLES, **options)
        source, n = self._source, self._half
        return power(source, n, test=test, trials=TRIALS, rng=self._seed, progress=False)

    def _draw_tests(self) -> None:
        (locations, gamma), rng = self._tested, np.random.default_rng([self._seed, 0, 1])
        rates = {"Your locations": self._rate(locations=locations, gamma=gamma)} | self._rates
        x, y = self._source(self._half, rng=rng)
        observed, *null = (
            nfsic_statistic(x, rows, locations, gamma=gamma, workers=1)
            for rows in (y, *(rng.permutation(y) for _ in range(SHUFFLES)))
        )
        self._picture = pictures.of_tests(observed, null, len(locations), rates)
        self._footer = [pictures.address(self._picture), self._caption]
        self.set_trait("power", {name: float(rate.power[0]) for name, rate in rates.items()})
