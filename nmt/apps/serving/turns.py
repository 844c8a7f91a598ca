"""Lets searches take turns, so that a long request does not hold up a short one.

Searches must not overlap, as each sets torch's cores. So each runs in a thread that holds the one turn. A long request
hands its sentences to the model a few at a time, and gives up the turn in between, even in the middle of a line.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Condition

from more_itertools import constrained_batches

from nmt.search.settings import SearchOptions
from nmt.translation.engine import Engine, EngineWrapper, SentenceRequest
from nmt.translation.outputs import Result

CHARACTERS_PER_TURN = 1000


class Abandoned(Exception):
    """Raised to end a search that nobody waits for any more."""


@dataclass(frozen=True, eq=False)
class TurnTaker:
    """Describes one search to `Turns`."""

    is_long: bool
    is_wanted: Callable[[], bool]  # tells whether a client still waits for it


class Turns:
    """Hands out the turn: to short searches first, and to long ones in rotation."""

    def __init__(self) -> None:
        self.holder: TurnTaker | None = None
        self._queue: deque[TurnTaker] = deque()
        self._changed = Condition()

    @contextmanager
    def taken_by(self, taker: TurnTaker) -> Iterator[None]:
        """Waits for the turn, and holds it until the block ends."""
        self._take(taker)
        try:
            yield
        finally:
            self._pass_on()

    def give_way(self, taker: TurnTaker) -> None:
        """Lets all who wait have a turn, and returns when the holder has it again."""
        self._pass_on()
        self._take(taker)
        if not taker.is_wanted():
            raise Abandoned

    def _take(self, taker: TurnTaker) -> None:
        """Joins the queue, at its back if the search is long and else at its front, and waits for the turn."""
        with self._changed:
            if self.holder is None:
                self.holder = taker
            elif taker.is_long:
                self._queue.append(taker)
            else:
                self._queue.appendleft(taker)
            self._changed.wait_for(lambda: self.holder is taker)

    def _pass_on(self) -> None:
        with self._changed:
            self.holder = self._queue.popleft() if self._queue else None
            self._changed.notify_all()


class TurnTakingEngine(EngineWrapper):
    """Wraps an engine so that it gives way between the parts of a long search."""

    def __init__(self, inner: Engine, turns: Turns) -> None:
        super().__init__(inner)
        self._turns = turns

    def translate(self, requests: Sequence[SentenceRequest], options: SearchOptions) -> list[Result]:
        taker = self._turns.holder
        if not (taker and taker.is_long):
            return self.inner.translate(requests, options)
        lengths = [len(request.text) for request in requests]
        by_length = sorted(range(len(requests)), key=lengths.__getitem__)  # so that a part needs little padding
        results: dict[int, Result] = {}
        for part in constrained_batches(by_length, CHARACTERS_PER_TURN, get_len=lengths.__getitem__, strict=False):
            self._turns.give_way(taker)
            found = self.inner.translate([requests[index] for index in part], options)
            results.update(zip(part, found, strict=True))
        return [results[index] for index in range(len(requests))]
