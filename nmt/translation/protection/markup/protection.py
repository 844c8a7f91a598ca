"""Says what a source has to keep in translation, and checks whether an output kept it.

    protection = Protection()
    protection.spans("Delete %d files?")                             # the span `%d`
    protection.check("Delete %d files?", "Dateien löschen?").intact  # False, as `%d` is missing

`Protection` is the way into this folder: it puts spans, literals, numbers and glossary terms together.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from nmt.base.text import Languages, Pair
from nmt.translation.protection.markup.carry_over import CarryOver
from nmt.translation.protection.markup.decorations import DECORATION_KINDS, find_decoration, keeps_decoration
from nmt.translation.protection.markup.icu import find_branches
from nmt.translation.protection.markup.literals import CODE, compare_literals, find_literals
from nmt.translation.protection.markup.numbers import count_kept, find_numbers
from nmt.translation.protection.markup.spans import Span, find_pairs, find_spans, mask_spans
from nmt.translation.protection.markup.terms import Terms

_NUMBER_SIGN = re.compile("#")  # stands for the number in the branches of an ICU plural
_BRACE = re.compile("[{}]")
LETTER = re.compile(r"[^\W\d_]")  # of any script
EVERYTHING = CarryOver(forces_unknown=True)  # the rules under which every literal and number must be kept
_spans_of = lru_cache(maxsize=4096)(find_spans)  # a sentence is asked about many times


class KeptCount(NamedTuple):
    """How many things of one kind an output kept, out of all that its source has."""

    kept: int
    total: int


@dataclass(frozen=True)
class CheckResult:
    """What an output kept of its source, and what it lost or made up."""

    intact: bool  # every span is there as often as in the source, in order and nested where that matters
    spans: KeptCount
    numbers: KeptCount
    terms: KeptCount
    missing: list[Span]  # the source's spans that the output lacks
    invented: list[Span]  # the output's spans that the source lacks
    lost: list[Span]  # the source's literals, and parts of its decoration, that are not there exactly as often
    new_symbols: list[Span]  # the output's symbols that the source lacks; looked for only if the source has literals
    emptied: bool  # whether a pair of tags has lost its words

    @property
    def perfect(self) -> bool:
        """Tells whether the output is intact, and also kept every literal, number and term."""
        counted = self.numbers.kept == self.numbers.total and self.terms.kept == self.terms.total
        return self.intact and counted and not (self.lost or self.emptied)


class Protection:
    """Finds the spans, literals, numbers and terms of a source, and checks outputs against them.

    A program reads a text's spans, so every translation must keep them. Literals and numbers are known only by their
    looks, so `carry_over` says which of them must be kept. `patterns` are the user's regular expressions for further
    spans. In `pretokenized` text, an entity such as `&amp;` is an ordinary word.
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
        self._languages, self._pretokenized = languages, pretokenized
        terms = list(glossary)
        self._terms = Terms(terms, languages if terms else None)  # only terms need the languages' plurals looked up

    def forcing_unknown(self) -> "Protection":
        """Returns a protection that also keeps what could be spelling, unless the training pairs say that it is."""
        wider = copy(self)
        wider.carry_over = replace(self.carry_over, forces_unknown=True)
        return wider

    def spans(self, text: str) -> list[Span]:
        """Returns the spans in order. An ICU choice gives its syntax and the spans in its branches."""
        return [part for span in self.outer_spans(text) for part in self._parts(span)]

    def outer_spans(self, text: str) -> list[Span]:
        """Returns the spans in order, with a whole ICU choice as one span."""
        return [
            Span(span.start, span.end, text[span.start : span.end], span.kind)
            for span in _spans_of(self.carry_over.without_spelled_backticks(text), self._patterns)
            if not ((span.kind == "entity" and self._pretokenized) or self.carry_over.is_spelling(span, text))
        ]

    def numbers(self, text: str) -> list[Span]:
        """Returns the numbers outside the spans."""
        return find_numbers(self.prose(text))

    def forced_numbers(self, text: str) -> list[Span]:
        """Returns the numbers that a translation must keep."""
        prose = self.prose(text)
        return [number for number in find_numbers(prose) if self.carry_over.forces(number, prose)]

    def literals(self, source: str) -> list[Span]:
        """Returns the literals and the parts of the decoration that a translation must keep, in order."""
        return self._literals_and_terms(self.prose(source))[0]

    def terms(self, source: str) -> list[tuple[Span, str]]:
        """Returns the glossary's terms outside the spans and code, each with its translation."""
        return self._literals_and_terms(self.prose(source))[1]

    def prose(self, text: str) -> str:
        """Returns the text with a NUL for each character of a span."""
        return mask_spans(text, self.spans(text))

    def words(self, text: str) -> str:
        """Returns the `prose` with paths, options, identifiers and key combinations masked too."""
        prose = self.prose(text)
        return mask_spans(prose, [literal for literal in self._literals_and_terms(prose)[0] if literal.kind in CODE])

    def branches(self, span: Span) -> Iterator[tuple[Span, "Protection"]]:
        """Yields the text of each branch of an ICU choice, with the protection that applies inside it.

        Any other span has no branches.
        """
        if span.kind == "choice" and (choice := find_branches(span.text)):
            inside = copy(self)
            if choice.counts:
                inside._patterns = (*self._patterns, _NUMBER_SIGN)
            for start, end in choice.branches:
                yield Span(span.start + start, span.start + end, span.text[start:end], "choice"), inside

    def check(self, source: str, output: str) -> CheckResult:
        """Compares an output with its source, and returns what it kept, lost and made up."""
        wanted, found = self.spans(source), self.spans(output)
        missing = _surplus(wanted, found)
        source_prose, output_prose = mask_spans(source, wanted), mask_spans(output, found)
        literals, terms = self._literals_and_terms(source_prose)
        lost, new_symbols = _check_literals(literals, output_prose)
        numbers = find_numbers(source_prose)
        free_numbers = [number for number in numbers if not self.carry_over.forces(number, source_prose)]
        kept_numbers = count_kept(mask_spans(source_prose, free_numbers), output_prose, self._languages)
        return CheckResult(
            intact=not (wanted or found) or self._structure(source) == self._structure(output),
            spans=KeptCount(len(wanted) - len(missing), len(wanted)),
            numbers=KeptCount(kept_numbers, len(numbers) - len(free_numbers)),
            terms=KeptCount(self._terms.count_met([target for _, target in terms], output), len(terms)),
            missing=missing,
            invented=_surplus(found, wanted),
            lost=lost,
            new_symbols=new_symbols,
            emptied=_empty_pairs(output, found) > _empty_pairs(source, wanted),
        )

    def garbles(self, source: str, output: str) -> bool:
        """Tells whether the output miscopies something that was left to the model, such as `IPv4` for `IPv6`.

        Where no counts say whether a thing is spelling, this shows that the model itself carries such things over.
        """
        wider = self.forcing_unknown()
        things = wider._literals_and_numbers(source)
        left_to_model = set(things).difference(self._literals_and_numbers(source))
        kinds = {thing.kind for thing in left_to_model}
        if not kinds:
            return False
        texts = {thing.text for thing in things}
        miscopied = any(
            thing.kind in kinds and thing.text not in texts for thing in wider._literals_and_numbers(output)
        )
        return miscopied and not wider.check(source, output).perfect

    def stray_braces(self, source: str, output: str) -> list[Span]:
        """Returns the braces that the output adds outside its spans. Each would break a format string."""
        if not _BRACE.search(output):
            return []
        wanted, found = (
            [Span(*brace.span(), brace[0], "placeholder") for brace in _BRACE.finditer(self.prose(text))]
            for text in (source, output)
        )
        return [brace for brace in _surplus(found, wanted) if not self.carry_over.writes(brace.text)]

    def _literals_and_numbers(self, text: str) -> list[Span]:
        return [*self.literals(text), *self.forced_numbers(text)]

    def _literals_and_terms(self, prose: str) -> tuple[list[Span], list[tuple[Span, str]]]:
        """Returns the literals to keep and the glossary's terms, such that none overlaps another.

        `settings` is no term in `/etc/settings`, and `Node.js` is no literal if the glossary has it.
        """
        literals = [literal for literal in _decoration_and_literals(prose) if self.carry_over.forces(literal, prose)]
        terms = list(self._terms.find(prose))
        if not terms:
            return literals, []
        in_code = {place for span in literals if span.kind in CODE for place in range(span.start + 1, span.end)}
        terms = [(span, target) for span, target in terms if in_code.isdisjoint((span.start, span.end))]
        in_terms = {place for span, _ in terms for place in range(span.start, span.end)}
        return [span for span in literals if in_terms.isdisjoint(range(span.start, span.end))], terms

    def _parts(self, span: Span) -> Iterator[Span]:
        """Yields the syntax of an ICU choice and the spans in its branches. Any other span is yielded whole."""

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
        """Returns a value that is equal for two texts if one is an intact translation of the other.

        It holds how often each span occurs, the order of the positional ones, and which spans are paired.
        """

        def shape(span: Span) -> Hashable:
            branches = tuple(inside._structure(branch.text) for branch, inside in self.branches(span))
            return tuple(_key(part) for part in self._parts(span) if part.kind == "choice"), branches

        spans = self.outer_spans(text)
        return (
            frozenset(Counter(shape(span) if span.kind == "choice" else span.text for span in spans).items()),
            tuple(span.text for span in spans if span.positional),
            tuple(sorted((spans[first].text, spans[last].text) for first, last in find_pairs(spans).items())),
        )


@lru_cache(maxsize=4096)  # a sentence is asked about many times
def _decoration_and_literals(prose: str) -> tuple[Span, ...]:
    """Returns the parts of the decoration and all literals, in order, whether or not a translation must keep them."""
    decoration = find_decoration(prose)
    literals = find_literals(mask_spans(prose, decoration, " "))
    return tuple(sorted([*decoration, *literals], key=lambda span: span.start))


def _check_literals(wanted: Sequence[Span], output_prose: str) -> tuple[list[Span], list[Span]]:
    """Returns the wanted literals and parts of the decoration that an output lost, and the symbols that it added."""
    decoration = [span for span in wanted if span.kind in DECORATION_KINDS]
    literals = [span for span in wanted if span.kind not in DECORATION_KINDS]
    lost_decoration = [part for part in decoration if not keeps_decoration(part, output_prose)]
    if not literals:
        return lost_decoration, []
    if decoration:  # or its `...` and `#` would count as symbols
        output_prose = mask_spans(output_prose, find_decoration(output_prose))
    lost, new_symbols = compare_literals(literals, output_prose)
    return lost + lost_decoration, new_symbols


def _empty_pairs(text: str, spans: Sequence[Span]) -> int:
    """Counts the pairs of tags, links or marks that have no letter or digit between them."""
    prose = mask_spans(text, [span for span in spans if span.kind in ("tag", "link", "mark")], " ")
    letters_before = list(accumulate((character.isalnum() for character in prose), initial=0)) if spans else []
    return sum(
        letters_before[spans[first].end] == letters_before[spans[last].start]
        for first, last in find_pairs(spans).items()
    )


def _key(span: Span) -> str:
    """Returns the text by which a span is compared. Spaces in the syntax of an ICU choice do not matter."""
    return "".join(span.text.split()) if span.kind == "choice" else span.text


def _surplus(spans: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    """Returns the spans that are left over once each of `others` has cancelled an equal one."""
    left = Counter(map(_key, others))
    surplus = []
    for span in spans:
        left[_key(span)] -= 1
        if left[_key(span)] < 0:
            surplus.append(span)
    return surplus
