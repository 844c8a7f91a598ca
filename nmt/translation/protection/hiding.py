"""Chooses the parts of a segment that the model is not shown. Each is an *item*, and gets one stand-in.

Spans, code and what the model cannot read are always hidden. Names, signs and glossary terms read best if the model
writes them itself, so they are hidden only after it has lost them. A number is an item too, but is mostly `shown`:
the model sees its digits, and the search only makes sure that they are written.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from nmt.base.languages import UNSPACED_LANGUAGES, base_language
from nmt.base.text import Languages
from nmt.data.preparation.source_text import SourceText
from nmt.translation.protection.markup.decorations import DECORATION_KINDS
from nmt.translation.protection.markup.literals import CODE
from nmt.translation.protection.markup.numbers import find_numbers, localized, spellings
from nmt.translation.protection.markup.protection import LETTER, Protection
from nmt.translation.protection.markup.quantities import read_number
from nmt.translation.protection.markup.spans import Span, find_pairs, mask_spans, replace_spans
from nmt.translation.protection.stand_in_style import StandInStyle
from nmt.translation.protection.tag_pairs import WORD

# What may stand between two items that become one.
_GLUE = re.compile(r"[:/._-]?")  # as in %H:%M, which is best kept in one piece
_SPACE = re.compile(r"\s?")  # between a number and a sign
_SEPARATOR = re.compile(r"\s?[,;:/–-]\s?|\s")  # between two numbers
# What stands between two numbers that keep their order. Not the "of" in "3 of 5", which many languages turn round.
_IN_ORDER = re.compile(r"\s?[,;:–-]\s?|,? (?:and|or|to|und|oder|bis|et|ou|à|y|o|e) ")
_DAY_AND_YEAR = re.compile(r"(?<=[^\W\d] )\d\d?, (?:19|20)\d\d(?!\d)")  # as in "May 4, 2020", which is no list


@dataclass(frozen=True)
class Hiding:
    """Says what an attempt hides beyond the spans, code, amounts and what the model cannot read."""

    literals: frozenset[str] = frozenset()  # the names and signs that an earlier attempt lost
    strict: bool = False  # whether to hide all literals, numbers, terms and stray signs
    pairs: Mapping[str, str] = field(default_factory=dict)  # from the text inside a pair of tags to its translation


@dataclass(frozen=True)
class Item:
    """Holds a part of a segment that its translation must have exactly once."""

    span: Span
    text: str  # what the translation gets for it
    shown: bool = False  # whether it is a number that the model sees, and writes itself
    ordered: bool = False  # whether it keeps its place among the other ordered items, as `%s` must
    follows: bool = False  # whether it must come after the item before it, as in "3 to 5"
    depth: int = 0  # 1 opens a pair of tags, -1 closes it
    silent: bool = False  # whether it is no word of its sentence: `<br>` is none, but `<b>{name}</b>` is one


def find_items(
    segment: str, protection: Protection, languages: Languages, style: StandInStyle, hiding: Hiding
) -> list[Item]:
    """Returns the items of a segment, in the order in which they stand. Each step looks only at what is left."""
    items = list(_span_items(protection.outer_spans(segment)))

    def prose() -> str:
        """Returns the segment with a NUL for each character of the items so far."""
        return mask_spans(segment, [item.span for item in items])

    masked = prose()
    literals = [
        literal
        for literal in protection.literals(segment)
        if literal.kind not in DECORATION_KINDS and masked[literal.start] != "\0"
    ]
    items += [_literal_item(literal) for literal in literals if _is_hidden(literal, segment, style, hiding)]

    masked = prose()
    items += [_literal_item(literal) for literal in literals if _is_sign_beside_item(literal, masked)]

    terms = [(span, target) for span, target in protection.terms(segment) if "\0" not in masked[span.start : span.end]]
    term_spans = [span for span, _ in terms]
    if hiding.strict:
        items += [Item(span, _in_case_of_term(span, target, segment)) for span, target in terms]

    if style.training_sources:
        items += _words_in_other_scripts(mask_spans(prose(), term_spans), style.training_sources)
    if protection.carry_over.copies_unreadable_words and base_language(languages.source) not in UNSPACED_LANGUAGES:
        items += _words_with_unknown_letters(mask_spans(prose(), term_spans), style)
    items += _number_items(prose(), segment, protection, languages, style, hiding.strict)
    return merge(items, segment, hiding.pairs)


def merge(items: Sequence[Item], segment: str, pairs: Mapping[str, str]) -> list[Item]:
    """Sorts the items, and makes one of those that touch, and one of a pair with nothing left to translate inside.

    `pairs` has the translations of the texts inside pairs that were translated apart.
    """
    items = sorted(items, key=lambda item: item.span.start)
    prose = mask_spans(segment, [item.span for item in items])
    merged: list[Item] = []
    index = 0
    while index < len(items):
        item, closing = items[index], end_of_pair(items, index)
        inside = slice(item.span.end, items[closing].span.start)
        if closing > index and (segment[inside] in pairs or not LETTER.search(prose[inside])):
            whole = _join(items[index : closing + 1], segment)
            if segment[inside] in pairs:
                whole = replace(whole, text=item.text + pairs[segment[inside]] + items[closing].text)
            item, index = whole, closing
        while merged and _belong_together(merged[-1], item, segment):
            item = _join([merged.pop(), item], segment)
        merged.append(item)
        index += 1
    return merged


def end_of_pair(items: Sequence[Item], index: int) -> int:
    """Returns the index of the item that closes the pair opened at `index`, or `index` if that opens none."""
    depth = items[index].depth
    while depth > 0:
        index += 1
        depth += items[index].depth
    return index


def _span_items(spans: Sequence[Span]) -> Iterator[Item]:
    """Yields an item for each placeholder, tag or other span."""
    pairs = find_pairs(spans)
    depths = dict.fromkeys(pairs, 1) | dict.fromkeys(pairs.values(), -1)
    for index, span in enumerate(spans):
        # A tag whose other half is in another sentence must keep its place too.
        is_unpaired = span.kind in ("tag", "link", "mark") and index not in depths
        ordered, silent = span.positional or is_unpaired, is_unpaired and span.kind == "tag"
        yield Item(span, span.text, ordered=ordered, depth=depths.get(index, 0), silent=silent)


def _literal_item(span: Span) -> Item:
    return Item(span, span.text, ordered=span.kind == "symbol", silent=span.kind in ("symbol", "emoji"))


def _is_hidden(literal: Span, segment: str, style: StandInStyle, hiding: Hiding) -> bool:
    """Tells whether to hide a literal. The model gets a chance to write a name, a sign or a quotation mark itself."""
    if hiding.strict or literal.text in hiding.literals or literal.kind in (*CODE, "emoji"):
        return True
    if literal.kind == "quote":
        return "'" in literal.text  # which is syntax in ICU
    is_numbered_placeholder = literal.text == "%" and segment[literal.end : literal.end + 1].isdigit()  # Qt's %10
    is_brace = literal.text in "{}"
    return is_numbered_placeholder or is_brace or _has_currency_sign(literal.text) or not style.can_read(literal.text)


def _is_sign_beside_item(literal: Span, masked: str) -> bool:
    """Tells whether a sign that is not yet hidden touches something that is, as in `#{id}`, and so stays with it."""
    if literal.kind != "symbol" or literal.text[0] in "%°":  # a unit may need a space in the translation
        return False
    is_hidden = masked[literal.end - 1] == "\0"
    return not is_hidden and "\0" in masked[max(literal.start - 1, 0) : literal.end + 1]


def _has_currency_sign(text: str) -> bool:
    return any(unicodedata.category(character) == "Sc" for character in text)


def _words_in_other_scripts(prose: str, sources: SourceText) -> list[Item]:
    """Returns the words in a script that the model never learned. Those that follow each other are one item."""
    if not sources.has_foreign_letters(prose):
        return []
    runs: list[tuple[int, int]] = []
    for word in sources.words(prose):
        if word.foreign:
            continues_run = bool(runs) and prose[runs[-1][1] : word.start].isspace()
            start = runs.pop()[0] if continues_run else word.start
            runs.append((start, word.start + len(word.text)))
    return [Item(Span(start, end, prose[start:end], "name"), prose[start:end]) for start, end in runs]


def _words_with_unknown_letters(prose: str, style: StandInStyle) -> list[Item]:
    """Returns the names with a letter that the model does not know, unless they outnumber the readable words."""
    if prose.isascii():
        return []
    words = [Span(*word.span(), word[0], "name") for word in WORD.finditer(prose)]
    unknown = [word for word in words if not style.can_read(word.text)]
    # A word in small letters of which the model knows some, as "façade", is an ordinary one to translate.
    names = [word for word in unknown if not (word.text.islower() and any(map(style.can_read, word.text)))]
    readable = len(words) - len(unknown)
    return [Item(name, name.text) for name in names] if len(names) <= readable else []


def _number_items(
    prose: str, segment: str, protection: Protection, languages: Languages, style: StandInStyle, strict: bool
) -> Iterator[Item]:
    """Yields the numbers that must be kept. Those of a range keep their order, and those of a long list are hidden."""
    all_numbers = find_numbers(prose)
    if not all_numbers:
        return
    carry_over, context = protection.carry_over, protection.prose(segment)
    numbers = [number for number in all_numbers if carry_over.forces(number, context)]
    gaps = [
        "" if _DAY_AND_YEAR.match(prose, number.start) else prose[number.end : following.start]
        for number, following in pairwise(numbers)
    ]
    in_lists = _indices_in_lists(gaps)
    for index, (number, gap_before) in enumerate(zip(numbers, ["", *gaps], strict=False)):
        forms, follows = spellings(number.text, languages), bool(_IN_ORDER.fullmatch(gap_before))
        would_be_misread = number.text not in forms  # as a German reads 1,500 as one and a half
        if would_be_misread and not (
            carry_over.converts_numbers and read_number(number, segment, languages).is_quantity
        ):
            yield Item(number, number.text, follows=follows)  # it may be a code, so it is copied
            continue
        surroundings = segment[max(number.start - 2, 0) : number.end + 2]
        is_amount = carry_over.converts_numbers and _has_currency_sign(surroundings)
        text = localized(number.text, languages) if is_amount else forms[0]
        shown = not (strict or index in in_lists) and style.can_spell(number.text + text)
        if shown and len(numbers) < len(all_numbers):
            # A number that the model writes itself would forbid it all other digits, and it may need those that are
            # not forced. So this one is only checked afterwards, unless it has to be converted.
            if not would_be_misread:
                continue
            shown = False
        yield Item(number, text, shown, follows=follows)


def _indices_in_lists(gaps: Sequence[str]) -> set[int]:
    """Returns the indices of the numbers that stand in a row of three or more, with the same separator between."""
    indices: set[int] = set()
    for index, (gap, next_gap) in enumerate(pairwise(gaps)):
        if gap == next_gap and _SEPARATOR.fullmatch(gap):
            indices.update(range(index, index + 3))
    return indices


def _in_case_of_term(term: Span, target: str, segment: str) -> str:
    """Returns a term's translation, with a capital if the term starts a sentence that has one."""
    needs_capital = term.start == 0 and segment[0].isupper() and target.split()[0].islower()
    return target[0].upper() + target[1:] if needs_capital else target


def _belong_together(first: Item, second: Item, segment: str) -> bool:
    """Tells whether two items that follow each other are best hidden as one."""
    if first.depth or second.depth or (first.shown and second.shown):
        return False
    kinds = {first.span.kind, second.span.kind}
    if kinds == {"number"}:
        between = _SEPARATOR
    elif kinds == {"symbol", "number"}:
        between = _SPACE
    else:
        between = _GLUE
    return first.span.end == second.span.start or bool(between.fullmatch(segment, first.span.end, second.span.start))


def _join(group: Sequence[Item], segment: str) -> Item:
    """Returns one item that covers a group and the text between. Its kind is that of the first that is no mere sign."""
    start, end = group[0].span.start, group[-1].span.end
    text = replace_spans(segment[:end], [(item.span, item.text) for item in group])[start:]
    main = next((item for item in group if item.span.kind not in ("symbol", "quote")), group[0])
    return Item(
        Span(start, end, segment[start:end], main.span.kind),
        text,
        ordered=any(item.ordered for item in group if item.span.kind != "symbol" or item is main),
        follows=group[0].follows,
        silent=all(item.silent for item in group),
    )
