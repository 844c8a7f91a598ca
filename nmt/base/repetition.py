"""Recognises a translation that is stuck in a loop, such as "the the the"."""

import re

# One letter five times in a row, or 2 to 40 characters three times. Runs of digits and signs do not count.
_LOOP = re.compile(r"(?=.?[^\W\d_])(?:(.)\1{4}|(.{2,40}?)\2{2})", re.IGNORECASE)


def loops(source: str, output: str) -> bool:
    """Tells whether an output says something three times in a row, although its source does not."""
    return bool(_LOOP.search(f" {output} ")) and not _LOOP.search(f" {source} ")
