"""What a source has to keep, and whether an output kept it."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

from nmt.base.text import Pair
from nmt.markup.icu import find_branches
from nmt.markup.numbers import count_kept, find_numbers
from nmt.markup.spans import Span, find_pairs, find_spans, mask_spans
from nmt.markup.terms import Terms, count_met

_COUNT = re.compile("#")


class Share(NamedTuple):
    kept: int
    total: int


@dataclass(frozen=True)
class Verdict:
    intact: bool  # every span is there as often as in the source, in order and nested where that matters
    spans: Share
    numbers: Share
    terms: Share
    missing: list[Span]  # of the source
    invented: list[Span]  # of the output

    @property
    def perfect(self) -> bool:
        return self.intact and self.numbers.kept == self.numbers.total and self.terms.kept == self.terms.total


class Protection:
    """`patterns` are further spans. In `pretokenized` text, an entity such as `&amp;` is an ordinary word."""

    def __init__(self, patterns: Iterable[str] = (), glossary: Iterable[Pair] = (), pretokenized: bool = False) -> None:
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._terms, self._pretokenized = Terms(glossary), pretokenized

    def spans(self, text: str) -> list[Span]:
        """All that must stay as it is, in order: of an ICU choice, its syntax and the spans in its branches."""
        return [part for span in self.outer_spans(text) for part in self._parts(span)]

    def outer_spans(self, text: str) -> list[Span]:
        """As `spans`, but an ICU choice is one span."""
        return [span for span in find_spans(text, self._patterns) if span.kind != "entity" or not self._pretokenized]

    def numbers(self, text: str) -> list[Span]:
        """Those outside the spans."""
        return find_numbers(self.prose(text))

    def terms(self, source: str) -> list[tuple[Span, str]]:
        """The glossary's terms outside the spans, each with its translation."""
        return list(self._terms.find(self.prose(source)))

    def prose(self, text: str) -> str:
        return mask_spans(text, self.spans(text))

    def branches(self, span: Span) -> Iterator[tuple[Span, "Protection"]]:
        """The text of each branch of an ICU choice, with what is protected there. Other spans have none."""
        if span.kind == "choice" and (choice := find_branches(span.text)):
            inside = copy(self)
            inside._patterns = [*self._patterns, *[_COUNT] * choice.counts]
            for start, end in choice.branches:
                yield Span(span.start + start, span.start + end, span.text[start:end], "choice"), inside

    def check(self, source: str, output: str) -> Verdict:
        wanted, found = self.spans(source), self.spans(output)
        missing, prose = _surplus(wanted, found), mask_spans(source, wanted)
        numbers, targets = find_numbers(prose), [target for _, target in self._terms.find(prose)]
        return Verdict(
            intact=not (wanted or found) or self._structure(source) == self._structure(output),
            spans=Share(len(wanted) - len(missing), len(wanted)),
            numbers=Share(count_kept(numbers, find_numbers(mask_spans(output, found))), len(numbers)),
            terms=Share(count_met(targets, output), len(targets)),
            missing=missing,
            invented=_surplus(found, wanted),
        )

    def _parts(self, span: Span) -> Iterator[Span]:
        def between(start: int, end: int) -> Span:
            return Span(start, end, span.text[start - span.start : end - span.start], span.kind)

        place = span.start
        for branch, inside in self.branches(span):
            yield between(place, branch.start)
            for inner in inside.spans(branch.text):
                yield replace(inner, start=inner.start + branch.start, end=inner.end + branch.start)
            place = branch.end
        yield between(place, span.end)

    def _structure(self, text: str) -> Hashable:
        """Equal for two texts if one is an intact translation of the other."""

        def shape(span: Span) -> Hashable:
            branches = tuple(inside._structure(branch.text) for branch, inside in self.branches(span))
            return tuple(_key(part) for part in self._parts(span) if part.kind == "choice"), branches

        spans = self.outer_spans(text)
        return (
            frozenset(Counter(shape(span) if span.kind == "choice" else span.text for span in spans).items()),
            tuple(span.text for span in spans if span.positional),
            tuple(sorted((spans[first].text, spans[last].text) for first, last in find_pairs(spans).items())),
        )


def _key(span: Span) -> str:
    return "".join(span.text.split()) if span.kind == "choice" else span.text


def _surplus(spans: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    left = Counter(map(_key, others))
    surplus = []
    for span in spans:
        left[_key(span)] -= 1
        if left[_key(span)] < 0:
            surplus.append(span)
    return surplus
