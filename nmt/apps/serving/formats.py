"""From a text to the lines that a model can translate, and from their translations to a text of the same form."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count

from more_itertools import split_at

from nmt.apps.localization.messages.line_breaks import keep_layout
from nmt.translation.protection.markup.protection import LETTER, Protection
from nmt.translation.protection.markup.spans import (
    VERBATIM,
    Edit,
    Span,
    find_pairs,
    mask_spans,
    replace_spans,
    splice,
    tag_name,
)

Translate = Callable[[str], str]

VOID = ("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr")
FOREIGN = ("svg", "math")
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|br|button|caption|center|col|colgroup|dd|details|dialog|div|dl|dt|fieldset"
    "|figcaption|figure|footer|form|h[1-6]|head|header|hgroup|hr|html|label|legend|li|link|main|menu|meta|nav|noscript"
    "|ol|optgroup|option|p|pre|section|select|summary|table|tbody|td|template|tfoot|th|thead|title|tr|ul"
    "|script|style|textarea"
)
# As in a browser, what is left open reaches to the end. `html.parser` takes quadratic time over such markup.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<[!?][^>]*>?|<(script|style|textarea)(?=[\s>]).*?(?:</\1\s*>|\Z)"
    r"""|</?[a-z](?:=\s*+"[^"]*"|=\s*+'[^']*'|[^>])*+>?""",
    re.IGNORECASE | re.DOTALL,
)
_REFERENCE = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_LONG_REFERENCE = re.compile(r"&#\d{20}")  # which may be more than `int` reads


class Untranslatable(Exception):
    """Its text completes "Text 3 …"."""


def as_text(text: str, translate: Translate, protection: Protection) -> str:
    return keep_layout(text, lambda part: mask_spans(part, protection.outer_spans(part)), translate, same_lines=True)


def as_html(text: str, translate: Translate) -> str:
    """Tags and comments come back byte for byte, and all else is escaped, so a model can add no markup."""
    if _LONG_REFERENCE.search(text):
        raise Untranslatable("has a character reference that is far too long")
    edge = Span(len(text), len(text), "<hr>", "tag")
    parts = split_at([*_markup(text), edge], _is_block, keep_separator=True)
    edits, start = [], 0
    for inline, [block] in zip(parts, parts, strict=False):
        edits.append(Edit(start, block.start, _paragraph(text, start, block.start, inline, translate)))
        start = block.end
    return splice(text, edits)


def _is_block(markup: Span) -> bool:
    return bool(_BLOCK.fullmatch(tag_name(markup.text)))


def _markup(text: str) -> Iterator[Span]:
    """In order. An element that is not to be translated is one span, of the kind `code`."""
    tags = [Span(*each.span(), each[0], "code" if each[1] else "tag") for each in _MARKUP.finditer(text)]
    pairs, index = find_pairs(tags), 0
    while index < len(tags):
        tag, name = tags[index], tag_name(tags[index].text)
        opens = tag.kind == "tag" and name and name not in VOID and "/" not in (tag.text[1], tag.text[-2])
        if opens and (name in FOREIGN or VERBATIM.match(tag.text)):
            if index in pairs:
                index, end = pairs[index], tags[pairs[index]].end
            else:  # as the end of a paragraph or a list's item may go unsaid
                while index + 1 < len(tags) and not _is_block(tags[index + 1]):
                    index += 1
                end = tags[index + 1].start if index + 1 < len(tags) else len(text)
            tag = Span(tag.start, end, text[tag.start : end], "code")
        yield tag
        index += 1


def _paragraph(text: str, start: int, end: int, markup: Sequence[Span], translate: Translate) -> str:
    """The model reads characters for references, and a numbered tag for each piece of markup."""
    source = text[start:end]
    markup = [Span(each.start - start, each.end - start, each.text, each.kind) for each in markup]
    prose = replace_spans(source, [(each, " ") for each in markup])
    if not LETTER.search(html.unescape(prose)):
        return source
    stand_ins = _stand_ins(markup, taken=set(re.findall(r"\d+", html.unescape(prose))))
    line = html.unescape(replace_spans(source, list(zip(markup, stand_ins, strict=True))))
    output = translate(re.sub(r"[ \t\r\n\f]+", " ", line).strip())

    hidden = {stand_in: each.text for stand_in, each in zip(stand_ins, markup, strict=True)}
    parts = re.split(r"(</?\d+/?>|<code>\d+</code>)", output)
    if _nesting([part for part in parts if part in hidden]) != _nesting(stand_ins):
        raise Untranslatable("could not be translated with its tags intact")
    escape = partial(_escaped, spellings={html.unescape(each): each for each in _REFERENCE.findall(prose)})
    written = "".join(hidden.get(part) or escape(part) for part in parts)
    # Whitespace that the source spells as references is at its edges no less.
    edges = re.match(r"(?:\s|&nbsp;|&#160;)*", source), re.match(r"(?:\s|;psbn&|;061#&)*", source[::-1])
    before, after = (edge[0] if edge else "" for edge in edges)
    return before + written.strip() + after[::-1]


def _stand_ins(markup: Sequence[Span], taken: set[str]) -> list[str]:
    numbers = (number for number in map(str, count(1)) if number not in taken)
    pairs, stand_ins = find_pairs(markup), dict[int, str]()
    for (index, each), number in zip(enumerate(markup), numbers, strict=False):
        if index in pairs:
            stand_ins[index], stand_ins[pairs[index]] = f"<{number}>", f"</{number}>"
        stand_ins.setdefault(index, f"<code>{number}</code>" if each.kind == "code" else f"<{number}/>")
    return [stand_ins[index] for index in range(len(markup))]


def _nesting(stand_ins: Sequence[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Each with the pair that it stands in; and in order those that stand alone, as they may pair across a `<br>`."""
    opened, found = [""], []
    for each in stand_ins:
        found.append((each, opened[-1]))
        if each[1:-1].isdigit():
            opened.append(each)
        elif each.startswith("</") and opened[1:]:
            opened.pop()
    return sorted(found), [each for each in stand_ins if each.endswith("/>")]


def _escaped(text: str, spellings: dict[str, str]) -> str:
    """A sign that the source gives as a reference, such as `&copy;`, is written so again."""
    return "".join(spellings.get(each, each) if not each.isascii() else each for each in html.escape(text, quote=False))
