"""What a `Translator` returns."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

FAILED = "has no translation, as "  # how a note of that kind starts


@dataclass(frozen=True)
class Translation:
    text: str
    score: float | None  # what the search ranked it by; a language model gives neither of these
    log_probability: float | None
    finished: bool | None = None  # exact search only: whether it is proven best
    cut_off: bool = False  # whether it reached the length limit
    match: float | None = None  # with a memory, the similarity of its closest source; 1 if the text is the memory's

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "match" or value is not None}


@dataclass(frozen=True)
class Note:
    """A warning about one line."""

    kind: Literal["long", "unreadable", "copied", "cut off", "failed", "refused", "wrong language", "number"]
    text: str  # completes "Line 7 …"

    @property
    def cause(self) -> str:
        """Its text, without what it says of the stopgap that stands for the translation."""
        return self.text.partition(", so ")[0]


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
