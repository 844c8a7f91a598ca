"""The interface of the corpus readers: each is given a `Reading`, and returns `Part`s."""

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
    """Tells a reader what to look for in a file: the languages, and the user's settings."""

    languages: Languages
    settings: ReadingSettings
    key: str | None  # where the settings stand in params.yaml; a glossary has no such place
    one_way: bool = False  # rows that are tagged with the other direction yield to those of this one

    def advice(self, setting: str, value: str) -> str:
        """Returns a sentence that tells the user which setting to change, to end an error message with."""
        return f" Set {self.key}.{setting} to {value}." if self.key else ""


@dataclass(frozen=True)
class Part:
    """The rows of one file, or of a few that belong together, such as `train.en` and `train.de`.

    The rows are read anew each time that they are asked for, and include those with a blank side.
    """

    label: str  # how messages name it
    columns: str  # what is taken from it, in words
    rows: Callable[[], Iterable[Row]]
    paths: tuple[PurePosixPath, ...] = ()  # below the corpus's folder; they decide the split
    # The same rows with the lines where they start, for a format in which row 1 need not stand on line 1.
    rows_with_lines: Callable[[], Iterable[tuple[int, Row]]] | None = None

    @classmethod
    def with_lines(
        cls, label: str, columns: str, rows: Callable[[], Iterable[tuple[int, Row]]], paths: tuple[PurePosixPath, ...]
    ) -> "Part":
        """Makes a part from a function that gives each row with the line where it starts."""
        return cls(label, columns, lambda: (row for _, row in rows()), paths, rows)

    def numbered_rows(self) -> Iterable[tuple[int, Row]]:
        """Returns each row with its line, or else with its number from 1."""
        return self.rows_with_lines() if self.rows_with_lines else enumerate(self.rows(), 1)


Corpus = dict[str, list[Part]]  # by split


class Unrelated(NmtError):
    """Is raised for a sound file that has nothing in these languages. The file is skipped, and the message says why."""


def corpus_from_lists(label: str, columns: str, splits: dict[str, list[Pair]]) -> Corpus:
    """Makes a corpus of pairs that are in memory already."""
    return {split: [Part(label, columns, pairs.copy)] for split, pairs in splits.items()}


def published(label: str, languages: Languages, splits: dict[str, list[Pair]], few: int) -> Corpus:
    """Makes a corpus of a published program's texts, and warns if it has fewer than `few` pairs in these languages.

    People compare scores on its test set, so that stays as it is, and its twins are taken out of the training pairs.
    """
    held_out = HeldOutIndex()
    held_out.add((tuple(map(normalize, pair)) for split in HELD_OUT for pair in splits[split]), languages)
    splits = splits | {"train": [pair for pair in splits["train"] if not held_out.is_leaked_by(pair, languages)]}
    sizes = ", ".join(f"{len(pairs):,} {split}" for split, pairs in splits.items())
    if not all(splits.values()):
        raise NmtError(f"{label} has too few pairs for {languages}: {sizes}. Choose other languages or another corpus.")
    if sum(map(len, splits.values())) < few:
        warnings.warn(f"{label} has few pairs for {languages}: {sizes}. Expect poor models.", stacklevel=1)
    return corpus_from_lists(label, f"texts in {languages}", splits)
