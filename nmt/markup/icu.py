"""The structure of ICU choices: `{n, plural, one {# file} other {# files}}`, `select` and `selectordinal`."""

import re
from dataclasses import dataclass

HEAD = r"\{\s*[\w.]+\s*,\s*(?:plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?"
MAX_DEPTH = 20
_HEAD = re.compile(HEAD)
_SELECTOR = re.compile(r"\s*=?[\w.-]+\s*\{")
_BRACE = re.compile(r"'[{}]+'|[{}]")  # apostrophes make a brace plain text
_END = re.compile(r"\s*\}")


@dataclass(frozen=True)
class Choice:
    end: int
    branches: list[tuple[int, int]]  # where each one's text starts and ends
    counts: bool  # whether `#` stands for a number


def find_branches(text: str, start: int = 0) -> Choice | None:
    """The choice that begins at `start`; None if it is not well formed."""
    if not (head := _HEAD.match(text, start)):
        return None
    place, branches = head.end(), []
    while selector := _SELECTOR.match(text, place):
        if (close := _closing_brace(text, selector.end())) is None:
            return None
        branches.append((selector.end(), close))
        place = close + 1
    end = _END.match(text, place)
    return Choice(end.end(), branches, head[0].split(",")[1].strip() != "select") if end and branches else None


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.start()
        if depth > MAX_DEPTH:
            break
    return None
