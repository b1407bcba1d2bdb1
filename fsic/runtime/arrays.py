"""Array types, and the bridge between the host and an array's own device."""

from collections.abc import Callable, Sequence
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
#: The features of some rows, as rows × features.
Features: TypeAlias = Callable[[Rows], Array]
#: Whatever ``numpy.random.default_rng`` takes.
Seed: TypeAlias = (
    int
    | Sequence[int]
    | Indices
    | np.random.SeedSequence
    | np.random.BitGenerator
    | np.random.Generator
    | np.random.RandomState
    | None
)

NUMPY = (np.ndarray, np.generic)
#: Work on about this many values at a time stays in cache, and still outweighs Python's overhead.
BATCH_VALUES = 2**18
#: So many values make a task that is worth handing to a thread.
TASK_VALUES = 2**20
#: On a GPU every operation costs a launch, so batches off the host are so many times as large.
DEVICE_SCALE = 32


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


def batch_scale(array: Array) -> int:
    is_in_memory = is_numpy(array) or is_sparse(array) or str(device(array)) == "cpu"
    return 1 if is_in_memory else DEVICE_SCALE


def column_sums(values: Array) -> Array:
    """In float64, on the array's device. BLAS adds up rows several times as fast as ``sum``."""
    xp = namespace(values)
    ones = xp.ones(values.shape[0], dtype=values.dtype, device=device(values))
    return xp.astype(ones @ values, xp.float64)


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


def slices(n: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def batches(n: int, width: int, values: int = BATCH_VALUES) -> list[slice]:
    """Batches of rows that hold about this many values, at ``width`` values a row."""
    return slices(n, max(1, values // width))


def ranges(starts: Indices, sizes: Indices) -> Indices:
    """Several ranges, end to end."""
    ends = sizes.cumsum()
    return np.arange(ends[-1]) + (starts + sizes - ends).repeat(sizes)


def subsample(n: int, size: int, rng: np.random.Generator) -> Indices:
    """At most ``size`` of ``n`` rows, drawn at random and kept in order."""
    return np.arange(n) if n <= size else np.sort(rng.choice(n, size, replace=False))


def midranks(counts: NDArray[Any]) -> Floats:
    """From the counts of sorted values, along the last axis: their ranks from 0 to 1."""
    ends = counts.cumsum(axis=-1)
    return (ends - counts / 2) / ends[..., -1:]


def ranks(values: NDArray[Any]) -> Floats:
    """From 0 to 1. A screen ranks thousands of short columns, which takes SciPy twice as long."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return midranks(counts)[index]
