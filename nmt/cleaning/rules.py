"""Dropping the pairs that would harm training or flatter a score."""

from collections.abc import Callable, Iterable

from nmt.base.files import stable_hash
from nmt.base.text import Languages, Row, near_twin_key, twin_key
from nmt.cleaning.settings import CleanSettings

Judge = Callable[[Row], str | None]  # why a row must go, if it must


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

    def add_text(self, rows: Iterable[Row], theirs: Languages, ours: Languages) -> None:
        """Rows of any direction, for the twins that they have in ours."""
        of_source, of_target = ours.sides_for(theirs)
        for row in rows:
            for place, text in enumerate(row if all(row[:2]) else ()):
                for side in (of_target if place else of_source) if text else ():
                    (self.sources, self.targets)[side].add(self.key(text))

    def __contains__(self, row: Row) -> bool:
        if not self.sources:
            return False
        return self.key(row[0]) in self.sources or not self.targets.isdisjoint(map(self.key, row[1:]))


def for_training(settings: CleanSettings, *held_out: Twins) -> Judge:
    seen: set[int] = set()

    def judge(pair: Row) -> str | None:
        if max(map(count_words, pair)) > settings.max_words or max(map(len, pair)) > settings.max_characters:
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


def count_words(text: str) -> int:
    return text.count(" ") + 1
