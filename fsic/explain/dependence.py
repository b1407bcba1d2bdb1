"""What the leading components saw: a low-rank estimate of the dependence, on a few rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fsic.combine.moments import KernelMoments
from fsic.combine.statistic import CombinedStatistic, Leading
from fsic.features.blocks import Block
from fsic.features.margins import Codes
from fsic.read.sample import Sample
from fsic.read.table import Table
from fsic.residualise.held import Held
from fsic.runtime.arrays import Features, Floats, Indices, on_host
from fsic.search.family import Pattern

#: The most that a ``Dependence`` holds, and the directions that it keeps of each component.
ROWS, COMPONENTS, COLUMNS, RANK = 2048, 6, 128, 4
#: Components whose terms fall below this share of the first one's are left out.
MIN_TERM = 0.15
#: The NFSIC² from which a few rows show a dependence by themselves.
CLEAR = 100
SEARCHED_ROWS = 1024
#: Sensitivities are worked out for up to so many columns, on about so many changed rows.
MAX_CHANGED_COLUMNS, CHANGED_ROWS = 256, 1024


@dataclass(frozen=True, eq=False)
class Dependence:
    #: The leading component's NFSIC², and its largest correlation less what noise gives.
    statistic: float
    correlation: float
    #: Some rows of the columns that matter, most important first.
    sample: Sample
    #: On those rows, a @ b.T estimates p(x, y) / (p(x) p(y)) - 1.
    a: Floats
    b: Floats
    #: Each of those columns' share of the dependence.
    x_shares: Floats
    y_shares: Floats
    #: What is held fixed on those rows, if anything.
    held: Held | None = None
    #: Use ``a`` and ``b`` even if the rows are clear, as a search among many locations must.
    smooth: bool = False
    #: Its leading factors, with the rows that they are on.
    pattern: Pattern | None = None

    @property
    def is_clear(self) -> bool:
        """Whether these few rows show the dependence by themselves, better than ``a`` and ``b``."""
        return not self.smooth and self.correlation**2 * self.sample.n > CLEAR

    def for_search(self) -> Self:
        """In more than two columns, a few rows are too sparse to place locations by."""
        return replace(self, smooth=len(self.x_shares) + len(self.y_shares) > 2)

    def thinned(self) -> Self:
        """On few enough rows to search among many locations."""
        if self.sample.n <= SEARCHED_ROWS:
            return self
        rows = np.arange(0, self.sample.n, -(-self.sample.n // SEARCHED_ROWS))
        sample, held = self.sample.take(rows), self.held and self.held.take(rows)
        return replace(self, sample=sample, held=held, a=self.a[rows], b=self.b[rows])

    def centred(self, kernels: Floats) -> Floats:
        """Kernels × rows, less what is held fixed."""
        return (self.held or Held(self.sample.n)).residuals(kernels)

    def loadings(self, kernels: Floats, factors: Floats) -> Floats:
        """For centred kernels on the rows. x's loadings times y's give the witness there."""
        if self.is_clear:
            return kernels / len(factors) ** 0.5
        return kernels @ factors.astype(kernels.dtype) / len(factors)


class Directions(NamedTuple):
    """One side's singular vectors of a component's cross-covariance."""

    moments: KernelMoments
    block: Block
    #: The block's features × directions: before the kernel's weights, and after.
    vectors: Floats
    mixing: Floats
    singular_values: Floats

    def shares(self, codes: Codes) -> Floats:
        """How much the directions draw on each column."""
        features, width = self.block.features, len(codes.margins)
        if features.is_diffuse and width <= MAX_CHANGED_COLUMNS:
            # How much they change when each column in turn takes another row's value.
            rows = on_host(codes(codes.fit_rows[: max(16, CHANGED_ROWS // width)]))
            changed, columns = np.repeat(rows[None], width + 1, axis=0), np.arange(width)
            changed[columns, :, columns] = np.roll(rows, len(rows) // 2, axis=0).T
            values = features.compute(self.moments.side.batch(changed.reshape(-1, width)))
            values = (values @ self.mixing * self.singular_values).reshape(width + 1, -1)
            shares = ((values[:-1] - values[-1]) ** 2).sum(axis=1)
        else:
            shares = (
                self.vectors**2 @ self.singular_values**2 @ features.loadings[: self.block.width]
            )
        return shares / (shares.sum() or 1.0)


class Component(NamedTuple):
    x: Directions
    y: Directions
    #: The share of it that is not noise.
    signal: float

    @classmethod
    def of(
        cls, statistic: CombinedStatistic, observed: list[Floats], leading: Leading, rank: int = 0
    ) -> Self:
        index, value = leading.components[rank], float(leading.values[rank])
        components, sides = statistic.components, (statistic.x, statistic.y)
        kernels = components.i[index], components.j[index]
        located = [side.side.locate(k) for side, k in zip(sides, kernels, strict=True)]
        u, v = (np.flatnonzero(weights) for _, weights in located)
        roots = np.sqrt(located[0][1][u])[:, None], np.sqrt(located[1][1][v])[:, None]
        products = observed[components.span_of(index)][0][u[:, None], v]
        left, singular_values, right = _leading_svd(products * roots[0] * roots[1].T / statistic.n)
        found = []
        for k, (used, vectors) in enumerate([(u, left), (v, right)]):
            both = np.zeros((2, located[k][0].width, len(singular_values)), dtype=np.float32)
            both[0, used], both[1, used] = vectors, vectors * roots[k]
            found.append(Directions(sides[k], located[k][0], both[0], both[1], singular_values))
        signal = max(1 - statistic.mean[index] / max(value, 1e-30), 0)
        return cls(found[0], found[1], signal)

    def correlation(self) -> float:
        x, y = (side.moments.deviation(side.block, side.mixing[:, 0]) for side in self[:2])
        return float(min(1.0, self.x.singular_values[0] / max(x * y, 1e-30)) * self.signal**0.5)


class SideRows(NamedTuple):
    """One side of a test, and the rows of it to describe."""

    codes: Codes
    features: Features
    rows: Indices


def dependence_of(
    statistic: CombinedStatistic,
    observed: list[Floats],
    leading: Leading,
    x: SideRows,
    y: SideRows,
) -> Dependence:
    terms = np.exp(leading.logs[:COMPONENTS] - leading.logs[0])
    terms = terms[terms > MIN_TERM] / terms[terms > MIN_TERM].sum()
    components = [Component.of(statistic, observed, leading, k) for k in range(len(terms))]
    x_parts, y_parts = [c.x for c in components], [c.y for c in components]
    a, b = _values(x, x_parts), _values(y, y_parts)
    trust = terms * [max(component.signal, 1e-6) for component in components]
    a *= np.concatenate([part.singular_values * t for part, t in zip(x_parts, trust, strict=True)])
    x_table, x_shares = _columns(x, x_parts, terms)
    y_table, y_shares = _columns(y, y_parts, terms)
    first, few = components[0], Sample(x_table, y_table)
    wider = int(len(y_shares) > len(x_shares))
    pattern = Pattern((x.rows, y.rows), (a[:, 0], b[:, 0]), (x_shares, y_shares), 0, wider, True)
    return Dependence(
        statistic.nfsic(leading),
        first.correlation(),
        few,
        a,
        b,
        x_shares,
        y_shares,
        pattern=pattern,
    )


def pattern_dependence(pattern: Pattern, n: int, x: SideRows, y: SideRows) -> Dependence:
    """The same for what a search found among n rows."""
    f, g = ((values - values.mean()) / (values.std() or 1.0) for values in pattern.features)
    r = float(np.clip(f @ g / len(f), -1, 1))
    (x_table, x_shares), (y_table, y_shares) = map(_foremost, (x, y), pattern.shares)
    few, a, b = Sample(x_table, y_table), r * f[:, None], g[:, None]
    return Dependence(n * r * r, abs(r), few, a, b, x_shares, y_shares)


def _values(side: SideRows, parts: list[Directions]) -> Floats:
    values = on_host(side.features(side.rows))
    return np.hstack(
        [values[:, part.moments.side.span(part.block)] @ part.mixing for part in parts]
    )


def _columns(side: SideRows, parts: list[Directions], terms: Floats) -> tuple[Table, Floats]:
    """The columns that matter, most important first, and their shares."""
    table = side.codes.table
    if len(table.columns) == 1:
        return table.snapshot(side.rows), np.ones(1)
    return _foremost(side, terms @ np.array([part.shares(side.codes) for part in parts]))


def _foremost(side: SideRows, shares: Floats) -> tuple[Table, Floats]:
    table = side.codes.table
    order = np.argsort(-shares, kind="stable")[:COLUMNS]
    order = order[shares[order] >= 0.1 * min(shares.max(), 4 * shares.mean())]
    kept = table.select(table.columns[j] for j in order).snapshot(side.rows)
    return kept, shares[order] / max(shares.sum(), 1e-300)


def _leading_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The first singular vectors, as columns, and values. Large matrices get subspace iteration."""
    if min(matrix.shape) <= 32:
        left, values, right = np.linalg.svd(matrix.astype(float), full_matrices=False)
        return left[:, :RANK], values[:RANK], right[:RANK].T
    span = matrix[:, np.argsort(-(matrix**2).sum(axis=0))[: 4 * RANK]].astype(float)
    for _ in range(3):
        span = np.linalg.qr(matrix @ (matrix.T @ span))[0]
    left, values, right = _leading_svd(span.T @ matrix)
    return span @ left, values, right
