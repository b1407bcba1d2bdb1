"""Features of a side, and the views that weigh them.

A *view* is a set of locations with one width. It is stored as weights on features that span
its locations, such that NFSIC² for two views is a weighted sum of squared cross-products.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fsic.multiscale.sources import Source, joined
from fsic.runtime.arrays import Floats

#: Narrow banks cost more in Python's overhead than in arithmetic, so they merge up to this width.
BUNDLE = 32


class View(NamedTuple):
    kind: str
    #: Its features in the bank, and their weights.
    features: slice
    weights: Floats | float = 1.0

    @classmethod
    def run(cls, kind: str, start: int, stop: int) -> "View":
        return cls(kind, slice(start, stop))


@dataclass(frozen=True, eq=False)
class Bank:
    """The first ``width`` features of a source, and their views."""

    source: Source
    width: int
    views: Sequence[View] = ()
    #: The kind of view that each feature is by itself, if they count as views.
    alone: Sequence[str] = ()
    #: Whether the features within each view are known to be uncorrelated.
    orthogonal: bool = False

    @classmethod
    def singly(cls, kind: str, source: Source) -> "Bank":
        return cls(source, source.width, alone=[kind] * source.width)

    @property
    def kinds(self) -> list[str]:
        return [*self.alone, *(view.kind for view in self.views)]

    @cached_property
    def weights(self) -> Floats:
        """Views × features."""
        weights = np.zeros((len(self.views), self.width), dtype=np.float32)
        for row, view in zip(weights, self.views, strict=True):
            row[view.features] = view.weights
        return weights


def bundled(banks: Iterable[Bank], scores: Source) -> Iterator[Bank]:
    """The same views, in fewer banks."""
    bundle: list[Bank] = []
    for bank in banks:
        sources = {member.source for member in (*bundle, bank)}
        if bundle and sum(source.width for source in sources) > BUNDLE:
            yield _merged(bundle, scores)
            bundle = []
        bundle.append(bank)
    yield _merged(bundle, scores)


def _merged(banks: list[Bank], scores: Source) -> Bank:
    if len(banks) == 1:
        return banks[0]
    starts: dict[Source, int] = {}
    views = []
    for bank in banks:
        start = starts.setdefault(bank.source, sum(source.width for source in starts))
        views += [View.run(kind, j, j + 1) for j, kind in enumerate(bank.alone, start)]
        for kind, features, weights in bank.views:
            low, high, _ = features.indices(bank.width)
            views.append(View(kind, slice(start + low, start + high), weights))
    source = joined(list(starts), scores)
    return Bank(source, source.width, views)
