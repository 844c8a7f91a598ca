"""What a job does on a node of the cluster, and the file through which it tells the submitting process how it fares."""

import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any, get_args

from nmt.console.entry import exit_on_sigterm
from nmt.pipeline.jobs.job import Advanced, Event, Outcome, Said, Warned
from nmt.pipeline.jobs.remote import PackedJob

EVENT_TYPES = {event_type.__name__: event_type for event_type in get_args(Event)}
SECONDS_BETWEEN_FRACTIONS = 5  # a shared file system is slow to take many small writes


class EventFile:
    """A job's events, as a line of JSON each. The job writes them, and the submitting process reads them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._bytes_read = 0
        self._last_fraction = 0.0

    def write(self, event: Event) -> None:
        """Appends an event. Messages and warnings also go into the job's log."""
        match event:
            case Said(text) | Warned(text):
                print(text, flush=True)
            case Advanced():
                if time.time() - self._last_fraction < SECONDS_BETWEEN_FRACTIONS:
                    return
                self._last_fraction = time.time()
        with self._path.open("a", encoding="ascii") as stream:
            stream.write(json.dumps([type(event).__name__, *astuple(event)]) + "\n")

    def read_new(self) -> Iterator[Event]:
        """Yields the events that have been written since the last call."""
        if not self._path.exists():
            return
        with self._path.open("rb") as stream:
            stream.seek(self._bytes_read)
            *whole_lines, _ = stream.read().split(b"\n")
        for line in whole_lines:
            self._bytes_read += len(line) + 1
            name, *values = json.loads(line)
            yield EVENT_TYPES[name](*values)


def run_task(job: PackedJob, events: EventFile) -> Outcome[Any]:
    """Does a job on the cores that Slurm has given it."""
    # submitit would ignore SIGTERM, so that a cancelled job lingers. At SIGUSR2, which says that time is nearly up, it
    # would requeue the job, which not every cluster allows. So the job ends at both, and slurm.py submits it again.
    exit_on_sigterm()
    signal.signal(signal.SIGUSR2, lambda number, _: sys.exit(128 + number))
    return job.perform(int(os.environ["SLURM_CPUS_ON_NODE"]), events.write)
