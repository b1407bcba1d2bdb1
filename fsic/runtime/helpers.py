"""Processes that help with many short tasks. Threads would spend their time waiting for the GIL."""

import multiprocessing
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

Task = TypeVar("Task")
Answer = TypeVar("Answer")

#: The seconds of work that show its pace, and that must be left for each helper to earn its start.
TRIAL_SECONDS, MIN_SECONDS = 0.05, 0.8


def shared_out(
    function: Callable[[Task], Answer], tasks: Sequence[Task], max_helpers: int
) -> Generator[tuple[int, Answer]]:
    """Each task's place and answer, as they come.

    This process works forwards and the helpers backwards, so it never waits for them.
    """
    left, futures = deque(range(len(tasks))), deque[Future[Answer]]()
    may_start, started = not multiprocessing.current_process().daemon, time.monotonic()
    with ExitStack() as exits:
        while left:
            yield (place := left.popleft()), function(tasks[place])
            spent = time.monotonic() - started
            count = min(int(spent / (place + 1) * len(left) / MIN_SECONDS), max_helpers)
            if may_start and count and spent > TRIAL_SECONDS:
                helpers, may_start = exits.enter_context(_helpers(count)), False
                futures += (helpers.submit(function, tasks[k]) for k in reversed(left))
            # A task that failed is left to this process, where its error has a traceback.
            while left and futures and futures[0].done() and not futures[0].exception():
                yield left.pop(), futures.popleft().result()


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
    finally:
        helpers.shutdown(kill_workers=True)
