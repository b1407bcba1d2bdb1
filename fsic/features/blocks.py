"""Feature maps, the kernels that weigh them, and a side's blocks of both.

A kernel is k(x, x') = Σ_a w_a f_a(x) f_a(x'), with weights w ≥ 0 on features f.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from fsic.features.margins import Codes
from fsic.runtime.arrays import Array, Floats, Indices, Rows, batch_scale, batches, like, namespace
from fsic.runtime.workers import interruptible

#: A kernel's family, and its scale or variant there. Kernels of one kind share one weight.
Kind: TypeAlias = tuple[str, str | int]

#: Narrow blocks cost more in Python's overhead than in arithmetic, so they merge up to this width.
MERGED_WIDTH = 32


class Batch(NamedTuple):
    """Some rows, as a feature map gets them."""

    codes: Array
    #: With several columns: their standardised linear features.
    scores: Array = None
    rows: Indices | None = None


@dataclass(frozen=True, eq=False)
class FeatureMap:
    #: Rows × features, as float32.
    compute: Callable[[Batch], Array]
    #: Features × columns: how much each feature draws on each column.
    loadings: Floats
    #: Whether each feature mixes the columns, so that its loadings say little.
    is_diffuse: bool = False

    @property
    def width(self) -> int:
        return len(self.loadings)


class Kernel(NamedTuple):
    kind: Kind
    start: int = 0
    stop: int | None = None
    #: On the features from ``start`` to ``stop``.
    weights: Floats | float = 1.0


@dataclass(frozen=True, eq=False)
class Block:
    """Kernels on the first ``width`` features of a map."""

    features: FeatureMap
    width: int
    kinds: list[Kind]
    #: Kernels × features, or None where each feature is a kernel by itself.
    weights: Floats | None = None
    #: Whether the features within each kernel are known to be uncorrelated.
    orthogonal: bool = True
    #: Whether it meets the other side's linear features, whatever that costs.
    is_essential: bool = False

    @classmethod
    def singles(cls, features: FeatureMap, kind: Kind) -> Self:
        return cls(features, features.width, [kind] * features.width)

    @classmethod
    def of(
        cls, features: FeatureMap, kernels: list[Kernel], width: int = 0, orthogonal: bool = False
    ) -> Self:
        weights = np.zeros((len(kernels), width or features.width), dtype=np.float32)
        for row, kernel in zip(weights, kernels, strict=True):
            row[kernel.start : kernel.stop] = kernel.weights
        return cls(features, weights.shape[1], [k.kind for k in kernels], weights, orthogonal)

    def essential(self) -> Self:
        return replace(self, is_essential=True)

    def sum_rows(self, squares: Array) -> Array:
        """Each kernel's weighted sum over the features, which lie along the last axis but one."""
        return squares if self.weights is None else like(self.weights, squares) @ squares

    def sum_columns(self, squares: Floats) -> Floats:
        """The same along the last axis."""
        if self.weights is None:
            return squares
        return (squares.reshape(-1, self.width) @ self.weights.T).reshape(*squares.shape[:-1], -1)


@dataclass(frozen=True, eq=False)
class Side:
    """Blocks whose features lie side by side, and whose kernels are numbered in one sequence."""

    #: The first holds the linear kernels.
    blocks: tuple[Block, ...]
    #: For several columns: the linear features that the others build on.
    scores: FeatureMap | None = None
    #: For a single column, whose features are a table: the rows with each code.
    counts: Indices | None = None
    #: Whether there are so many columns that the scores are a count sketch of theirs.
    is_sketched: bool = False

    @cached_property
    def kinds(self) -> list[Kind]:
        return [kind for block in self.blocks for kind in block.kinds]

    @cached_property
    def features(self) -> FeatureMap:
        return joined(self._starts, self.scores)

    @cached_property
    def width(self) -> int:
        return sum(features.width for features in self._starts)

    @cached_property
    def first_kernels(self) -> dict[Block, int]:
        starts = np.cumsum([0, *(len(block.kinds) for block in self.blocks[:-1])])
        return dict(zip(self.blocks, starts.tolist(), strict=True))

    @cached_property
    def table(self) -> Floats:
        """A single column's features at each of its codes."""
        assert self.counts is not None
        return self.features.compute(Batch(np.arange(len(self.counts), dtype=np.uint8)[:, None]))

    def span(self, block: Block) -> slice:
        """Where a block's features lie among the side's."""
        return slice(start := self._starts[block.features], start + block.width)

    def locate(self, kernel: int) -> tuple[Block, Floats]:
        """A kernel's block, and its weights on that block's features."""
        block, first = next((b, j) for b, j in reversed(self.first_kernels.items()) if j <= kernel)
        k = kernel - first
        return block, np.eye(1, block.width, k)[0] if block.weights is None else block.weights[k]

    def features_of(self, *kinds: Kind) -> Indices:
        """Where the features of the kernels of these kinds lie among the side's."""
        is_used = np.zeros(self.width, dtype=bool)
        for block in self.blocks:
            if any(wanted := [kind in kinds for kind in block.kinds]):
                used = wanted if block.weights is None else block.weights[wanted].any(axis=0)
                is_used[self.span(block)] |= used
        return np.flatnonzero(is_used)

    def batch(self, codes: Array, rows: Indices | None = None) -> Batch:
        batch = Batch(codes, None, rows)
        return batch._replace(scores=self.scores.compute(batch)) if self.scores else batch

    def on(self, codes: Codes, rows: Rows) -> Array:
        """The features of any number of rows, in batches that bound the memory."""
        rows = np.arange(*rows.indices(codes.n)) if isinstance(rows, slice) else rows
        width = min(max(self.width, len(codes.margins)), 2**15)
        parts = batches(len(rows), width, 2**21 * batch_scale(codes.matrix))
        inputs = (self.batch(codes(rows[part]), rows[part]) for part in interruptible(parts))
        return concatenated([self.features.compute(batch) for batch in inputs], axis=0)

    def keeping(self, blocks: Iterable[Block]) -> Self:
        kept = set(blocks)
        return replace(self, blocks=tuple(block for block in self.blocks if block in kept))

    @cached_property
    def _starts(self) -> dict[FeatureMap, int]:
        maps = list(dict.fromkeys(block.features for block in self.blocks))
        return dict(zip(maps, np.cumsum([0, *(m.width for m in maps[:-1])]).tolist(), strict=True))


def merged(blocks: Iterable[Block], scores: FeatureMap) -> Iterator[Block]:
    """The same kernels, in fewer blocks."""
    runs: list[list[Block]] = [[]]
    for block in blocks:
        maps = {b.features for b in (*runs[-1], block)}
        if sum(features.width for features in maps) > MERGED_WIDTH:
            runs.append([])
        runs[-1].append(block)
    for run in filter(None, runs):
        if len(run) == 1:
            yield run[0]
            continue
        side = Side(tuple(run), scores)
        weights = np.zeros((len(side.kinds), side.width), dtype=np.float32)
        for block, first in side.first_kernels.items():
            own = np.eye(block.width) if block.weights is None else block.weights
            weights[first : first + len(own), side.span(block)] = own
        is_essential = any(block.is_essential for block in run)
        yield Block(side.features, side.width, side.kinds, weights, False, is_essential)


def joined(maps: Iterable[FeatureMap], scores: FeatureMap | None = None) -> FeatureMap:
    """Several maps as one. The side's ``scores`` are in each batch, and are not computed again."""
    maps = list(maps)

    def compute(batch: Batch) -> Array:
        return concatenated([batch.scores if m is scores else m.compute(batch) for m in maps])

    loadings = np.concatenate([m.loadings for m in maps])
    return FeatureMap(compute, loadings, all(m.is_diffuse for m in maps))


def concatenated(parts: Sequence[Array], axis: int = 1) -> Array:
    return parts[0] if len(parts) == 1 else namespace(parts[0]).concat(parts, axis=axis)
