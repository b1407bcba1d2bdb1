"""The scales on which columns enter the regressions."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from fsic.read.table import Table
from fsic.runtime.arrays import Floats, Rows

#: One column on some rows. Integers are the codes of a category, and floats are numbers.
Values: TypeAlias = NDArray[Any]
Columns: TypeAlias = Sequence[Values]

#: The quantiles between which normal scores are interpolated. They crowd towards the tails.
QUANTILES = np.sin(np.linspace(0, np.pi / 2, 13)) ** 2
#: The widths that Johnson's curve may have, relative to a number's spread.
WIDTHS = 3.0 ** np.arange(-6, 2)
MAX_KURTOSIS, MAX_SKEWNESS = 4.5, 0.3
#: A number is tied if one value has this share of the rows, and all but binary with this share.
TIED, NEARLY_CONSTANT = 0.1, 0.8
#: So many of the levels of a column of x or y are told apart.
MAX_LEVELS = 16


class Data(NamedTuple):
    x: Columns
    y: Columns
    z: Columns

    @property
    def n(self) -> int:
        return len(self.x[0])

    def take(self, rows: Rows) -> "Data":
        return Data._make([values[rows] for values in columns] for columns in self)


def columns_of(table: Table) -> list[Values]:
    pairs = zip(table.is_category, table.host_numbers().T, strict=True)
    return [np.array(values, int if is_code else float) for is_code, values in pairs]


def is_category(values: Values) -> bool:
    return values.dtype.kind == "i"


def clipped(values: Floats, limit: Floats | float) -> Floats:
    return np.minimum(np.maximum(values, -limit), limit)  # np.clip takes thrice as long to start


def standardised(functions: Floats) -> Floats:
    n = functions.shape[1]
    centred = functions - functions.sum(axis=1, keepdims=True) / n
    return np.asarray(centred / np.sqrt(np.vecdot(centred, centred) / n + 1e-30)[:, None], "f")


class Scale:
    """Smooth transforms of a number. Exact ranks are rough, in a way that x and y would share."""

    def __init__(self, values: Values) -> None:
        ordered, n = np.sort(values), len(values)
        size = float(max(-ordered[0], ordered[-1])) or 1.0  # so that no square overflows
        centred = ordered / np.float64(size)
        centred -= (mean := float(centred.sum()) / n)
        squares = centred * centred
        variance = float(squares.sum()) / n or 1.0
        self.mean, self.sd = size * mean, size * variance**0.5
        self.has_long_tails = bool(squares @ squares > MAX_KURTOSIS * n * variance**2)
        self.is_skewed = bool(abs(squares @ centred) > MAX_SKEWNESS * n * variance**1.5)
        self.n_distinct = 1 + np.count_nonzero(ordered[1:] != ordered[:-1])
        self.knots = np.array(sorted(set(ordered[(QUANTILES * (n - 1)).astype(int)].tolist())))
        first, last = ordered.searchsorted(self.knots), ordered.searchsorted(self.knots, "right")
        self.scores, commonest = ndtri((first + last) / (2 * n)), (last - first).argmax()
        self.mode, self.mode_share = self.knots[commonest], (last - first)[commonest] / n

    @property
    def is_tied(self) -> bool:
        return bool(self.mode_share > TIED)

    def standard(self, values: Values) -> Floats:
        return ((values - self.mean) / self.sd).astype(np.float32, copy=False)

    def normal_scores(self, values: Values) -> Floats:
        return np.interp(values, self.knots, self.scores).astype(np.float32)

    def normalised(self, values: Values) -> Floats:
        """Near the normal scores, but without their kinks, which a tight fit would show."""
        if self.is_tied:  # no smooth curve follows the scores across a tie
            return self.normal_scores(values)
        a, b, centre, width = self._johnson
        ratios = clipped((values - centre) / width, 1e30).astype(np.float32)
        return clipped(a + b * np.arcsinh(ratios), 5)

    @cached_property
    def _johnson(self) -> tuple[float, float, float, float]:
        """Johnson's (1949) curve a + b asinh((value - centre) / width), by a search on a grid."""
        middle = self.knots[len(self.knots) // 2]
        spread = np.sort(np.abs(self.knots - middle))[len(self.knots) // 2] or 1.0
        centres = np.array([0, self.knots[0], middle] * len(WIDTHS))
        widths = spread * WIDTHS.repeat(3)
        curves = np.arcsinh((self.knots - centres[:, None]) / widths[:, None])
        best = (standardised(curves) @ self.scores).argmax()
        b = self.scores.std() / (curves[best].std() + 1e-12)
        a = self.scores.mean() - b * curves[best].mean()
        return float(a), float(b), float(centres[best]), float(widths[best])


class Outcome:
    """A column of x or y. Its *responses* are one number, or the indicators of its levels."""

    def __init__(self, values: Values) -> None:
        self.scale = scale = Scale(values)
        is_binary = scale.n_distinct <= 2 or scale.mode_share > NEARLY_CONSTANT
        self.is_discrete = is_category(values) or is_binary
        self.levels = None
        if is_category(values) and scale.n_distinct > 2:
            by_count = np.argsort(-np.bincount(values), kind="stable")
            self.levels = by_count[: min(MAX_LEVELS, scale.n_distinct)]
        #: The model changes this if z predicts the number better on the other scale.
        self.is_normalised = scale.has_long_tails

    def responses(self, values: Values) -> Floats:
        if self.levels is not None:
            return np.asarray(values == self.levels[:, None], np.float32)
        if self.is_discrete:
            # Beside its commonest value, a number's others count for more as they grow.
            others = self.scale.knots[self.scale.knots != self.scale.mode].tolist() or [0]
            sizes = np.interp(values, others, np.linspace(1, 0.4, len(others))[::-1])
            return np.asarray((values != self.scale.mode) * sizes, np.float32)[None]
        return self.on_scale(values, self.is_normalised)[None]

    def on_scale(self, values: Values, normalised: bool) -> Floats:
        return self.scale.normalised(values) if normalised else self.scale.standard(values)

    def in_units(self, response: Floats) -> Floats:
        """The number that has this response."""
        scale = self.scale
        if self.is_normalised:
            return np.interp(response, scale.normalised(scale.knots), scale.knots)
        return scale.mean + scale.sd * response.astype(float)


def responses_of(outcomes: Sequence[Outcome], columns: Columns) -> Floats:
    return np.vstack([o.responses(values) for o, values in zip(outcomes, columns, strict=True)])
