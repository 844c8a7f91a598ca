"""Parses a PO file into messages, and keeps the position of each clause in the text.

With the positions, `nmt localize` can change one translation and leave the rest of the file as it is. A library that
parses and writes would rewrap every line.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from nmt.console.errors import NmtError

STRING = re.compile(r'"([^"\\\n]*(?:\\.[^"\\\n]*)*)"')
_TOKEN = re.compile(
    r"[\s\ufeff]*(?P<token>(?:#|domain\b)[^\n]*"
    rf"|(?P<key>msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)(?P<value>(?:\s*{STRING.pattern})+)|(?P<stray>.)|$)"
)
_ESCAPE = re.compile(r'(?:\\x[0-9A-Fa-f]{1,2}|\\[0-3]?[0-7]{1,2})+|\\[abfnrtv"\\]')  # any other backslash is text
_CHARACTERS = {f"\\{letter}": character for letter, character in zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True)}
ESCAPES = {ord(character): escape for escape, character in _CHARACTERS.items()}


class Clause(NamedTuple):
    """A keyword with its text, or a comment, and where it stands in the file."""

    start: int
    end: int
    value: str


@dataclass
class PoMessage:
    """One entry of a PO file: its msgid, its translations and its comments."""

    line: int = 0
    start: int = -1  # of its first comment, if it has any
    clauses: dict[str, Clause] = field(default_factory=dict)  # by keyword
    flags: list[Clause] = field(default_factory=list)  # the `#,` lines
    previous: list[Clause] = field(default_factory=list)  # the `#|` lines
    comments: list[str] = field(default_factory=list)  # the developer's, from `#.` lines

    def text(self, key: str) -> str:
        """Returns the text after a keyword such as `msgid`, or "" if the message lacks that keyword."""
        return self.clauses[key].value if key in self.clauses else ""

    @property
    def end(self) -> int:
        return max(clause.end for clause in self.clauses.values())

    @property
    def identity(self) -> tuple[str | None, str]:
        """Its msgctxt and msgid, which together tell it from the catalogue's other messages."""
        return self.text("msgctxt") if "msgctxt" in self.clauses else None, self.text("msgid")

    @property
    def is_header(self) -> bool:
        return self.identity == (None, "")

    @property
    def translations(self) -> dict[str, Clause]:
        return {key: clause for key, clause in self.clauses.items() if key.startswith("msgstr")}

    @property
    def flag_names(self) -> set[str]:
        return {name.strip() for clause in self.flags for name in clause.value[2:].split(",")}


def parse(text: str, label: object, encoding: str) -> Iterator[PoMessage]:
    """Yields the messages of a PO file, without the obsolete ones.

    `encoding` is that of the bytes that escapes spell.
    """
    if "\rmsgstr" in text:
        raise NmtError(f"{label}: lines end in CR alone. Save the file with LF or CRLF.")
    message, after_msgstr, line, counted_to = PoMessage(), False, 1, 0
    for match in _TOKEN.finditer(text):
        (start, end), token, key = match.span("token"), match["token"], match["key"] or ""
        line += text.count("\n", counted_to, start)
        counted_to = start
        if after_msgstr and not key.startswith("msgstr"):
            yield message
            message = PoMessage()
        after_msgstr = key.startswith("msgstr")
        if match["stray"] or key in message.clauses or (after_msgstr and "msgid" not in message.clauses):
            raise NmtError(
                f"{label}, line {line}: not a valid PO file at {text[start : start + 40].splitlines()[0]!r}. "
                "Perhaps a quote is missing or not escaped, or a keyword is out of place."
            )
        message.start = start if message.start < 0 else message.start
        if key:
            try:
                value = unquote(match["value"], encoding)
            except UnicodeError:
                raise NmtError(f"{label}, line {line}: its escapes spell bytes that are not {encoding}.") from None
            message.clauses[key] = Clause(start, end, value)
            message.line = message.line or line
        elif token.startswith("#~") and re.match(r'#~ *(msg|")', token):
            message = PoMessage()  # the comments so far were an obsolete message's
        elif token.startswith("#,"):
            message.flags.append(Clause(start, end, token))
        elif token.startswith("#|"):
            message.previous.append(Clause(start, end, token))
        elif token.startswith("#."):
            message.comments.append(token[2:].strip())
    if message.clauses:
        raise NmtError(f"{label}, line {message.line}: this message has no msgstr.")


def header_fields(head: str) -> dict[str, str]:
    """Returns the fields of a catalogue's header, by their names in lower case.

    What follows the header is not read, and a fault is left for `parse` to report.
    """
    with suppress(NmtError):
        header = next((message.text("msgstr") for message in parse(head, "", "latin-1") if message.is_header), "")
        return {name.lower(): value.strip() for name, value in re.findall(r"([\w-]+)[ \t]*:(.*)", header)}
    return {}


def unquote(strings: str, encoding: str) -> str:
    """Returns the text that one or more quoted strings spell, with their escapes resolved."""

    def unescape(match: re.Match[str]) -> str:
        if match[0] in _CHARACTERS:
            return _CHARACTERS[match[0]]
        spelled = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in match[0].split("\\")[1:])
        return spelled.decode("ascii" if spelled.isascii() else encoding)

    return "".join(_ESCAPE.sub(unescape, string) for string in STRING.findall(strings))
