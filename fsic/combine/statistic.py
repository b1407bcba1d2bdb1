"""From the components to one statistic, by a generalised mean of their rough p-values.

    T = log(1 + mean(Q / E Q) + Σ_c W_c H_c^r) / r

Here H_c is the mean of 1 / p over class c, as in the harmonic mean p-value (Wilson, 2019). The mean
of Q / E Q orders the resamples in which no component stands out, which keeps large p-values even.
"""

from typing import NamedTuple

import numpy as np

from fsic.combine.components import Components
from fsic.combine.moments import KernelMoments, Tail, permutation_moments
from fsic.runtime.arrays import Floats, Indices

#: r. Below 1, several fair classes count for more against a single strong one.
EXPONENT = 0.65
#: A component whose share over its p-value stays below about this is left out of H.
NEGLIGIBLE = 0.2
N_LEADING = 12
#: This factor on the tail bound covers statistics that take few values, as in a 2 × 2 table.
DISCRETENESS = 4
#: A feature has light tails if they are within a normal's with so many times its variance.
MAX_PROXY = 3


class Leading(NamedTuple):
    """The components that add most to the statistic, in order."""

    components: Indices
    #: Their Q / n, and the logs of their terms.
    values: Floats
    logs: Floats


class CombinedStatistic:
    """Takes each component's null to be the gamma with its mean and variance over the pairings."""

    def __init__(
        self,
        components: Components,
        x: KernelMoments,
        y: KernelMoments,
        n: int,
        pilot: Floats | None = None,
        mean_error: float = 0.0,
    ) -> None:
        """Values of Q from a ``pilot`` replace the moments that hold for exchangeable rows.

        Under sign flips those moments are approximate, with a relative ``mean_error``.
        """
        self.components, self.x, self.y, self.n = components, x, y, n
        mean, regular, sparse = permutation_moments(
            x.traces, y.traces, components.i, components.j, n
        )
        # Permutations can leave Q nearly constant, as for balanced levels, but sign flips cannot.
        variance = regular + (np.maximum(sparse, 0) if mean_error else sparse)
        if pilot is not None:
            # A pilot that missed the rare large values must not make a component look light-tailed.
            pilot = pilot / np.float32(n)
            seen = np.maximum(pilot.mean(axis=0, dtype=float), 0.2 * mean)
            least = variance * (seen / np.maximum(mean, 1e-30)) ** 2
            mean, variance = seen, np.maximum((pilot**2).mean(axis=0, dtype=float) - seen**2, least)
        is_constant = (mean <= 1e-10) | (variance <= 1e-6 * mean * mean)
        # Otherwise the slightest error in its mean would let a kernel of many features rule.
        variance += (mean_error * mean) ** 2
        mean[is_constant] = variance[is_constant] = 1
        #: Of Q / n.
        self.mean, self._variance, scale = mean, variance, variance / mean

        shares = components.weights[components.classes] * components.shares * ~is_constant
        total = shares.sum() + components.weight_left_out or 1.0
        self._weights = components.weights / total
        self._background = (shares / (total * n * mean)).astype(np.float32)
        coarseness = np.sqrt(np.maximum(sparse, 0) / (2 * regular + 1e-30))
        log_shares = np.log(components.shares)
        self._tails = np.array([n * scale, mean / scale, coarseness, log_shares], dtype=np.float32)
        needed = np.maximum(np.log(NEGLIGIBLE) - log_shares, 0)
        floor = n * (mean + np.sqrt(needed * variance) + 0.5 * needed * scale)
        self._floor = np.where(is_constant, np.inf, floor).astype(np.float32)

    def __call__(self, products: list[Floats]) -> Floats:
        return self.of_values(self.components.values(products))

    def of_values(self, values: Floats) -> Floats:
        """T for each row of the components' values."""
        means, offsets = self.class_means(values)
        reached = np.flatnonzero(means > 0)
        means.ravel()[reached] **= EXPONENT
        rest = (1 + values @ self._background) * np.exp(-EXPONENT * offsets)
        return offsets + np.log(rest + means @ self._weights) / EXPONENT

    def class_means(self, values: Floats) -> tuple[Floats, Floats]:
        """H for each row and class, less a factor that averts overflow; and that factor's log."""
        hits, offsets = np.flatnonzero(values > self._floor), np.zeros(len(values))
        rows = hits // len(self._floor)
        components, size = hits - rows * len(self._floor), len(self._weights)
        logs = self._log_terms(values.take(hits), components).astype(float)
        if logs.size and logs.max() > 500:
            np.maximum.at(offsets, rows, logs)
            logs -= offsets[rows]
        cells = rows * size + self.components.classes.take(components)
        means = np.bincount(cells, np.exp(logs), len(values) * size).astype(float, copy=False)
        return means.reshape(-1, size), offsets

    def leading(self, values: Floats) -> list[Leading]:
        """For each row of the components' values."""
        is_hit, every = values > self._floor, np.arange(len(values))
        if len(lacking := every[~is_hit.any(axis=1)]):
            ratios = values[lacking] / self.mean * np.isfinite(self._floor)
            is_hit[lacking, ratios.argmax(axis=1)] = True
        rows, components = np.divmod(hits := np.flatnonzero(is_hit), len(self._floor))
        logs = EXPONENT * self._log_terms(found := values.take(hits), components).astype(float)
        logs += np.log(self._weights)[self.components.classes[components]]
        order, found = np.lexsort((-logs, rows)), found.astype(float) / self.n
        best = (own[:N_LEADING] for own in np.split(order, rows.searchsorted(every[1:])))
        return [Leading(components[k], found[k], logs[k]) for k in best]

    def largest(self, values: Floats) -> Leading:
        """Those that would lead if each had all its variance in one direction."""
        logs = bennett(values / (2 * self.n * self.mean), self._tails[2]) + self._tails[3]
        best = np.argsort(np.where(np.isfinite(self._floor), -logs, np.inf))[:N_LEADING]
        return Leading(best, values[best].astype(float) / self.n, logs[best])

    def nfsic(self, leading: Leading) -> float:
        """The first component's NFSIC², on the scale of the residualised features."""
        best, value = leading.components[0], float(leading.values[0])
        for side, kernel in ((self.x, self.components.i[best]), (self.y, self.components.j[best])):
            value /= max(side.traces.mean[kernel] / side.side.locate(kernel)[1].sum(), 1e-30)
        return float(value)

    def tail_bound(self, leading: Leading, df: float = np.inf) -> float:
        """A conservative p-value: Bonferroni's bound, with a heavy tail for each component.

        ``df`` is finite where the components' means were estimated, not derived from the margins.
        """
        best, components = leading.components, self.components
        i, j, mean = components.i[best], components.j[best], self.mean[best]
        large = self.x.large_entries[i] * self.y.large_entries[j]
        if df < np.inf:  # One direction may have all the variance, and the tail is Student's.
            normal = gamma_log_tail(leading.values / (2 * mean), np.full(len(best), 0.5))
            logs = bennett(normal, np.sqrt(large / (self.n * mean)))
            logs = df / 2 * np.log1p(2 * np.maximum(logs, 0) / df)
        else:
            x = Tail(*np.array([*map(self.x.tail, i.tolist())]).T)
            y = Tail(*np.array([*map(self.y.tail, j.tolist())]).T)
            # A gamma as heavy as the leading direction, shifted to keep the mean and variance.
            largest = x.largest_variance * y.largest_variance
            is_single = largest > 0.7 * mean
            variance = np.where(is_single, 2 * mean**2, self._variance[best])
            scale = np.maximum(2 * largest * ~is_single, variance / mean)
            shape = variance / scale**2
            normal = gamma_log_tail((leading.values - mean) / scale + shape, shape)
            logs = bennett(normal, np.sqrt(large / (self.n * scale / 2)))
            # Large terms do no harm if one side is a feature with light tails.
            proxy = np.minimum(x.proxy, y.proxy)
            logs = np.maximum(logs, normal / proxy * (proxy < MAX_PROXY))
        shares = self._weights[components.classes[best]] * components.shares[best]
        return float(DISCRETENESS * np.exp(-(logs + np.log(shares)).max()))

    def _log_terms(self, values: Floats, components: Indices) -> Floats:
        """log(share / p)."""
        scale, shape, coarseness, log_share = self._tails.take(components, axis=1)
        return bennett(gamma_log_tail(values / scale, shape), coarseness) + log_share


def gamma_log_tail(value: Floats, shape: Floats) -> Floats:
    """-log P(Gamma(shape) > value) above the mean, to within a few tenths.

    SciPy's ``gammaincc`` underflows on strong links, and takes over ten times as long.
    """
    excess = np.maximum(value - shape, 0)
    mills = excess + 1
    mills += np.sqrt(mills * mills + 2.5 * shape)
    # Γ(s) is close to √(2π(s + 1/6)) (s / e)^s / s, even as s nears 0 (Gosper).
    mills *= np.sqrt(np.pi / 2 * (shape + 1 / 6)) / shape
    return excess - shape * np.log1p(excess / shape) + np.log(mills)


def bennett(log_tail: Floats, coarseness: Floats) -> Floats:
    """A Gaussian -log p, lowered as Bennett's inequality does for a sum of large terms.

    ``coarseness`` is the size of one row's term against the standard deviation of the sum.
    """
    u = np.maximum(np.sqrt(2 * np.maximum(log_tail, 0)) * coarseness, 0.01)
    return log_tail * 2 * ((1 + u) * np.log1p(u) - u) / (u * u)
