"""Shows progress on standard error: a bar on a terminal, and an occasional plain line in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Self, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")
SECONDS_BETWEEN_LINES = 15
SECONDS_BETWEEN_UPDATES = 0.2
FRACTION_FOR_AN_ESTIMATE, SECONDS_FOR_AN_ESTIMATE = 0.03, 60  # until one of these has gone by, it would be a wild guess

# Is told a loop's label, and the fraction of it that is done.
Listener = Callable[[str, float], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_is_quiet = ContextVar("is_quiet", default=False)


def say(message: str) -> None:
    """Tells the user something, on standard error, so that it does not mix with a command's output."""
    if not _is_quiet.get():
        print(message, file=sys.stderr, flush=True)


@contextmanager
def quietly() -> Iterator[None]:
    """Drops what is said inside the block, for work that is done so often that nobody would read it. Progress shows."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


def track(items: Iterable[T], label: str, total: int | None = None, unit: str = "") -> Iterator[T]:
    """Yields the items, and shows how many are done. `total` is needed only for items that have no length."""
    total = len(items) if isinstance(items, Sized) else total
    listener, last_update = _listener.get(), 0.0
    with Meter(label) as meter:
        for done, item in enumerate(items, 1):
            yield item
            if time.monotonic() - last_update < SECONDS_BETWEEN_UPDATES:
                continue
            last_update = time.monotonic()
            if listener is None:
                count = f"{done:,} of {total:,}" if total else f"{done:,}"
                meter.update(f"{count} {unit}".rstrip(), done / total if total else None)
            elif total:
                listener(label, done / total)


@contextmanager
def progress_to(listener: Listener) -> Iterator[None]:
    """Makes `track` tell the listener how far it is, and show nothing itself. Jobs share one display in this way."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class Meter:
    """The display of one piece of work, with the time that is left. It appears with its first update."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._last_line = time.monotonic()
        self._first_progress: tuple[float, float] | None = None  # its time and its fraction
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def update(self, count: str, fraction: float | None) -> None:
        """Shows a `count` such as "3 of 8 runs". `fraction` is the part of the work that is done, if that is known."""
        status = ", ".join(filter(None, [count, self._time_left(fraction)]))
        if sys.stderr.isatty():
            self._bar = self._bar or self._start_bar(has_end=fraction is not None)
            self._bar.update(self._bar.task_ids[0], completed=fraction, status=status)
        elif time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES:
            print(f"{self._label}: {status}", file=sys.stderr, flush=True)
            self._last_line = time.monotonic()

    def _time_left(self, fraction: float | None) -> str:
        """Estimates the time left from the speed since the first progress, as the wait before that does not recur."""
        if not fraction:
            return ""
        self._first_progress = self._first_progress or (time.monotonic(), fraction)
        since, fraction_then = self._first_progress
        seconds, gained = time.monotonic() - since, fraction - fraction_then
        if gained <= 0 or (gained < FRACTION_FOR_AN_ESTIMATE and seconds < SECONDS_FOR_AN_ESTIMATE):
            return ""
        return f"about {duration_in_words(seconds * max(0, 1 - fraction) / gained)} left"

    def _start_bar(self, has_end: bool) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        label, status = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[status]}"))
        bar = Progress(label, BarColumn(), status, console=Console(stderr=True, soft_wrap=True), transient=True)
        bar.add_task(self._label, total=1 if has_end else None, status="")
        bar.start()
        return bar


def counted(count: int, noun: str) -> str:
    """Returns a number with its noun, as "1 trial" or "3 trials"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def duration_in_words(seconds: float) -> str:
    """Returns a rounded duration, such as "40 s", "12 min" or "2.5 h"."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
