"""What every format of catalogue comes down to: its text, and for each entry the edits that fill it."""

import codecs
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nmt.console.errors import NmtError

MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Entry:
    name: str  # by which a reviewer finds it
    sources: Sequence[str]
    fill: Callable[[Sequence[str]], list[Edit]]  # from the translation of each source
    patterns: tuple[str, ...] = ()  # what its format also needs protected


@dataclass
class Catalogue:
    text: str
    encode: Callable[[str], bytes]
    language: str = ""  # that it says it is in
    entries: list[Entry] = field(default_factory=list)  # the untranslated ones
    edits: list[Edit] = field(default_factory=list)  # that it needs in any case
    translated: int = 0
    reviewed: set[Hashable] = field(default_factory=set)  # the translations that are a person's work


def decode(path: Path, content: bytes, declared: str = "utf-8") -> tuple[str, str]:
    """The text and its encoding. A byte-order mark stays in the text, so that it is written again."""
    encoding = next((name for mark, name in MARKS.items() if content.startswith(mark)), declared)
    try:
        return content.decode(encoding), encoding
    except (UnicodeError, LookupError):
        raise NmtError(f"{path} is not valid {encoding} text. Save it as UTF-8.") from None


def apply(text: str, edits: Iterable[Edit]) -> str:
    parts, place = [], 0
    for edit in sorted(edits, key=lambda each: each[:2]):
        parts += [text[place : edit.start], edit.text]
        place = edit.end
    return "".join([*parts, text[place:]])


def space_before(text: str, place: int) -> str:
    """The line break and indentation in front of `place`, or the spaces if it does not start a line."""
    start = place
    while start and text[start - 1] in " \t":
        start -= 1
    return next(each for each in ("\r\n", "\n", "") if text.endswith(each, 0, start)) + text[start:place]
