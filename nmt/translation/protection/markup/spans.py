"""Finding what a program reads in a text: placeholders, tags, marks, addresses and code. Changing a text by offsets."""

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
_FORMAT = r"%(?:\d+\$|\([^()]{1,80}\)|<[a-z_]\w{0,80}>|\[\d\])?(?:[-+#0]{0,3}(?:\d{1,3}|\*)|[+#])?(?:\.(?:\d+|\*))?"
_PRINTF = rf"{_FORMAT}(?:(?:hh|ll|[hlLjzt])[diouxXf]|[A-Za-z@])"
_TARGET = r"""\]\((?:[^()\s]|\([^()\s]*\)){0,2000}(?: "[^"]*")?\)"""
_IN_URL = r"""[^\s<>"`(){}\[\]«»“”„‘’\u2e80-\ud7ff\uff00-\uffef]"""
_BRACKETED = rf"\({_IN_URL}*\)|\{{{_IN_URL}*\}}|\[{_IN_URL}*\]"
_ALNUM = "A-Za-z0-9"
_NAME = rf"[A-Za-z_][{_ALNUM}_]*"
_KEY = rf"[{_ALNUM}_]+(?:[.-][{_ALNUM}_]+)*"
_PLACEHOLDERS = (
    r"[$%]?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}",  # Python, ICU, .NET, Rails, Angular, i18next, Fluent
    r"%(?!(?:ll|hh).%)[A-Za-z_]\w[\w.]{0,80}\w%(?![A-Za-z])",  # Symfony and Windows
    r"%#@\w+@|%L\d\d?|%\d![a-z]+!",  # Apple, Qt and Windows
    r"(?<!\d)%(?![sd])[a-z]{3}[a-z_]*",  # Drupal
    rf"%%|(?<!\d){_PRINTF}|{_PRINTF}(?![a-z])|%[1-9](?!\d)",  # "50%ig" is prose
    rf"(?<!\d)%[-_^:][A-Za-z](?!{IN_WORD})",  # strftime
    rf"\$t?\([^()]*\)|(?<![{_ALNUM}])\${_NAME}(?:->{_NAME})*\$?",  # i18next, shells and PHP
    rf"(?<!{IN_WORD})(?<![:.)\]}}]):{_NAME}(?::(?![A-Za-z]))?",  # Laravel, and names of emoji
    rf"@(?:\.[a-z]+)?:(?:{_KEY}|\({_KEY}\)|\{{[^{{}}]*\}})",  # vue-i18n
    rf"(?<![{_ALNUM}_])__[{_ALNUM}][{_ALNUM}_.-]{{0,80}}?__(?![{_ALNUM}])",
    r"\[\[[^\[\]]{1,80}\]\]|\[(?:%[^\[\]]{1,80}%|[_^]\w{1,20})\]|<%.{1,200}?%>|<\?.{1,200}?\?>",
)
_BBCODE = r"b|i|u|url|img|quote|code|color|size|font|list|center|spoiler|email|br|hr|\*"
_PATTERNS = {
    "choice": HEAD,
    "code": r"(?:(?::[a-z][\w+.-]{0,30}){1,3}:)?(?<!`)(?P<ticks>`{1,3})[^`].{0,2000}?(?<!`)(?P=ticks)(?!`)_{0,2}"
    r"|\A```[\w+-]+\Z",
    "url": rf"(?<![{_ALNUM}])(?:[A-Za-z][{_ALNUM}+]{{1,15}}://|www\.|mailto:)"
    rf"(?:{_IN_URL}|{_BRACKETED})*(?:(?![.,;:!?'*~…]){_IN_URL}|{_BRACKETED})",
    "email": rf"(?<![{_ALNUM}._+-])[{_ALNUM}À-ɏ_][{_ALNUM}À-ɏ._+-]{{0,63}}@(?:[{_ALNUM}À-ɏ-]+\.)+[A-Za-z]{{2,}}",
    "link": rf"!?\[(?=(?:[^\[\]]|\[[^\[\]]*\]){{0,500}}{_TARGET})|{_TARGET}",
    "tag": r"""</?[A-Za-z][\w:.-]*(?:\s(?:[^<>"']|"[^"]*"|'[^']*'){0,2000})?/?>|</?\d+/?>|<!--.{0,2000}?-->"""
    rf"|\[(?:/[A-Za-z]\w*|(?i:{_BBCODE})|[A-Za-z]+(?: \w+)?=[^\[\]]{{1,500}})\]"
    r"|\[(?P<opener>[A-Za-z]\w*)\](?=.{0,500}?\[/(?P=opener)\])|\x1b\[[\d;]{0,40}[A-Za-z]",  # last, a terminal's
    "placeholder": "|".join(_PLACEHOLDERS),
    "entity": r"&(?!apos;|quot;)(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});",
}
_SPAN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()), re.DOTALL)
_SIGN = re.compile(r"[{%$<\]`@&_*~\x1b]|:\S|www\.")  # every span holds one, and most lines hold none
SPAN_SIGNS = "{}<>`%$@"  # with these a model could invent a span
WEBLATE_PLACEHOLDER = r"\[X\d+X\]"  # which may stand for a `%s` or a tag, and so must keep its place
_POSITIONAL = re.compile(
    r"%(?![%({<\[]|\d+\$|L?\d+$|\d!|.+%$|(?!ll|hh)[a-z]{3}).*|\{(?:[:!].*)?\}|" + WEBLATE_PLACEHOLDER
)
_PLACEHOLDER = re.compile(_PATTERNS["placeholder"])
_TAG_NAME = re.compile(r"[<\[]/?([\w:.-]+)")
# Braces that a sentence speaks of stand apart from the words between them, and those do not begin as code does.
_STRAY_BRACES = re.compile(
    r"""\{(?!\s*(?:[$-]\w|\d|\w+[(_.]\w|["']?\w+["']?\s*[:=]|\w+\s*,\s*(?:number|date|time)\b))"""
    r"""(?:["'’”»)]?[\s,;]|</|(?![{%#]).*\s["'‘“„«(]?\}$)""",
    re.DOTALL,
)
VERBATIM = re.compile(
    r"[<\[](?:code|pre|kbd|samp|var|tt|script|style|xliff:g)[\s=>\]]|\[img[=\]]|\[(?:url|email)\]"
    r"""|<.*\s(?:translate\s*=\s*["']?no\b|class\s*=\s*["'][^"']*\bnotranslate\b)""",
    re.IGNORECASE | re.DOTALL,
)
_EMPHASIS = re.compile(r"\*+|_+|~~+")
_REFERENCE = re.compile(rf"(?<!{IN_WORD})(!?\[)[^\[\]]{{2,200}}(\]\[[\w -]{{0,80}}\])")
_IN_WORD = re.compile(IN_WORD)


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    text: str
    kind: Kind

    @property
    def positional(self) -> bool:
        """Whether its place among the others says which value it takes, as with `%s`, `{}` and `<a href=%s>`."""
        if self.kind == "custom" and _POSITIONAL.fullmatch(self.text):
            return True
        return self.kind != "choice" and any(map(_POSITIONAL.fullmatch, _PLACEHOLDER.findall(self.text)))


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def find_spans(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> list[Span]:
    """In order. Of two that overlap, the earlier counts, then the longer.

    An ICU choice is one span, with its branches, and so is an element of code. A Markdown link is two, `[` and
    `](target)`.
    """
    found = [Span(*match.span(), match[0], "custom") for pattern in patterns for match in pattern.finditer(text)]
    if not (found or _SIGN.search(text)):
        return []
    spans = _apart([*_built_in(text), *found])
    elements = [
        Span(spans[first].start, spans[last].end, text[spans[first].start : spans[last].end], "code")
        for first, last in find_pairs(spans).items()
        if spans[first].kind == "tag" and VERBATIM.match(spans[first].text)
    ]
    spans = _apart([*spans, *elements])
    return _apart([*spans, *_marks(mask_spans(text, spans))])


def _apart(found: Iterable[Span]) -> list[Span]:
    spans: list[Span] = []
    for span in sorted(found, key=lambda each: (each.start, -each.end)):
        if span.text and not (spans and span.start < spans[-1].end):
            spans.append(span)
    return spans


def _built_in(text: str) -> Iterator[Span]:
    place = 0
    while match := _SPAN.search(text, place):
        start, place = match.span()
        if match.lastgroup == "choice":
            # In one that cannot be read, nothing tells keywords from prose.
            place = choice.end if (choice := find_branches(text, start)) else len(text)
        elif _STRAY_BRACES.match(match[0]):
            place = start + 1
            continue
        yield Span(start, place, text[start:place], match.lastgroup)  # type: ignore[arg-type]


def _marks(prose: str) -> Iterator[Span]:
    """Markdown's emphasis, and its links by reference. They count only in pairs."""
    for link in _REFERENCE.finditer(prose):
        yield from (Span(*link.span(half), link[half], "link") for half in (1, 2))
    opened: dict[str, Span] = {}
    for run in _EMPHASIS.finditer(prose):
        mark = Span(*run.span(), run[0], "mark")
        before, after = prose[mark.start - 1 : mark.start], prose[mark.end : mark.end + 1]
        if mark.text in opened and before.strip() and (mark.text in ("**", "~~") or not _IN_WORD.match(after)):
            while (opener := opened.popitem()[1]).text != mark.text:
                pass
            yield from (opener, mark)
        elif len(mark.text) <= 3 and after.strip() and after not in ".,;:)/" and not _IN_WORD.match(before):
            opened.pop(mark.text, None)
            opened[mark.text] = mark


def find_pairs(spans: Sequence[Span]) -> dict[int, int]:
    """From the index of each opening tag, link or mark to that of its end. `<br>` and tags that cross are left out."""
    pairs: dict[int, int] = {}
    names: list[str] = []
    openers: list[int] = []
    for index, span in enumerate(spans):
        tag = span.kind == "tag" and not span.text.endswith("/>") and tag_name(span.text)
        if not tag and span.kind not in ("link", "mark"):
            continue
        name = tag or (span.text if span.kind == "mark" else "[")
        if not (name in names if span.kind == "mark" else span.text.startswith(("</", "[/", "]"))):
            names.append(name)
            openers.append(index)
        elif name in names:
            depth = len(names) - 1 - names[::-1].index(name)
            pairs[openers[depth]] = index
            del names[depth:], openers[depth:]
    return pairs


def tag_name(tag: str) -> str:
    """Empty for a comment."""
    return name[1].lower() if (name := _TAG_NAME.match(tag)) else ""


def mask_spans(text: str, spans: Sequence[Span], filler: str = "\0") -> str:
    """The text with `filler` for each character of the spans, so that offsets hold."""
    return replace_spans(text, [(span, filler * len(span.text)) for span in spans]) if spans else text


def replace_spans(text: str, replacements: Sequence[tuple[Span, str]]) -> str:
    return splice(text, (Edit(span.start, span.end, new) for span, new in replacements))


def splice(text: str, edits: Iterable[Edit]) -> str:
    """The edits do not overlap. Insertions at one place keep their order."""
    parts, place = [], 0
    for edit in sorted(edits, key=lambda each: each[:2]):
        parts += [text[place : edit.start], edit.text]
        place = edit.end
    return "".join([*parts, text[place:]])
