"""Joins the verses that a Bible corpus translates together.

Such a corpus has a verse on each line. A line of only `<range>` says that the line above holds its verse too.
"""

from collections.abc import Iterable, Iterator

from more_itertools import split_before

from nmt.base.text import Row, normalize

RANGE = "<range>"


def join_ranges(numbered_rows: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
    """Makes the verses of each range one row, under the number of its first line. Other rows pass unchanged."""
    for group in split_before(numbered_rows, lambda numbered: not any(map(_is_mark, numbered[1]))):
        number, first = group[0]
        if len(group) == 1 and not any(map(_is_mark, first)):
            yield number, first
        else:
            yield number, tuple(map(_joined, zip(*(row for _, row in group), strict=False)))


def _is_mark(text: str) -> bool:
    return RANGE in text and normalize(text) == RANGE


def _joined(verses: tuple[str, ...]) -> str:
    """Joins one side of a range. If a verse is missing there, the side is left blank, so that cleaning drops it."""
    if _is_mark(verses[0]) or not all(map(normalize, verses)):
        return ""
    return " ".join(verse for verse in verses if not _is_mark(verse))
