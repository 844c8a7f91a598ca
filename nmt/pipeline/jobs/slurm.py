"""Runs jobs on a Slurm cluster, whose nodes must see the same files as this machine.

submitit pickles the jobs into a folder and submits them as an array, and each leaves its outcome in that folder. A job
that dies leaves none, so `squeue` is asked now and then which jobs have ended. submitit itself would ask `sacct`, which
knows nothing on a cluster without accounting. A job that was interrupted is submitted again.
"""

import signal
import subprocess
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from nmt.base import layout
from nmt.base.files import remove
from nmt.base.layout import lasting_folder
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.models.settings import Device
from nmt.pipeline.jobs.cluster import ClusterSettings, submitting
from nmt.pipeline.jobs.job import Event, Job, Outcome
from nmt.pipeline.jobs.remote import PackedJob
from nmt.pipeline.jobs.slurm_task import EventFile, run_task

if TYPE_CHECKING:
    import submitit

# The states in which Slurm is done with a job. In those of the first line, the job is not at fault.
INTERRUPTED = ("PREEMPTED", "NODE_FAIL")
ENDED = (*INTERRUPTED, "TIMEOUT", "COMPLETED", "FAILED", "CANCELLED", "OUT_OF_MEMORY", "DEADLINE", "BOOT_FAIL")
USUAL_REASONS_TO_WAIT = ("None", "Priority", "Resources", "JobArrayTaskLimit", "BeginTime")

SECONDS_BETWEEN_LOOKS = 0.25  # at the jobs' files
MOST_SECONDS_BETWEEN_QUERIES = 30  # of Slurm, which all users share
SECONDS_FOR_FILES_TO_ARRIVE = 60  # a shared file system may be this late in showing what a node wrote
LOG_LINES_SHOWN = 20


class Status(NamedTuple):
    """What Slurm says of a job."""

    state: str
    reason: str = "None"  # why it waits
    exit_code: int = 0

    @property
    def ran_out_of_time(self) -> bool:
        return self.state == "TIMEOUT" or self.exit_code == 128 + signal.SIGUSR2


FORGOTTEN = Status("no longer listed")  # Slurm lists an ended job for a few minutes only


@dataclass
class Submission:
    """A job that Slurm has taken."""

    handle: "submitit.Job[Outcome[Any]]"
    events: EventFile
    status: Status = Status("PENDING")  # noqa: RUF009
    status_since: float = 0.0


class Slurm:
    """The jobs that wait or run on the cluster."""

    def __init__(self, settings: ClusterSettings, tell: Callable[[Job[Any], Event], None]) -> None:
        self._settings, self._tell = settings, tell
        self._folder = lasting_folder() / layout.RESUME / "slurm" / f"{settings.name}-{uuid.uuid4().hex[:8]}"
        self._waiting: list[Job[Any]] = []
        self._submitted: dict[Job[Any], Submission] = {}
        self._timeouts: dict[Job[Any], int] = {}
        self._keeps_logs = False
        self._last_submission = self._next_query = 0.0

    def slots(self, device: Device) -> int:
        """Returns how many jobs may run at once."""
        return self._settings.array_parallelism

    def add(self, job: Job[Any]) -> None:
        self._waiting.append(job)

    def collect(self) -> list[tuple[Job[Any], Outcome[Any]]]:
        """Submits what waits, waits a moment, and returns the jobs that have ended."""
        if self._waiting:
            self._submit()
        time.sleep(SECONDS_BETWEEN_LOOKS)
        if time.monotonic() >= self._next_query:
            self._update_statuses()
        return [(job, outcome) for job in list(self._submitted) if (outcome := self._look_at(job))]

    def cancel_all(self) -> None:
        """Cancels the jobs that have not ended. Their logs are kept, as are those of failed jobs."""
        if self._folder.exists() and (self._submitted or self._waiting):
            # Their name also finds those that Slurm took just as Ctrl-C was pressed.
            if subprocess.run(["scancel", "--me", f"--name={self._folder.name}"]).returncode == 0:
                say("The unfinished jobs on Slurm are cancelled.")
            self._keeps_logs = True
        self._waiting.clear()
        self._submitted.clear()
        if not self._keeps_logs:
            remove(self._folder)

    def _submit(self) -> None:
        jobs = sorted(self._waiting, key=lambda job: -job.cost)
        events = [EventFile(self._folder.absolute() / f"{uuid.uuid4().hex}.jsonl") for _ in jobs]
        submitter = self._settings.submitter(self._folder)
        with submitting():
            handles = submitter.map_array(run_task, map(PackedJob, jobs), events)
        self._submitted |= zip(jobs, map(Submission, handles, events), strict=True)
        self._waiting.clear()
        self._last_submission = self._next_query = time.monotonic()
        number = handles[0].job_id.partition("_")[0]
        what = jobs[0].label if len(jobs) == 1 else f"{len(jobs)} jobs"
        say(f"Submitted {what} to Slurm as job {number}, with logs in {self._folder}")

    def _update_statuses(self) -> None:
        """Asks Slurm about all jobs at once: often at first, when most failures come, and then seldom."""
        now = time.monotonic()
        self._next_query = now + min(1 + (now - self._last_submission) / 10, MOST_SECONDS_BETWEEN_QUERIES)
        statuses = _statuses_of(self._folder.name)
        if statuses is None:
            return
        for job, submission in self._submitted.items():
            status = statuses.get(submission.handle.job_id, FORGOTTEN)
            if status != submission.status:
                submission.status, submission.status_since = status, now
                if status.state == "PENDING" and status.reason not in USUAL_REASONS_TO_WAIT:
                    say(f"{job.label}: waiting in Slurm's queue: {status.reason}")

    def _look_at(self, job: Job[Any]) -> Outcome[Any] | None:
        """Passes on a job's news, and returns its outcome if it has ended for good."""
        submission = self._submitted[job]
        has_result = submission.handle.paths.result_pickle.exists()
        for event in submission.events.read_new():
            self._tell(job, event)
        if not (has_result or _is_lost(submission)):
            return None
        del self._submitted[job]
        outcome = _result_of(submission) if has_result else self._retry_or_fail(job, submission.status)
        if outcome is None or outcome.error is None:
            return outcome
        self._keeps_logs = True
        return replace(outcome, error=type(outcome.error)(f"{outcome.error}\n{_end_of_log(submission)}"))

    def _retry_or_fail(self, job: Job[Any], status: Status) -> Outcome[Any] | None:
        """Deals with a job that ended without an outcome. One that was only interrupted waits to be submitted again."""
        if status.state in INTERRUPTED:
            say(f"{job.label}: interrupted by Slurm ({status.state}), so it is submitted again")
        elif status.ran_out_of_time:
            self._timeouts[job] = self._timeouts.get(job, 0) + 1
            if self._timeouts[job] > self._settings.max_num_timeout:
                advice = "Raise cluster.timeout_min or cluster.max_num_timeout."
                return Outcome(error=NmtError(f"It ran out of time too often. {advice}"))
            say(f"{job.label}: out of time, so it is submitted again")
        else:
            advice = " Raise cluster.mem_gb." if status.state == "OUT_OF_MEMORY" else ""
            return Outcome(error=NmtError(f"It ended without a result (Slurm: {status.state}).{advice}"))
        self._waiting.append(job)
        return None


def _statuses_of(job_name: str) -> dict[str, Status] | None:
    """Returns the status of each job of this name, by its number. It is None while Slurm does not answer."""
    columns = ",".join(f"{column}:|" for column in ("JobArrayID", "State", "Reason", "exit_code"))
    command = ["squeue", "--me", "--all", "--array", "--states=all", "--noheader", f"--name={job_name}", "-O", columns]
    listing = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if listing.returncode:
        return None
    rows = [line.split("|") for line in listing.stdout.splitlines()]
    # The exit code is in the second byte of what `wait` returned.
    return {number: Status(state, reason, int(waited) >> 8) for number, state, reason, waited, _ in rows}


def _is_lost(submission: Submission) -> bool:
    """Tells whether a job that has left no outcome yet never will."""
    if submission.status is FORGOTTEN or submission.status.state == "COMPLETED":
        return time.monotonic() - submission.status_since > SECONDS_FOR_FILES_TO_ARRIVE
    return submission.status.state in ENDED


def _result_of(submission: Submission) -> Outcome[Any]:
    if submission.handle.exception():
        return Outcome(error=NmtError("It could not start on its node."))
    return submission.handle.result()


def _end_of_log(submission: Submission) -> str:
    """Returns the last lines of a job's log, without submitit's own notes, under a line that says where the log is."""
    path = submission.handle.paths.stdout
    if not path.exists():
        return f"It left no log in {path.parent}. The cluster's nodes must see that folder too."
    lines = [line for line in path.read_text(errors="replace").splitlines() if not line.startswith("submitit INFO")]
    heading = f"Its log, {path}, " + ("ends:" if lines else "says nothing more.")
    return "\n    ".join([heading, *lines[-LOG_LINES_SHOWN:]])
