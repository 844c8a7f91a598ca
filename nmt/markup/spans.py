"""Finding placeholders, tags, links, addresses and code in a text, and changing a text by offsets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from nmt.markup.icu import HEAD, find_branches

Kind = Literal[
    "placeholder", "tag", "link", "url", "email", "code", "entity", "custom", "choice", "number", "term", "emoji"
]

# Repeats are bounded where a failed match could otherwise read to the end of a long line, again and again.
_FORMAT = r"%(?:\d+\$|\([^()]{1,80}\))?(?:[-+#0]{0,3}(?:\d{1,3}|\*)|[+#])?(?:\.(?:\d+|\*))?"
_PRINTF = rf"{_FORMAT}(?:(?:hh|ll|[hlLjzt])[diouxXf]|[A-Za-z@])"
_TARGET = r"""\]\((?:[^()\s]|\([^()\s]*\)){0,2000}(?: "[^"]*")?\)"""
_IN_URL = r"""[^\s<>"`(){}\[\]«»“”„‘’\u2e80-\ud7ff\uff00-\uffef]"""
_BRACKETED = rf"\({_IN_URL}*\)|\{{{_IN_URL}*\}}|\[{_IN_URL}*\]"
_ALNUM = "A-Za-z0-9"
_PATTERNS = {
    "choice": HEAD,
    "code": r"(?:(?::[a-z][\w+.-]{0,30}){1,3}:)?(?<!`)(?P<ticks>`{1,3})[^`].{0,2000}?(?<!`)(?P=ticks)(?!`)_{0,2}",
    "url": rf"(?<![{_ALNUM}])(?:[A-Za-z][{_ALNUM}+]{{1,15}}://|www\.|mailto:)"
    rf"(?:{_IN_URL}|{_BRACKETED})*(?:(?![.,;:!?'*…]){_IN_URL}|{_BRACKETED})",
    "email": rf"(?<![{_ALNUM}._+-])[{_ALNUM}À-ɏ_][{_ALNUM}À-ɏ._+-]{{0,63}}@(?:[{_ALNUM}À-ɏ-]+\.)+[A-Za-z]{{2,}}",
    "tag": r"""</?[A-Za-z][\w:.-]*(?:\s(?:[^<>"']|"[^"]*"|'[^']*'){0,2000})?/?>|</?\d+/?>|<!--.{0,2000}?-->""",
    "link": rf"!?\[(?=(?:[^\[\]]|\[[^\[\]]*\]){{0,500}}{_TARGET})|{_TARGET}",
    "placeholder": r"[$%]?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
    rf"|%%|(?<!\d){_PRINTF}|{_PRINTF}(?![a-z])|%[1-9](?!\d)"  # "50%ig" is prose
    rf"|\$t\([^()]*\)|(?<![{_ALNUM}])\$[A-Za-z_][{_ALNUM}_]*\$?",
    "entity": r"&(?!apos;|quot;)(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});",
}
_SPAN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()), re.DOTALL)
_SIGN = re.compile(r"[{%$<\]`@&]|://|www\.")  # every span holds one, and most lines hold none
_POSITIONAL = re.compile(r"%(?![%({]|\d+\$|\d$).*|\{(?:[:!].*)?\}")
_PLACEHOLDER = re.compile(_PATTERNS["placeholder"])
_TAG_NAME = re.compile(r"</?([\w:.-]+)")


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

    An ICU choice is one span, with its branches. A Markdown link is two, `[` and `](target)`.
    """
    found = [Span(*match.span(), match[0], "custom") for pattern in patterns for match in pattern.finditer(text)]
    spans: list[Span] = []
    for span in sorted([*_built_in(text), *found], key=lambda each: (each.start, -each.end)):
        if span.text and not (spans and span.start < spans[-1].end):
            spans.append(span)
    return spans


def _built_in(text: str) -> Iterator[Span]:
    place = 0 if _SIGN.search(text) else len(text)
    while match := _SPAN.search(text, place):
        start, place = match.span()
        if match.lastgroup == "choice" and (choice := find_branches(text, start)):
            place = choice.end
        yield Span(start, place, text[start:place], match.lastgroup)  # type: ignore[arg-type]


def find_pairs(spans: Sequence[Span]) -> dict[int, int]:
    """From the index of each opening tag or link to that of its end. `<br>` and tags that cross are left out."""
    pairs: dict[int, int] = {}
    names: list[str] = []
    openers: list[int] = []
    for index, span in enumerate(spans):
        tag = span.kind == "tag" and not span.text.endswith("/>") and _TAG_NAME.match(span.text)
        if not tag and span.kind != "link":
            continue
        name = tag[1].lower() if tag else "["
        if not span.text.startswith(("</", "]")):
            names.append(name)
            openers.append(index)
        elif name in names:
            depth = len(names) - 1 - names[::-1].index(name)
            pairs[openers[depth]] = index
            del names[depth:], openers[depth:]
    return pairs


def mask_spans(text: str, spans: Sequence[Span], filler: str = "\0") -> str:
    """The text with `filler` for each character of the spans, so that offsets hold."""
    return replace_spans(text, [(span, filler * len(span.text)) for span in spans])


def replace_spans(text: str, replacements: Sequence[tuple[Span, str]]) -> str:
    return splice(text, (Edit(span.start, span.end, new) for span, new in replacements))


def splice(text: str, edits: Iterable[Edit]) -> str:
    """The edits do not overlap. Insertions at one place keep their order."""
    parts, place = [], 0
    for edit in sorted(edits, key=lambda each: each[:2]):
        parts += [text[place : edit.start], edit.text]
        place = edit.end
    return "".join([*parts, text[place:]])
