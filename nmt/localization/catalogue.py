"""What every format of catalogue comes down to: its text, and for each entry the edits that fill it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nmt.console.errors import NmtError
from nmt.corpus.formats.encodings import HEAD_BYTES, declared_encoding
from nmt.localization.messages import Message
from nmt.markup.spans import Edit


@dataclass(frozen=True)
class Entry:
    name: str  # by which a reviewer finds it
    sources: Sequence[Message]
    fill: Callable[[Sequence[str]], list[Edit]]  # from the translation of each source


@dataclass
class Catalogue:
    text: str
    encode: Callable[[str], bytes]
    language: str = ""  # that it says it is in
    entries: list[Entry] = field(default_factory=list)  # the untranslated ones
    edits: list[Edit] = field(default_factory=list)  # that it needs in any case
    translated: int = 0
    reviewed: set[Hashable] = field(default_factory=set)  # the translations that are a person's work


def read_file(path: Path) -> tuple[str, str]:
    """The text and its encoding. A byte-order mark stays in the text, so that it is written again."""
    content = path.read_bytes()
    encoding = declared_encoding(content[:HEAD_BYTES]) or "utf-8"
    try:
        return content.decode(encoding), encoding
    except (UnicodeError, LookupError):
        raise NmtError(f"{path} is not valid {encoding} text. Save it as UTF-8.") from None


def space_before(text: str, place: int) -> str:
    """The line break and indentation in front of `place`, or the spaces if it does not start a line."""
    start = place
    while start and text[start - 1] in " \t":
        start -= 1
    return next(each for each in ("\r\n", "\n", "") if text.endswith(each, 0, start)) + text[start:place]
