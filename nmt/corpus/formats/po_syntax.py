"""A PO file's messages, with the place of each clause. A library that parses and writes would rewrap every line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polib

from nmt.console.errors import NmtError

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_TOKEN = re.compile(
    rf"(?P<comment>#[^\r\n]*)|(?P<key>msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)(?P<value>(?:\s*{_STRING})+)"
    r"|(?P<stray>[^\s\ufeff])"
)
_ESCAPE = re.compile(r"\\(x[0-9A-Fa-f]{1,2}|[0-7]{1,3}|.)")
_LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    value: str


@dataclass
class Message:
    line: int = 0
    clauses: dict[str, Clause] = field(default_factory=dict)
    flags: list[Clause] = field(default_factory=list)  # the `#,` lines
    previous: int | None = None  # where its `#|` lines start

    @property
    def translations(self) -> dict[str, Clause]:
        return {key: clause for key, clause in self.clauses.items() if key.startswith("msgstr")}

    @property
    def flag_names(self) -> set[str]:
        return {name.strip() for clause in self.flags for name in clause.value[2:].split(",")}


def parse(path: Path, text: str) -> Iterator[Message]:
    message, line, place = Message(), 1, 0
    for token in _TOKEN.finditer(text):
        line, place, key = line + text.count("\n", place, token.start()), token.start(), token["key"] or ""
        if message.translations and not key.startswith("msgstr"):
            yield message
            message = Message()
        if token["stray"] or key in message.clauses or (key.startswith("msgstr") and "msgid" not in message.clauses):
            raise NmtError(f"{path}, line {line}: this is not PO syntax: {text[place:].splitlines()[0][:40]!r}.")
        if key:
            value = "".join(_ESCAPE.sub(_unescape, each[1:-1]) for each in re.findall(_STRING, token["value"]))
            message.clauses[key], message.line = Clause(*token.span(), value), message.line or line
        elif token[0].startswith("#~"):
            message = Message()  # the comments so far were an obsolete message's
        elif token[0].startswith("#,"):
            message.flags.append(Clause(*token.span(), token[0]))
        elif token[0].startswith("#|") and message.previous is None:
            message.previous = place
    if message.translations:
        yield message
    elif message.clauses:
        raise NmtError(f"{path}, line {message.line}: this message has no msgstr.")


def quote(key: str, value: str, newline: str) -> str:
    """As gettext does, a text of several lines starts below its keyword."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", value)
    return f"{key} " + newline.join(f'"{polib.escape(line)}"' for line in (lines if len(lines) == 1 else ["", *lines]))


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567" or len(code) > 1:
        return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))
    return _LETTERS.get(code, code)
