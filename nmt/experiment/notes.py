"""Translating many lines with one warning for each kind of trouble, rather than one for each line."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator

from nmt.experiment.options import Keywords
from nmt.translation.translator import Translation, Translator


class Notes:
    def __init__(self) -> None:
        self._by_kind: dict[str, list[str]] = defaultdict(list)

    def translate(
        self, translator: Translator, lines: Iterable[str], options: Keywords, first: int = 1
    ) -> Iterator[Translation]:
        """Each line's best translation. `first` is the number of the first line."""
        for number, (found, notes) in enumerate(translator.search_quietly(lines, **options), first):
            for note in notes:
                verb = note.partition(" ")[0]  # each kind has its own
                self._by_kind[verb].append(f"line {number:,} {note}")
            yield found[0]

    def warn(self, label: str) -> None:
        for example, *others in self._by_kind.values():
            more = f" There are {len(others) + 1:,} such lines." if others else ""
            warnings.warn(f"{label}: {example}.{more}", stacklevel=2)
