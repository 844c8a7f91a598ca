"""Changing a text by offsets, so that all else stays as it is."""

from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def splice(text: str, edits: Iterable[Edit]) -> str:
    """The edits do not overlap. Insertions at one place keep their order."""
    parts, place = [], 0
    for edit in sorted(edits, key=lambda each: each[:2]):
        parts += [text[place : edit.start], edit.text]
        place = edit.end
    return "".join([*parts, text[place:]])
