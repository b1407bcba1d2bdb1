"""The two sides' models, joined for one test; and a store of them, for tests that share a side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from fsic.features.blocks import Kernel
from fsic.residualise.clusters import Clusters
from fsic.residualise.covariates.features import SideFeatures
from fsic.residualise.covariates.model import Model
from fsic.residualise.covariates.scales import Columns, Data, clipped
from fsic.residualise.covariates.terms import Basis, Covariate
from fsic.runtime.arrays import Floats, Indices, Mask

#: So many covariates, with at most so many levels, may modify an effect; and so may each index.
MAX_MODIFIERS, MAX_MODIFIER_LEVELS = 6, 6
#: In standard deviations. An effect that changes sign is then found as well as one that grows.
MAX_MODIFIER = 1.3
#: On what both sides hint at: for each row, on a term; and on radial functions, for interactions.
HINT_PENALTY, RADIAL_PENALTY = 0.03, 0.1
MODIFIED = ("stratum", "each")
#: A store keeps the bases of z, and the sides' features, of so many rows in all.
KEPT_BASIS_ROWS, KEPT_SIDE_ROWS = 2**15, 2**20
#: A basis gathers the terms of every side that it serves, so the bases go once one has so many.
MAX_KEPT_TERMS = 400


class Expansion(NamedTuple):
    """Some rows, ready for the last regression."""

    design: Floats
    #: Those of x, and of y.
    features: Sequence[Floats]
    modifiers: Floats


class ModelFeatures:
    """Both sides' features, and the terms that either side needs."""

    def __init__(self, basis: Basis, sides: Sequence[SideFeatures]) -> None:
        self.sides, self.covariates, self.n = sides, basis.covariates, basis.n
        x, y = self.models = [side.model for side in sides]
        shared = x.penalties.keys() & y.penalties.keys()
        self.terms = x.penalties | y.penalties
        self.terms |= {term: min(x.penalties[term], y.penalties[term]) for term in shared}
        for term in (term for key, term in x.hints.items() if key in y.hints):
            self.terms[term] = min(self.terms.get(term, np.inf), HINT_PENALTY * self.n)
        if len(columns := sorted(x.interacting & y.interacting)) > 1:
            self.terms[basis.radial_term(columns)] = RADIAL_PENALTY
        #: The penalty on each function of the design.
        self.penalties = np.array([*self.terms.values()]).repeat(basis.sizes(self.terms))

        busiest = [self.covariates[j] for j in np.argsort(-x.usage - y.usage, kind="stable")]
        lines = [c.lines[-1] for c in busiest if not c.is_line]
        lines = [term for term in lines if len(basis[term]) <= MAX_MODIFIER_LEVELS][:MAX_MODIFIERS]
        lines += [index.lines[-1] for index in x.indices[:1] + y.indices[:1]]
        self._modifiers = list(dict.fromkeys(lines))
        values = self._raw_modifiers(basis)
        self._centres = values.sum(axis=1, keepdims=True) / self.n
        self._widths = np.linalg.norm(values - self._centres, axis=1, keepdims=True) / self.n**0.5
        # A product has room for one modifier, so only one side needs them.
        first, second = (side.modifiable for side in sides)
        #: The responses of x, and of y, whose residuals are multiplied by each modifier.
        self.modified = first, second[: 0 if len(first) else None]

    def __call__(self, data: Data) -> Expansion:
        basis = self.basis(data.z)
        return self.expansion(basis, [side(basis, data[k]) for k, side in enumerate(self.sides)])

    def basis(self, z: Columns) -> Basis:
        return Basis(self.covariates, z)

    def expansion(self, basis: Basis, features: Sequence[Floats]) -> Expansion:
        modifiers = (self._raw_modifiers(basis) - self._centres) / (self._widths + 1e-9)
        return Expansion(basis.stack(self.terms), features, clipped(modifiers, MAX_MODIFIER))

    def columns(self, side: int) -> Indices:
        """Each feature's column. The modified effects come last."""
        own = self.sides[side].columns
        return np.concatenate([own, own[self.modified[side]].repeat(len(self._centres))])

    def is_shape(self, side: int) -> Mask:
        """Which features are squares or waves, whose means follow the spread."""
        places = np.arange(len(self.columns(side)))
        return (places >= len(self.models[side].owners)) & (places < len(self.sides[side].columns))

    def bias_shares(self, side: int) -> Floats:
        """For each feature. The other side's misfit can follow only one contrast of a category."""
        return np.asarray(np.bincount(self.models[side].owners)[self.columns(side)] ** -0.5)

    def kernels(self, side: int, rates: Floats) -> list[list[Kernel]]:
        places = range(len(self.sides[side].columns), len(self.columns(side)))
        return [*self.sides[side].kernels(rates), [Kernel(MODIFIED, j, j + 1) for j in places]]

    def _raw_modifiers(self, basis: Basis) -> Floats:
        return basis.stack(self._modifiers) if self._modifiers else np.empty((0, basis.n), "f")


@dataclass(frozen=True)
class Keyed:
    """Columns that are equal if their values are."""

    key: tuple[tuple[str, bytes], ...]
    columns: Columns = field(compare=False)

    @classmethod
    def of(cls, columns: Columns) -> Self:
        return cls(tuple((values.dtype.kind, values.tobytes()) for values in columns), columns)


class Models:
    """Fits the sides' models, and keeps the latest. Keeping them never changes a result."""

    def __init__(self, n: int) -> None:
        """For tables of about n rows."""
        self._n, self._basis = n, lru_cache(max(KEPT_BASIS_ROWS // n, 1))(_basis)
        self._side = lru_cache(max(KEPT_SIDE_ROWS // n, 2))(partial(_side, self._basis))

    def __call__(
        self, data: Data, n_levels: tuple[int, ...], n_lines: int, groups: Indices | None
    ) -> tuple[ModelFeatures, Expansion]:
        """z has ``n_levels`` in each column, and its last ``n_lines`` enter only as lines."""
        z = Keyed.of(data.z), n_levels, n_lines, Keyed.of([] if groups is None else [groups])
        (x, f), (y, g) = (self._side(Keyed.of(columns), *z) for columns in (data.x, data.y))
        features = ModelFeatures(basis := self._basis(*z), (x, y))
        if len(basis) > MAX_KEPT_TERMS:
            self._basis.cache_clear()
        return features, features.expansion(basis, (f, g))

    def __reduce__(self) -> tuple[Callable[[int], "Models"], tuple[int]]:
        return kept_models, (self._n,)


@lru_cache(maxsize=1)
def kept_models(n: int) -> Models:
    """For callers that can keep nothing between their tests, as in R or in another process."""
    return Models(n)


def _basis(z: Keyed, n_levels: tuple[int, ...], n_lines: int, groups: Keyed) -> Basis:
    first_line = len(z.columns) - n_lines
    covariates = [Covariate(v, j, n_levels[j], j >= first_line) for j, v in enumerate(z.columns)]
    return Basis(covariates, z.columns, *map(Clusters, groups.columns))


def _side(basis_of: Callable[..., Basis], side: Keyed, *z: Any) -> tuple[SideFeatures, Floats]:
    model = Model(basis := basis_of(*z), side.columns)
    errors = model.errors(basis, responses := model.responses(side.columns))
    features = SideFeatures(model, errors)
    return features, features.of_errors(responses, errors)
