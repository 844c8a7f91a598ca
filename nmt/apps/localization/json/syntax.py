"""JSON as a tree that holds every character of its text. A library that parses and writes would change the layout."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from nmt.apps.localization.storage import Stored
from nmt.console.errors import NmtError

MAX_DEPTH = 100
Keys = tuple[str | int, ...]
_GAP = re.compile(r"[\s\ufeff,:]*")
_read = json.JSONDecoder().raw_decode


class Member(NamedTuple):
    key: str | int
    head: str  # its key and colon as written; nothing in an array
    value: "Value"
    before: str = ""  # the comma and spaces in front of it


@dataclass(frozen=True, eq=False)
class Value:
    opening: str  # a bracket, or the whole of a string, number or constant as written
    plain: object = None
    members: Sequence[Member] = field(default_factory=list)
    closing: str = ""

    def __str__(self) -> str:
        return self.opening + "".join(f"{m.before}{m.head}{m.value}" for m in self.members) + self.closing

    @property
    def kind(self) -> str:
        """`{`, `[`, or nothing for a leaf."""
        return self.opening if self.closing else ""

    @property
    def text(self) -> str:
        return self.plain if isinstance(self.plain, str) else ""

    @property
    def is_vacant(self) -> bool:
        return not self.members and self.plain in ("", None)

    @cached_property
    def by_key(self) -> dict[str | int, "Value"]:
        """Of a repeated key, the last counts."""
        return {member.key: member.value for member in self.members}

    def leaves(self, keys: Keys = ()) -> Iterator[tuple[Keys, "Value"]]:
        if not self.kind:
            yield keys, self
        for key, child in self.by_key.items():
            yield from child.leaves((*keys, key))

    def holding(self, members: Sequence[Member]) -> "Value":
        """With other members, in its own layout."""
        if not members:
            return Value(self.opening, closing=self.closing.strip()) if self.members else self
        first, usual = self.members[0].before, self.members[-1].before
        if "," not in usual:
            usual = f",{first or ' ' * (not self.members[0].head.endswith(':'))}"
        gaps = [first, *(member.before if "," in member.before else usual for member in members[1:])]
        keys = range(len(members)) if self.kind == "[" else [member.key for member in members]
        placed = [Member(key, m.head, m.value, gap) for key, m, gap in zip(keys, members, gaps, strict=True)]
        return Value(self.opening, None, placed, self.closing)

    def lines(self, line: int = 1) -> dict[Keys, int]:
        """The line on which each value starts."""
        found: dict[Keys, int] = {}

        def walk(value: Value, keys: Keys, line: int) -> int:
            found[keys] = line
            for member in value.members:
                line = walk(member.value, (*keys, member.key), line + (member.before + member.head).count("\n"))
            return line + value.closing.count("\n")

        walk(self, (), line)
        return found


class Document(NamedTuple):
    before: str
    root: Value
    after: str


def parse(file: Stored, like: str = "") -> Document:
    """`like` is a text whose indentation and line ends it takes."""
    try:
        if not isinstance(json.loads(file.text.removeprefix("\ufeff")), dict | list):
            raise ValueError("it holds no object")
        text = _laid_out(file.text, like)
        root, end = _locate(text, start := _skip(text, 0), 0)
    except (ValueError, RecursionError) as error:
        raise NmtError(f"{file.path} is not a JSON catalogue: {error}.") from None
    return Document(text[:start], root, text[end:])


def string(text: str, escaped: bool = False) -> Value:
    return Value(json.dumps(text, ensure_ascii=escaped), text)


def _laid_out(text: str, like: str) -> str:
    own, wanted = (re.search(r"(\r?\n)([ \t]+)", each) for each in (text, like))
    if not (own and wanted):
        return text
    return re.sub(r"\r?\n([ \t]*)", lambda gap: wanted[1] + wanted[2] * (len(gap[1]) // len(own[2])), text)


def _skip(text: str, place: int) -> int:
    return _GAP.match(text, place).end()  # type: ignore[union-attr]


def _locate(text: str, start: int, depth: int) -> tuple[Value, int]:
    """The value at `start` of valid JSON, and its end."""
    if (bracket := text[start]) not in "{[":
        plain, end = _read(text, start)
        return Value(text[start:end], plain), end
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH}")
    members: list[Member] = []
    end = start + 1
    while text[first := _skip(text, end)] not in "}]":
        key, after_key = _read(text, first) if bracket == "{" else (len(members), first)
        before, place = text[end:first], _skip(text, after_key)
        value, end = _locate(text, place, depth + 1)
        members.append(Member(key, text[first:place], value, before))
    return Value(bracket, None, members, text[end : first + 1]), first + 1
