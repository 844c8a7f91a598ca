"""Masks a segment for the model, and restores the model's output.

Each hidden item becomes a short stand-in, and a constraint that makes the search write that stand-in and remembers
the item's own text. `Delete <b>%(file)s now</b>?` is seen as `Delete [{name} now]({url})?`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from nmt.base.text import Languages
from nmt.search.constrained.constraints import Constraint, Constraints
from nmt.translation.engine import SentenceRequest
from nmt.translation.protection import casing
from nmt.translation.protection.hiding import Hiding, Item, end_of_pair, find_items, merge
from nmt.translation.protection.markup.literals import find_symbols
from nmt.translation.protection.markup.numbers import spellings
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.spans import SPAN_SIGNS, Span, mask_spans, replace_spans
from nmt.translation.protection.stand_in_style import StandInStyle

MORE_SIGNS = "[]/&*_~"  # which a strict attempt also forbids the model to write by itself
NAMES_BY_KIND = {"url": "url", "link": "url", "email": "email", "number": "count", "choice": "count"}
_NUMERIC_PLACEHOLDER = re.compile(r"#|%(\(\w+\))?[\d$.]*l*[diuf]")
_ENDS_BEFORE_A_WORD = re.compile(r"""(?:^|\s)[(„“‚‘"'«»]*$""")
_STARTS_AFTER_A_WORD = re.compile(r"""[)“”‘’"'«».,;:!?]*(?:\s|$)""")


@dataclass(frozen=True, kw_only=True)
class MaskedRequest(SentenceRequest):
    """A request whose text has stand-ins, with all that is needed to restore its translation."""

    masker: "Masker" = field(compare=False)  # which made it
    before: str = field(default="", compare=False)  # the tags and signs at the edges, which the model never sees
    after: str = field(default="", compare=False)
    was_in_capitals: bool = field(default=False, compare=False)

    def restore(self, output: str, spaced: bool = False) -> str:
        """Returns the whole translation of the segment, with each stand-in replaced by what it stands for.

        `spaced` sets each span apart from its neighbours, as a URL would swallow a word that touched it.
        """
        parts = list(self.constraints.parts(output)) if self.constraints else [(output, None)]
        openers = self.constraints.openers if self.constraints else []
        text, previous = "", None  # `previous` is the constraint of the last piece, or None if that was prose
        for written, constraint in parts:
            if constraint:
                piece = constraint.text or written
            else:
                piece = casing.to_capitals(written, self.masker.languages.target) if self.was_in_capitals else written
            if previous in openers or (constraint and constraint.closes):  # Markdown's marks must touch their words
                text, piece = text.rstrip(), piece.lstrip()
            elif spaced and constraint and not _ENDS_BEFORE_A_WORD.search(text):
                text += " "
            elif spaced and previous and not _STARTS_AFTER_A_WORD.match(piece):
                piece = f" {piece.removeprefix('-')}"
            if piece:
                text, previous = text + piece, constraint
        return self.before + text + self.after


@dataclass(frozen=True)
class Masker:
    """Masks texts in one way: for one model, under one set of rules, and for one attempt."""

    protection: Protection
    languages: Languages
    style: StandInStyle
    hiding: Hiding

    def request_for(self, segment: str, no_repeats: bool) -> MaskedRequest:
        """Returns the request for a segment: masked, with its glossary terms, and in ordinary case if it shouts."""
        terms = [(span.text, target) for span, target in self.protection.terms(segment)]
        request = replace(self.mask(segment), terms=terms, no_repeats=no_repeats)
        vocab, language = self.style.vocab, self.languages.source
        if self.protection.carry_over.recases and casing.is_shouted(self.protection.words(segment), vocab, language):
            return replace(request, text=casing.to_ordinary_case(request.text, vocab, language), was_in_capitals=True)
        return request

    def mask(self, segment: str) -> MaskedRequest:
        """Returns a segment with a stand-in and a constraint for each hidden item."""
        items = find_items(segment, self.protection, self.languages, self.style, self.hiding)
        start, end, items = _without_edges(segment, items)
        text, constraints = segment[start:end], None
        if items or self.hiding.strict:
            items = merge(items + self._stray_signs(segment, items, start, end), segment, {})
            required = _constrain(items, list(_spell(items, self.languages, self.style)))
            stand_ins = [(item.span, constraint.spellings[0]) for item, constraint in zip(items, required, strict=True)]
            text = replace_spans(segment[:end], stand_ins)[start:]
            prose = mask_spans(segment, [item.span for item in items])[start:end]
            constraints = Constraints(required, self._reserved_signs(prose))
        before, after = segment[:start], segment[end:]
        return MaskedRequest(
            text=text, original=segment, constraints=constraints, masker=self, before=before, after=after
        )

    def _stray_signs(self, segment: str, items: Sequence[Item], start: int, end: int) -> list[Item]:
        """Returns an item for each sign in the prose that starts a stand-in, as it may appear nowhere else."""
        signs = self.style.marker
        if self.style.has_brackets and any(item.depth for item in items):
            signs += "[]"
        if self.hiding.strict:
            signs += self._signs_that_make_spans(segment)
        prose = mask_spans(segment, [item.span for item in items])
        strays = re.compile(f"[{re.escape(signs)}]").finditer(prose, start, end)
        return [Item(Span(*stray.span(), stray[0], "custom"), stray[0]) for stray in strays]

    def _signs_that_make_spans(self, segment: str) -> str:
        """Returns the signs with which a model could invent a span, but not those in this segment's spelling."""
        prose, carry_over = self.protection.prose(segment), self.protection.carry_over
        spelling = "".join(sign.text for sign in find_symbols(prose) if not carry_over.forces(sign, prose))
        return "".join(sign for sign in SPAN_SIGNS if sign not in spelling)

    def _reserved_signs(self, prose: str) -> str:
        """Returns the signs that the model may write only in a stand-in, so that it invents no placeholder."""
        signs = SPAN_SIGNS + MORE_SIGNS if self.hiding.strict else SPAN_SIGNS
        return "".join(sign for sign in signs if sign not in prose and not self.protection.carry_over.writes(sign))


def _without_edges(segment: str, items: list[Item]) -> tuple[int, int, list[Item]]:
    """Returns where the part for the model starts and ends, and its items. Tags, signs and emoji at the edges go."""
    start, end = 0, len(segment)
    while items:
        first, last = items[0].span, items[-1].span
        is_at_start, is_at_end = not segment[start : first.start].strip(), not segment[last.end : end].strip()
        is_one_pair = len(items) > 1 and end_of_pair(items, 0) == len(items) - 1
        if is_at_start and is_at_end and is_one_pair:
            start, end, items = first.end, last.start, items[1:-1]
        elif is_at_start and items[0].silent:
            start, items = first.end, items[1:]
        elif is_at_end and items[-1].silent:
            end, items = last.start, items[:-1]
        else:
            break
    middle = segment[start:end]
    return end - len(middle.lstrip()), start + len(middle.rstrip()), items


def _spell(items: Sequence[Item], languages: Languages, style: StandInStyle) -> Iterator[tuple[str, ...]]:
    """Yields the ways in which the model may write each item. The first is what it sees in the source."""
    names: dict[str, str] = {}  # by an item's text, so that equal items get the same stand-in
    for item in items:
        if item.shown:
            yield tuple(filter(style.can_spell, spellings(item.span.text, languages)))
        elif item.depth > 0 and style.has_brackets:
            yield ("[",)
        else:
            if item.text not in names:
                choices = style.names(_preferred_name(item), len(items))
                names[item.text] = next(name for name in choices if name not in names.values())
            yield (style.closing(names[item.text]) if item.depth < 0 else names[item.text],)


def _preferred_name(item: Item) -> str | None:
    """Returns a name that tells the model what kind of thing the stand-in is, if that is known."""
    if item.depth:
        return "url"
    return "count" if _NUMERIC_PLACEHOLDER.fullmatch(item.span.text) else NAMES_BY_KIND.get(item.span.kind)


def _constrain(items: Sequence[Item], forms: Sequence[tuple[str, ...]]) -> list[Constraint]:
    """Returns a constraint for each item, which says what must come before it and which pair it stays inside.

    A closing tag comes after all that its pair holds. Ordered items keep their order, and so do the pairs around them.
    """
    constraints: list[Constraint] = []
    open_tags: list[int] = []
    ordered_so_far: list[int] = []
    for index, item in enumerate(items):
        within = open_tags[-1] if open_tags else None
        predecessors: set[int] = set()
        if item.depth < 0:
            predecessors.update(range(open_tags.pop(), index))
        elif any(inner.ordered for inner in items[index : end_of_pair(items, index) + 1]):
            predecessors.update(ordered_so_far)
            ordered_so_far.append(index)
        if item.depth > 0:
            open_tags.append(index)
        if item.follows and index > 0:
            predecessors.add(index - 1)
        text = None if item.shown else item.text
        constraints.append(Constraint(forms[index], text, frozenset(predecessors), within, closes=item.depth < 0))
    return constraints
