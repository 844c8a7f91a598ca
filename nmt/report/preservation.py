"""Checks whether a translation preserves its source's placeholders, numbers and glossary terms, and invents none.

What must be preserved is defined by `Protection`, as it is when translating. Every system is held to it, including
those that translated without protection.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from nmt.base.text import Languages
from nmt.data.cleaning.number_matching import numbers_in, unmatched_numbers
from nmt.report.inputs import Task
from nmt.translation.protection.markup.numbers import find_numbers
from nmt.translation.protection.markup.protection import KeptCount, Protection
from nmt.translation.protection.markup.spans import Span


class Kind(NamedTuple):
    """A kind of thing that must be preserved."""

    name: str  # of its field in `CheckedLine`, and of its filter in the page
    title: str


# By column of scores.csv.
KINDS = {
    "placeholders_kept": Kind("placeholders", "Placeholders kept"),
    "numbers_kept": Kind("numbers", "Numbers kept"),
    "glossary_met": Kind("terms", "Glossary terms met"),
}


@dataclass(frozen=True)
class Rate:
    """How many things of one kind were preserved. Invented ones count too: keeping all 88 and adding 4 is 88 of 92."""

    kept: int = 0
    total: int = 0  # in the sources
    added: int = 0  # invented, and not in the place of one that was lost

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.kept + other.kept, self.total + other.total, self.added + other.added)

    @property
    def percent(self) -> float:
        return 100 * self.kept / (self.total + self.added)

    def __str__(self) -> str:
        parts = [f"{self.kept:,} of {self.total:,}"] if self.total else []
        if self.added:
            parts.append(f"{self.added:,} invented")
        return ", ".join(parts)


class CheckedLine:
    """One translated line, checked against its source."""

    def __init__(
        self, protection: Protection, languages: Languages, source: str, references: Sequence[str], output: str
    ) -> None:
        self._check = check = protection.check(source, output)
        self._new_braces = protection.stray_braces(source, output)
        given_texts = map(protection.prose, [source, *references])
        self._new_numbers = [
            number
            for number in _new_numbers(protection.forced_numbers(output), given_texts)
            if not _is_spelled_out(number, protection.prose(source), protection.prose(output), languages)
        ]

        self.invented = self._new_braces + self._new_numbers  # the page marks these beside the placeholders
        self.intact = check.intact and not self._new_braces
        self.placeholders = _rate(check.spans, check.invented + self._new_braces)
        self.numbers = _rate(check.numbers, self._new_numbers)
        self.terms = Rate(*check.terms)

    def faults(self) -> Iterator[tuple[str, str, str]]:
        """Yields each fault as its kind, what went wrong, and the text that it concerns, which may be empty."""
        check = self._check
        for span in check.missing:
            yield "placeholders", "omits", span.text
        for span in check.invented + self._new_braces:
            yield "placeholders", "invents", span.text
        if not (check.intact or check.missing or check.invented):
            yield "placeholders", "has placeholders or tags in the wrong order", ""
        for kind, noun, count in (("numbers", "numbers", check.numbers), ("terms", "glossary terms", check.terms)):
            if count.kept < count.total:
                yield kind, f"has {count.kept} of {count.total} {noun}", ""
        for span in self._new_numbers:
            yield "numbers", "invents", span.text


@lru_cache(maxsize=16_384)  # systems often give the same translation
def _check_line(
    protection: Protection, languages: Languages, source: str, references: Sequence[str], output: str
) -> CheckedLine:
    """Checks a line. Most have nothing to keep or to invent, and all of those share the result of a blank line."""
    if source and _is_plain(protection, source) and not _has_things_to_keep(protection, output):
        return _check_line(protection, languages, "", (), "")
    return CheckedLine(protection, languages, source, references, output)


@lru_cache(maxsize=16_384)
def _is_plain(protection: Protection, source: str) -> bool:
    return not (_has_things_to_keep(protection, source) or protection.terms(source))


@lru_cache(maxsize=16_384)
def _has_things_to_keep(protection: Protection, text: str) -> bool:
    return bool("{" in text or "}" in text or find_numbers(text) or protection.outer_spans(text))


class CheckedOutput:
    """All lines of one output, checked, with the totals for each kind that occurs in them."""

    def __init__(self, task: Task, outputs: Sequence[str]) -> None:
        rows = zip(task.sources, zip(*task.references, strict=True), outputs, strict=True)
        self.lines = [_check_line(task.protection, task.languages, *row) for row in rows]
        self.broken = sum(not line.intact for line in self.lines)
        self.rates: dict[str, Rate] = {}
        for column, kind in KINDS.items():
            rates = (getattr(line, kind.name) for line in self.lines)
            rate = sum((rate for rate in rates if rate.total or rate.added), Rate())
            if rate.total or rate.added:
                self.rates[column] = rate


def split_at_spans(protection: Protection, text: str, invented: Sequence[Span] = ()) -> list[str]:
    """Splits a text into plain pieces and marked spans by turns: "Hi {name}!" into "Hi ", "{name}" and "!"."""
    if not (invented or _has_things_to_keep(protection, text)):
        return [text]
    cuts = sorted(cut for span in (*protection.spans(text), *invented) for cut in (span.start, span.end))
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _rate(count: KeptCount, invented: Sequence[Span]) -> Rate:
    """Returns one line's rate. A span that was replaced by another is one error, not a loss and an addition."""
    distinct = len({span.text for span in invented})  # or one output that loops would sink a whole set's share
    lost = count.total - count.kept
    return Rate(count.kept, count.total, added=max(0, distinct - lost))


def _new_numbers(numbers: Sequence[Span], texts: Iterable[str]) -> Iterator[Span]:
    """Yields the numbers that none of the texts has in any form. `1000` matches `1,000`, and `05.03.` matches `3/5`."""
    if not numbers:
        return
    forms = (form for text in texts for form in (text, unicodedata.normalize("NFKC", text)))  # NFKC makes m² into m2
    known = {digits for form in forms for number in find_numbers(form) for digits in _digit_groups(number)}
    for number in numbers:
        whole, *groups = _digit_groups(number)
        if whole not in known and not known.issuperset(groups):
            yield number


def _is_spelled_out(number: Span, source: str, output: str, languages: Languages) -> bool:
    """Says whether the source has a number of the output in another form, as "seven days" has the 7 of "7 Tage"."""
    values = set(numbers_in(number.text)) - {0}  # cleaning's comparison passes over zeros
    _, only_in_output = unmatched_numbers((source, output), languages)
    return bool(values) and values.isdisjoint(only_in_output)


def _digit_groups(number: Span) -> list[str]:
    """Returns all of a number's digits, and then each group, in ASCII and without leading zeros: 305, 3, 5 for 3.05."""
    groups = ["".join(str(int(digit)) for digit in group) for group in re.findall(r"\d+", number.text)]
    return [digits.lstrip("0") for digits in ("".join(groups), *groups)]
