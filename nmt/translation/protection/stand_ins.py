"""A segment as the model sees it: each span is a short stand-in, and a constraint that carries the span's own text."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from nmt.base.text import Languages
from nmt.search.constrained.constraints import Constraint, Constraints
from nmt.translation.memory.index import NearMatches
from nmt.translation.protection.hiding import Hiding, Item, end_of_pair, find_items, merge
from nmt.translation.protection.markup.literals import find_symbols
from nmt.translation.protection.markup.numbers import spellings
from nmt.translation.protection.markup.protection import Protection
from nmt.translation.protection.markup.spans import SPAN_SIGNS, Span, mask_spans, replace_spans
from nmt.translation.protection.stand_in_style import StandInStyle

MORE_SIGNS = "[]/&*_~"
NAMES_BY_KIND = {"url": "url", "link": "url", "email": "email", "number": "count", "choice": "count"}
_OPEN = re.compile(r"""(?:^|\s)[(„“‚‘"'«»]*$""")
_CLOSE = re.compile(r"""[)“”‘’"'«».,;:!?]*(?:\s|$)""")


@dataclass(frozen=True)
class Draft:
    """The whole translation is `before`, the translation of `source`, then `after`."""

    source: str
    constraints: Constraints | None = None
    before: str = ""
    after: str = ""
    recalled: NearMatches | None = None  # its matches have stand-ins too

    def restore(self, output: str, recase: Callable[[str], str], spaced: bool = False) -> str:
        """`spaced` sets each span apart from its neighbours, as a URL would swallow a word that touched it."""
        parts = list(self.constraints.parts(output)) if self.constraints else [(output, None)]
        openers = self.constraints.openers if self.constraints else []
        text, previous = "", None
        for written, each in parts:
            piece = (each.text or written) if each else recase(written)
            if previous in openers or (each and each.closes):  # Markdown's marks must touch their words
                text, piece = text.rstrip(), piece.lstrip()
            elif spaced and each and not _OPEN.search(text):
                text += " "
            elif spaced and previous and not _CLOSE.match(piece):
                piece = f" {piece.removeprefix('-')}"
            text, previous = text + piece, each if piece else previous
        return self.before + text + self.after


def make_draft(
    segment: str, protection: Protection, languages: Languages, style: StandInStyle, hiding: Hiding
) -> Draft:
    items, strict = find_items(segment, protection, languages, style, hiding), hiding.strict
    start, end = 0, len(segment)
    while items:  # tags, signs and emoji at the edges need no model
        first, last = items[0].span, items[-1].span
        opens, closes = not segment[start : first.start].strip(), not segment[last.end : end].strip()
        if opens and closes and end_of_pair(items, 0) == len(items) - 1 > 0:
            start, end, items = first.end, last.start, items[1:-1]
        elif opens and items[0].silent:
            start, items = first.end, items[1:]
        elif closes and items[-1].silent:
            end, items = last.start, items[:-1]
        else:
            break
    start, end = end - len(segment[start:end].lstrip()), start + len(segment[start:end].rstrip())
    if not items and not strict:
        return Draft(segment[start:end], None, segment[:start], segment[end:])

    # A stand-in's first character may appear nowhere else, so where the text has one, it gets a stand-in too.
    opening = style.marker + "[]" * (style.brackets and any(item.depth for item in items))
    prose = " " * start + mask_spans(segment, [item.span for item in items])[start:end]
    strays = re.finditer(f"[{re.escape(opening + _stray_signs(segment, protection) if strict else opening)}]", prose)
    items += [Item(Span(*stray.span(), stray[0], "custom"), stray[0]) for stray in strays]
    items = merge(items, segment, {})
    constraints = _constrain(items, list(_spell(items, languages, style)))
    source = replace_spans(segment[:end], [(i.span, c.spellings[0]) for i, c in zip(items, constraints, strict=True)])
    prose = mask_spans(segment, [item.span for item in items])[start:end]
    signs = SPAN_SIGNS + MORE_SIGNS if strict else SPAN_SIGNS
    reserved = "".join(sign for sign in signs if sign not in prose and not protection.carry_over.writes(sign))
    return Draft(source[start:], Constraints(constraints, reserved), segment[:start], segment[end:])


def _stray_signs(segment: str, protection: Protection) -> str:
    """The signs with which a model could invent a span, without those that are part of this segment's spelling."""
    prose = protection.prose(segment)
    spelling = "".join(sign.text for sign in find_symbols(prose) if not protection.carry_over.forces(sign, prose))
    return "".join(sign for sign in SPAN_SIGNS if sign not in spelling)


def _spell(items: Sequence[Item], languages: Languages, style: StandInStyle) -> Iterator[tuple[str, ...]]:
    names: dict[str, str] = {}
    for item in items:
        if item.shown:
            yield tuple(filter(style.can_spell, spellings(item.span.text, languages)))
        elif item.depth > 0 and style.brackets:
            yield ("[",)
        else:
            if item.text not in names:
                choices = style.names(_best_name(item), len(items))
                names[item.text] = next(name for name in choices if name not in names.values())
            yield (style.closing(names[item.text]) if item.depth < 0 else names[item.text],)


def _best_name(item: Item) -> str | None:
    counts = item.span.text == "#" or re.fullmatch(r"%(\(\w+\))?[\d$.]*l*[diuf]", item.span.text)
    return "url" if item.depth else "count" if counts else NAMES_BY_KIND.get(item.span.kind)


def _constrain(items: Sequence[Item], forms: Sequence[tuple[str, ...]]) -> list[Constraint]:
    """Each item stays inside its pair. Ordered items keep their order, and so do the pairs around them."""
    constraints: list[Constraint] = []
    opened: list[int] = []
    earlier = 0
    for index, item in enumerate(items):
        within, after = opened[-1] if opened else None, 0
        if item.depth < 0:
            after = (1 << index) - (1 << opened.pop())
        elif any(each.ordered for each in items[index : end_of_pair(items, index) + 1]):
            after, earlier = earlier, earlier | 1 << index
        if item.depth > 0:
            opened.append(index)
        after |= item.follows << index >> 1
        text = None if item.shown else item.text
        constraints.append(Constraint(forms[index], text, after, within, closes=item.depth < 0))
    return constraints
