"""What of the source must come through a translation and whether it did, as search defines it; and what was made up."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from nmt.report.inputs import Task
from nmt.translation.protection.markup.numbers import find_numbers
from nmt.translation.protection.markup.protection import KeptCount, Protection
from nmt.translation.protection.markup.spans import Span

# Each column of scores.csv, with its field of `Line` and its title.
SHARES = {
    "placeholders_kept": ("placeholders", "Placeholders kept"),
    "numbers_kept": ("numbers", "Numbers kept"),
    "glossary_met": ("terms", "Glossary terms met"),
}


@dataclass(frozen=True)
class Rate:
    kept: int = 0
    total: int = 0  # in the sources
    added: int = 0  # invented, and not in the place of one that was lost

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.kept + other.kept, self.total + other.total, self.added + other.added)

    @property
    def percent(self) -> float:
        return 100 * self.kept / (self.total + self.added)

    def __str__(self) -> str:
        """Rounded down, so that 100% means all, and nothing else."""
        chances = self.total + self.added
        share = "100%" if self.kept == chances else f"{1000 * self.kept // chances / 10:.1f}%"
        return f"{share} ({self.added:,} added)" if self.added else share


class Line:
    """One output, held against its source."""

    def __init__(self, protection: Protection, source: str, references: Sequence[str], output: str) -> None:
        self._verdict = verdict = protection.check(source, output)
        self._braces = protection.stray_braces(source, output)
        self._numbers = list(
            _new_numbers(protection.forced_numbers(output), map(protection.prose, [source, *references]))
        )
        self.strays = self._braces + self._numbers  # invented, and not among the protected spans
        self.intact = verdict.intact and not self._braces
        self.placeholders = _rate(verdict.spans, verdict.invented + self._braces)
        self.numbers, self.terms = _rate(verdict.numbers, self._numbers), Rate(*verdict.terms)

    def faults(self) -> Iterator[tuple[str, str, str]]:
        """Each with its kind, what went wrong, and the text that it concerns, if any."""
        verdict = self._verdict
        yield from (("placeholders", "omits", span.text) for span in verdict.missing)
        yield from (("placeholders", "invents", span.text) for span in verdict.invented + self._braces)
        if not (verdict.intact or verdict.missing or verdict.invented):
            yield "placeholders", "has placeholders or tags in the wrong order", ""
        for kind, noun, share in (("numbers", "numbers", verdict.numbers), ("terms", "glossary terms", verdict.terms)):
            if share.kept < share.total:
                yield kind, f"has {share.kept} of {share.total} {noun}", ""
        yield from (("numbers", "invents", span.text) for span in self._numbers)


_line = lru_cache(maxsize=16_384)(Line)  # systems often agree


class Kept:
    """The lines of one output, and their sums."""

    def __init__(self, task: Task, outputs: Sequence[str]) -> None:
        rows = zip(task.sources, zip(*task.references, strict=True), outputs, strict=True)
        self.lines = [_line(task.protection, *row) for row in rows]
        self.broken = sum(not each.intact for each in self.lines)
        sums = {
            column: sum((getattr(each, field) for each in self.lines), Rate()) for column, (field, _) in SHARES.items()
        }
        self.rates = {column: rate for column, rate in sums.items() if rate.total or rate.added}


def pieces(protection: Protection, text: str, strays: Sequence[Span] = ()) -> list[str]:
    """The text's plain stretches and its spans by turns, starting with a plain one."""
    cuts = sorted(cut for span in (*protection.spans(text), *strays) for cut in (span.start, span.end))
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _rate(share: KeptCount, invented: Sequence[Span]) -> Rate:
    """Repeats count once, or one output that loops would sink a whole set's share."""
    return Rate(*share, added=max(0, len({span.text for span in invented}) - (share.total - share.kept)))


def _new_numbers(numbers: Sequence[Span], others: Iterable[str]) -> Iterator[Span]:
    """Those that no other text has in any form: `1000` stands for `1,000`, `05.03.` for `3/5`, and `m2` for `m²`."""
    if numbers:
        forms = (form for text in others for form in (text, unicodedata.normalize("NFKC", text)))
        known = {value for form in forms for number in find_numbers(form) for value in _values(number)}
        for number in numbers:
            whole, *groups = _values(number)
            if whole not in known and not known.issuperset(groups):
                yield number


def _values(number: Span) -> list[str]:
    """All its digits, then each group of them, in ASCII and without leading zeros."""
    groups = ["".join(str(int(digit)) for digit in group) for group in re.findall(r"\d+", number.text)]
    return [digits.lstrip("0") for digits in ("".join(groups), *groups)]
