"""A segment as the model sees it: each span is a short stand-in, and a constraint that carries the span's own text."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from nmt.base.text import Languages
from nmt.markup.numbers import localized
from nmt.markup.protection import Protection
from nmt.markup.spans import Span, find_pairs, mask_spans, replace_spans
from nmt.search.constrained.constraints import Constraint, Constraints
from nmt.translation.stand_in_style import StandInStyle

SIGNS = "{}<>`%$@"  # with these a model could invent a span
MORE_SIGNS = "[]/&"
NAMES_BY_KIND = {"url": "url", "link": "url", "email": "email", "number": "count", "choice": "count"}
LETTER = re.compile(r"[^\W\d_]")
_PICTURE = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_EMOJI = re.compile(f"[{_PICTURE}][{_PICTURE}\u200d\ufe0f]*")
_GLUE = re.compile(r"[:/._-]?")  # as in %H:%M, which is best kept in one piece


@dataclass(frozen=True)
class Draft:
    """The whole translation is `before`, the translation of `source`, then `after`."""

    source: str
    constraints: Constraints | None = None
    before: str = ""
    after: str = ""

    def restore(self, output: str, recase: Callable[[str], str], spaced: bool = False) -> str:
        """`spaced` sets each span apart from its neighbours, as a URL would swallow a word that touched it."""
        parts = self.constraints.parts(output) if self.constraints else [(output, None)]
        texts = [(each.text or written) if each else recase(written) for written, each in parts]
        if not spaced:
            return self.before + "".join(texts) + self.after
        texts = [text if re.match(r"[.,;:!?](\s|$)", text) else f" {text.lstrip()}" for text in texts if text.strip()]
        return self.before + "".join(map(str.rstrip, texts)).lstrip() + self.after


@dataclass(frozen=True)
class Item:
    span: Span
    text: str | None  # for the output; None for a number, which the model writes itself
    ordered: bool = False
    depth: int = 0  # 1 opens a pair, -1 closes it


def make_draft(segment: str, protection: Protection, languages: Languages, style: StandInStyle, strict: bool) -> Draft:
    """`strict` also hides numbers, terms and stray signs."""
    items = _merge(_items(segment, protection, style, strict), segment)
    start, end = 0, len(segment)
    while items:  # tags and emoji at the edges need no model
        first, last = items[0].span, items[-1].span
        opens, closes = not segment[start : first.start].strip(), not segment[last.end : end].strip()
        if opens and closes and _end_of_pair(items, 0) == len(items) - 1 > 0:
            start, end, items = first.end, last.start, items[1:-1]
        elif opens and _is_no_word(items[0]):
            start, items = first.end, items[1:]
        elif closes and _is_no_word(items[-1]):
            end, items = last.start, items[:-1]
        else:
            break
    start, end = end - len(segment[start:end].lstrip()), start + len(segment[start:end].rstrip())
    if not items and not strict:
        return Draft(segment[start:end], None, segment[:start], segment[end:])

    # A stand-in's first character may appear nowhere else, so where the text has one, it gets a stand-in too.
    opening = style.marker + "[]" * (style.brackets and any(item.depth for item in items))
    prose = " " * start + mask_spans(segment, [item.span for item in items])[start:end]
    strays = re.finditer(f"[{re.escape(opening + SIGNS * strict)}]", prose)
    items += [Item(Span(*stray.span(), stray[0], "custom"), stray[0]) for stray in strays]
    items = _merge(sorted(items, key=lambda item: item.span.start), segment)
    constraints = _constrain(items, list(_spell(items, languages, style)))
    source = replace_spans(segment[:end], [(i.span, c.spellings[0]) for i, c in zip(items, constraints, strict=True)])
    prose = mask_spans(segment, [item.span for item in items])[start:end]
    reserved = "".join(sign for sign in SIGNS + MORE_SIGNS * strict if sign not in prose)
    return Draft(source[start:], Constraints(constraints, reserved), segment[:start], segment[end:])


def _is_no_word(item: Item) -> bool:
    """A lone tag is none, but `<b>{name}</b>` is part of its sentence."""
    lone_tag = (
        item.span.kind == "tag" and not item.depth and item.span.text.rfind("<") == 0 and item.span.text[-1] == ">"
    )
    return lone_tag or bool(_EMOJI.fullmatch(item.span.text))


def _items(segment: str, protection: Protection, style: StandInStyle, strict: bool) -> list[Item]:
    spans = protection.outer_spans(segment)
    pairs = find_pairs(spans)
    depths = dict.fromkeys(pairs, 1) | dict.fromkeys(pairs.values(), -1)
    items = [
        # A tag whose other half is in another sentence must keep its place too.
        Item(span, span.text, span.positional or (span.kind in ("tag", "link") and n not in depths), depths.get(n, 0))
        for n, span in enumerate(spans)
    ]
    prose = mask_spans(segment, spans)
    items += [Item(Span(*emoji.span(), emoji[0], "emoji"), emoji[0]) for emoji in _EMOJI.finditer(prose)]
    prose = mask_spans(prose, [item.span for item in items[len(spans) :]])
    terms = protection.terms(prose) if strict else []
    items += [Item(span, _like(span, target, segment)) for span, target in terms]
    numbers = protection.numbers(mask_spans(prose, [span for span, _ in terms]))
    items += [Item(span, span.text if strict or not style.can_spell(span.text) else None) for span in numbers]
    return sorted(items, key=lambda item: item.span.start)


def _like(term: Span, target: str, segment: str) -> str:
    """A term's translation takes a capital if the term owes its own to starting the sentence."""
    starts = term.start == 0 and segment[0].isupper() and target.split()[0].islower()
    return target[0].upper() + target[1:] if starts else target


def _merge(items: list[Item], segment: str) -> list[Item]:
    """Spans that touch, and pairs with nothing to translate between them, become one."""

    def join(group: Sequence[Item]) -> Item:
        start, end = group[0].span.start, group[-1].span.end
        text = replace_spans(segment[:end], [(item.span, item.text or item.span.text) for item in group])[start:]
        span = replace(group[0].span, end=end, text=segment[start:end])
        return Item(span, text, any(item.ordered for item in group))

    prose, merged, index = mask_spans(segment, [item.span for item in items]), list[Item](), 0
    while index < len(items):
        item, last = items[index], _end_of_pair(items, index)
        if last > index and not LETTER.search(prose, item.span.end, items[last].span.start):
            item, index = join(items[index : last + 1]), last
        if merged and (merged[-1].text or item.text) and not (merged[-1].depth or item.depth):
            touching = _GLUE.fullmatch(segment, merged[-1].span.end, item.span.start)
            item = join([merged.pop(), item]) if touching else item
        merged.append(item)
        index += 1
    return merged


def _end_of_pair(items: Sequence[Item], index: int) -> int:
    depth = items[index].depth
    while depth > 0:
        index += 1
        depth += items[index].depth
    return index


def _spell(items: Sequence[Item], languages: Languages, style: StandInStyle) -> Iterator[tuple[str, ...]]:
    names: dict[str, str] = {}
    for item in items:
        if item.text is None:
            yield tuple(filter(style.can_spell, dict.fromkeys([item.span.text, localized(item.span.text, languages)])))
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


def _constrain(items: Sequence[Item], spellings: Sequence[tuple[str, ...]]) -> list[Constraint]:
    """Each item stays inside its pair. Ordered items keep their order, and so do the pairs around them."""
    constraints: list[Constraint] = []
    opened: list[int] = []
    earlier = 0
    for index, item in enumerate(items):
        within, after = opened[-1] if opened else None, 0
        if item.depth < 0:
            after = (1 << index) - (1 << opened.pop())
        elif any(each.ordered for each in items[index : _end_of_pair(items, index) + 1]):
            after, earlier = earlier, earlier | 1 << index
        if item.depth > 0:
            opened.append(index)
        constraints.append(Constraint(spellings[index], item.text, after, within, closes=item.depth < 0))
    return constraints
