"""What a job is, what it tells while it runs, and how it ends."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from nmt.console.progress import progress_to
from nmt.models.settings import Device

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Job(Generic[T]):
    """A piece of work that needs no other to run at the same time. Where it runs must not change its result.

    It finds its share of the cores in torch's thread count. A loop that it `track`s under its own label tells the
    display how far it is.
    """

    label: str  # names it to the user, such as "transformer, seed 2"
    work: Callable[[], T]  # it and its result must be picklable, as a `partial` of a module's function is
    cost: float = 1.0  # roughly the seconds that it takes on one core
    memory: int = 0  # roughly the bytes that it needs, on top of what Python and torch take
    device: Device = "cpu"  # unless this is `cpu`, it gets a GPU to itself where there are any
    training: bool = False  # whether to set its process up for training, and not for search
    alone: bool = False  # whether it needs the whole machine, as it starts processes of its own


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """How a job ended: with a value, or with an error."""

    returned: T | None = None
    error: Exception | None = None
    seconds: float = 0.0  # of CPU time, in all its threads

    @property
    def value(self) -> T:
        """What the job returned. If it failed, this raises its error."""
        if self.error:
            raise self.error
        return cast(T, self.returned)


@dataclass(frozen=True)
class Said:
    """A line that a job wrote to standard error."""

    line: str


@dataclass(frozen=True)
class Warned:
    """A warning that a job gave, and the file of code that it came from."""

    message: str
    filename: str


@dataclass(frozen=True)
class Advanced:
    """The fraction of a job that is done."""

    fraction: float


Event = Said | Warned | Advanced
Tell = Callable[[Event], None]


def perform(job: Job[T], tell: Tell) -> Outcome[T]:
    """Does a job's work in this process, and tells how far it is."""

    def advance(label: str, fraction: float) -> None:
        if label == job.label:
            tell(Advanced(fraction))

    started = time.process_time()
    try:
        with progress_to(advance):
            return Outcome(job.work(), seconds=time.process_time() - started)
    except Exception as error:
        return Outcome(error=error, seconds=time.process_time() - started)
