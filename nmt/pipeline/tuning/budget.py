"""The limits of a search, and how much of its time has been used.

They are remembered, so that `nmt tune NAME` goes on with a search that was stopped, and `--apply` finds a finished one.
"""

import math
import time
from contextlib import suppress

from nmt.base import layout
from nmt.base.records import Record
from nmt.console.errors import NmtError

USUAL_TRIALS = 20
# Kept back for the end: a job notices a deadline only between two updates, and the table and plots take a moment.
SPARE_SECONDS, SPARE_SHARE = 4, 0.03


class Limits(Record):
    """What `--trials` and `--minutes` allow one search."""

    search: str  # equal for searches of the same space, from the same settings, data and code
    trials: int | None
    minutes: float | None

    def __str__(self) -> str:
        given = {"trials": self.trials, "minutes": self.minutes}
        return " and ".join(f"{limit:g} {unit}" for unit, limit in given.items() if limit)


class Spent(Record):
    """The time that earlier commands have spent within some limits."""

    limits: Limits
    seconds: float
    is_finished: bool = False  # whether the search has written its result


class Budget:
    """Keeps the clock of a search. `started` is when this command began, by `time.time`."""

    def __init__(self, name: str, asked: Limits, started: float) -> None:
        self._path = layout.RESUME / "tuning" / f"{name}.json"
        is_limited = bool(asked.trials or asked.minutes)
        self.limits = asked if is_limited else asked.model_copy(update={"trials": USUAL_TRIALS})
        self._started, self.is_finished = started, False
        with suppress(NmtError):  # there was no earlier search
            earlier = Spent.read(self._path)
            if earlier.limits == asked or (earlier.limits.search == asked.search and not is_limited):
                self.limits, self._started = earlier.limits, started - earlier.seconds
                self.is_finished = earlier.is_finished
        self.save()

    @property
    def trials(self) -> float:
        return self.limits.trials or math.inf

    @property
    def seconds(self) -> float:
        """The time that jobs may take in all."""
        if self.limits.minutes is None:
            return math.inf
        return 60 * self.limits.minutes * (1 - SPARE_SHARE) - SPARE_SECONDS

    def deadline(self, kept_back: float = 0) -> float:
        """Returns the time by which jobs must end, so that `kept_back` seconds are left for later ones."""
        return self._started + self.seconds - kept_back

    def save(self) -> None:
        Spent(limits=self.limits, seconds=time.time() - self._started, is_finished=self.is_finished).write(self._path)

    def finish(self) -> None:
        self.is_finished = True
        self.save()
