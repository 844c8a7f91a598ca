"""Queues requests, and translates the lines of those that wait together, as one batch is faster than many.

A *lane* is a queue that is worked off in *rounds*. Each round takes lines from all its requests in turn, up to `ROUND`
characters, and searches for their translations in a thread. All short requests share one lane. Each long request has
its own, and gives way to the others as turns.py describes.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import repeat

from more_itertools import interleave_longest, map_reduce
from starlette.exceptions import HTTPException

from nmt.apps.serving.turns import CHARACTERS_PER_TURN, Abandoned, Turns, TurnTaker
from nmt.console.errors import NmtError
from nmt.translation.core import LineTranslator
from nmt.translation.outputs import Result

MOST_REQUESTS, MOST_CHARACTERS = 256, 100_000  # the most that may wait in the queue
ROUND = 4000  # characters: enough to fill a batch, and few enough that a short request never waits long
LONGEST_PAUSE = 0.05  # seconds to wait for one more client


@dataclass(eq=False)
class QueuedRequest:
    """One request's lines on their way through a lane."""

    translator: LineTranslator
    waiting: deque[str]  # the lines that no round has taken yet
    done: asyncio.Future[dict[str, Result]] = field(default_factory=asyncio.Future)
    found: dict[str, Result] = field(default_factory=dict)
    size: int = field(init=False)  # the characters of all its lines

    def __post_init__(self) -> None:
        self.size = sum(map(len, self.waiting))


class Batcher:
    """Queues the requests, in the event loop. Short ones share a lane, and each long one has its own."""

    def __init__(self) -> None:
        self.turns, self._threads = Turns(), ThreadPoolExecutor(MOST_REQUESTS + 1)
        self._requests: list[QueuedRequest] = []
        self._short_lane = Lane(self.turns, self._threads, is_long=False)

    async def translate(self, translator: LineTranslator, lines: Iterable[str]) -> dict[str, Result]:
        """Returns what was found for each line. Cancelling it drops the lines that still wait."""
        request = QueuedRequest(translator, deque(dict.fromkeys(lines)))
        if not request.waiting:
            return {}
        characters = request.size + sum(queued.size for queued in self._requests)
        if len(self._requests) >= MOST_REQUESTS or characters > MOST_CHARACTERS:
            limits = f"{MOST_REQUESTS} requests or {MOST_CHARACTERS:,} characters"
            raise HTTPException(429, f"Slow down: the queue is full. It holds {limits}.", {"Retry-After": "5"})
        lane = Lane(self.turns, self._threads, is_long=True) if request.size > CHARACTERS_PER_TURN else self._short_lane
        self._requests.append(request)
        try:
            return await lane.translate(request)
        finally:
            self._requests.remove(request)

    def give_up(self) -> None:
        """Answers every waiting request with the error 503, as the server is stopping."""
        for request in self._requests:
            if not request.done.done():
                request.done.set_exception(HTTPException(503, "The server is stopping."))


class Lane:
    """Translates the lines of its waiting requests together, round after round, in a thread that takes turns."""

    def __init__(self, turns: Turns, threads: ThreadPoolExecutor, is_long: bool) -> None:
        self._turns, self._threads, self._is_long = turns, threads, is_long
        self._requests: list[QueuedRequest] = []
        self._arrival = asyncio.Event()
        self._worker: asyncio.Task[None] | None = None

    async def translate(self, request: QueuedRequest) -> dict[str, Result]:
        """Adds a request to the lane, starts the lane's worker if it is idle, and waits for the result."""
        self._requests.append(request)
        self._arrival.set()
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await request.done
        finally:
            self._requests.remove(request)

    def _unanswered(self) -> list[QueuedRequest]:
        return [request for request in self._requests if not request.done.done()]

    def _search_in_turn(
        self, shares: Mapping[QueuedRequest, Sequence[str]]
    ) -> dict[QueuedRequest, dict[str, Result] | HTTPException]:
        """Runs in a thread, and searches for a round's lines once it has the turn."""
        taker = TurnTaker(self._is_long, is_wanted=lambda: not all(request.done.done() for request in shares))
        with suppress(Abandoned), self._turns.taken_by(taker):
            if taker.is_wanted():
                return _search(shares)
        return {}

    async def _work(self) -> None:
        """Runs rounds until no line waits, and answers each request once all its lines are translated."""
        loop = asyncio.get_running_loop()
        while shares := self._next_round():
            start = time.monotonic()
            results = await loop.run_in_executor(self._threads, self._search_in_turn, shares)
            clients = len(self._unanswered())
            for request in self._unanswered():
                if request not in results:
                    continue
                result = results[request]
                if isinstance(result, HTTPException):
                    request.done.set_exception(result)
                    continue
                request.found |= result
                if not request.waiting:
                    request.done.set_result(request.found)
            await self._wait_for(clients, min((time.monotonic() - start) / 2, LONGEST_PAUSE))

    def _next_round(self) -> dict[QueuedRequest, list[str]]:
        """Takes the lines of the next round, one from each request in turn, and returns each request's share."""
        shares: dict[QueuedRequest, list[str]] = {}
        room = ROUND
        for request in interleave_longest(*(repeat(request, len(request.waiting)) for request in self._unanswered())):
            line = request.waiting.popleft()
            shares.setdefault(request, []).append(line)
            room -= len(line)
            if room <= 0:
                break
        return shares

    async def _wait_for(self, clients: int, seconds: float) -> None:
        """Pauses until this many requests wait again, or none has arrived for `seconds`.

        The clients that were just answered may well ask again. With no pause they would miss the next round, and split
        into groups that are served alternately, in smaller batches.
        """
        with suppress(TimeoutError):
            while len(self._unanswered()) < clients:
                self._arrival.clear()
                async with asyncio.timeout(seconds):
                    await self._arrival.wait()


def _search(shares: Mapping[QueuedRequest, Sequence[str]]) -> dict[QueuedRequest, dict[str, Result] | HTTPException]:
    """Translates a round's lines, with one search for each direction. Returns each request's lines or its error."""
    results: dict[QueuedRequest, dict[str, Result] | HTTPException] = {}
    for translator, requests in map_reduce(shares, lambda request: request.translator).items():
        lines = list(dict.fromkeys(line for request in requests for line in shares[request]))
        try:
            found = dict(zip(lines, translator.translate(lines), strict=True))
            results |= {request: {line: found[line] for line in shares[request]} for request in requests}
        except Abandoned:
            raise
        except Exception as error:
            if len(requests) > 1:  # try each alone, so that only the one that is to blame fails
                results |= {request: _search({request: shares[request]})[request] for request in requests}
            elif isinstance(error, NmtError):
                results[requests[0]] = HTTPException(500, f"Cannot translate text: {error}")
            else:
                logging.getLogger(__name__).exception("A request failed.")
                results[requests[0]] = HTTPException(500, "Cannot translate text. The server's log says why.")
    return results
