"""Tails of sums over the pairings of two sides, as -log p."""

from typing import NamedTuple, Self

import numpy as np

from fsic.combine.statistic import bennett, gamma_log_tail
from fsic.runtime.arrays import Array, Floats, Indices, Mask, column_sums


class Shape(NamedTuple):
    """The moments of some centred features."""

    variance: Floats
    skewness: Floats
    kurtosis: Floats

    @classmethod
    def of(cls, n: int, squares: Floats, cubes: Floats, fourths: Floats) -> Self:
        variance = squares / n + 1e-6  # a design may leave nothing of a feature
        return cls(variance, cubes / n / variance**1.5, fourths / n / variance**2)

    @property
    def coarseness(self) -> Floats:
        """The size of a Poisson variable's steps, if it were as skewed or as heavy-tailed."""
        return np.maximum(np.abs(self.skewness), np.sqrt(np.maximum(self.kurtosis - 3, 0)))

    @property
    def is_normal(self) -> Mask:
        """As the normal scores of a column with few ties are."""
        return (self.coarseness < 0.05) & (self.kurtosis > 2.3)

    def take(self, features: Indices) -> Self:
        return type(self)(*(values[features] for values in self))


def power_sums(features: Array) -> list[Array]:
    """Over the rows, for a ``Shape``."""
    squares = features * features
    return [column_sums(power) for power in (squares, squares * features, squares * squares)]


def normal_log_tail(z: Floats, coarseness: Floats) -> Floats:
    """Two-sided, for a standardised sum whose terms have that size."""
    return gamma_log_tail(bennett(z * z / 2, coarseness), np.asarray(0.5, z.dtype))


def student_log_tail(squares: Floats, df: int) -> Floats:
    """Of a squared correlation with a normal variable, on so many degrees of freedom."""
    halves = -(df - 1) / 2 * np.log1p(-np.minimum(squares, 1 - 1 / (df + 2)))
    return gamma_log_tail(halves, np.asarray(0.5))


def quadratic_log_tail(z: Floats, shape: Floats, coarseness: Floats) -> Floats:
    """One-sided, for a standardised quadratic form as skewed as a gamma of that shape."""
    deviance = bennett(np.maximum(z, 0) ** 2 / 2, coarseness)
    return gamma_log_tail(shape + np.sqrt(2 * deviance * shape), shape)


def correlation_log_tail(squares: Floats, n: int, x: Shape, y: Shape) -> Floats:
    """Of two features' squared correlation. If neither is normal, it may be Poisson's."""
    normal = gamma_log_tail((n - 1) * squares / 2, np.asarray(0.5))
    poisson = bennett(normal, x.coarseness * y.coarseness / n**0.5)
    return np.where(x.is_normal | y.is_normal, student_log_tail(squares, n - 2), poisson)
