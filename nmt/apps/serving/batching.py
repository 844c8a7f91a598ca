"""Queues requests, and translates the lines of those that wait together."""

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

from nmt.apps.serving.turns import CHARACTERS_PER_TURN, Abandoned, Player, Turns
from nmt.console.errors import NmtError
from nmt.translation.outputs import Note, Translation
from nmt.translation.translator import Searcher

Found = tuple[list[Translation], list[Note]]

MOST_REQUESTS, MOST_CHARACTERS = 256, 100_000  # that wait
ROUND = 4000  # characters: enough to fill a batch, and few enough that a short request never waits long
LONGEST_PAUSE = 0.05  # seconds to wait for one more client


@dataclass(eq=False)
class Job:
    search: Searcher
    waiting: deque[str]
    done: asyncio.Future[dict[str, Found]] = field(default_factory=asyncio.Future)
    found: dict[str, Found] = field(default_factory=dict)
    size: int = field(init=False)  # the characters of all its lines

    def __post_init__(self) -> None:
        self.size = sum(map(len, self.waiting))


class Batcher:
    """Queues the requests, in the event loop. Short ones share a lane, and each long one has its own."""

    def __init__(self) -> None:
        self.turns, self._threads = Turns(), ThreadPoolExecutor(MOST_REQUESTS + 1)
        self._jobs: list[Job] = []
        self._short_lane = Lane(self.turns, self._threads, is_long=False)

    async def translate(self, search: Searcher, lines: Iterable[str]) -> dict[str, Found]:
        """Returns what was found for each line. Cancelling it drops the lines that still wait."""
        if not (job := Job(search, deque(dict.fromkeys(lines)))).waiting:
            return {}
        if len(self._jobs) >= MOST_REQUESTS or sum(queued.size for queued in [*self._jobs, job]) > MOST_CHARACTERS:
            limits = f"{MOST_REQUESTS} requests or {MOST_CHARACTERS:,} characters"
            raise HTTPException(429, f"Slow down: the queue is full. It holds {limits}.", {"Retry-After": "5"})
        lane = Lane(self.turns, self._threads, is_long=True) if job.size > CHARACTERS_PER_TURN else self._short_lane
        self._jobs.append(job)
        try:
            return await lane.translate(job)
        finally:
            self._jobs.remove(job)

    def give_up(self) -> None:
        for job in self._jobs:
            if not job.done.done():
                job.done.set_exception(HTTPException(503, "The server is stopping."))


class Lane:
    """Translates the lines of its waiting requests together, round after round, in a thread that takes turns."""

    def __init__(self, turns: Turns, threads: ThreadPoolExecutor, is_long: bool) -> None:
        self._turns, self._threads, self._is_long = turns, threads, is_long
        self._jobs: list[Job] = []
        self._arrival = asyncio.Event()
        self._worker: asyncio.Task[None] | None = None

    async def translate(self, job: Job) -> dict[str, Found]:
        self._jobs.append(job)
        self._arrival.set()
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await job.done
        finally:
            self._jobs.remove(job)

    def _open(self) -> list[Job]:
        return [job for job in self._jobs if not job.done.done()]

    def _search_in_turn(self, shares: Mapping[Job, Sequence[str]]) -> dict[Job, dict[str, Found] | HTTPException]:
        player = Player(self._is_long, is_wanted=lambda: not all(job.done.done() for job in shares))
        with suppress(Abandoned), self._turns.taken_by(player):
            if player.is_wanted():
                return _search(shares)
        return {}

    async def _work(self) -> None:
        while shares := self._next_round():
            start = time.monotonic()
            results = await asyncio.get_running_loop().run_in_executor(self._threads, self._search_in_turn, shares)
            clients = len(self._open())
            for job in filter(results.__contains__, self._open()):
                if isinstance(result := results[job], HTTPException):
                    job.done.set_exception(result)
                    continue
                job.found |= result
                if not job.waiting:
                    job.done.set_result(job.found)
            await self._wait_for(clients, min((time.monotonic() - start) / 2, LONGEST_PAUSE))

    def _next_round(self) -> dict[Job, list[str]]:
        """The requests take turns, a line each."""
        shares: dict[Job, list[str]] = {}
        room = ROUND
        for job in interleave_longest(*(repeat(job, len(job.waiting)) for job in self._open())):
            shares.setdefault(job, []).append(line := job.waiting.popleft())
            if (room := room - len(line)) <= 0:
                break
        return shares

    async def _wait_for(self, clients: int, seconds: float) -> None:
        """Those who were just answered may ask again. With no pause they would split into groups that take turns."""
        with suppress(TimeoutError):
            while len(self._open()) < clients:
                self._arrival.clear()
                async with asyncio.timeout(seconds):
                    await self._arrival.wait()


def _search(shares: Mapping[Job, Sequence[str]]) -> dict[Job, dict[str, Found] | HTTPException]:
    results: dict[Job, dict[str, Found] | HTTPException] = {}
    for search, jobs in map_reduce(shares, lambda job: job.search).items():
        lines = list(dict.fromkeys(line for job in jobs for line in shares[job]))
        try:
            found = dict(zip(lines, search(lines), strict=True))
            results |= {job: {line: found[line] for line in shares[job]} for job in jobs}
        except Abandoned:
            raise
        except Exception as error:
            if jobs[1:]:  # only the request that is to blame fails
                results |= {job: _search({job: shares[job]})[job] for job in jobs}
            elif isinstance(error, NmtError):
                results[jobs[0]] = HTTPException(500, f"Cannot translate text: {error}")
            else:
                logging.getLogger(__name__).exception("A request failed.")
                results[jobs[0]] = HTTPException(500, "Cannot translate text. The server's log says why.")
    return results
