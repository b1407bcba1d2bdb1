"""Processes that help with many short tasks. Threads would spend their time waiting for the GIL."""

import multiprocessing
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from pathlib import Path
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
    if not left:
        return
    with _helpers(count) as helpers:
        pending: dict[Future[Answer], int] = {}
        while left or pending:
            # A helper has its next task at hand, unless this process would be done with it sooner.
            while len(pending) < min(2 * count + 1, len(left) - 1):
                place = left.pop()
                pending[helpers.submit(function, tasks[place])] = place
            if left:
                yield (place := left.popleft()), function(tasks[place])
            for future in wait(pending, 0 if left else None, FIRST_COMPLETED).done:
                yield pending.pop(future), future.result()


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
