"""Dropping the pairs that would harm training or flatter a score."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BeforeValidator, PositiveInt

from nmt.base.files import stable_hash
from nmt.base.settings import Settings
from nmt.base.text import Row, near_twin_key, twin_key
from nmt.console.progress import track

REASONS = ("empty", "too_long", "in_val_or_test", "duplicate", "in_training")
EXAMPLES_PER_REASON = 3
EXAMPLE_CHARACTERS = 120

Judge = Callable[[Row], str | None]  # why a row must go, if it must
# What each back-translated source is to start with.
Tag = Annotated[str | None, BeforeValidator(lambda tag: "[BT]" if tag is True else tag or None)]


class CleanSettings(Settings):
    max_words: PositiveInt = 100
    max_characters: PositiveInt = 1000  # for scripts without spaces


class Twins:
    """The rows that share their source or a translation with one of `rows`.

    The target side counts too: it is the source of a reverse model, and the text that is back-translated.
    """

    def __init__(self, rows: Iterable[Row] = (), near: bool = False) -> None:
        """`near` overlooks digits and punctuation too."""
        self.key = near_twin_key if near else twin_key
        self.sources: set[int] = set()
        self.targets: set[int] = set()
        for row in rows:
            self.add(row)

    def add(self, row: Row) -> None:
        if all(row[:2]):
            self.sources.add(self.key(row[0]))
            self.targets.update(map(self.key, filter(None, row[1:])))

    def __contains__(self, row: Row) -> bool:
        if not self.sources:
            return False
        return self.key(row[0]) in self.sources or not self.targets.isdisjoint(map(self.key, row[1:]))


@dataclass
class Tally:
    """What happened to one split: the data card's raw material."""

    kept: int = 0
    dropped: dict[str, int] = field(default_factory=lambda: dict.fromkeys(REASONS, 0))
    examples: dict[str, list[list[str]]] = field(default_factory=dict)
    source_words: dict[int, int] = field(default_factory=dict)  # length: sentences of that length
    target_words: dict[int, int] = field(default_factory=dict)

    def sift(self, rows: Iterable[Row], judge: Judge) -> Iterator[Row]:
        """The rows that have no blank side and no other fault, counted as they pass."""
        source_words, target_words = Counter[int](), Counter[int]()
        for row in track(rows, "Cleaning"):
            if reason := judge(row) if all(row[:2]) else "empty":
                self.dropped[reason] += 1
                if self.dropped[reason] <= EXAMPLES_PER_REASON:
                    self.examples.setdefault(reason, []).append([side[:EXAMPLE_CHARACTERS] for side in row[:2]])
            else:
                self.kept += 1
                source_words[_words(row[0])] += 1
                target_words[_words(row[1])] += 1
                yield row
        self.source_words, self.target_words = dict(sorted(source_words.items())), dict(sorted(target_words.items()))

    def __str__(self) -> str:
        dropped = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in self.dropped.items() if count)
        return f"kept {self.kept:,}, dropped {dropped or 'none'}"


def for_training(settings: CleanSettings, *held_out: Twins) -> Judge:
    seen: set[int] = set()

    def judge(pair: Row) -> str | None:
        if max(map(_words, pair)) > settings.max_words or max(map(len, pair)) > settings.max_characters:
            return "too_long"
        if any(pair in twins for twins in held_out):
            return "in_val_or_test"
        if (key := stable_hash(*pair)) in seen:
            return "duplicate"
        seen.add(key)
        return None

    return judge


class Drawn:
    """Held-out rows that we drew ourselves. They give way to training, where a near twin makes them easy marks."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._candidates, self._trained_on = Twins(rows, near=True), Twins(near=True)

    def note_trained_on(self, row: Row) -> None:
        if row in self._candidates:
            self._trained_on.add(row)

    def for_scoring(self) -> Judge:
        """For one split, once all training has been noted. A repeat would count one sentence many times."""
        seen: set[int] = set()

        def judge(row: Row) -> str | None:
            if row in self._trained_on:
                return "in_training"
            if (key := near_twin_key(row[0])) in seen:
                return "duplicate"
            seen.add(key)
            return None

        return judge


def _words(text: str) -> int:
    return text.count(" ") + 1
