"""From the members' NFSIC² to one statistic.

A *family* is the members of two kinds of view, and its evidence is the mean of their 1 / p. The
statistic is the weighted sum of evidence^EXPONENT over the families.
"""

from typing import NamedTuple

import numpy as np

from fsic.multiscale import prior
from fsic.multiscale.members import Members
from fsic.multiscale.spread import Spread, Tail
from fsic.multiscale.tails import gamma_surprise, tempered
from fsic.nulls.moments import permutation_moments
from fsic.runtime.arrays import Floats, Indices

#: Below 1, several fair families count for more against a single strong one.
EXPONENT = 0.55
#: Members whose share over p-value stays below this are not worth a logarithm.
NEGLIGIBLE = 0.2
#: Past this, the log of evidence is squashed, which keeps its order and never overflows.
HUGE = 600
LEADERS = 12
#: This factor on the tail bound covers statistics that take few values, as in a 2 × 2 table.
DISCRETENESS = 4


class Leaders(NamedTuple):
    """The members that add most to the statistic, in order."""

    members: Indices
    #: Their NFSIC², and the logs of their terms.
    values: Floats
    logs: Floats


class Evidence:
    """Takes each member's null to be the gamma with its mean and variance over the pairings."""

    def __init__(
        self, members: Members, x: Spread, y: Spread, n: int, pilot: Floats | None = None
    ) -> None:
        """A ``pilot``'s mean and mean square replace the moments of free permutations."""
        self.members, self.x, self.y, self.n = members, x, y, n
        i, j = members.i, members.j
        mean, regular, sparse = permutation_moments(x.moments, y.moments, i, j, n)
        variance = regular + sparse
        if pilot is not None:
            # A pilot that missed the rare large values must not make a member look light-tailed.
            seen = np.maximum(pilot[0], 0.2 * mean)
            least = variance * (seen / np.maximum(mean, 1e-30)) ** 2
            mean, variance = seen, np.maximum(pilot[1] - seen**2, least)
        dead = (mean <= 1e-10) | (variance <= 1e-6 * mean * mean)
        mean[dead] = variance[dead] = 1
        self.mean, self._variance, scale = mean, variance, variance / mean

        self._family, self._shares, weights = prior.families(x.views.kinds, y.views.kinds, i, j)
        self._weights = weights / (weights @ np.bincount(self._family, self._shares * ~dead) or 1.0)
        coarseness = np.sqrt(np.maximum(sparse, 0) / (2 * regular + 1e-30))
        log_shares = np.log(self._shares)
        self._tails = np.array([n * scale, mean / scale, coarseness, log_shares], dtype=np.float32)
        needed = np.maximum(np.log(NEGLIGIBLE) - log_shares, 0)
        floor = n * (mean + np.sqrt(needed * variance) + 0.5 * needed * scale)
        self._floor = np.where(dead, np.inf, floor).astype(np.float32)

    def statistic(self, products: list[Floats]) -> Floats:
        return self.combined(self.members.values(products))

    def combined(self, values: Floats) -> Floats:
        """The statistic for each row of the members' values."""
        hits = np.flatnonzero(values > self._floor)
        resamples = hits // len(self._floor)
        members = hits - resamples * len(self._floor)
        logs = self._log_evidence(values.take(hits), members).astype(float)
        if logs.size and logs.max() > HUGE:
            logs = np.minimum(logs, HUGE + 4 * np.log(np.maximum(logs / HUGE, 1)))
        size = len(self._weights)
        cells = resamples * size + self._family.take(members)
        families = np.bincount(cells, np.exp(logs), len(values) * size).astype(float, copy=False)
        reached = np.flatnonzero(families > 0)
        families[reached] **= EXPONENT
        return np.log1p(families.reshape(-1, size) @ self._weights)

    def leaders(self, values: Floats) -> Leaders:
        members = np.flatnonzero(values > self._floor)
        if not members.size:
            members = np.array([np.argmax(values / self.mean * np.isfinite(self._floor))])
        logs = EXPONENT * self._log_evidence(values[members], members).astype(float)
        logs += np.log(self._weights)[self._family[members]]
        best = (-logs).argsort(kind="stable")[:LEADERS]
        return Leaders(members[best], values[members[best]].astype(float) / self.n, logs[best])

    def tail_bound(self, leaders: Leaders) -> float:
        """A conservative p-value: Bonferroni's bound, with a heavy tail for each member."""
        members = leaders.members
        x = Tail(*np.array([*map(self.x.tail_of, self.members.i[members].tolist())]).T)
        y = Tail(*np.array([*map(self.y.tail_of, self.members.j[members].tolist())]).T)
        mean, variance = self.mean[members], self._variance[members]
        # A gamma as heavy as the view's leading direction, shifted to keep the mean and variance.
        scale = np.maximum(2 * x.largest_variance * y.largest_variance, variance / mean)
        shape = variance / scale**2
        surprise = gamma_surprise((leaders.values - mean) / scale + shape, shape)
        terms = np.sqrt(x.large_entry * y.large_entry / (self.n * scale / 2))
        # Large terms do no harm if one side is a feature with light tails, whatever the other is.
        surprise = np.maximum(tempered(surprise, terms), surprise / np.minimum(x.proxy, y.proxy))
        shares = self._weights[self._family[members]] * self._shares[members]
        return float(DISCRETENESS * np.exp(-(surprise + np.log(shares)).max()))

    def _log_evidence(self, values: Floats, members: Indices) -> Floats:
        scale, shape, coarseness, log_share = self._tails.take(members, axis=1)
        return tempered(gamma_surprise(values / scale, shape), coarseness) + log_share
