"""Which parts of a segment a model is not shown, but given as one stand-in each."""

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

_GLUE = re.compile(r"[:/._-]?")  # as in %H:%M, which is best kept in one piece
_SPACE = re.compile(r"\s?")
_SEPARATOR = re.compile(r"\s?[,;:/–-]\s?|\s")
# Not the "of" in "3 of 5", which many languages turn round.
_IN_ORDER = re.compile(r"\s?[,;:–-]\s?|,? (?:and|or|to|und|oder|bis|et|ou|à|y|o|e) ")
_DAY_AND_YEAR = re.compile(r"(?<=[^\W\d] )\d\d?, (?:19|20)\d\d(?!\d)")
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Hiding:
    """What is hidden beyond the spans, code, amounts and what the model cannot read."""

    literals: frozenset[str] = frozenset()
    strict: bool = False  # all literals, numbers, terms and stray signs
    pairs: Mapping[str, str] = field(default_factory=dict)  # from the text inside one to its translation


@dataclass(frozen=True)
class Item:
    span: Span
    text: str  # for the output
    shown: bool = False  # a number, which the model writes itself
    ordered: bool = False  # among all that are
    follows: bool = False  # the item before it
    depth: int = 0  # 1 opens a pair, -1 closes it
    silent: bool = False  # no word of its sentence, as `<br>` is none but `<b>{name}</b>` is one


def find_items(
    segment: str, protection: Protection, languages: Languages, style: StandInStyle, hiding: Hiding
) -> list[Item]:
    """In order."""
    items = list(_spans(protection.outer_spans(segment)))

    def prose() -> str:
        return mask_spans(segment, [item.span for item in items])

    masked = prose()
    literals = [
        each
        for each in protection.literals(segment)
        if each.kind not in DECORATION_KINDS and masked[each.start] != "\0"
    ]
    items += [_literal(each) for each in literals if _is_hidden(each, segment, style, hiding)]
    masked = f" {prose()}"
    items += [  # a sign that touches something hidden, as in `#{id}`, stays with it; a unit may need a space
        _literal(each)
        for each in literals
        if each.kind == "symbol" and each.text[0] not in "%°"
        if masked[each.end] != "\0" and "\0" in masked[each.start : each.end + 2]
    ]
    terms = [
        (span, target)
        for span, target in protection.terms(segment)
        if "\0" not in masked[span.start + 1 : span.end + 1]
    ]
    if hiding.strict:
        items += [Item(span, _like(span, target, segment)) for span, target in terms]
    if style.sources:
        items += _in_other_scripts(mask_spans(prose(), [span for span, _ in terms]), style.sources)
    if protection.carry_over.copies_unreadable_words and base_language(languages.source) not in UNSPACED_LANGUAGES:
        items += _foreign_words(mask_spans(prose(), [span for span, _ in terms]), style)
    items += _numbers(prose(), segment, protection, languages, style, hiding.strict)
    return merge(items, segment, hiding.pairs)


def inner_texts(segment: str, protection: Protection) -> list[str]:
    """What the outermost pairs hold, of those that have words outside them."""
    spans, words, texts, end = protection.outer_spans(segment), protection.words(segment), [], 0
    for first, last in sorted(find_pairs(spans).items()):
        start = spans[first].end
        if start > end and LETTER.search(words[:start] + words[spans[last].start :]):
            end = spans[last].start
            texts.append(segment[start:end])
    return texts


def copied_pairs(segment: str, output: str, protection: Protection) -> list[tuple[Span, str]]:
    """The words of the output's pairs that still begin as in the segment, each with the segment's."""
    if not (wanted := _plain_pairs(segment, protection)):
        return []
    found = _plain_pairs(output, protection)
    return [(found[key][0], own[0].text) for key, own in wanted.items() if len(own) == len(found.get(key, ())) == 1]


def _plain_pairs(text: str, protection: Protection) -> dict[tuple[str, str], list[Span]]:
    """What those hold that hold no other span, by their closing tag and their first word."""
    spans, pairs = protection.outer_spans(text), dict[tuple[str, str], list[Span]]()
    for first, last in find_pairs(spans).items():
        if last == first + 1 and (word := first_word(inside := text[spans[first].end : spans[last].start])):
            start, words = spans[last].start - len(inside.lstrip()), inside.strip()
            pairs.setdefault((spans[last].text, word), []).append(Span(start, start + len(words), words, "tag"))
    return pairs


def first_word(text: str) -> str:
    return word[0] if (word := _WORD.search(text)) else ""


def merge(items: Sequence[Item], segment: str, pairs: Mapping[str, str]) -> list[Item]:
    """Items that touch become one, and so do pairs with nothing left to translate inside."""
    items = sorted(items, key=lambda item: item.span.start)
    prose, merged, index = mask_spans(segment, [item.span for item in items]), list[Item](), 0
    while index < len(items):
        item, last = items[index], end_of_pair(items, index)
        inside = slice(item.span.end, items[last].span.start)
        if last > index and (segment[inside] in pairs or not LETTER.search(prose[inside])):
            whole = _join(items[index : last + 1], segment)
            text = item.text + pairs[segment[inside]] + items[last].text if segment[inside] in pairs else whole.text
            item, index = replace(whole, text=text), last
        while merged and _belong_together(merged[-1], item, segment):
            item = _join([merged.pop(), item], segment)
        merged.append(item)
        index += 1
    return merged


def end_of_pair(items: Sequence[Item], index: int) -> int:
    depth = items[index].depth
    while depth > 0:
        index += 1
        depth += items[index].depth
    return index


def _spans(spans: Sequence[Span]) -> Iterator[Item]:
    pairs = find_pairs(spans)
    depths = dict.fromkeys(pairs, 1) | dict.fromkeys(pairs.values(), -1)
    for index, span in enumerate(spans):
        # A tag whose other half is in another sentence must keep its place too.
        lone = span.kind in ("tag", "link", "mark") and index not in depths
        depth, silent = depths.get(index, 0), lone and span.kind == "tag"
        yield Item(span, span.text, ordered=span.positional or lone, depth=depth, silent=silent)


def _literal(span: Span) -> Item:
    return Item(span, span.text, ordered=span.kind == "symbol", silent=span.kind in ("symbol", "emoji"))


def _is_hidden(literal: Span, segment: str, style: StandInStyle, hiding: Hiding) -> bool:
    """A name, a sign or a quotation mark reads best if the model writes it by itself, so it gets a chance to."""
    if hiding.strict or literal.text in hiding.literals or literal.kind in (*CODE, "emoji"):
        return True
    if literal.kind == "quote":
        return "'" in literal.text  # which is syntax in ICU
    numbered = literal.text == "%" and segment[literal.end : literal.end + 1].isdigit()  # Qt's %10
    return numbered or literal.text in "{}" or _is_currency(literal.text) or not style.can_read(literal.text)


def _is_currency(text: str) -> bool:
    return any(unicodedata.category(character) == "Sc" for character in text)


def _in_other_scripts(prose: str, sources: SourceText) -> list[Item]:
    """Words in a script that the model never learned to read. Those that follow each other, as in a name, are one."""
    runs: list[tuple[int, int]] = []
    for word in sources.words(prose):
        if word.foreign:
            start = runs.pop()[0] if runs and prose[runs[-1][1] : word.start].isspace() else word.start
            runs.append((start, word.start + len(word.text)))
    return [Item(Span(start, end, prose[start:end], "name"), prose[start:end]) for start, end in runs]


def _foreign_words(prose: str, style: StandInStyle) -> list[Item]:
    """Names with a letter that the model does not know, among words that it can read."""
    words = [Span(*word.span(), word[0], "name") for word in _WORD.finditer(prose)] if not prose.isascii() else []
    unknown = [word for word in words if not style.can_read(word.text)]
    foreign = [word for word in unknown if not (word.text.islower() and any(map(style.can_read, word.text)))]
    return [Item(word, word.text) for word in foreign] if len(foreign) <= len(words) - len(unknown) else []


def _numbers(
    prose: str, segment: str, protection: Protection, languages: Languages, style: StandInStyle, strict: bool
) -> Iterator[Item]:
    """The numbers that must be kept. Those of a list or a range keep their order, and a long list becomes one item."""
    if not (found := find_numbers(prose)):
        return
    carry_over, context = protection.carry_over, protection.prose(segment)
    numbers = [number for number in found if carry_over.forces(number, context)]
    gaps = [
        "" if _DAY_AND_YEAR.match(prose, one.start) else prose[one.end : other.start]
        for one, other in pairwise(numbers)
    ]
    in_lists = {
        place
        for index, (gap, following) in enumerate(pairwise(gaps))
        if gap == following and _SEPARATOR.fullmatch(gap)
        for place in range(index, index + 3)
    }
    for index, (span, gap) in enumerate(zip(numbers, ["", *gaps], strict=False)):
        forms, follows = spellings(span.text, languages), bool(_IN_ORDER.fullmatch(gap))
        misread = span.text not in forms
        if misread and not (carry_over.converts_numbers and read_number(span, segment, languages).is_quantity):
            yield Item(span, span.text, follows=follows)
            continue
        amount = carry_over.converts_numbers and _is_currency(segment[max(span.start - 2, 0) : span.end + 2])
        text = localized(span.text, languages) if amount else forms[0]
        shown = not (strict or index in in_lists) and style.can_spell(span.text + text)
        if shown and len(numbers) < len(found):
            # A number that the model writes itself would forbid it all other digits, and it may need those that are
            # not forced. So this one is only checked afterwards, unless it has to be converted.
            if not misread:
                continue
            shown = False
        yield Item(span, text, shown, follows=follows)


def _like(term: Span, target: str, segment: str) -> str:
    """A term's translation takes a capital if the term owes its own to starting the sentence."""
    starts = term.start == 0 and segment[0].isupper() and target.split()[0].islower()
    return target[0].upper() + target[1:] if starts else target


def _belong_together(one: Item, other: Item, segment: str) -> bool:
    if one.depth or other.depth or (one.shown and other.shown):
        return False
    kinds = {one.span.kind, other.span.kind}
    glue = _SEPARATOR if kinds == {"number"} else _SPACE if kinds == {"symbol", "number"} else _GLUE
    return one.span.end == other.span.start or bool(glue.fullmatch(segment, one.span.end, other.span.start))


def _join(group: Sequence[Item], segment: str) -> Item:
    start, end = group[0].span.start, group[-1].span.end
    text = replace_spans(segment[:end], [(item.span, item.text) for item in group])[start:]
    first = next((item for item in group if item.span.kind not in ("symbol", "quote")), group[0])
    return Item(
        Span(start, end, segment[start:end], first.span.kind),
        text,
        ordered=any(item.ordered for item in group if item.span.kind != "symbol" or item is first),
        follows=group[0].follows,
        silent=all(item.silent for item in group),
    )
