"""Writes the parts of a corpus into a folder of line-aligned text, and records where each row came from."""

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


class RowWithOrigin(NamedTuple):
    """A row, with the file and the line that it was read from."""

    file: int  # an index into the files that were read
    line: int
    row: Row


def rows_with_origins(part: Part, file: int = 0) -> Iterator[RowWithOrigin]:
    """Yields a part's rows with their files and lines. The verses of a range are one row."""
    return (RowWithOrigin(file, line, row) for line, row in join_ranges(part.numbered_rows()))


class CorpusWriter:
    """Writes one folder of raw text, split by split. `finish` then adds the record of its files."""

    def __init__(self, folder: Path, languages: Languages) -> None:
        self.text = ParallelText.create(folder, languages)
        self.files: list[SourceFile] = []
        self._written = Counter[str]()  # rows, by split

    def read(self, split: str, parts: list[Part]) -> Iterator[RowWithOrigin]:
        """Yields the rows of the parts, to be given to `write`. Each part is logged and recorded when it ends."""
        for part in parts:
            count = 0
            for located in rows_with_origins(part, len(self.files)):
                count += len(training_pairs(located.row)) if split == "train" else 1
                yield located
            say(f"Read {part.label} as {split}: {count:,} pairs; {part.columns}")
            end = self._written[split]
            self.files.append(SourceFile(path=part.label, split=split, columns=part.columns, pairs=count, end=end))

    def write(self, split: str, located: Iterable[RowWithOrigin]) -> int:
        """Writes one split and the origins of its rows, and returns the number of rows.

        In training, a source with several references becomes several pairs.
        """
        origins = array("I")

        def rows() -> Iterator[Row]:
            for file, line, whole in located:
                for row in training_pairs(whole) if split == "train" else [_filled_references_first(whole)]:
                    origins.extend((file, line))
                    self._written[split] += 1
                    yield row

        count = self.text.write(split, track(rows(), f"Reading {split}", unit="pairs"))
        write_row_origins(self.text, split, origins)
        references = len(self.text.all_paths(split)) - 1
        say(f"{split}: {count:,} pairs" + (f", with up to {references} references" if references > 1 else ""))
        return count

    def finish(self, drawn: list[str]) -> None:
        """Records the files that were read, and which splits were drawn."""
        Origin(files=self.files, drawn=drawn).write(self.text.folder / layout.ORIGIN)


def record_warnings(folder: Path, warnings: list[str]) -> None:
    """Adds the warnings that reading gave to a finished folder's record, so that the report can show them."""
    path = folder / layout.ORIGIN
    Origin.read(path).model_copy(update={"warnings": warnings}).write(path)


def _filled_references_first(row: Row) -> Row:
    """Moves blank references to the end of a row, as cleaning drops a row whose first reference is blank."""
    return row if row[1].strip() else (row[0], *sorted(row[1:], key=lambda reference: not reference.strip()))
