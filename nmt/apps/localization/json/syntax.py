"""Parses JSON into a tree that holds every character of its text, so that `str(tree)` gives the same text again.

A library that parses and writes JSON would change the file's layout.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from nmt.apps.localization.storage import StoredFile
from nmt.console.errors import NmtError

MAX_DEPTH = 100
Keys = tuple[str | int, ...]  # the way from the root to a value: keys of objects, and indices of arrays
_GAP = re.compile(r"[\s\ufeff,:]*")  # all that may stand between two keys or values
_INDENT = re.compile(r"(\r?\n)([ \t]+)")  # a line break, and the indentation after it
_decode_at = json.JSONDecoder().raw_decode


class JsonMember(NamedTuple):
    """One key of an object with its value, or one item of an array."""

    key: str | int  # in an array, its index
    head: str  # its key and colon as written; nothing in an array
    value: "Value"
    before: str = ""  # the comma and spaces in front of it


@dataclass(frozen=True, eq=False)
class Value:
    """A JSON value as it is written. Values compare by identity, so two equal strings can be told apart."""

    opening: str  # a bracket, or the whole of a string, number or constant as written
    plain: object = None  # the Python value of a string, number or constant
    members: Sequence[JsonMember] = field(default_factory=list)
    closing: str = ""  # the last bracket, with the spaces before it

    def __str__(self) -> str:
        return (
            self.opening
            + "".join(f"{member.before}{member.head}{member.value}" for member in self.members)
            + self.closing
        )

    @property
    def kind(self) -> str:
        """Returns `{` for an object, `[` for an array, and "" for a leaf."""
        return self.opening if self.closing else ""

    @property
    def text(self) -> str:
        """Returns the text of a string, and "" for any other value."""
        return self.plain if isinstance(self.plain, str) else ""

    @property
    def is_vacant(self) -> bool:
        """Tells whether it is `null`, or an empty string, object or array."""
        return not self.members and self.plain in ("", None)

    @cached_property
    def by_key(self) -> dict[str | int, "Value"]:
        """Returns the members' values by key. Of a repeated key, the last counts."""
        return {member.key: member.value for member in self.members}

    def leaves(self, keys: Keys = ()) -> Iterator[tuple[Keys, "Value"]]:
        """Yields each string, number and constant below it, with the keys that lead there."""
        if not self.kind:
            yield keys, self
        for key, child in self.by_key.items():
            yield from child.leaves((*keys, key))

    def holding(self, members: Sequence[JsonMember]) -> "Value":
        """Returns this object or array with other members, which get its commas and indentation."""
        if not members:
            return Value(self.opening, closing=self.closing.strip()) if self.members else self
        first, usual = self.members[0].before, self.members[-1].before
        if "," not in usual:  # it has only one member, so the gap between two must be guessed
            is_compact = self.members[0].head.endswith(":")
            usual = "," + (first or ("" if is_compact else " "))
        gaps = [first, *(member.before if "," in member.before else usual for member in members[1:])]
        keys = range(len(members)) if self.kind == "[" else [member.key for member in members]
        placed = [
            JsonMember(key, member.head, member.value, gap)
            for key, member, gap in zip(keys, members, gaps, strict=True)
        ]
        return Value(self.opening, None, placed, self.closing)

    def lines(self, line: int = 1) -> dict[Keys, int]:
        """Returns the line on which each value below it starts, if it starts on `line` itself."""
        found: dict[Keys, int] = {}

        def walk(value: Value, keys: Keys, line: int) -> int:
            """Records the lines of a value and of all below it, and returns the line on which it ends."""
            found[keys] = line
            for member in value.members:
                line = walk(member.value, (*keys, member.key), line + (member.before + member.head).count("\n"))
            return line + value.closing.count("\n")

        walk(self, (), line)
        return found


class JsonDocument(NamedTuple):
    """A parsed file: its root, and the whitespace around that."""

    before: str
    root: Value
    after: str


def parse(file: StoredFile, like: str = "") -> JsonDocument:
    """Parses a catalogue. If `like` is given, the result has the indentation and line ends of that text."""
    try:
        if not isinstance(json.loads(file.text.removeprefix("\ufeff")), dict | list):
            raise ValueError("it holds no object")
        text = _indented_like(file.text, like)
        start = _skip(text, 0)
        root, end = _parse_value(text, start, depth=0)
    except (ValueError, RecursionError) as error:
        raise NmtError(f"{file.path} is not a JSON catalogue: {error}.") from None
    return JsonDocument(text[:start], root, text[end:])


def string(text: str, escaped: bool = False) -> Value:
    """Returns the JSON string for a text. If `escaped`, all that is outside ASCII is written as escapes."""
    return Value(json.dumps(text, ensure_ascii=escaped), text)


def _indented_like(text: str, like: str) -> str:
    """Returns the text with the line ends and the step of indentation that `like` has."""
    own, wanted = _INDENT.search(text), _INDENT.search(like)
    if not (own and wanted):
        return text
    return re.sub(r"\r?\n([ \t]*)", lambda gap: wanted[1] + wanted[2] * (len(gap[1]) // len(own[2])), text)


def _skip(text: str, place: int) -> int:
    return _GAP.match(text, place).end()  # type: ignore[union-attr]


def _parse_value(text: str, start: int, depth: int) -> tuple[Value, int]:
    """Returns the value that begins at `start` of valid JSON, and the offset of its end."""
    bracket = text[start]
    if bracket not in "{[":
        plain, end = _decode_at(text, start)
        return Value(text[start:end], plain), end
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH}")
    members: list[JsonMember] = []
    end = start + 1  # of what has been read
    following = _skip(text, end)  # the start of the next member, or the closing bracket
    while text[following] not in "}]":
        key, after_key = _decode_at(text, following) if bracket == "{" else (len(members), following)
        before, value_start = text[end:following], _skip(text, after_key)
        value, end = _parse_value(text, value_start, depth + 1)
        members.append(JsonMember(key, text[following:value_start], value, before))
        following = _skip(text, end)
    return Value(bracket, None, members, text[end : following + 1]), following + 1
