"""The functions of z from which a regression is built. A *term* is a tensor product of factors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from fsic.residualise.clusters import Clusters
from fsic.residualise.covariates.scales import Columns, Scale, Values, is_category
from fsic.runtime.arrays import Floats, Indices

#: The first frequency of each octave of cosines, and the frequency after the last.
OCTAVES = ((1, 5), (5, 10), (10, 20), (20, 40), (40, 80), (80, 160))
#: Positions stay this far from 0 and 1, where every cosine is flat.
PADDING = 0.1
MAX_CENTRES = 150

#: A column of z by its number, or an index.
Key: TypeAlias = "int | Index"
Term: TypeAlias = tuple[Any, ...]
INTERCEPT: Term = ()


class Factor(NamedTuple):
    """A few functions of one covariate."""

    column: Key
    kind: Literal["levels", "line", "warped line", "cosines", "above", "below"]
    #: The range of the frequencies or levels. A step has its threshold as ``start``.
    start: float = 0
    stop: int = 1

    @property
    def is_step(self) -> bool:
        return self.kind in ("above", "below")


@dataclass(frozen=True)
class Radial:
    """Gaussian radial basis functions of several covariates. They make a term by themselves."""

    columns: tuple[int, ...]
    scales: Floats = field(compare=False)
    centres: Floats = field(compare=False)
    column, kind, is_step = -1, "radial", False


class Coordinate(NamedTuple):
    """A covariate on some rows: standardised, and as a position from 0 to 1. Or else its codes."""

    values: Values
    positions: Values


class Covariate:
    """A column of z, with its main effects: lines and octaves of cosines, or else its levels."""

    def __init__(self, values: Values, key: Key, n_levels: int = 0, is_line: bool = False) -> None:
        self.key, self.is_line, self.cosines = key, is_line, list[Term]()
        self.scale = scale = None if is_category(values) else Scale(values)
        if scale is None:
            self.lines: list[Term] = [(Factor(key, "levels", 0, n_levels),)]
            return
        # Long tails would leave the cosines no resolution where most rows are.
        self._is_warped = scale.n_distinct > 2 and scale.has_long_tails and not is_line
        knots = (scale.normalised if self._is_warped else scale.standard)(scale.knots)
        self._low = float(knots[0])
        self._slope = (1 - 2 * PADDING) / (float(knots[-1]) - self._low or 1.0)
        self.lines = [(Factor(key, "line"),), (Factor(key, "warped line"),)][: 1 + self._is_warped]
        limit = 0 if is_line else min(2.1 * len(values) ** 0.5, 1.5 * (scale.n_distinct - 2))
        self.cosines = [(Factor(key, "cosines", *band),) for band in OCTAVES if band[0] < limit]

    def __call__(self, values: Values) -> Coordinate:
        if self.scale is None:
            return Coordinate(values, values)
        standard = self.scale.standard(values)
        warped = self.scale.normalised(values) if self._is_warped else standard
        return Coordinate(standard, (warped - self._low) * self._slope + PADDING)


class Predictor(NamedTuple):
    """Fitted functions of z."""

    terms: list[Term]
    coefficients: Floats

    def __call__(self, basis: "Basis") -> Floats:
        return self.coefficients @ basis.stack(self.terms)


class Index(Covariate):
    """A fitted function of z that serves as one more covariate.

    As in projection pursuit, it turns a pattern that lies oblique to z into a main effect.
    """

    def __init__(self, predictor: Predictor, basis: "Basis") -> None:
        self.predictor = predictor
        super().__init__(values := predictor(basis), self)
        basis.coordinates[self] = self(values)


class Basis(dict[Term, Floats]):
    """Each term's functions on some rows, computed when first asked for."""

    def __init__(
        self, covariates: Sequence[Covariate], z: Columns, clusters: Clusters | None = None
    ) -> None:
        self.covariates, self.n, self.clusters = covariates, len(z[0]), clusters
        self._clustering: dict[Term, float] = {}
        self.coordinates = {c.key: c(values) for c, values in zip(covariates, z, strict=True)}
        self._sorted: dict[Key, tuple[Indices, Values]] = {}
        self[INTERCEPT] = np.ones((1, self.n), np.float32)

    def __missing__(self, term: Term) -> Floats:
        if len(term) > 1:
            self[term] = (self[term[:-1]][:, None] * self[term[-1:]]).reshape(-1, self.n)
        else:
            self[term] = self._radial(*term) if term[0].kind == "radial" else self._factor(*term)
        return self[term]

    def coordinate(self, key: Key) -> Coordinate:
        if isinstance(key, Index) and key not in self.coordinates:
            self.coordinates[key] = key(key.predictor(self))
        return self.coordinates[key]

    def sorted(self, key: Key) -> tuple[Indices, Values]:
        """The order that sorts a covariate, and its values in that order."""
        if key not in self._sorted:
            values = self.coordinate(key).values
            self._sorted[key] = (order := values.argsort()), values[order]
        return self._sorted[key]

    def stack(self, terms: Iterable[Term]) -> Floats:
        return np.concatenate([self[term] for term in terms])

    def sizes(self, terms: Iterable[Term]) -> Indices:
        return np.array([len(self[term]) for term in terms])

    def clustering(self, terms: Iterable[Term]) -> Floats:
        """For each term, its functions' mean correlation within subjects."""
        for term in (terms := list(terms)):
            if self.clusters and term not in self._clustering:
                own = self.clusters.correlations(self[term]).mean() if term else 1
                self._clustering[term] = float(own)
        return np.array([self._clustering.get(term, 0) for term in terms])

    def design_effects(self, clustering: Floats, residuals: Floats) -> Floats | float:
        """Without these factors on their noise, terms of a subject's age would learn who it is."""
        if self.clusters is None:
            return 1.0
        own = float(self.clusters.correlations(residuals).mean())
        return self.clusters.design_effects(clustering, own)

    def radial_term(self, columns: Sequence[int]) -> Term:
        """Centred on some of these rows, and about as wide as the gaps between them."""
        points = self._points(columns)
        count = int(min(3 * self.n**0.5, self.n / 4, MAX_CENTRES))
        scales = count ** (1 / len(columns)) / 3 / (points.std(axis=1, keepdims=True) + 1e-9)
        centres = points[:, np.arange(count) * self.n // count] * scales
        return (Radial(tuple(columns), scales, centres.T),)

    def _factor(self, factor: Factor) -> Floats:
        values, positions = self.coordinate(factor.column)
        if factor.kind == "line":
            return values[None]
        if factor.kind == "warped line":
            return 8 * (positions[None] - 0.5)  # with variance about 1
        if factor.kind == "cosines":
            return cosines(positions, factor.start, factor.stop)
        if factor.kind == "levels":
            return np.asarray(values == np.arange(factor.stop)[:, None], np.float32)
        return np.asarray((values > factor.start) == (factor.kind == "above"), np.float32)[None]

    def _radial(self, radial: Radial) -> Floats:
        points = self._points(radial.columns) * radial.scales
        exponents = radial.centres @ points
        exponents -= np.square(points).sum(axis=0) / 2
        exponents -= np.square(radial.centres).sum(axis=1, keepdims=True) / 2
        return bounded_exp(exponents)

    def _points(self, columns: Sequence[int]) -> Floats:
        return np.array([self.coordinates[j].positions - 0.5 for j in columns])


def cosines(positions: Floats, start: float, stop: int) -> Floats:
    return np.cos(np.arange(start, stop, dtype=np.float32)[:, None] * (np.pi * positions))


def bounded_exp(exponents: Floats) -> Floats:
    """In place, and never subnormal: such numbers slow every later product."""
    return np.exp(np.maximum(exponents, -20, out=exponents), out=exponents)


def is_step(term: Term) -> bool:
    return len(term) == 1 and bool(term[0].is_step)


def is_box(term: Term) -> bool:
    """Whether it is the indicator of a box: a product of steps alone."""
    return all(factor.is_step for factor in term)


def is_curved_interaction(term: Term) -> bool:
    is_joint = len(term) > 1 or any(isinstance(f.column, Index) or f.column < 0 for f in term)
    return is_joint and any(factor.kind in ("cosines", "radial") for factor in term)
