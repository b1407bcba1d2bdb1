"""Array types, and the bridge between the host and an array's own device."""

from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace, device, is_cupy_array, is_torch_array, to_device
from numpy.typing import NDArray

#: An array of any library that follows the array API standard.
Array: TypeAlias = Any
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = slice | Indices
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None

NUMPY = (np.ndarray, np.generic)
#: Work on about this many values at a time stays in cache, and still outweighs Python's overhead.
BLOCK_VALUES = 2**18


def is_numpy(array: object) -> bool:
    return isinstance(array, NUMPY)


def namespace(array: Array) -> Any:
    """The array's library. NumPy follows the standard by itself, faster than through a shim."""
    return np if is_numpy(array) else array_namespace(array)


def like(values: Any, array: Array) -> Array:
    """Host values as an array on the device of ``array``."""
    if is_numpy(array):
        return np.asarray(values)
    owned = np.array(values) if is_numpy(values) else values  # PyTorch needs plain strides
    return namespace(array).asarray(owned, device=device(array))


def on_host(array: Array) -> Any:
    """Any array as a NumPy array."""
    if is_numpy(array):
        return array
    if is_torch_array(array) or is_cupy_array(array):  # most releases lack DLPack's own transfer
        return np.asarray(to_device(array, "cpu"))
    return np.from_dlpack(array, device="cpu")


def is_sparse(array: Array) -> bool:
    return hasattr(type(array), "tocsr")


def take_rows(array: Array, rows: Rows) -> Array:
    if isinstance(rows, slice):
        return array[slice(*rows.indices(array.shape[0])), ...]
    if is_numpy(array) and array.flags.c_contiguous:
        return array.take(rows, axis=0)
    if is_numpy(array) or is_sparse(array):
        return array[rows]  # np.take would copy a strided array whole
    xp = namespace(array)
    return xp.take(array, xp.astype(like(rows, array), xp.int64), axis=0)


def row_blocks(n: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def blocks_of(n: int, width: int, values: int = BLOCK_VALUES) -> list[slice]:
    """Blocks of rows that hold about this many values, at ``width`` values a row."""
    return row_blocks(n, max(1, values // width))


def ranges(starts: Indices, sizes: Indices) -> Indices:
    """Several ranges, end to end."""
    ends = sizes.cumsum()
    return np.arange(ends[-1]) + (starts + sizes - ends).repeat(sizes)


def subsample(n: int, size: int, rng: np.random.Generator) -> Indices:
    """At most ``size`` of ``n`` rows, drawn at random and kept in order."""
    return np.arange(n) if n <= size else np.sort(rng.choice(n, size, replace=False))


def midranks(values: NDArray[Any]) -> Floats:
    """Ranks from 0 to 1, in which ties share their middle."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[index] / len(values)
