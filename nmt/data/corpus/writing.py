"""Parts into a folder of line-aligned text, with a record of where each came from."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nmt.base import layout
from nmt.base.records import Origin, SourceFile
from nmt.base.row_origins import write_row_origins
from nmt.base.text import Languages, ParallelText, Row, training_pairs
from nmt.console.progress import say, track
from nmt.data.corpus.reader_interface import Part
from nmt.data.corpus.verses import join_ranges


class PlacedRow(NamedTuple):
    file: int  # an index into the files that were read
    line: int
    row: Row


def placed_rows(part: Part, file: int = 0) -> Iterator[PlacedRow]:
    """Yields a part's rows with their places. The verses of a range are one row."""
    return (PlacedRow(file, line, row) for line, row in join_ranges(part.numbered_rows()))


class Writer:
    def __init__(self, folder: Path, languages: Languages) -> None:
        self.text = ParallelText.create(folder, languages)
        self.files: list[SourceFile] = []
        self._written = Counter[str]()  # rows, by split

    def read(self, split: str, parts: list[Part]) -> Iterator[PlacedRow]:
        """The parts' rows. Each part is logged and recorded as it ends."""
        for part in parts:
            count = 0
            for placed in placed_rows(part, len(self.files)):
                count += len(training_pairs(placed.row)) if split == "train" else 1
                yield placed
            say(f"Read {part.label} as {split}: {count:,} pairs; {part.columns}")
            end = self._written[split]
            self.files.append(SourceFile(path=part.label, split=split, columns=part.columns, pairs=count, end=end))

    def write(self, split: str, placed: Iterable[PlacedRow]) -> int:
        """Writes one split and the places of its rows, and returns their number."""
        places = array("I")

        def rows() -> Iterator[Row]:
            for file, line, whole in placed:
                for row in training_pairs(whole) if split == "train" else [_first_filled(whole)]:
                    places.extend((file, line))
                    self._written[split] += 1
                    yield row

        count = self.text.write(split, track(rows(), f"Reading {split}"))
        write_row_origins(self.text, split, places)
        references = len(self.text.all_paths(split)) - 1
        say(f"{split}: {count:,} pairs" + (f", with up to {references} references" if references > 1 else ""))
        return count

    def finish(self, drawn: list[str]) -> None:
        Origin(files=self.files, drawn=drawn).write(self.text.folder / layout.ORIGIN)


def record_warnings(folder: Path, warnings: list[str]) -> None:
    """Adds the warnings that reading gave to a finished folder's record, so that the report can show them."""
    path = folder / layout.ORIGIN
    Origin.read(path).model_copy(update={"warnings": warnings}).write(path)


def _first_filled(row: Row) -> Row:
    """A blank first reference would have the sentence dropped, though another is there."""
    return row if row[1].strip() else (row[0], *sorted(row[1:], key=lambda reference: not reference.strip()))
