"""What a search is asked and what it answers, in types that need no torch."""

from collections.abc import Sequence
from dataclasses import dataclass

from nmt.search.constrained.constraints import Constraints


@dataclass(frozen=True)
class Request:
    tokens: Sequence[int]
    constraints: Constraints | None = None


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]  # without the end token
    log_probability: float  # with the end token's
    score: float  # what the search ranked it by
    finished: bool | None = None  # exact search only: whether it ended within its budget
    cut_off: bool = False  # whether it reached the length limit


def length_limit(source: Sequence[int], max_length: int | None) -> int:
    """The most tokens before the end token."""
    return max_length or 2 * len(source) + 10
