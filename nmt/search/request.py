"""What a search is asked and what it answers, in types that need no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from nmt.search.constrained.constraints import Constraints
from nmt.translation.memory.index import Match

LEAST_STRETCH, SLACK, LONGEST = 2.0, 10, 2000


@dataclass(frozen=True)
class Recalled:
    """What a memory has for a source."""

    matches: Sequence[Match] = ()  # to copy from
    others: Sequence[Match] = ()  # they only tell which words go with which


@dataclass(frozen=True)
class Request:
    tokens: Sequence[int]
    constraints: Constraints | None = None
    no_repeats: bool = False  # for a source whose first output went round in circles
    recalled: Recalled | None = None
    avoided: frozenset[int] = (
        frozenset()
    )  # tokens to do without, for a source whose first output was in another language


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
    """Target tokens to allow for a source token: half again the training pairs' mean, and what 99% of them need."""
    cells = [(source, target, pairs) for source, row in length_counts.items() for target, pairs in row.items()]
    if not cells:
        return LEAST_STRETCH
    sources, targets, pairs = np.array(cells).T
    most = np.quantile(targets / (sources + 1), 0.99, weights=pairs, method="inverted_cdf")
    return float(max(LEAST_STRETCH, most, 1.5 * (targets @ pairs) / max(sources @ pairs, 1)))
