"""What a source has to keep, and whether an output kept it."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from more_itertools import partition

from nmt.base.text import Languages, Pair
from nmt.translation.protection.markup.carry_over import CarryOver
from nmt.translation.protection.markup.decorations import DECORATION_KINDS, find_decoration, keeps
from nmt.translation.protection.markup.icu import find_branches
from nmt.translation.protection.markup.literals import CODE, compare, find_literals
from nmt.translation.protection.markup.numbers import count_kept, find_numbers
from nmt.translation.protection.markup.spans import Span, find_pairs, find_spans, mask_spans
from nmt.translation.protection.markup.terms import Terms

_COUNT = re.compile("#")
_BRACE = re.compile("[{}]")
LETTER = re.compile(r"[^\W\d_]")
EVERYTHING = CarryOver(forces_unknown=True)
_spans_of = lru_cache(maxsize=4096)(find_spans)  # a sentence is asked about many times


class KeptCount(NamedTuple):
    kept: int
    total: int


@dataclass(frozen=True)
class CheckResult:
    intact: bool  # every span is there as often as in the source, in order and nested where that matters
    spans: KeptCount
    numbers: KeptCount
    terms: KeptCount
    missing: list[Span]  # of the source
    invented: list[Span]  # of the output
    lost: list[Span]  # the source's literals, and parts of its frame, that are not there exactly as often
    new_symbols: list[Span]  # of the output, if any literal is wanted
    emptied: bool  # whether a pair of tags has lost its words

    @property
    def perfect(self) -> bool:
        counted = self.numbers.kept == self.numbers.total and self.terms.kept == self.terms.total
        return self.intact and counted and not (self.lost or self.emptied)


class Protection:
    """A program reads a text's *spans*, so any translation must be intact. Ours keep its *literals* too.

    Literals and numbers are known only by their looks, so `carry_over` says which of them a translation must keep.
    `patterns` are further spans. In `pretokenized` text, an entity such as `&amp;` is an ordinary word.
    """

    def __init__(
        self,
        patterns: Iterable[str] = (),
        glossary: Iterable[Pair] = (),
        pretokenized: bool = False,
        languages: Languages | None = None,
        carry_over: CarryOver = EVERYTHING,
    ) -> None:
        self.carry_over = carry_over
        self._patterns = tuple(map(re.compile, patterns))
        self._terms, self._pretokenized = Terms(glossary, languages), pretokenized

    def forcing_unknown(self) -> "Protection":
        """Returns a protection that also keeps what could be spelling, unless the training pairs say that it is."""
        wider = copy(self)
        wider.carry_over = replace(self.carry_over, forces_unknown=True)
        return wider

    def spans(self, text: str) -> list[Span]:
        """All that must stay as it is, in order: of an ICU choice, its syntax and the spans in its branches."""
        return [part for span in self.outer_spans(text) for part in self._parts(span)]

    def outer_spans(self, text: str) -> list[Span]:
        """As `spans`, but an ICU choice is one span."""
        return [
            Span(span.start, span.end, text[span.start : span.end], span.kind)
            for span in _spans_of(self.carry_over.without_spelled_backticks(text), self._patterns)
            if not ((span.kind == "entity" and self._pretokenized) or self.carry_over.is_spelling(span, text))
        ]

    def numbers(self, text: str) -> list[Span]:
        """Those outside the spans."""
        return find_numbers(self.prose(text))

    def forced_numbers(self, text: str) -> list[Span]:
        """The numbers that a translation must keep."""
        prose = self.prose(text)
        return [number for number in find_numbers(prose) if self.carry_over.forces(number, prose)]

    def literals(self, source: str) -> list[Span]:
        """Those that a translation must keep, in order, with the parts of its frame. A glossary's term is none."""
        return self._literals_and_terms(self.prose(source))[0]

    def terms(self, source: str) -> list[tuple[Span, str]]:
        """The glossary's terms outside the spans and code, each with its translation."""
        return self._literals_and_terms(self.prose(source))[1]

    def prose(self, text: str) -> str:
        return mask_spans(text, self.spans(text))

    def words(self, text: str) -> str:
        """As `prose`, with paths, options, identifiers and keys masked too."""
        prose = self.prose(text)
        return mask_spans(prose, [each for each in self._literals_and_terms(prose)[0] if each.kind in CODE])

    def branches(self, span: Span) -> Iterator[tuple[Span, "Protection"]]:
        """The text of each branch of an ICU choice, with what is protected there. Other spans have none."""
        if span.kind == "choice" and (choice := find_branches(span.text)):
            inside = copy(self)
            inside._patterns = (*self._patterns, *[_COUNT] * choice.counts)
            for start, end in choice.branches:
                yield Span(span.start + start, span.start + end, span.text[start:end], "choice"), inside

    def check(self, source: str, output: str) -> CheckResult:
        wanted, found = self.spans(source), self.spans(output)
        missing, prose, written = _surplus(wanted, found), mask_spans(source, wanted), mask_spans(output, found)
        literals, terms = self._literals_and_terms(prose)
        framing, inner = map(list, partition(lambda each: each.kind not in DECORATION_KINDS, literals))
        lost, new_symbols = (
            compare(inner, mask_spans(written, find_decoration(written) * bool(framing))) if inner else ([], [])
        )
        numbers = find_numbers(prose)
        free_numbers = [number for number in numbers if not self.carry_over.forces(number, prose)]
        return CheckResult(
            intact=not (wanted or found) or self._structure(source) == self._structure(output),
            spans=KeptCount(len(wanted) - len(missing), len(wanted)),
            numbers=KeptCount(count_kept(mask_spans(prose, free_numbers), written), len(numbers) - len(free_numbers)),
            terms=KeptCount(self._terms.count_met([target for _, target in terms], output), len(terms)),
            missing=missing,
            invented=_surplus(found, wanted),
            lost=lost + [part for part in framing if not keeps(part, written)],
            new_symbols=new_symbols,
            emptied=_empty_pairs(output, found) > _empty_pairs(source, wanted),
        )

    def garbles(self, source: str, output: str) -> bool:
        """Whether the output has a wrong copy of something that was left to the model, such as `IPv4` for `IPv6`.

        Where no counts say whether a thing is spelling, this shows that the model itself carries such things over.
        """
        wider = self.forcing_unknown()
        things = wider._things(source)
        if not (kinds := {thing.kind for thing in set(things).difference(self._things(source))}):
            return False
        texts = {thing.text for thing in things}
        miscopied = any(thing.kind in kinds and thing.text not in texts for thing in wider._things(output))
        return miscopied and not wider.check(source, output).perfect

    def stray_braces(self, source: str, output: str) -> list[Span]:
        """Those outside the output's spans that the source lacks. One breaks a format string, even with no spans."""
        if not _BRACE.search(output):
            return []
        wanted, found = (
            [Span(*brace.span(), brace[0], "placeholder") for brace in _BRACE.finditer(self.prose(text))]
            for text in (source, output)
        )
        return [brace for brace in _surplus(found, wanted) if not self.carry_over.writes(brace.text)]

    def _things(self, text: str) -> list[Span]:
        return [*self.literals(text), *self.forced_numbers(text)]

    def _literals_and_terms(self, prose: str) -> tuple[list[Span], list[tuple[Span, str]]]:
        """`settings` is no term in `/etc/settings`, and `Node.js` is no identifier if the glossary has it."""
        frame = find_decoration(prose)
        literals = sorted([*frame, *find_literals(mask_spans(prose, frame, " "))], key=lambda each: each.start)
        literals = [literal for literal in literals if self.carry_over.forces(literal, prose)]
        if not (terms := list(self._terms.find(prose))):
            return literals, []
        inside = {place for each in literals if each.kind in CODE for place in range(each.start + 1, each.end)}
        terms = [(span, target) for span, target in terms if inside.isdisjoint((span.start, span.end))]
        taken = {place for span, _ in terms for place in range(span.start, span.end)}
        return [each for each in literals if taken.isdisjoint(range(each.start, each.end))], terms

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


def _empty_pairs(text: str, spans: Sequence[Span]) -> int:
    prose = mask_spans(text, [span for span in spans if span.kind in ("tag", "link", "mark")], " ")
    visible = list(accumulate((each.isalnum() for each in prose), initial=0)) if spans else []
    return sum(visible[spans[first].end] == visible[spans[last].start] for first, last in find_pairs(spans).items())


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
