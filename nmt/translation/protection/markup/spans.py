"""Finds the spans of a text, which are the parts that a program reads: placeholders, tags, addresses and code.

In `Send <b>%d</b> files to {name}`, the spans are `<b>`, `%d`, `</b>` and `{name}`. Each kind has a regular expression
below. To add a kind of placeholder, add its pattern to `_PLACEHOLDERS` and its first sign to `_MAY_HOLD_SPAN`.

The module also has the functions that change a text by offsets, such as `mask_spans` and `splice`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from nmt.base.languages import UNSPACED
from nmt.translation.protection.markup.icu import HEAD, find_branches

Kind = Literal[
    "placeholder", "tag", "link", "mark", "url", "email", "code", "entity", "custom", "choice",
    "option", "path", "identifier", "keys", "name", "emoji", "symbol", "quote",  # see literals.py
    "lead", "accelerator", "ellipsis",  # see frames.py
    "number", "term",
]  # fmt: skip

IN_WORD = rf"[^\W_{UNSPACED}\uac00-\ud7af]"  # a letter or digit, in a script that sets foreign words apart

# Repeats are bounded where a failed match could otherwise read to the end of a long line, again and again.
# printf: `%s`, `%1$s`, `%(name)s`, `%-5.2f` or `%lld`. The first pattern is all that comes before the type's letter.
_PRINTF_START = (
    r"%(?:\d+\$|\([^()]{1,80}\)|<[a-z_]\w{0,80}>|\[\d\])?(?:[-+#0]{0,3}(?:\d{1,3}|\*)|[+#])?(?:\.(?:\d+|\*))?"
)
_PRINTF = rf"{_PRINTF_START}(?:(?:hh|ll|[hlLjzt])[diouxXf]|[A-Za-z@])"
# The second half of a Markdown link: `](page.html "Title")`.
_LINK_TARGET = r"""\]\((?:[^()\s]|\([^()\s]*\)){0,2000}(?: "[^"]*")?\)"""
# A character of a URL. Quotes and East Asian text end one, and brackets count only in pairs, as in `/Mars_(planet)`.
_IN_URL = r"""[^\s<>"`(){}\[\]«»“”„‘’\u2e80-\ud7ff\uff00-\uffef]"""
_BRACKETS_IN_URL = rf"\({_IN_URL}*\)|\{{{_IN_URL}*\}}|\[{_IN_URL}*\]"
_ALNUM = "A-Za-z0-9"
_NAME = rf"[A-Za-z_][{_ALNUM}_]*"  # user_name
_DOTTED_KEY = rf"[{_ALNUM}_]+(?:[.-][{_ALNUM}_]+)*"  # menu.open-file
_PLACEHOLDERS = (
    # `{name}`, `%{name}`, `${name}` or `{{name}}`: Python, ICU, .NET, Rails, Angular, i18next and Fluent
    r"[$%]?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}",
    # `%name%`: Symfony and Windows
    r"%(?!(?:ll|hh).%)[A-Za-z_]\w[\w.]{0,80}\w%(?![A-Za-z])",
    # `%#@files@`, `%L1` and `%1!d!`: Apple, Qt and Windows
    r"%#@\w+@|%L\d\d?|%\d![a-z]+!",
    # `%name`: Drupal
    r"(?<!\d)%(?![sd])[a-z]{3}[a-z_]*",
    # `%%`, `%s` and `%1`: printf and Qt. The German `50%ig` is prose.
    rf"%%|(?<!\d){_PRINTF}|{_PRINTF}(?![a-z])|%[1-9](?!\d)",
    # `%-d`: strftime
    rf"(?<!\d)%[-_^:][A-Za-z](?!{IN_WORD})",
    # `$t(key)`, `$HOME` and `$user->name`: i18next, shells and PHP
    rf"\$t?\([^()]*\)|(?<![{_ALNUM}])\${_NAME}(?:->{_NAME})*\$?",
    # `:name` and `:smile:`: Laravel, and names of emoji
    rf"(?<!{IN_WORD})(?<![:.)\]}}]):{_NAME}(?::(?![A-Za-z]))?",
    # `@:menu.open` or `@.lower:menu.open`: vue-i18n
    rf"@(?:\.[a-z]+)?:(?:{_DOTTED_KEY}|\({_DOTTED_KEY}\)|\{{[^{{}}]*\}})",
    # `__name__`
    rf"(?<![{_ALNUM}_])__[{_ALNUM}][{_ALNUM}_.-]{{0,80}}?__(?![{_ALNUM}])",
    # `[[name]]`, `[% name %]`, `[_1]`, `<%= name %>` and `<?php … ?>`: template languages
    r"\[\[[^\[\]]{1,80}\]\]|\[(?:%[^\[\]]{1,80}%|[_^]\w{1,20})\]|<%.{1,200}?%>|<\?.{1,200}?\?>",
)
_BBCODE = r"b|i|u|url|img|quote|code|color|size|font|list|center|spoiler|email|br|hr|\*"
_TAGS = (
    # `<a href="x">`, `</a>`, `<0>` and `<!-- note -->`
    r"""</?[A-Za-z][\w:.-]*(?:\s(?:[^<>"']|"[^"]*"|'[^']*'){0,2000})?/?>|</?\d+/?>|<!--.{0,2000}?-->""",
    # BBCode: `[b]`, `[/b]` and `[url=x]`
    rf"\[(?:/[A-Za-z]\w*|(?i:{_BBCODE})|[A-Za-z]+(?: \w+)?=[^\[\]]{{1,500}})\]",
    # Any other `[name]`, if `[/name]` follows
    r"\[(?P<opener>[A-Za-z]\w*)\](?=.{0,500}?\[/(?P=opener)\])",
    # A terminal's colour code, such as ESC `[31m`
    r"\x1b\[[\d;]{0,40}[A-Za-z]",
)
# The pattern of each kind of span. Where several match at one place, the first wins.
_PATTERNS = {
    # `{n, plural,`. `find_branches` reads the rest of the choice.
    "choice": HEAD,
    # Text in backticks, with a role such as `:func:` before it, or the line that opens a Markdown code block
    "code": r"(?:(?::[a-z][\w+.-]{0,30}){1,3}:)?(?<!`)(?P<ticks>`{1,3})[^`].{0,2000}?(?<!`)(?P=ticks)(?!`)_{0,2}"
    r"|\A```[\w+-]+\Z",
    # `https://example.org/a` or `www.example.org`, without the punctuation that follows
    "url": rf"(?<![{_ALNUM}])(?:[A-Za-z][{_ALNUM}+]{{1,15}}://|www\.|mailto:)"
    rf"(?:{_IN_URL}|{_BRACKETS_IN_URL})*(?:(?![.,;:!?'*~…]){_IN_URL}|{_BRACKETS_IN_URL})",
    # `info@example.org`
    "email": rf"(?<![{_ALNUM}._+-])[{_ALNUM}À-ɏ_][{_ALNUM}À-ɏ._+-]{{0,63}}@(?:[{_ALNUM}À-ɏ-]+\.)+[A-Za-z]{{2,}}",
    # The `[` and the `](page.html)` of a Markdown link. The words between them are translated.
    "link": rf"!?\[(?=(?:[^\[\]]|\[[^\[\]]*\]){{0,500}}{_LINK_TARGET})|{_LINK_TARGET}",
    "tag": "|".join(_TAGS),
    "placeholder": "|".join(_PLACEHOLDERS),
    # `&amp;` or `&#160;`
    "entity": r"&(?!apos;|quot;)(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});",
}
_SPAN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()), re.DOTALL)
# A quick first test: every span holds one of these signs, and most lines hold none.
_MAY_HOLD_SPAN = re.compile(r"[{%$<\]`@&_*~\x1b]|:\S|www\.")
SPAN_SIGNS = "{}<>`%$@"  # with these a model could invent a span
# `[X1X]`. Weblate sends it in place of a `%s` or a tag, so it must keep its place among the others.
WEBLATE_PLACEHOLDER = r"\[X\d+X\]"
# A placeholder with neither a name nor a number: `%s`, `{}` or `{:d}`, but not `%1$s` or `{name}`.
_POSITIONAL = re.compile(
    r"%(?![%({<\[]|\d+\$|L?\d+$|\d!|.+%$|(?!ll|hh)[a-z]{3}).*|\{(?:[:!].*)?\}|" + WEBLATE_PLACEHOLDER
)
_PLACEHOLDER = re.compile(_PATTERNS["placeholder"])
_TAG_NAME = re.compile(r"[<\[]/?([\w:.-]+)")  # the `a` of `</a>`
# Braces that a sentence only speaks of, as in `Put { before and } after it`, are no placeholder. They stand apart from
# the words between them, and those words do not begin as code does.
_STRAY_BRACES = re.compile(
    r"""\{(?!\s*(?:[$-]\w|\d|\w+[(_.]\w|["']?\w+["']?\s*[:=]|\w+\s*,\s*(?:number|date|time)\b))"""
    r"""(?:["'’”»)]?[\s,;]|</|(?![{%#]).*\s["'‘“„«(]?\}$)""",
    re.DOTALL,
)
# The opening tag of an element whose content is not translated: `<code>`, `[url]` or `<span translate="no">`.
VERBATIM = re.compile(
    r"[<\[](?:code|pre|kbd|samp|var|tt|script|style|xliff:g)[\s=>\]]|\[img[=\]]|\[(?:url|email)\]"
    r"""|<.*\s(?:translate\s*=\s*["']?no\b|class\s*=\s*["'][^"']*\bnotranslate\b)""",
    re.IGNORECASE | re.DOTALL,
)
_EMPHASIS = re.compile(r"\*+|_+|~~+")  # Markdown's marks in `**bold**`, `_italic_` and `~~struck~~`
# Markdown's `[the manual][1]`. The groups are `[` and `][1]`.
_LINK_BY_REFERENCE = re.compile(rf"(?<!{IN_WORD})(!?\[)[^\[\]]{{2,200}}(\]\[[\w -]{{0,80}}\])")
_IN_WORD = re.compile(IN_WORD)


@dataclass(frozen=True)
class Span:
    """A part of a text, with its offsets and its kind. Literals, numbers and terms are described by it too."""

    start: int
    end: int
    text: str
    kind: Kind

    @property
    def positional(self) -> bool:
        """Tells whether its order among the others decides its value, as with `%s`, `{}` and `<a href=%s>`."""
        if self.kind == "custom" and _POSITIONAL.fullmatch(self.text):
            return True
        return self.kind != "choice" and any(map(_POSITIONAL.fullmatch, _PLACEHOLDER.findall(self.text)))


class Edit(NamedTuple):
    """An instruction to replace the characters from `start` to `end` with `text`."""

    start: int
    end: int
    text: str


def find_spans(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> list[Span]:
    """Returns the spans of a text in order. `patterns` are the user's own, which give spans of kind `custom`.

    An ICU choice is one span, with its branches, and so is an element such as `<code>ls</code>`. A Markdown link is
    two spans, `[` and `](target)`.
    """
    custom = [Span(*match.span(), match[0], "custom") for pattern in patterns for match in pattern.finditer(text)]
    if not (custom or _MAY_HOLD_SPAN.search(text)):
        return []
    spans = _without_overlaps([*_built_in_spans(text), *custom])
    verbatim_elements = [
        Span(spans[first].start, spans[last].end, text[spans[first].start : spans[last].end], "code")
        for first, last in find_pairs(spans).items()
        if spans[first].kind == "tag" and VERBATIM.match(spans[first].text)
    ]
    spans = _without_overlaps([*spans, *verbatim_elements])
    return _without_overlaps([*spans, *_markdown_marks(mask_spans(text, spans))])


def _without_overlaps(found: Iterable[Span]) -> list[Span]:
    """Returns the spans in order. Of two that overlap, it keeps the earlier, or else the longer."""
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if span.text and not (spans and span.start < spans[-1].end):
            spans.append(span)
    return spans


def _built_in_spans(text: str) -> Iterator[Span]:
    """Yields the matches of `_PATTERNS`, from left to right."""
    place = 0
    while match := _SPAN.search(text, place):
        start, place = match.span()
        if match.lastgroup == "choice":
            # In a malformed choice nothing tells keywords from prose, so the rest of the text is protected.
            choice = find_branches(text, start)
            place = choice.end if choice else len(text)
        elif _STRAY_BRACES.match(match[0]):
            place = start + 1
            continue
        yield Span(start, place, text[start:place], match.lastgroup)  # type: ignore[arg-type]


def _markdown_marks(prose: str) -> Iterator[Span]:
    """Yields the marks of Markdown's emphasis and of its links by reference. A mark counts only as half of a pair."""
    for link in _LINK_BY_REFERENCE.finditer(prose):
        yield from (Span(*link.span(half), link[half], "link") for half in (1, 2))
    opened: dict[str, Span] = {}  # a stack of the marks that wait for their other half
    for run in _EMPHASIS.finditer(prose):
        mark = Span(*run.span(), run[0], "mark")
        before, after = prose[mark.start - 1 : mark.start], prose[mark.end : mark.end + 1]
        can_close = before.strip() and (mark.text in ("**", "~~") or not _IN_WORD.match(after))
        can_open = len(mark.text) <= 3 and after.strip() and after not in ".,;:)/" and not _IN_WORD.match(before)
        if can_close and mark.text in opened:
            _, opener = opened.popitem()
            while opener.text != mark.text:  # marks that were opened in between stay unpaired
                _, opener = opened.popitem()
            yield from (opener, mark)
        elif can_open:
            opened.pop(mark.text, None)
            opened[mark.text] = mark


def find_pairs(spans: Sequence[Span]) -> dict[int, int]:
    """Returns a map from the index of each opening tag, link or mark to the index of the span that closes it.

    Tags that nothing closes, such as `<br>`, and tags that cross each other are left out.
    """
    pairs: dict[int, int] = {}
    open_names: list[str] = []  # these two lists are one stack
    open_indices: list[int] = []
    for index, span in enumerate(spans):
        name = _pair_name(span)
        if not name:
            continue
        closes = name in open_names if span.kind == "mark" else span.text.startswith(("</", "[/", "]"))
        if not closes:
            open_names.append(name)
            open_indices.append(index)
        elif name in open_names:
            innermost = len(open_names) - 1 - open_names[::-1].index(name)
            pairs[open_indices[innermost]] = index
            del open_names[innermost:], open_indices[innermost:]
    return pairs


def _pair_name(span: Span) -> str:
    """Returns what both halves of a pair have in common, or "" if the span cannot be half of one."""
    if span.kind == "tag" and not span.text.endswith("/>"):
        return tag_name(span.text)
    if span.kind == "mark":
        return span.text
    return "[" if span.kind == "link" else ""


def tag_name(tag: str) -> str:
    """Returns the name of a tag in lower case, or "" for a comment."""
    name = _TAG_NAME.match(tag)
    return name[1].lower() if name else ""


def mask_spans(text: str, spans: Sequence[Span], filler: str = "\0") -> str:
    """Returns the text with `filler` for each character of the spans, so that all offsets stay valid."""
    return replace_spans(text, [(span, filler * len(span.text)) for span in spans]) if spans else text


def replace_spans(text: str, replacements: Sequence[tuple[Span, str]]) -> str:
    """Returns the text with each span replaced by the string that is paired with it."""
    return splice(text, (Edit(span.start, span.end, new) for span, new in replacements))


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Applies edits that do not overlap to a text. Insertions at one place keep their order."""
    parts, place = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        parts += [text[place : edit.start], edit.text]
        place = edit.end
    return "".join([*parts, text[place:]])
