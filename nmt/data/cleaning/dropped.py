"""The file that lists every pair that cleaning dropped, with its place and its reason."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nmt.base.files import atomic
from nmt.base.row_origins import Places
from nmt.base.text import ParallelText, Row, inert_in_spreadsheets

NoteDropped = Callable[[int, Row, str], None]  # takes a row's number in its raw split, the row and the reason


class DroppedPairs:
    def __init__(self, file: IO[str]) -> None:
        self._table = csv.writer(file, delimiter="\t", lineterminator="\n")
        self._table.writerow(["set", "split", "file", "line", "reason", "source", "target"])

    def of(self, name: str, raw: ParallelText, split: str) -> NoteDropped:
        """Returns the function that lists a dropped row of one split of a set."""
        places = Places.read(raw, split)

        def note(number: int, row: Row, reason: str) -> None:
            file, line = places[number]
            file, source, target = map(inert_in_spreadsheets, (file, *row[:2]))
            self._table.writerow([name, split, file, line, reason, source, target])

        return note


@contextmanager
def listing_dropped_pairs(path: Path) -> Iterator[DroppedPairs]:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        yield DroppedPairs(file)
