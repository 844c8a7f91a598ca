"""Work for the executor's tests. It imports no torch, so that its processes start quickly."""

import os
import signal
import sys
import time
import warnings
from functools import partial
from pathlib import Path

from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.console.progress import say, track
from nmt.pipeline.jobs.executor import run_jobs
from nmt.pipeline.jobs.job import Job


def wait_until(condition, seconds=60):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def slurm_job():
    """Returns this job's number in Slurm. In an array, SLURM_JOB_ID may be the number of the whole."""
    if "SLURM_ARRAY_JOB_ID" in os.environ:
        return f"{os.environ['SLURM_ARRAY_JOB_ID']}_{os.environ['SLURM_ARRAY_TASK_ID']}"
    return os.environ.get("SLURM_JOB_ID")


def whereabouts():
    return {
        "process": os.getpid(),
        "cores": int(os.environ["OMP_NUM_THREADS"]),
        "gpu": os.environ.get("CUDA_VISIBLE_DEVICES"),
        "slurm_job": slurm_job(),
    }


def meet(count):
    """Ends only once `count` jobs have begun, so these must run at the same time."""
    Path(f"{os.getpid()}.here").touch()
    wait_until(lambda: len(list(Path().glob("*.here"))) >= count)
    return whereabouts()


def hold(name):
    """Takes a moment, and fails if another job holds the same thing: `name`, or else this job's GPU."""
    token = Path(name or f"gpu-{os.environ['CUDA_VISIBLE_DEVICES']}")
    token.touch(exist_ok=False)
    time.sleep(0.2)
    token.unlink()
    return whereabouts()


def chatter(label):
    say(f"{label} says grüß dich")
    warnings.warn(f"{label} is uneasy", stacklevel=1)
    for _ in track(range(2), "an inner loop"):
        pass
    for _ in track(range(4), label):
        pass
    return label


def refuse():
    say("about to refuse")
    raise NmtError("Lower the rate.")


def crash():
    return 1 / 0


def die():
    print("last words", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


def linger(name):
    """Notes its whereabouts in a file and never ends, unless that file is there from an earlier try."""
    if (note := Path(f"{name}.started")).exists():
        return "went on"
    try:
        Path(f"{name}.new").write_text(f"{os.getpid()} {slurm_job()}")
        Path(f"{name}.new").replace(note)
        time.sleep(600)
    finally:
        Path(f"{name}.cleaned").touch()


def start_of(name):
    """Waits for the job `linger(name)` to start, and returns its process's number and its number in Slurm."""
    wait_until(Path(f"{name}.started").exists)
    process, number = Path(f"{name}.started").read_text().split()
    return int(process), number


def command_that_lingers():
    """Returns the arguments of a command that runs the jobs `a` and `b`, which never end."""
    return [sys.executable, "-c", "from tests.sample_jobs import linger_as_command; linger_as_command()"]


def linger_as_command():
    # A shell starts a background job with Ctrl-C ignored, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    run_command(lambda: list(run_jobs([Job(name, partial(linger, name)) for name in "ab"], "Lingering")))
