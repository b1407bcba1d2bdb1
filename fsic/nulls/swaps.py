"""Cross-products of x's and y's features under many pairings, for about the price of one.

Rows are dealt into G = 2^k groups, which sit on the corners of a k-dimensional cube. A cyclic
shift along each of its axes sends y's group g to x's group g XOR h. The G shifts form a group,
and their cross-products are one circular correlation, which the Walsh-Hadamard transform (the
Fourier transform of the cube, all real) turns into one matrix product per frequency.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from fsic.runtime.arrays import Array, Floats, Indices, like, namespace, row_blocks

#: The features of x and of y whose products are wanted.
Block: TypeAlias = tuple[slice, slice]

#: The transform multiplies by Hadamard matrices of at most 2 to this power.
RADIX_BITS = 4


class Deal(NamedTuple):
    """Each run of ``groups`` among the first ``dealt`` rows has one row from every group."""

    rows: Indices
    groups: int
    dealt: int

    def parts(self, size: int) -> list[tuple[slice, int]]:
        """Runs of about ``size`` rows and their number of groups; the rows that stay have one."""
        moving = row_blocks(self.dealt, max(1, size // self.groups) * self.groups)
        staying = (slice(at, at + size) for at in range(self.dealt, len(self.rows), size))
        return [(rows, self.groups) for rows in moving] + [(rows, 1) for rows in staying]


def spectra_of(x: Array, y: Array, blocks: Sequence[Block]) -> list[Array]:
    """For features as groups × pairings × rows × features: the transforms of their products.

    They add up over runs of rows, and ``walsh_hadamard`` turns a sum into the products by shift.
    """
    x, y = walsh_hadamard(x, inverse=True).mT, walsh_hadamard(y)
    return [x[..., a, :] @ y[..., b] for a, b in blocks]


def walsh_hadamard(array: Array, inverse: bool = False) -> Array:
    """The transform along the first axis, as products with small Hadamard matrices."""
    xp, shape, before = namespace(array), array.shape, 1
    for matrix in _factors(shape[0], inverse):
        array = like(matrix, array) @ xp.reshape(array, (before, len(matrix), -1))
        before *= len(matrix)
    return xp.reshape(array, shape)


@cache
def _factors(size: int, inverse: bool) -> list[Floats]:
    bits = size.bit_length() - 1
    passes, factors = -(-bits // RADIX_BITS), []
    for done in range(passes):
        index = np.arange(2 ** ((bits + done) // passes))
        signs = np.where(np.bitwise_count(index[:, None] & index) % 2, -1, 1)
        factors.append((signs / len(index) if inverse else signs).astype(np.float32))
    return factors
