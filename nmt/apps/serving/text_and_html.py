"""Cuts a plain or HTML text into the lines that a model can translate, and makes a text of the same form from them.

HTML is cut into paragraphs at block tags such as `<p>`. Inside a paragraph, each tag is replaced by a short numbered
*stand-in*, so the model sees `Click <1>here</1>` for `Click <a href="/help">here</a>`. The tags are then put back.
"""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count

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

Translate = Callable[[str], str]  # gives the translation of one line

# Elements that have no end tag.
VOID = ("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr")
FOREIGN = ("svg", "math")  # elements whose content is not HTML, and is not translated
# The names of the tags at which a paragraph ends.
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|br|button|caption|center|col|colgroup|dd|details|dialog|div|dl|dt|fieldset"
    "|figcaption|figure|footer|form|h[1-6]|head|header|hgroup|hr|html|label|legend|li|link|main|menu|meta|nav|noscript"
    "|ol|optgroup|option|p|pre|section|select|summary|table|tbody|td|template|tfoot|th|thead|title|tr|ul"
    "|script|style|textarea"
)
# A comment, a declaration such as `<!doctype html>`, a whole script, style or textarea, or a tag. As in a browser,
# what is left open reaches to the end. `html.parser` is not used, as it takes quadratic time over such markup.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<[!?][^>]*>?|<(script|style|textarea)(?=[\s>]).*?(?:</\1\s*>|\Z)"
    r"""|</?[a-z](?:=\s*+"[^"]*"|=\s*+'[^']*'|[^>])*+>?""",
    re.IGNORECASE | re.DOTALL,
)
_REFERENCE = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")  # `&copy;`, `&#169;` or `&#xA9;`
_LONG_REFERENCE = re.compile(r"&#\d{20}")  # which may have more digits than `int` reads
_STAND_IN = re.compile(r"(</?\d+/?>|<code>\d+</code>)")  # `<1>`, `</1>`, `<2/>` or `<code>3</code>`
_HTML_SPACES = re.compile(r"[ \t\r\n\f]+")  # which a browser shows as one space
# The whitespace at the start of a text, also as `&nbsp;` or `&#160;`. The second is for a text that is read backwards.
_LEADING_SPACE = re.compile(r"(?:\s|&nbsp;|&#160;)*")
_TRAILING_SPACE_REVERSED = re.compile(r"(?:\s|;psbn&|;061#&)*")


class Untranslatable(Exception):
    """Raised for a text that cannot be translated. Its message completes the sentence "Text 3 …"."""


def as_text(text: str, translate: Translate, protection: Protection) -> str:
    """Translates plain text, and keeps its number of lines, its indentation and its columns."""
    return keep_layout(text, lambda part: mask_spans(part, protection.outer_spans(part)), translate, same_lines=True)


def as_html(text: str, translate: Translate) -> str:
    """Translates HTML. Tags and comments come back byte for byte, and all else is escaped, so no markup is added."""
    if _LONG_REFERENCE.search(text):
        raise Untranslatable("has a character reference that is far too long")
    end_of_text = Span(len(text), len(text), "<hr>", "tag")  # a block tag of no length, to end the last paragraph
    edits = []
    start, inline = 0, list[Span]()  # of the paragraph that is being read
    for markup in [*_markup(text), end_of_text]:
        if _is_block(markup):
            edits.append(Edit(start, markup.start, _translate_paragraph(text, start, markup.start, inline, translate)))
            start, inline = markup.end, []
        else:
            inline.append(markup)
    return splice(text, edits)


def _is_block(markup: Span) -> bool:
    return bool(_BLOCK.fullmatch(tag_name(markup.text)))


def _markup(text: str) -> Iterator[Span]:
    """Yields the tags and comments in order. An element that is not to be translated is one span of kind `code`."""
    tags = [Span(*match.span(), match[0], "code" if match[1] else "tag") for match in _MARKUP.finditer(text)]
    pairs, index = find_pairs(tags), 0
    while index < len(tags):
        tag, name = tags[index], tag_name(tags[index].text)
        opens = tag.kind == "tag" and name and name not in VOID and "/" not in (tag.text[1], tag.text[-2])
        if opens and (name in FOREIGN or VERBATIM.match(tag.text)):
            if index in pairs:
                index, end = pairs[index], tags[pairs[index]].end
            else:  # HTML lets some end tags be left out, so the element reaches to the next block tag
                while index + 1 < len(tags) and not _is_block(tags[index + 1]):
                    index += 1
                end = tags[index + 1].start if index + 1 < len(tags) else len(text)
            tag = Span(tag.start, end, text[tag.start : end], "code")
        yield tag
        index += 1


def _translate_paragraph(text: str, start: int, end: int, markup: Sequence[Span], translate: Translate) -> str:
    """Translates `text[start:end]`. The model reads a stand-in for each piece of `markup`, and `©` for `&copy;`."""
    source = text[start:end]
    markup = [Span(span.start - start, span.end - start, span.text, span.kind) for span in markup]
    prose = replace_spans(source, [(span, " ") for span in markup])
    if not LETTER.search(html.unescape(prose)):
        return source
    stand_ins = _stand_ins(markup, taken=set(re.findall(r"\d+", html.unescape(prose))))
    line = html.unescape(replace_spans(source, list(zip(markup, stand_ins, strict=True))))
    output = translate(_HTML_SPACES.sub(" ", line).strip())

    hidden = {stand_in: span.text for stand_in, span in zip(stand_ins, markup, strict=True)}
    parts = _STAND_IN.split(output)
    if _nesting([part for part in parts if part in hidden]) != _nesting(stand_ins):
        raise Untranslatable("could not be translated with its tags intact")
    references = {html.unescape(reference): reference for reference in _REFERENCE.findall(prose)}
    written = "".join(hidden.get(part) or _escaped(part, references) for part in parts)
    leading, trailing = _LEADING_SPACE.match(source), _TRAILING_SPACE_REVERSED.match(source[::-1])
    return (leading[0] if leading else "") + written.strip() + (trailing[0][::-1] if trailing else "")


def _stand_ins(markup: Sequence[Span], taken: set[str]) -> list[str]:
    """Returns a stand-in for each piece of markup. Their numbers avoid those `taken` by the text itself."""
    numbers = (number for number in map(str, count(1)) if number not in taken)
    pairs, stand_ins = find_pairs(markup), dict[int, str]()
    for (index, span), number in zip(enumerate(markup), numbers, strict=False):
        if index in pairs:
            stand_ins[index], stand_ins[pairs[index]] = f"<{number}>", f"</{number}>"
        stand_ins.setdefault(index, f"<code>{number}</code>" if span.kind == "code" else f"<{number}/>")
    return [stand_ins[index] for index in range(len(markup))]


def _nesting(stand_ins: Sequence[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Describes how stand-ins are nested, so that an output can be compared with its source.

    Returns each stand-in with the pair that it stands in. It also returns those that stand alone, in order, as two of
    them may be the halves of a pair that reaches across a `<br>`.
    """
    opened, found = [""], []
    for stand_in in stand_ins:
        found.append((stand_in, opened[-1]))
        if stand_in[1:-1].isdigit():
            opened.append(stand_in)
        elif stand_in.startswith("</") and len(opened) > 1:
            opened.pop()
    return sorted(found), [stand_in for stand_in in stand_ins if stand_in.endswith("/>")]


def _escaped(text: str, references: dict[str, str]) -> str:
    """Escapes text for HTML. A sign that the source gave as a reference, such as `&copy;`, is written so again."""
    escaped = html.escape(text, quote=False)
    return "".join(character if character.isascii() else references.get(character, character) for character in escaped)
