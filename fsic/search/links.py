"""One link among very many columns: the largest of all their cross-products.

That is one matrix product, too dear to resample, so its p-value is Bonferroni's bound.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from fsic.features.bases import Bases
from fsic.features.blocks import Block, Side
from fsic.features.marginal import LINEAR
from fsic.features.margins import Codes
from fsic.resample.flips import SignFlips
from fsic.resample.permutations import Permutations, StratifiedPermutations
from fsic.resample.products import added
from fsic.resample.scheme import Scheme
from fsic.residualise.held import Held
from fsic.runtime.arrays import Array, Features, Floats, Indices, on_host, slices, subsample
from fsic.runtime.workers import Workers
from fsic.search.family import Pattern
from fsic.search.tails import Shape, correlation_log_tail, power_sums, student_log_tail

#: Of α.
SHARE = 0.5
#: The columns of each side in one tile of the product.
TILE = 1024
#: Squares take four times as long, and join up to so many rows × columns of x × columns of y.
MAX_SQUARED = 2**33
#: A square's weight, beside 1 for a linear feature.
SQUARE_WEIGHT = 0.06
#: So many links are looked into, and those with a p-value this small are named.
N_LINKS, NAMED = 16, 0.05
PATTERN_ROWS = 2048


class Tile(NamedTuple):
    """The residualised features of some columns, and each one's column and weight."""

    features: Features
    columns: Indices
    weights: Floats


class Link(NamedTuple):
    #: log(weight / p), and the weight.
    log: float
    weight: float
    columns: tuple[int, int]
    #: Each feature's place among those of its column.
    places: tuple[int, int]
    lag: int


@dataclass(frozen=True, eq=False)
class Links:
    codes: tuple[Codes, Codes]
    held: Held
    scheme: Scheme
    workers: Workers

    def search(self, rng: np.random.Generator) -> tuple[float, Pattern]:
        """The bound, and the clearest link, with the columns of any other clear ones."""
        links, total = list[Link](), 0.0
        for x in self._tiles(0):
            for y in self._tiles(1):
                links += (link for lag in self.scheme.lags for link in self._links(x, y, lag))
                total += float(x.weights.sum() * y.weights.sum()) * len(self.scheme.lags)
        links = sorted(links, reverse=True)[:N_LINKS]
        if type(self.scheme) is not Permutations:
            links = sorted(map(self._under_design, links), reverse=True)
        best, pairs = links[0], self.held.pairs(links[0].lag)
        x_rows, y_rows = pairs[:, subsample(pairs.shape[1], PATTERN_ROWS, rng)]
        shares = np.zeros(len(self.codes[0].margins)), np.zeros(len(self.codes[1].margins))
        for link in links:
            if link is best or link.log > np.log(total / NAMED):
                for side, column in zip(shares, link.columns, strict=True):
                    side[column] = max(side[column], link.log, 1)
        features = self._feature(best, 0, x_rows), self._feature(best, 1, y_rows)
        pattern = Pattern((x_rows, y_rows), features, shares, best.lag)
        return float(np.exp(np.log(total) - best.log)), pattern

    def _tiles(self, side: int) -> Iterator[Tile]:
        return (self._tile(side, part) for part in slices(len(self.codes[side].margins), TILE))

    def _tile(self, side: int, part: slice) -> Tile:
        whole, margins = self.codes[side], self.codes[side].margins[part]
        zeros = None if whole.zeros is None else whole.zeros[part]
        codes = replace(whole, matrix=whole.matrix[:, part], margins=margins, zeros=zeros)
        bases, has_levels = Bases([m.counts for m in margins]), [m.has_levels for m in margins]
        numbers = np.flatnonzero(np.logical_not(has_levels))
        size = whole.n * len(self.codes[0].margins) * len(self.codes[1].margins)
        graded = numbers[bases.sizes[numbers] > 2] if size <= MAX_SQUARED else numbers[:0]
        lookups = [bases.powers(numbers, slice(1))] if len(numbers) else []
        lookups += map(bases.indicators, np.flatnonzero(has_levels).tolist())
        lookups += [bases.powers(graded, slice(1, 2))] if len(graded) else []
        mapped = bases.feature_map(lookups)
        features: Features = partial(Side((Block.singles(mapped, LINEAR),)).on, codes)
        if type(self.held) is not Held:  # these features have mean 0 already
            features = self.held.of_side(side).residualised(features, mapped.width, self.workers)
        weights = np.repeat([1, SQUARE_WEIGHT], [mapped.width - len(graded), len(graded)])
        return Tile(features, part.start + mapped.loadings.argmax(axis=1), weights)

    def _links(self, x: Tile, y: Tile, lag: int) -> Iterator[Link]:
        """The least likely correlations of two tiles, if the rows were exchangeable."""

        def sums(part: slice) -> list[Array]:
            f, g = x.features(pairs[0, part]), y.features(pairs[1, part])
            return [f.T @ g, *power_sums(f), *power_sums(g)]

        n = (pairs := self.held.pairs(lag)).shape[1]
        parts = self.workers.batches(n, min(len(x.columns) + len(y.columns), TILE))
        products, *powers = map(on_host, added(self.workers.map(sums, parts)))
        a, b = Shape.of(n, *powers[:3]), Shape.of(n, *powers[3:])
        squares = products * products
        squares /= np.float32(n * a.variance[:, None])
        squares /= np.float32(n * b.variance)
        # Rare values make the largest correlations, but not the least likely ones.
        least = min(np.log(squares.size) * 1.5 / n, squares.max())
        i, j = np.divmod(np.flatnonzero(squares >= least), squares.shape[1])
        weights = x.weights[i] * y.weights[j]
        logs = correlation_log_tail(squares[i, j].astype(float), n, a.take(i), b.take(j))
        logs += np.log(weights)
        for k in np.argsort(-logs)[:N_LINKS]:
            first, second = int(x.columns[i[k]]), int(y.columns[j[k]])
            places = np.sum(x.columns[: i[k]] == first), np.sum(y.columns[: j[k]] == second)
            yield Link(logs[k], weights[k], (first, second), places, lag)

    def _under_design(self, link: Link) -> Link:
        """With a larger p-value, if the design gives the sum of products a larger variance."""
        pairs = self.held.pairs(link.lag)
        f, g = (self._feature(link, side, pairs[side]).astype(float) for side in (0, 1))
        log_tail = link.log - np.log(link.weight)
        if isinstance(self.scheme, StratifiedPermutations):
            sizes, a, b = (np.bincount(self.scheme.codes, w) for w in (None, f * f, g * g))
            variance = (a * b) @ (1 / np.maximum(sizes - 1, 1)) + 1e-12
            log_tail *= min(1, a.sum() * b.sum() / (len(f) - 1) / variance)
        else:  # Student's test of the units' sums
            units = np.unique(cast(SignFlips, self.scheme).units[pairs[0]], return_inverse=True)[1]
            sums = np.bincount(units, f * g)
            square = sums.sum() ** 2 / (len(sums) * (sums @ sums) + 1e-12)
            log_tail = min(log_tail, student_log_tail(square, len(sums) - 1))
        return link._replace(log=log_tail + np.log(link.weight))

    def _feature(self, link: Link, side: int, rows: Indices) -> Floats:
        tile = self._tile(side, slice(link.columns[side], link.columns[side] + 1))
        return np.asarray(on_host(tile.features(rows)))[:, link.places[side]]
