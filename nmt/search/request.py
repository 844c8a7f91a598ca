"""What a search is asked and what it answers, in types that need no torch."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil

from nmt.search.constrained.constraints import Constraints

LEAST_STRETCH, SLACK, LONGEST = 2.0, 10, 2000


@dataclass(frozen=True)
class Request:
    tokens: Sequence[int]
    constraints: Constraints | None = None
    no_repeats: bool = False  # for a source whose first output went round in circles


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]  # without the end token
    log_probability: float  # with the end token's
    score: float  # what the search ranked it by
    finished: bool | None = None  # exact search only: whether it ended within its budget
    cut_off: bool = False  # whether it reached the length limit


def length_limit(source: Sequence[int], max_length: int | None, stretch: float = LEAST_STRETCH) -> int:
    """The most tokens before the end token."""
    return max_length or min(ceil(stretch * len(source)) + SLACK, LONGEST)


def stretch_of(length_counts: Mapping[int, Mapping[int, int]]) -> float:
    """Target tokens to allow for each source token: a quarter more than 99% of the training pairs need."""
    rows = length_counts.items()
    ratios = sorted((target / (source + 1), pairs) for source, row in rows for target, pairs in row.items())
    totals = list(accumulate(pairs for _, pairs in ratios))
    return max(LEAST_STRETCH, 1.25 * ratios[bisect_left(totals, 0.99 * totals[-1])][0]) if ratios else LEAST_STRETCH
