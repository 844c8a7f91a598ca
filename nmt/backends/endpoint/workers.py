"""Runs requests side by side, so that one Ctrl-C or a silent server ends the wait for them."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from threading import Event, Thread
from typing import TypeVar

from nmt.console.progress import say

Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS_BETWEEN_LOOKS = 0.2  # on Windows, Ctrl-C does not end a wait that has no limit
SECONDS_TO_FINISH = 1.5  # for the replies under way after Ctrl-C, which are paid for


class Stopped(Exception):
    """Ends a worker's task, as nobody waits for its result any more."""


def side_by_side(
    work: Callable[[Item, Event], Result], tasks: Sequence[Item], workers: int, watch: Callable[[float], None]
) -> list[Result]:
    """Returns the result of `work` for each task, in order, or raises the first error.

    `work` also gets an event that is set after an error or an interruption, when it is to send nothing more.
    `watch` is called often, with the time at which a task last ended, and may raise an error to end the wait.
    The threads are daemons, as those of a `ThreadPoolExecutor` would keep the program alive until the server answers.
    """
    waiting, stop = iter(list(enumerate(tasks))), Event()
    results: dict[int, Result] = {}
    errors: list[BaseException] = []
    last_ending = time.monotonic()

    def run(finished: Future[None]) -> None:
        """Takes tasks from the shared iterator until none is left."""
        nonlocal last_ending
        try:
            for index, task in waiting:
                if stop.is_set():
                    break
                results[index] = work(task, stop)
                last_ending = time.monotonic()
        except BaseException as error:
            errors.append(error)
            stop.set()
        finished.set_result(None)

    threads = [Future[None]() for _ in tasks[:workers]]
    try:
        for finished in threads:
            Thread(target=run, args=[finished], daemon=True).start()
        while wait(threads, SECONDS_BETWEEN_LOOKS).not_done:
            watch(last_ending)
    except KeyboardInterrupt:
        stop.set()
        say("Stopping. The replies so far are kept.")
        wait(threads, SECONDS_TO_FINISH)
        raise
    finally:
        stop.set()
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(tasks))]
