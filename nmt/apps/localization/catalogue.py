"""What every format of catalogue comes down to: entries, and the files that hold them once some are filled."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, Protocol

from nmt.apps.localization.messages.translating import Message
from nmt.apps.localization.storage import Stored
from nmt.base.text import Languages
from nmt.data.corpus.formats.locales import KEY

ONLY_A_KEY = "it is only a key, and no catalogue in the source language gives its text"
_SURE_KEY = re.compile(r"[A-Za-z][A-Za-z\d-]+(?:[._][A-Za-z\d][A-Za-z\d-]+)+")
_LIMIT = re.compile(
    r"\bmax[-_ ]?length\W{0,3}(\d{1,6})\b|\bmax(?:imum|\.)?:? (?:of )?(\d{1,6}) char|\b(\d{1,6}) char\w{0,7} max", re.I
)


class Status(Enum):
    """How an entry was found. The values are for the summary."""

    TRANSLATED = "already translated"  # by a person
    UNREVIEWED = "awaiting review"
    OUTDATED = "with a changed source"
    LEFT_ALONE = "left alone"
    EMPTY = "left untranslated"


class Slot(NamedTuple):
    """One text of an entry: it has several if it has plural forms or segments."""

    message: Message
    present: str = ""
    form: Hashable = None  # tells the plural forms of one text apart


@dataclass(eq=False)
class Entry:
    keys: Sequence[str]  # a path, an id, or a context and msgid
    status: Status
    slots: Sequence[Slot] = ()
    obstacle: str = ""  # why it cannot be filled
    fault_of: Callable[[Sequence[str]], str] = lambda _: ""  # what the file's format has against these translations


Translations = Mapping[Entry, Sequence[str]]  # a text for each slot


class Draft(NamedTuple):
    contents: dict[Stored, bytes]
    lines: dict[Entry, int]  # in the output


class Catalogue(Protocol):
    """The output as it stands, with the entries that only the input has."""

    language: str
    entries: list[Entry]

    def with_translations(self, translations: Translations) -> Draft: ...


@dataclass(frozen=True)
class Choices:
    redo: bool = False  # translate again what awaits review
    skipped: Sequence[str] = ()  # patterns of keys
    dry_run: bool = False
    reuse: bool = True  # the reviewed translations, as a memory

    def skips(self, keys: Sequence[str]) -> bool:
        runs = (".".join(keys[start:end]) for start, end in combinations(range(len(keys) + 1), 2))
        return bool(self.skipped) and any(fnmatchcase(run, each) for run in runs for each in self.skipped)


@dataclass(frozen=True)
class Job:
    input: Path
    output: Path
    languages: Languages
    choices: Choices

    @property
    def in_place(self) -> bool:
        return self.output.exists() and self.output.samefile(self.input)


def keys_among(texts: Collection[str]) -> set[str]:
    """Those that name a text, such as `valve.open`. Where most do, so does every single word."""
    if sum(bool(KEY.match(text)) for text in texts) > max(1, len(texts) / 2):
        return {text for text in texts if " " not in text}
    return {text for text in texts if _SURE_KEY.fullmatch(text)}


def limit_in(*notes: str) -> int | None:
    """From a flag such as `max-length:8`, or a comment such as `max. 8 characters`."""
    return min((int("".join(found)) for note in notes for found in _LIMIT.findall(note)), default=None)


def newline_of(text: str) -> str:
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def with_newline(text: str, newline: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", newline)
