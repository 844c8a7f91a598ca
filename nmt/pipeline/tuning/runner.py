"""Gets the runs that a search asks for: from the store of finished jobs if they are there, and otherwise as jobs."""

import time
from collections.abc import Iterable, Iterator
from functools import partial

from nmt.base import store
from nmt.pipeline.jobs.executor import Executor
from nmt.pipeline.jobs.job import Job
from nmt.pipeline.training_jobs import seed_job
from nmt.pipeline.tuning.budget import Budget
from nmt.pipeline.tuning.runs import Request, Run

RECORD_FILE = "run.json"
SECONDS_TO_STOP = 1  # a job stops by itself at its deadline, which spares its process. After this, it is cancelled


class Runner:
    """Carries out requests side by side, until their deadline."""

    def __init__(self, executor: Executor[Run | None], budget: Budget) -> None:
        self.executor, self.budget = executor, budget

    def run(
        self, requests: Iterable[Request], deadline: float, in_order: bool = False
    ) -> Iterator[tuple[Request, Run]]:
        """Yields each request with its run, as it ends. Those that do not end in time are left out.

        The longest start first, unless they are to start `in_order`.
        """
        usual_jobs: dict[Request, Job[None]] = {}
        for request in requests:
            if stored := store.finished(request.record_plan):
                yield request, Run.read(stored / RECORD_FILE)
            elif time.time() < deadline:
                usual_jobs[request] = seed_job(request.plan, request.seed)
        submitted: dict[Job[Run | None], Request] = {}
        for request, usual in usual_jobs.items():
            cost = max(other.cost for other in usual_jobs.values()) if in_order else usual.cost
            job = Job(
                usual.label, partial(_carry_out, request, deadline), cost, usual.memory, usual.device, training=True
            )
            submitted[job] = request
            self.executor.submit(job)
        for job, outcome in self.executor.outcomes(until=deadline + SECONDS_TO_STOP):
            self.budget.save()
            if outcome.error:  # this is not stored, as it may be the machine's fault, such as too little memory
                yield submitted[job], Run(state="failed", cpu_seconds=outcome.seconds, error=str(outcome.error))
            elif outcome.value:
                yield submitted[job], outcome.value


def _carry_out(request: Request, deadline: float) -> Run | None:
    """Is the work of a job. Only the process that does it imports torch."""
    if time.time() >= deadline:
        return None
    from nmt.pipeline.tuning.training import train

    if run := train(request, deadline):
        with store.keeping(request.record_plan) as result:
            run.write(result / RECORD_FILE)
    return run
