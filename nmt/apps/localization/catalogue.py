"""Defines what all formats of catalogue have in common: entries, their status, and the job of filling a file."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, Protocol

from nmt.apps.localization.messages.translating import Message
from nmt.apps.localization.storage import StoredFile
from nmt.base.text import Languages
from nmt.data.corpus.formats.po_folders import KEY

ONLY_A_KEY = "it is only a key, and no catalogue in the source language gives its text"
_SURE_KEY = re.compile(r"[A-Za-z][A-Za-z\d-]+(?:[._][A-Za-z\d][A-Za-z\d-]+)+")  # `valve.open` or `valve_open`
# `max-length:8`, `max. 8 characters` or `8 characters max`
_LIMIT = re.compile(
    r"\bmax[-_ ]?length\W{0,3}(\d{1,6})\b|\bmax(?:imum|\.)?:? (?:of )?(\d{1,6}) char|\b(\d{1,6}) char\w{0,7} max", re.I
)


class Status(Enum):
    """The state that an entry was in when its file was read. The values are printed in the summary."""

    TRANSLATED = "already translated"  # by a person
    UNREVIEWED = "awaiting review"
    OUTDATED = "with a changed source"
    LEFT_ALONE = "left alone"
    EMPTY = "left untranslated"


class Slot(NamedTuple):
    """One place for a translation in an entry. An entry has several if it has plural forms or segments."""

    message: Message  # the text to translate
    present: str = ""  # the translation that the file has now
    form: Hashable = None  # tells the plural forms of one text apart


@dataclass(eq=False)
class Entry:
    """One item of a catalogue, which is either filled whole or not at all."""

    keys: Sequence[str]  # a path, an id, or a context and msgid
    status: Status
    slots: Sequence[Slot] = ()
    obstacle: str = ""  # why it cannot be filled, if it cannot
    # Given a translation for each slot, says why the file's format cannot hold them, or returns "".
    fault_of: Callable[[Sequence[str]], str] = lambda _: ""


Translations = Mapping[Entry, Sequence[str]]  # a text for each slot


class FilledFiles(NamedTuple):
    """What a catalogue's files will hold once they are saved."""

    contents: dict[StoredFile, bytes]  # the new bytes of each file
    lines: dict[Entry, int]  # the line of the output on which each entry stands


class Catalogue(Protocol):
    """The interface of every format. It holds the entries of the output file, and those that only the input has."""

    language: str  # the tag of the output's language
    entries: list[Entry]

    def with_translations(self, translations: Translations) -> FilledFiles:
        """Returns the files with these translations put in and marked for review. It writes nothing."""
        ...


@dataclass(frozen=True)
class FillChoices:
    """The user's options for filling catalogues."""

    redo: bool = False  # whether to translate again what awaits review
    skipped: Sequence[str] = ()  # patterns of the keys to leave alone, such as `legal.*`
    dry_run: bool = False
    reuse: bool = True  # whether reviewed translations serve as a translation memory

    def skips(self, keys: Sequence[str]) -> bool:
        """Tells whether a pattern matches any stretch of an entry's keys: `a`, `b` or `a.b` for the keys a and b."""
        if not self.skipped:
            return False
        stretches = (".".join(keys[start:end]) for start, end in combinations(range(len(keys) + 1), 2))
        return any(fnmatchcase(stretch, pattern) for stretch in stretches for pattern in self.skipped)


@dataclass(frozen=True)
class FillJob:
    """The task of filling one output file from one input file, which may be the same."""

    input: Path
    output: Path
    languages: Languages
    choices: FillChoices

    @property
    def in_place(self) -> bool:
        return self.output.exists() and self.output.samefile(self.input)


def keys_among(texts: Collection[str]) -> set[str]:
    """Returns the texts that are only keys, such as `valve.open`. Where most are, every single word is one."""
    if sum(bool(KEY.match(text)) for text in texts) > max(1, len(texts) / 2):
        return {text for text in texts if " " not in text}
    return {text for text in texts if _SURE_KEY.fullmatch(text)}


def limit_in(*notes: str) -> int | None:
    """Returns the lowest limit of length in flags such as `max-length:8` or comments such as `max. 8 chars`."""
    return min((int("".join(found)) for note in notes for found in _LIMIT.findall(note)), default=None)


def newline_of(text: str) -> str:
    """Returns the line ending of the text's first line."""
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def with_newline(text: str, newline: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", newline)
