"""What a `Translator` returns."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Translation:
    text: str
    score: float  # what the search ranked it by
    log_probability: float
    finished: bool | None = None  # exact search only: whether it is proven best
    cut_off: bool = False  # whether it reached the length limit


@dataclass(frozen=True)
class Note:
    """A warning about one line."""

    kind: Literal["long", "unreadable", "copied", "cut off"]
    text: str  # completes "Line 7 …"


@dataclass(frozen=True)
class PairScore:
    log_probability: float
    tokens: list[str]  # the target's, then the end token
    token_log_probabilities: list[float]


@dataclass(frozen=True)
class Attention:
    source: list[str]
    target: list[str]
    weights: list[list[float]]  # a row for each target token; each sums to 1
