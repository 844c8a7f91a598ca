"""What every reader is given, and what it gives back."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from nmt.base.held_out import HeldOutIndex
from nmt.base.layout import HELD_OUT
from nmt.base.text import Languages, Pair, Row, normalize
from nmt.console.errors import NmtError
from nmt.data.corpus.settings import ReadingSettings


@dataclass(frozen=True)
class Reading:
    languages: Languages
    settings: ReadingSettings
    key: str | None  # where the settings stand in params.yaml; a glossary has no such place
    one_way: bool = False  # rows that are tagged with the other direction yield to those of this one

    def advice(self, setting: str, value: str) -> str:
        """A sentence to end a message with."""
        return f" Set {self.key}.{setting} to {value}." if self.key else ""


@dataclass(frozen=True)
class Part:
    """The rows of one file, or of a few that belong together, blank sides included. They can be read again."""

    label: str
    columns: str  # what is taken from it, in words
    rows: Callable[[], Iterable[Row]]
    paths: tuple[PurePosixPath, ...] = ()  # below the corpus's folder; they decide the split
    # The same rows with the lines where they start, for a format in which row 1 need not stand on line 1.
    rows_with_lines: Callable[[], Iterable[tuple[int, Row]]] | None = None

    @classmethod
    def with_lines(
        cls, label: str, columns: str, rows: Callable[[], Iterable[tuple[int, Row]]], paths: tuple[PurePosixPath, ...]
    ) -> "Part":
        return cls(label, columns, lambda: (row for _, row in rows()), paths, rows)

    def numbered_rows(self) -> Iterable[tuple[int, Row]]:
        """Returns each row with its line, or else with its number from 1."""
        return self.rows_with_lines() if self.rows_with_lines else enumerate(self.rows(), 1)


Corpus = dict[str, list[Part]]  # by split


class Unrelated(NmtError):
    """A sound file with nothing for these languages. It is skipped, and the message says why."""


def listed(label: str, columns: str, splits: dict[str, list[Pair]]) -> Corpus:
    return {split: [Part(label, columns, pairs.copy)] for split, pairs in splits.items()}


def published(label: str, languages: Languages, splits: dict[str, list[Pair]], few: int) -> Corpus:
    """A program's texts, which are hardly translated into some of its languages.

    Its test set is one that people compare scores on, so where it has a twin in training, training gives way.
    """
    held_out = HeldOutIndex()
    held_out.add((tuple(map(normalize, pair)) for split in HELD_OUT for pair in splits[split]), languages)
    splits = splits | {"train": [pair for pair in splits["train"] if not held_out.is_leaked_by(pair, languages)]}
    sizes = ", ".join(f"{len(pairs):,} {split}" for split, pairs in splits.items())
    if not all(splits.values()):
        raise NmtError(f"{label} has too few pairs for {languages}: {sizes}. Choose other languages or another corpus.")
    if sum(map(len, splits.values())) < few:
        warnings.warn(f"{label} has few pairs for {languages}: {sizes}. Expect poor models.", stacklevel=1)
    return listed(label, f"texts in {languages}", splits)
