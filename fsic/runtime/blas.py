"""One BLAS thread for each of a call's own.

BLAS's threads would fight fsic's for the cores, and their number changes a result's last digits.
MKL and builds on OpenMP take a limit for each thread, which leaves the user's threads alone.
Other builds of OpenBLAS have one limit for the whole process.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_owner = Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with ExitStack() as exits:
        # Of calls that overlap, only the first sets and restores the process's limit.
        if is_first := _owner.acquire(blocking=False):
            exits.callback(_owner.release)
        libraries = _libraries(is_first, "scipy.linalg" in sys.modules)
        exits.enter_context(libraries.limit(limits=1))
        yield


def limit_new_thread() -> None:
    _libraries(False, "scipy.linalg" in sys.modules).limit(limits=1)


@cache
def _libraries(with_shared: bool, _with_scipy: bool) -> ThreadpoolController:
    """Looking takes milliseconds. SciPy's wheels have a BLAS of their own, which loads late."""
    found = ThreadpoolController().select(user_api="blas")
    local = [
        library["filepath"]
        for library in found.info()
        if library["internal_api"] == "mkl"
        or (library.get("threading_layer") == "openmp" and sys.platform != "win32")
    ]
    return found if with_shared else found.select(filepath=local)
