"""Finds the phrases that one system gets right more often than another.

A system gets a phrase right where its output has it and a reference of that sentence has it too. If one system does so
`a` times and another `b` times, the phrase is ranked by

    (a + 1) / (a + b + 2)

So 5 against 0 comes before 40 against 20, and the ones that are added keep 1 against 0 from coming first.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from nmt.report.analysis.words import Splitter, occurrences

LEAST_LEAD = 2  # a phrase that one system gets right only once more says nothing
KEPT_LINES = 20_000  # whose matches stay in memory, as systems often give the same translation


class Lead(NamedTuple):
    """A phrase that one system gets right more often than another."""

    phrase: str
    right: int
    other_right: int
    rows: list[int]  # in which the first system has it right more often


class PhraseMatches:
    """Counts the phrases that each of several outputs gets right, and compares those outputs in pairs."""

    def __init__(
        self, outputs: Mapping[str, Mapping[int, str]], references: Mapping[int, Sequence[str]], splitter: Splitter
    ) -> None:
        """`outputs` has each system's line for each row of `references`."""

        @lru_cache(KEPT_LINES)
        def allowed(row: int) -> set[str]:
            return set[str]().union(*(occurrences(splitter.phrases(line)) for line in references[row]))

        @lru_cache(KEPT_LINES)
        def matches(row: int, line: str) -> list[str]:
            return list(map(str.rstrip, occurrences(splitter.phrases(line)) & allowed(row)))

        self._outputs, self._matches = outputs, matches
        self._totals = {system: Counter[str]() for system in outputs}
        for row in references:
            for system, lines in outputs.items():
                self._totals[system].update(matches(row, lines[row]))

    def leads(self, system: str, other: str, most: int) -> list[Lead]:
        """Returns the phrases on which `system` is furthest ahead of `other`.

        Of phrases that lead to the very same sentences only the first is kept, as the rest are mostly parts of it.
        """
        own, theirs = self._totals[system], self._totals[other]

        def place(phrase: str) -> tuple[float, int, str]:
            return -(own[phrase] + 1) / (own[phrase] + theirs[phrase] + 2), -len(phrase), phrase

        ahead = [
            phrase for phrase, right in own.items() if right >= LEAST_LEAD and right - theirs[phrase] >= LEAST_LEAD
        ]
        leads: list[Lead] = []
        for phrase in sorted(ahead, key=place):
            rows = self._rows_ahead(phrase, system, other)
            if all(rows != lead.rows for lead in leads):
                leads.append(Lead(phrase, own[phrase], theirs[phrase], rows))
            if len(leads) == most:
                break
        return leads

    def _rows_ahead(self, phrase: str, system: str, other: str) -> list[int]:
        def times_right(name: str, row: int) -> int:
            return self._matches(row, self._outputs[name][row]).count(phrase)

        rows = [row for row, line in self._outputs[system].items() if phrase in line]
        return [row for row in rows if times_right(system, row) > times_right(other, row)]
