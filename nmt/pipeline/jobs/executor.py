"""Runs jobs side by side under one progress display, on this machine or on the cluster that params.yaml names.

    jobs = [Job(f"seed {seed}", partial(train, seed)) for seed in (1, 2, 3)]
    for job, value in run_jobs(jobs, "Training", "runs"):
        ...

`Executor` is for a caller that decides on further jobs as it sees the results.
"""

import math
import time
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, Generic, Self, TypeVar

from nmt.console.errors import NmtError
from nmt.console.progress import Meter, say
from nmt.models.settings import Device
from nmt.pipeline.jobs.cluster import read_cluster
from nmt.pipeline.jobs.job import Advanced, Event, Job, Outcome, Said, Warned
from nmt.pipeline.jobs.local import ThisMachine
from nmt.pipeline.jobs.slurm import Slurm

T = TypeVar("T")


def run_jobs(jobs: Iterable[Job[T]], label: str, unit: str = "jobs", local: bool = False) -> Iterator[tuple[Job[T], T]]:
    """Yields each job with its value, as it finishes. If some fail, the others go on, and an error then names them."""
    failures: dict[Job[T], Exception] = {}
    with Executor[T](label, unit, local) as executor:
        for job in jobs:
            executor.submit(job)
        for job, outcome in executor.outcomes():
            if outcome.error is None:
                yield job, outcome.value
                continue
            failures[job] = outcome.error
            if executor.unfinished:
                say(f"{failure_in_words(job, outcome.error)}\nThe other {unit} go on.")
    for job, error in failures.items():
        if not isinstance(error, NmtError | OSError):  # a fault in the code, so its traceback is wanted
            error.add_note(f"This was in the job {job.label}.")
            raise error
    if failures:
        raise NmtError("\n".join(failure_in_words(job, error) for job, error in failures.items()))


def failure_in_words(job: Job[Any], error: Exception) -> str:
    """Returns an error's message, led by the label of its job unless it starts with that already."""
    return str(error) if str(error).startswith(job.label) else f"{job.label}: {error}"


class Executor(Generic[T]):
    """A context in which jobs run side by side. Leaving it stops those that have not ended.

    `label` and `unit` word the display, as in "Training: 2 of 5 runs". With `local`, no job goes to a cluster.
    """

    def __init__(self, label: str, unit: str = "jobs", local: bool = False) -> None:
        self._meter, self._unit = Meter(label), unit
        cluster = None if local else read_cluster()
        self._place = Slurm(cluster, self._hear) if cluster else ThisMachine(self._hear)
        self._fractions: dict[Job[T], float] = {}  # how much is done of each unfinished job
        self._ended: list[Job[T]] = []
        self._warned: dict[Any, Any] = {}  # in which Python notes the warnings that it has shown

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._meter:
            self._place.cancel_all()

    @property
    def unfinished(self) -> int:
        """The number of jobs that were submitted, and whose outcome has not been yielded."""
        return len(self._fractions)

    def slots(self, device: Device = "cpu") -> int:
        """Returns how many jobs for this device to keep submitted, so that nothing is idle."""
        return self._place.slots(device)

    def submit(self, job: Job[T]) -> None:
        """Adds a job. It starts once `outcomes` is asked for the next one."""
        self._fractions[job] = 0.0
        self._place.add(job)

    def outcomes(self, until: float = math.inf) -> Iterator[tuple[Job[T], Outcome[T]]]:
        """Yields each job as it ends, well or badly, until none is left. More may be submitted meanwhile.

        Once `time.time()` has passed `until`, the jobs that are left are cancelled, and get no outcome. Only one that
        runs in this very process cannot be stopped.
        """
        while self.unfinished:
            if time.time() > until:
                self._place.cancel_all()
                self._fractions.clear()
                return
            for job, outcome in self._place.collect():
                del self._fractions[job]
                self._ended.append(job)
                yield job, outcome
                self._show_progress()
            self._show_progress()

    def _hear(self, job: Job[T], event: Event) -> None:
        """Passes on to the user what a running job tells."""
        match event:
            case Said(line):
                say(line)
            case Warned(message, filename):
                warnings.warn_explicit(message, UserWarning, filename, 0, registry=self._warned)
            case Advanced(fraction):
                self._fractions[job] = fraction
                self._show_progress()

    def _show_progress(self) -> None:
        if not self.unfinished:
            return
        fractions = dict.fromkeys(self._ended, 1.0) | self._fractions
        done = sum(job.cost * fraction for job, fraction in fractions.items())
        fraction = done / (sum(job.cost for job in fractions) or 1)
        self._meter.update(f"{len(self._ended)} of {len(fractions)} {self._unit} finished, {fraction:.0%}", fraction)
