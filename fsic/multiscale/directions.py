"""A member's cross-covariance, as pairs of directions among the features of x and of y."""

from typing import NamedTuple, Self

import numpy as np

from fsic.multiscale.codes import Codes
from fsic.multiscale.scan import Observation, Scan
from fsic.multiscale.spread import Spread
from fsic.multiscale.views import Run
from fsic.runtime.arrays import Floats, Indices, on_host

RANK = 4
#: Matrices up to this size get a full SVD.
SMALL = 32
#: Sensitivities are worked out for up to so many columns, on about so many changed rows.
MOST_CHANGED_COLUMNS, CHANGED_ROWS = 256, 1024


class Directions(NamedTuple):
    """Combinations of the features of one view."""

    spread: Spread
    run: Run
    #: Features × directions: before the view's weights, and after.
    vectors: Floats
    mixing: Floats
    #: The covariance of each direction with its partner on the other side.
    strengths: Floats

    def on(self, features: Floats) -> Floats:
        """The directions' values, from all of the side's features."""
        return features[:, self.run.features] @ self.mixing

    def shares(self, codes: Codes) -> Floats:
        """How much the directions draw on each column."""
        source = self.run.bank.source
        if source.is_diffuse and len(codes.margins) <= MOST_CHANGED_COLUMNS:
            shares = self._sensitivities(codes)
        else:
            shares = (self.vectors**2 @ self.strengths**2) @ source.reach[: len(self.vectors)]
        return shares / (shares.sum() or 1.0)

    def _sensitivities(self, codes: Codes) -> Floats:
        """How much the directions change when each column in turn takes another row's value."""
        width, scores = len(codes.margins), self.spread.views.side.scores
        assert scores is not None
        rows = on_host(codes(codes.canonical_rows[: max(16, CHANGED_ROWS // width)]))
        changed, columns = np.repeat(rows[None], width + 1, axis=0), np.arange(width)
        changed[columns, :, columns] = np.roll(rows, len(rows) // 2, axis=0).T[:width]
        changed = changed.reshape(-1, rows.shape[1])
        values = self.run.bank.source.compute(changed, scores.compute(changed, None))
        values = (values @ self.mixing * self.strengths).reshape(width + 1, -1)
        return ((values[:-1] - values[-1]) ** 2).sum(axis=1)


class Member(NamedTuple):
    x: Directions
    y: Directions
    statistic: float
    #: The share of its NFSIC² that noise does not explain.
    signal: float

    @classmethod
    def of(cls, scan: Scan, seen: Observation, rank: int = 0) -> Self:
        """The member at this place among the leaders."""
        evidence, members = scan.evidence, scan.evidence.members
        member, value = seen.leaders.members[rank], float(seen.leaders.values[rank])
        x, y = _View.of(evidence.x, members.i[member]), _View.of(evidence.y, members.j[member])
        products = seen.products[members.block_of(member)][0][x.used[:, None], y.used]
        left, strengths, right = _leading_singular(products * x.roots * y.roots.T / evidence.n)
        signal = max(1 - evidence.mean[member] / max(value, 1e-30), 0)
        if scan.design.blocks is not None:
            value /= x.variance * y.variance  # centring within blocks has shrunk the features
        return cls(x.along(left, strengths), y.along(right, strengths), value, signal)

    def effect_size(self) -> float:
        x, y = (side.spread.deviation(side.run, side.mixing[:, 0]) for side in (self.x, self.y))
        return float(min(1.0, self.x.strengths[0] / max(x * y, 1e-30)) * self.signal**0.5)


class _View(NamedTuple):
    spread: Spread
    run: Run
    #: The features that it weighs, the roots of their weights, and their mean variance.
    used: Indices
    roots: Floats
    variance: float

    @classmethod
    def of(cls, spread: Spread, view: int) -> Self:
        run = spread.views.run_of(view)
        weights = run.weights_of(view)
        used, variance = np.flatnonzero(weights), spread.moments.mean[view] / weights.sum()
        return cls(spread, run, used, np.sqrt(weights[used])[:, None], max(variance, 1e-30))

    def along(self, vectors: Floats, strengths: Floats) -> Directions:
        both = np.zeros((2, self.run.bank.width, len(strengths)), dtype=np.float32)
        both[0, self.used], both[1, self.used] = vectors, vectors * self.roots
        return Directions(self.spread, self.run, both[0], both[1], strengths)


def _leading_singular(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The first singular vectors, as columns, and values."""
    if min(matrix.shape) <= SMALL:
        left, values, right = np.linalg.svd(matrix.astype(float), full_matrices=False)
        return left[:, :RANK], values[:RANK], right[:RANK].T
    span = matrix[:, np.argsort(-(matrix**2).sum(axis=0))[: 4 * RANK]].astype(float)
    for _ in range(3):
        span = np.linalg.qr(matrix @ (matrix.T @ span))[0]
    left, values, right = _leading_singular(span.T @ matrix)
    return span @ left, values, right
