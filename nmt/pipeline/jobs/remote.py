"""Carries out a job in a process that the user does not see: a worker on this machine, or a task on a cluster."""

import io
import os
import pickle
import sys
import traceback
import warnings
from contextlib import redirect_stderr
from dataclasses import replace
from typing import Any

from nmt.console.entry import tune_process
from nmt.console.errors import NmtError
from nmt.pipeline.jobs.job import Job, Outcome, Said, Tell, Warned, perform


class PackedJob:
    """A job on its way to another process. It stays pickled until that is set up, as unpickling may import torch."""

    def __init__(self, job: Job[Any]) -> None:
        self._pickled, self._training = pickle.dumps(job), job.training

    def perform(self, cores: int, tell: Tell) -> Outcome[Any]:
        """Does the job on this many cores, and tells of its progress, its messages and its warnings."""

        def pass_on(message: Warning | str, category: type[Warning], filename: str, *_: object) -> None:
            tell(Warned(str(message), filename))

        tune_process(self._training)
        _set_thread_count(cores)
        job = pickle.loads(self._pickled)
        with redirect_stderr(_LineSender(tell)), warnings.catch_warnings():
            warnings.showwarning = pass_on  # type: ignore[assignment]
            outcome = perform(job, tell)
        return replace(outcome, error=outcome.error and _portable(outcome.error))


def _set_thread_count(count: int) -> None:
    """Sets torch's thread count, without importing torch for a job that may not need it."""
    os.environ["OMP_NUM_THREADS"] = str(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)


def _portable(error: Exception) -> Exception:
    """Returns an error that can be pickled. A fault in the code keeps its traceback, as text."""
    if isinstance(error, NmtError | OSError):
        return NmtError(str(error))
    return RuntimeError("".join(traceback.format_exception(error)).rstrip())


class _LineSender(io.StringIO):
    """Stands in for standard error, and tells of each line once it is whole."""

    def __init__(self, tell: Tell) -> None:
        super().__init__()
        self._tell, self._unfinished = tell, ""

    def write(self, text: str) -> int:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            self._tell(Said(line))
        return len(text)
