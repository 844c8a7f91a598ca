"""Parts into a folder of line-aligned text, with a record of where each came from."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from more_itertools import flatten, side_effect

from nmt.base import layout
from nmt.base.records import Origin, SourceFile
from nmt.base.text import Languages, ParallelText, Row
from nmt.console.progress import say, track
from nmt.corpus.parts import Part


class Writer:
    def __init__(self, folder: Path, languages: Languages) -> None:
        self.text = ParallelText.create(folder, languages)
        self.files: list[SourceFile] = []
        self._written = Counter[str]()  # rows, by split

    def read(self, split: str, parts: list[Part]) -> Iterator[Row]:
        """The parts' rows. Each part is logged and recorded as it ends."""
        for part in parts:
            count = 0
            for row in part.rows():
                count += len(training_pairs(row)) if split == "train" else 1
                yield row
            say(f"Read {part.label} as {split}: {count:,} pairs; {part.columns}")
            end = self._written[split]
            self.files.append(SourceFile(path=part.label, split=split, columns=part.columns, pairs=count, end=end))

    def write(self, split: str, rows: Iterable[Row]) -> int:
        rows = flatten(map(training_pairs, rows)) if split == "train" else map(_first_filled, rows)
        counted = side_effect(lambda _: self._count(split), rows)
        count = self.text.write(split, track(counted, f"Reading {split}"))
        references = len(self.text.all_paths(split)) - 1
        say(f"{split}: {count:,} pairs" + (f", with up to {references} references" if references > 1 else ""))
        return count

    def finish(self, drawn: list[str]) -> None:
        Origin(files=self.files, drawn=drawn).write(self.text.folder / layout.ORIGIN)

    def _count(self, split: str) -> None:
        self._written[split] += 1


def training_pairs(row: Row) -> list[Row]:
    """A pair for each reference."""
    if len(row) == 2:
        return [row]
    return [(row[0], reference) for reference in row[1:] if reference.strip()] or [row[:2]]


def _first_filled(row: Row) -> Row:
    """A blank first reference would have the sentence dropped, though another is there."""
    return row if row[1].strip() else (row[0], *sorted(row[1:], key=lambda reference: not reference.strip()))
