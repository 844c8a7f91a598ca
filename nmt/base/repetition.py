"""Telling an output that goes round in circles."""

import re

_LOOP = re.compile(r"(?=.?[^\W\d_])(?:(.)\1{4}|(.{2,40}?)\2{2})", re.IGNORECASE)


def loops(source: str, output: str) -> bool:
    """Whether it says something three times running, and its source does not."""
    return bool(_LOOP.search(f" {output} ")) and not _LOOP.search(f" {source} ")
