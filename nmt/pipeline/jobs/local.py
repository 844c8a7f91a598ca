"""Runs jobs on this machine, and shares out its cores, its memory and its GPUs among them.

The longest job starts first, so that short ones fill the gaps at the end. While jobs are waiting, each gets one core,
as two jobs on a core each get more done than one job on two. The last few share all the cores that are free.
"""

import math
from collections.abc import Callable
from functools import cached_property, partial
from multiprocessing.connection import wait
from typing import Any

import psutil

from nmt.models.settings import Device
from nmt.pipeline.jobs.job import Event, Job, Outcome, perform
from nmt.pipeline.jobs.machine import usable_cores, usable_gpus, usable_memory
from nmt.pipeline.jobs.variables import variables_set
from nmt.pipeline.jobs.workers import Worker

WORKER_BYTES = 400 * 2**20  # what Python and torch take in each process
LONG_JOB_SECONDS = 30  # from here on, the seconds that a further worker takes to start do not matter
SECONDS_TO_WAIT = 1  # for news of the workers, before the display gets its turn


class ThisMachine:
    """The jobs that wait or run on this machine."""

    def __init__(self, tell: Callable[[Job[Any], Event], None]) -> None:
        self._tell = tell
        self._cores, self._memory = usable_cores(), usable_memory()
        self._waiting: list[Job[Any]] = []
        self._workers: list[Worker] = []

    def slots(self, device: Device) -> int:
        """Returns how many jobs for this device can run at once, if memory allows."""
        return min(len(self._gpus), self._cores) if self._takes_gpu(device) else self._cores

    def add(self, job: Job[Any]) -> None:
        self._waiting.append(job)

    def collect(self) -> list[tuple[Job[Any], Outcome[Any]]]:
        """Starts what can start, waits a moment, and returns the jobs that have ended."""
        self._waiting.sort(key=lambda job: (job.alone, -job.cost))
        if self._needs_no_worker():
            job = self._waiting.pop(0)
            return [(job, self._perform_here(job))]
        self._start_jobs()
        ended = []
        by_pipe: dict[Any, Worker] = {worker.pipe: worker for worker in self._busy}
        for pipe in wait(by_pipe, SECONDS_TO_WAIT):
            worker = by_pipe[pipe]
            assert worker.job
            message = worker.receive()
            if isinstance(message, Outcome):
                ended.append((worker.job, message))
                worker.job = None
            else:
                self._tell(worker.job, message)
        self._start_jobs()  # now, so that no worker is idle while the caller deals with what has ended
        return ended

    def cancel_all(self) -> None:
        """Drops the jobs that wait, stops those that run, and ends all workers."""
        self._waiting.clear()
        self._end_workers()

    def _end_workers(self) -> None:
        for worker in self._workers:
            worker.ask_to_stop()
        for worker in self._workers:
            worker.stop()
        self._workers.clear()

    @cached_property
    def _gpus(self) -> list[str]:
        return usable_gpus()

    @property
    def _busy(self) -> list[Worker]:
        return [worker for worker in self._workers if worker.job]

    def _takes_gpu(self, device: Device) -> bool:
        return device != "cpu" and bool(self._gpus)

    def _needs_no_worker(self) -> bool:
        """Tells whether the next job would have the machine to itself, so that starting a worker only takes time."""
        if self._busy:
            return False
        if self._waiting[0].alone:
            return True
        return not self._workers and (
            len(self._waiting) == 1 or all(self.slots(job.device) == 1 for job in self._waiting)
        )

    def _perform_here(self, job: Job[Any]) -> Outcome[Any]:
        self._end_workers()  # idle workers hold on to memory
        with variables_set({"OMP_NUM_THREADS": str(_threads_for(self._cores))}):  # torch knows no control groups
            return perform(job, partial(self._tell, job))

    def _start_jobs(self) -> None:
        """Gives a worker and a share of the free cores to each waiting job for which there is room."""
        free_cores = self._cores - sum(worker.cores for worker in self._busy)
        starting: list[Worker] = []
        for job in list(self._waiting):
            if self._has_room_for(job, free_cores - len(starting)):
                worker = self._idle_worker(self._free_gpus()[0] if self._takes_gpu(job.device) else None)
                worker.job = job
                self._waiting.remove(job)
                starting.append(worker)
        # Sending may wait for a new process to start, so all are started before that.
        for place, worker in enumerate(starting):
            worker.cores = _threads_for(math.ceil(free_cores / (len(starting) - place)))
            free_cores -= worker.cores
            worker.send_job()

    def _has_room_for(self, job: Job[Any], free_cores: int) -> bool:
        running = [worker.job for worker in self._workers if worker.job]
        if job.alone or (self._takes_gpu(job.device) and not self._free_gpus()):
            return False
        if not running:
            return True
        # Three long jobs on two cores end soonest if all run at once, and the operating system takes turns among them.
        would_leave_cores_idle = len(self._waiting) < self._cores and len(running) < 2 * self._cores
        has_core = free_cores > 0 or (would_leave_cores_idle and job.cost >= LONG_JOB_SECONDS)
        processes = max(len(self._workers), len(running) + 1)
        return has_core and processes * WORKER_BYTES + sum(other.memory for other in [*running, job]) <= self._memory

    def _free_gpus(self) -> list[str]:
        taken = {worker.gpu for worker in self._busy}
        return [gpu for gpu in self._gpus if gpu not in taken]

    def _idle_worker(self, gpu: str | None) -> Worker:
        for worker in self._workers:
            if worker.job is None and worker.gpu == gpu and worker.is_alive:
                return worker
        self._workers.append(Worker(gpu))
        return self._workers[-1]


def _threads_for(cores: int) -> int:
    """Returns a job's thread count. Two jobs gain from the two hardware threads of a core, but one job does not."""
    return max(1, min(cores, psutil.cpu_count(logical=False) or cores))
