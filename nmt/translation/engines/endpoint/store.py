"""Every reply of one model, kept in the user's cache as it arrives, so that nobody pays twice."""

import json
import sqlite3
from contextlib import closing
from dataclasses import astuple, dataclass
from typing import Any

from nmt.base.cache import cache_folder
from nmt.console.errors import NmtError


@dataclass(frozen=True)
class Reply:
    """As it came. It is read anew each time, so a change to the reading costs nothing."""

    text: str
    ending: str  # the protocol's `finish_reason`, or `refusal`, or `rejected` if the server would not take the request
    tokens_in: int | None = None
    tokens_out: int | None = None


class ReplyStore:
    def __init__(self, identity: str) -> None:
        self.path = cache_folder() / "replies" / f"{identity}.sqlite"
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._run("CREATE TABLE IF NOT EXISTS replies (request TEXT PRIMARY KEY, reply TEXT)")

    def get(self, request: str) -> Reply | None:
        row = self._run("SELECT reply FROM replies WHERE request = ?", request)
        return Reply(*json.loads(row[0])) if row else None

    def put(self, request: str, reply: Reply) -> None:
        self._run("INSERT OR IGNORE INTO replies VALUES (?, ?)", request, json.dumps(astuple(reply)))

    def _run(self, statement: str, *values: str) -> Any:
        """With a connection of its own, as threads and processes share the file."""
        try:
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as database:
                return database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise NmtError(f"The replies in {self.path} cannot be used: {error}.") from None
