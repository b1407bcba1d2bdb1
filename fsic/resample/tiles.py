"""The wanted parts of the matrix of cross-products, as a few large matrix products."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from fsic.runtime.arrays import Array, Floats

#: The features of x and of y whose products are wanted.
Span: TypeAlias = tuple[slice, slice]


class Tiles:
    """Spans that adjoin make one tile."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._tiles = _joined(_joined(spans))
        self._places = [self._place(*span) for span in spans]

    def products(self, x: Array, y: Array) -> list[Array]:
        """For each tile, from features that lie along the last axis, after the rows."""
        return [x[..., a].mT @ y[..., b] for a, b in self._tiles]

    def by_span(self, tiles: Sequence[Floats]) -> list[Floats]:
        return [tiles[k][..., a, b] for k, a, b in self._places]

    def _place(self, a: slice, b: slice) -> tuple[int, slice, slice]:
        holds = (_holds(p, a) and _holds(q, b) for p, q in self._tiles)
        p, q = self._tiles[k := [*holds].index(True)]
        a, b = (slice(s.start - t.start, s.stop - t.start) for s, t in ((a, p), (b, q)))
        return k, a, b


def _joined(spans: Iterable[Span]) -> list[Span]:
    """Those with the same first slice and adjoining second ones, as one. They come transposed."""
    found: list[Span] = []
    for a, b in sorted(spans, key=lambda span: (span[0].start, span[0].stop, span[1].start)):
        if found and found[-1][1] == a and found[-1][0].stop == b.start:
            b = slice(found.pop()[0].start, b.stop)
        found.append((b, a))
    return found


def _holds(outer: slice, inner: slice) -> bool:
    return bool(outer.start <= inner.start and inner.stop <= outer.stop)
