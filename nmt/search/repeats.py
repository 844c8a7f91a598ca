"""Outputs that go round in circles: how to tell one, and which tokens a second search must do without."""

import re
from collections.abc import Iterator, Sequence

_LOOP = re.compile(r"(?=.?[^\W\d_])(?:(.)\1{4}|(.{2,40}?)\2{2})", re.IGNORECASE)


def loops(source: str, output: str) -> bool:
    """Whether it says something three times running, and its source does not."""
    return bool(_LOOP.search(f" {output} ")) and not _LOOP.search(f" {source} ")


def repeating(tokens: Sequence[int]) -> Iterator[int]:
    """The next tokens that would say something twice running, or bring back three tokens in a row."""
    yield from tokens[-1:]
    if len(tokens) > 2 and tokens[-1] == tokens[-3]:
        yield tokens[-2]
    for place in range(2, len(tokens)):
        if (tokens[place - 2], tokens[place - 1]) == (tokens[-2], tokens[-1]):
            yield tokens[place]
