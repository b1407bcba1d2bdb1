"""What the leading members saw: a smoothed estimate of the dependence, on a few rows."""

from dataclasses import dataclass, replace

import numpy as np

from fsic.inputs.axis import Axis
from fsic.inputs.sample import Sample
from fsic.inputs.table import Table
from fsic.multiscale.codes import Codes
from fsic.multiscale.directions import Directions, Member
from fsic.multiscale.scan import Observation, Scan
from fsic.nulls.products import Features
from fsic.runtime.arrays import Floats, Indices, midranks, on_host, subsample

#: The most that a lead holds.
ROWS, MEMBERS, COLUMNS = 2048, 6, 128
SEARCHED_ROWS = 1024
#: Members whose terms fall below this share of the leader's are left out.
LEAST_BELIEF = 0.15
#: The NFSIC² from which a few rows show a dependence by themselves.
CLEAR = 100


@dataclass(frozen=True, eq=False)
class Lead:
    #: The leading member's NFSIC².
    statistic: float
    #: The largest correlation between its view of x and its view of y, less what noise gives.
    effect_size: float
    #: Some rows of the columns that matter, most important first.
    sample: Sample
    #: On those rows, a @ b.T estimates p(x, y) / (p(x) p(y)) - 1.
    a: Floats
    b: Floats
    #: Each of those columns' share of the dependence.
    x_shares: Floats
    y_shares: Floats
    #: Use ``a`` and ``b`` even if the rows are clear, as a search among many locations must.
    smooth: bool = False

    @property
    def is_clear(self) -> bool:
        """Whether these few rows show the dependence by themselves, better than ``a`` and ``b``."""
        return not self.smooth and self.effect_size**2 * self.sample.n > CLEAR

    def for_search(self) -> "Lead":
        """In more than two columns, a few rows are too sparse to place locations by."""
        return replace(self, smooth=len(self.x_shares) + len(self.y_shares) > 2)

    def thinned(self) -> "Lead":
        """On few enough rows to search among many locations."""
        if self.sample.n <= SEARCHED_ROWS:
            return self
        rows = slice(0, self.sample.n, -(-self.sample.n // SEARCHED_ROWS))
        return replace(self, sample=self.sample.take(rows), a=self.a[rows], b=self.b[rows])

    def loadings(self, kernels: Floats, factors: Floats) -> Floats:
        """For centred kernels on the rows. x's loadings times y's give the witness there."""
        if self.is_clear:
            return kernels / len(factors) ** 0.5
        return kernels @ factors.astype(kernels.dtype) / len(factors)


def find_lead(
    scan: Scan, seen: Observation, sample: Sample, rng: np.random.Generator, most: int = ROWS
) -> Lead:
    """``sample`` holds the rows of the scan's features, of which the lead keeps ``most``."""
    beliefs = np.exp(seen.leaders.logs[:MEMBERS] - seen.leaders.logs[0])
    beliefs = beliefs[beliefs > LEAST_BELIEF]
    beliefs /= beliefs.sum()
    members = [Member.of(scan, seen, rank) for rank in range(len(beliefs))]
    rows = max(0, -seen.lag) + subsample(sample.n - abs(seen.lag), most, rng)
    x, y = [member.x for member in members], [member.y for member in members]
    a, b = _values(scan.products.x, rows, x), _values(scan.products.y, rows + seen.lag, y)
    trust = beliefs * [max(member.signal, 1e-6) for member in members]
    a *= np.concatenate([part.strengths * share for part, share in zip(x, trust, strict=True)])
    x_table, x_shares = _columns(sample.x, rows, scan.codes[0], x, beliefs, b)
    y_table, y_shares = _columns(sample.y, rows + seen.lag, scan.codes[1], y, beliefs, a)
    few = Sample(x_table, y_table, sample.labels_at(rows))
    return Lead(members[0].statistic, members[0].effect_size(), few, a, b, x_shares, y_shares)


def _values(features: Features, rows: Indices, parts: list[Directions]) -> Floats:
    values = on_host(features(rows))
    return np.concatenate([part.on(values) for part in parts], axis=1)


def _columns(
    table: Table,
    rows: Indices,
    codes: Codes,
    parts: list[Directions],
    beliefs: Floats,
    partners: Floats,
) -> tuple[Table, Floats]:
    """Some rows of the columns that matter, most important first, and their shares."""
    if len(table.axes) == 1:
        return table.snapshot(rows), np.ones(1)
    shares = beliefs @ np.array([part.shares(codes) for part in parts])
    if parts[0].spread.views.side.is_folded:
        # The columns of one sum have equal shares, until each is set against the other side.
        top = np.argsort(-shares, kind="stable")[:COLUMNS]
        candidates = table.select(table.axes[j] for j in top).snapshot(rows)
        links = shares[top] * [_link(candidates, axis, partners[:, 0]) for axis in candidates.axes]
        links[links < 0.3 * links.max()] = 0
        shares[top] = links * shares[top].sum() / (links.sum() or 1.0)
    order = np.argsort(-shares, kind="stable")[:COLUMNS]
    order = order[shares[order] >= 0.1 * min(shares.max(), 4 * shares.mean())]
    kept = table.select(table.axes[j] for j in order).snapshot(rows)
    return kept, shares[order] / max(shares.sum(), 1e-300)


def _link(table: Table, axis: Axis, partner: Floats) -> float:
    """How far the partner's mean differs between a column's levels or octiles: an F ratio."""
    values = table.values(axis)
    bins = values if axis.is_category else (8 * midranks(values)).astype(int)
    sizes, sums = np.bincount(bins), np.bincount(bins, partner - partner.mean())
    return float(np.mean(sums[sizes > 0] ** 2 / sizes[sizes > 0]))
