"""Memory that a task frees should serve the next. Fresh pages double the time of some calls."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

#: Blocks this small come from glibc's heap, whatever its settings. So many make a hole.
BLOCK_BYTES, HOLE_BLOCKS, HOLES = 120_000, 200, 3


@cache
def keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it keeps smaller ones for further use."""
    np.empty(30 << 20, dtype=np.uint8)


@contextmanager
def holes_in_heap() -> Iterator[None]:
    """For Dask's workers, whose environment tells glibc to keep nothing.

    It still cannot give back what lies between blocks in use, and it fills such holes first.
    """
    count = HOLES * HOLE_BLOCKS * ("MALLOC_TRIM_THRESHOLD_" in os.environ)
    blocks = [np.empty(BLOCK_BYTES, np.uint8) for _ in range(count)]
    blocks = blocks[HOLE_BLOCKS - 1 :: HOLE_BLOCKS]
    yield
