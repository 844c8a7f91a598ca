"""Keeps every reply of one language model in the user's data folder as it arrives, so that nobody pays twice."""

import json
import sqlite3
from contextlib import closing
from dataclasses import astuple, dataclass
from typing import Any

from filelock import BaseFileLock, FileLock

from nmt.base.cache import data_folder
from nmt.console.errors import NmtError

# What servers call the end of a reply that the model finished by itself. Any other ending is a failure.
NORMAL_ENDINGS = ("stop", "stop_sequence", "eos", "eos_token", "end", "end_turn", "complete", "completed")
UNSTATED = "None"  # the server named no ending
REFUSAL = "refusal"  # the model or its content filter declined
REJECTED = "rejected"  # the server would not take the request
SERVER_ERROR = "server error"  # it took the request, and sent an error in place of a reply


@dataclass(frozen=True)
class Reply:
    """Holds a reply as it came. It is read anew each time, so a change to the reading costs nothing."""

    text: str  # after REJECTED and SERVER_ERROR, the server's explanation
    ending: str  # the protocol's `finish_reason`, or one of the constants above
    tokens_in: int | None = None
    tokens_out: int | None = None

    @property
    def ended_normally(self) -> bool:
        return self.ending.lower() in NORMAL_ENDINGS


class ReplyStore:
    """One model's replies, in an SQLite file, each under the checksum of its request."""

    def __init__(self, identity: str) -> None:
        self.path = data_folder() / "replies" / f"{identity}.sqlite"
        self._locks = self.path.parent / "locks"
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._locks.mkdir(exist_ok=True)
        self._run("CREATE TABLE IF NOT EXISTS replies (request TEXT PRIMARY KEY, reply TEXT)")

    def get(self, request: str) -> Reply | None:
        row = self._run("SELECT reply FROM replies WHERE request = ?", request)
        return Reply(*json.loads(row[0])) if row else None

    def put(self, request: str, reply: Reply) -> None:
        self._run("INSERT OR REPLACE INTO replies VALUES (?, ?)", request, json.dumps(astuple(reply)))

    def lock(self, request: str) -> BaseFileLock:
        """Returns the lock that a thread or a process holds while it asks for this request's reply.

        The system frees it when a process is killed. Requests share 4,096 locks, so that the files do not pile up.
        """
        return FileLock(self._locks / request[:3])

    def _run(self, statement: str, *values: str) -> Any:
        """Runs a statement on a connection of its own, as threads and processes share the file."""
        try:
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as database:
                return database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise NmtError(f"The replies in {self.path} cannot be used: {error}.") from None
