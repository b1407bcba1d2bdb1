"""The threads of one call, with its progress bar."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any, Self, TypeVar

import numpy as np

from fsic.runtime.arrays import TASK_VALUES, Array, batch_scale, batches
from fsic.runtime.blas import limit_new_thread, one_blas_thread
from fsic.runtime.checks import check_count
from fsic.runtime.helpers import shared_out
from fsic.runtime.memory import keep_freed_memory

Task = TypeVar("Task")
Answer = TypeVar("Answer")

QUIET_SECONDS = 1.5
#: A test of so many rows is mostly arithmetic, which lets threads run side by side.
THREADED_ROWS = 2**15
_thread = threading.local()


def interruptible(items: Iterable[Task]) -> Iterator[Task]:
    """For long loops. Ctrl-C reaches only the main thread, so a pool's threads must ask."""
    for item in items:
        if hasattr(_thread, "abandoned") and _thread.abandoned.is_set():
            raise CancelledError
        yield item


class Workers:
    """A context that maps functions over short tasks, in order.

    Its threads end with the context, which keeps forked processes and Ctrl-C safe.
    Outside the context, and inside one of its own tasks, it maps on the calling thread.
    """

    def __init__(self, count: int | None = None, progress: bool = False) -> None:
        self._executor: Executor | None = None
        self.count = _cores() if count is None or count == -1 else check_count("workers", count)
        self.task_values = TASK_VALUES
        self._progress = progress
        self._owner: int | None = None

    @classmethod
    def for_jobs(cls, workers: Any, progress: bool) -> Self:
        """For tasks that pickle: ``workers`` may also be an executor or a Dask client."""
        is_client = hasattr(workers, "get_executor")
        if not (is_client or isinstance(workers, Executor)):
            return cls(workers, progress)
        pool = cls(2 * (sum(workers.nthreads().values()) if is_client else _cores()) or 2, progress)
        pool._executor = workers.get_executor(pure=False) if is_client else workers
        return pool

    def __enter__(self) -> Self:
        keep_freed_memory()
        self._exits = ExitStack()
        if self._executor is None:  # an executor's tasks set their own limit, wherever they run
            self._exits.enter_context(one_blas_thread())
        abandoned = threading.Event()

        def start_thread() -> None:
            _thread.abandoned = abandoned
            limit_new_thread()

        self._pool = ThreadPoolExecutor(self.count, "fsic", start_thread)
        self._exits.callback(self._pool.shutdown, cancel_futures=True)
        self._exits.callback(abandoned.set)
        self._owner, self._started = threading.get_ident(), time.monotonic()
        self._bar: Any = None
        self._done = self._total = 0
        return self

    def __exit__(self, *_: object) -> None:
        self._owner = None
        self._exits.close()

    def suit(self, array: Array) -> None:
        """A GPU gets large tasks, from the calling thread, which has the user's current stream."""
        if (scale := batch_scale(array)) > 1:
            self.count, self.task_values = 1, scale * TASK_VALUES

    def batches(self, n: int, width: int) -> list[slice]:
        """A task's worth of rows each, at ``width`` values a row."""
        return batches(n, width, self.task_values)

    def map(self, function: Callable[[Task], Answer], tasks: Sequence[Task]) -> Iterator[Answer]:
        if threading.get_ident() != self._owner:
            yield from map(function, interruptible(tasks))
            return
        self._total += len(tasks)
        threaded = self._executor is not None or (self.count > 1 and len(tasks) > 1)
        for answer in (
            self._on_threads(function, tasks) if threaded else map(function, interruptible(tasks))
        ):
            self._advance()
            yield answer

    def spread(self, function: Callable[[Task], Answer], tasks: Sequence[Task]) -> list[Answer]:
        """The same for tasks that pickle, and spend their time in Python itself."""
        if self._executor is not None or threading.get_ident() != self._owner:
            return list(self.map(function, tasks))
        self._total, answers = self._total + len(tasks), {}
        with closing(shared_out(function, tasks, self.count - 1)) as found:
            for place, answer in found:
                answers[place] = answer
                self._advance()
        return [answers[place] for place in range(len(tasks))]

    def map_seeded(
        self,
        function: Callable[[Task, np.random.Generator], Answer],
        tasks: Sequence[Task],
        rng: np.random.Generator,
    ) -> Iterator[Answer]:
        """Each task gets a generator of its own, so the threads' timing changes nothing."""
        rngs = rng.spawn(len(tasks)) if len(tasks) != 1 else [rng]
        return self.map(lambda task: function(*task), list(zip(tasks, rngs, strict=True)))

    def _on_threads(
        self, function: Callable[[Task], Answer], tasks: Sequence[Task]
    ) -> Iterator[Answer]:
        # Few tasks are in flight, so finished answers cannot pile up in memory.
        pending: deque[Future[Answer]] = deque()
        for task in tasks:
            pending.append((self._executor or self._pool).submit(function, task))
            if len(pending) > self.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _advance(self) -> None:
        self._done += 1
        if self._bar is not None:
            self._bar.total = self._total
            self._bar.update()
        elif self._progress and time.monotonic() - self._started > QUIET_SECONDS:
            self._bar = self._exits.enter_context(_progress_bar(self._done, self._total))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _progress_bar(done: int, total: int) -> Any:
    from tqdm.auto import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # tqdm's monitor thread would outlive the call

    return Bar(desc="fsic", initial=done, total=total, unit="step", leave=False, disable=None)
