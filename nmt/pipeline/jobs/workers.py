"""A worker is a process on this machine that does one job after another, so that torch is imported only once.

Each has a pipe of its own. A pool of `concurrent.futures` or joblib shares its pipes, and so gives up all its jobs when
one of its processes is killed.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from nmt.console.entry import exit_on_sigterm
from nmt.console.errors import NmtError
from nmt.pipeline.jobs.job import Event, Job, Outcome
from nmt.pipeline.jobs.remote import PackedJob
from nmt.pipeline.jobs.variables import variables_set

SECONDS_TO_CLEAN_UP = 3  # that a stopped job gets, to delete its half-written files


class Worker:
    """A worker process, as the process that started it sees it."""

    def __init__(self, gpu: str | None) -> None:
        self.gpu = gpu
        self.job: Job[Any] | None = None  # the one that it is doing
        self.cores = 0  # that job's share
        context = multiprocessing.get_context("spawn")  # a fork would hang if this process has used torch's threads
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, gpu), daemon=True)
        # With a safe path, Python starts without importing whatever lies in the working directory.
        with _ignoring_ctrl_c(), variables_set({"PYTHONSAFEPATH": "1"}):
            self._process.start()
        far_end.close()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def send_job(self) -> None:
        """Has the process start on `job`."""
        assert self.job
        with suppress(ConnectionError):  # it has died, which `receive` will report
            self.pipe.send((PackedJob(self.job), self.cores))

    def receive(self) -> Event | Outcome[Any]:
        """Returns the next thing that the job tells, or how it ended."""
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self._process.join()
            return Outcome(error=NmtError(_death_in_words(self._process.exitcode or 0)))

    def ask_to_stop(self) -> None:
        """Lets a job clean up and end. An idle process is killed, as Python is slow to unload torch."""
        if self.job:
            self._process.terminate()
        else:
            self._process.kill()

    def stop(self) -> None:
        """Waits a little for the process to end after `ask_to_stop`, and then kills it."""
        self._process.join(SECONDS_TO_CLEAN_UP)
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(pipe: Connection, gpu: str | None) -> None:
    """Does each job that comes through the pipe. This is the worker's main function."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    exit_on_sigterm()
    del os.environ["PYTHONSAFEPATH"]  # a program of the user's may import the files beside it
    if gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    sending = threading.Lock()  # a job's threads may all have something to tell

    def send(message: Event | Outcome[Any]) -> None:
        with sending:
            pipe.send(message)

    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            job, cores = pipe.recv()
            send(job.perform(cores, send))


def _end_with_parent() -> None:
    """Ends the worker as soon as its parent has ended, which a killed parent cannot see to."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _death_in_words(exit_code: int) -> str:
    if exit_code >= 0:
        return f"Its process ended with status {exit_code}."
    name = signal.Signals(-exit_code).name
    if name == "SIGKILL":
        return "Its process was killed, perhaps for lack of memory. With OMP_NUM_THREADS=1, jobs run one at a time."
    return f"Its process was ended by {name}."


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Makes a process that is started in the block ignore Ctrl-C for good. Its parent decides how to stop it."""
    if threading.current_thread() is not threading.main_thread():  # which alone may set a handler
        yield
        return
    previous_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
