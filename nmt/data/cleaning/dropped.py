"""Names the reasons for dropping a pair, and writes the file that lists every dropped pair with its file and line."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nmt.base.files import atomic
from nmt.base.row_origins import RowOrigins
from nmt.base.text import ParallelText, Row, inert_in_spreadsheets

# The name of each reason, as the files have it, and the words that the terminal and the report show for it.
REASONS = {
    "empty": "A side is blank",
    "too_long": "A side is too long",
    "in_val_or_test": "A side is in a val or test split",
    "in_training": "Drawn for val or test, but a side is in the training pairs",
    "in_test": "In val, but a side is in a test split",
    "too_many_references": "Its source has ten references already",
    "duplicate": "Duplicate",
    # A filter's reason is its name.
    "loops": "The output repeats itself",
    "cut_off": "The output is cut off",
    "copies": "Untranslated copy",
    "ratio": "The lengths are too far apart",
    "numbers": "The numbers disagree",
    "language": "A side is in another language",
    "words": "The words do not translate each other",
}

ListDropped = Callable[[int, Row, str], None]  # takes a row's number in its raw split, the row and the reason


class DroppedPairs:
    """The table of dropped pairs, while it is being written."""

    def __init__(self, file: IO[str]) -> None:
        self._table = csv.writer(file, delimiter="\t", lineterminator="\n")
        self._table.writerow(["set", "split", "file", "line", "reason", "source", "target"])

    def of(self, name: str, raw: ParallelText, split: str) -> ListDropped:
        """Returns the function that lists a dropped row of one split of a set."""
        origins = RowOrigins.read(raw, split)

        def list_dropped(number: int, row: Row, reason: str) -> None:
            file, line = origins[number]
            file, source, target = map(inert_in_spreadsheets, (file, *row[:2]))
            self._table.writerow([name, split, file, line, reason, source, target])

        return list_dropped


@contextmanager
def listing_dropped_pairs(path: Path) -> Iterator[DroppedPairs]:
    """Opens the table of dropped pairs. It appears at `path` only if the block succeeds."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        yield DroppedPairs(file)
