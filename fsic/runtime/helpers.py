"""Processes that help with many short tasks. Threads would spend their time waiting for the GIL."""

import multiprocessing
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from pathlib import Path
from pickle import PicklingError
from typing import TypeVar

Task = TypeVar("Task")
Answer = TypeVar("Answer")

#: The seconds of work that show its pace, and that must be left for each helper to earn its start.
TRIAL_SECONDS, MIN_SECONDS = 0.05, 0.8


def shared_out(
    function: Callable[[Task], Answer], tasks: Sequence[Task], max_helpers: int
) -> Generator[tuple[int, Answer]]:
    """Each task's place and answer, as they come. This process works too, and first alone."""
    left, started, count = deque(range(len(tasks))), time.monotonic(), 0
    while left and not count:
        yield (place := left.popleft()), function(tasks[place])
        spent = time.monotonic() - started
        if spent > TRIAL_SECONDS and not multiprocessing.current_process().daemon:
            count = min(int(spent / (place + 1) * len(left) / MIN_SECONDS), max_helpers)
    pending: dict[Future[Answer], int] = {}
    try:
        yield from _side_by_side(function, tasks, left, pending, count) if left else ()
    except (OSError, BrokenExecutor, PicklingError):  # as where a host allows no other processes
        yield from ((place, function(tasks[place])) for place in [*left, *pending.values()])


def _side_by_side(
    function: Callable[[Task], Answer],
    tasks: Sequence[Task],
    left: deque[int],
    pending: dict[Future[Answer], int],
    count: int,
) -> Iterator[tuple[int, Answer]]:
    """A task is ``left`` or ``pending`` until it has an answer."""
    with _helpers(count) as helpers:
        while left or pending:
            # A helper has its next task at hand, unless this process would be done with it sooner.
            while len(pending) < min(2 * count + 1, len(left) - 1):
                future = helpers.submit(function, tasks[left[-1]])
                pending[future] = left.pop()
            if left:
                answer = function(tasks[left[0]])
                yield left.popleft(), answer
            for future in wait(pending, 0 if left else None, FIRST_COMPLETED).done:
                answer = future.result()
                yield pending.pop(future), answer


@contextmanager
def _helpers(count: int) -> Iterator[Executor]:
    """Unlike Python's own processes, loky's do not run the user's script again."""
    from loky import ProcessPoolExecutor

    folder = str(Path(__file__).parents[2])

    def start() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if folder not in sys.path:  # as in R, whose package carries this code
            sys.path.insert(0, folder)

    helpers = ProcessPoolExecutor(count, initializer=start, env={"OPENBLAS_NUM_THREADS": "1"})
    try:
        yield helpers
    except BaseException:
        helpers.shutdown(kill_workers=True)
        raise
    helpers.shutdown()
