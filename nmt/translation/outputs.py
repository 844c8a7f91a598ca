"""Defines what a translator returns: translations, warnings about them, scores and attention weights."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

from nmt.search.trace import BeamTrace

FAILED = "has no translation, as "  # how the text of a note of the kind "failed" starts
COPY_SCORE = -1000.0  # of a text that was copied: below that of any translation, and yet a number in JSON


@dataclass(frozen=True)
class Translation:
    """Holds one translation of a text, with its scores."""

    text: str
    score: float | None  # what the search ranked it by; a language model gives neither this nor the next
    log_probability: float | None
    finished: bool | None = None  # exact search only: whether it is proven best
    cut_off: bool = False  # whether it reached the length limit
    match: float | None = None  # with a memory, the similarity of its closest source; 1 if the text is the memory's
    retried: bool = False  # whether protection asked again in another way, so that the scores are of a changed source
    traces: tuple[BeamTrace, ...] = field(default=(), repr=False)  # only for `nmt explain`: the searches that wrote it

    @classmethod
    def copied(cls, text: str) -> "Translation":
        """Returns a source text as the stopgap for a translation that could not be made."""
        return cls(text, COPY_SCORE, COPY_SCORE)

    def as_json(self) -> dict[str, Any]:
        """Returns the fields, without `match` if no memory was used, and without `retried` unless it was."""
        fields = asdict(self)
        del fields["traces"]
        if self.match is None:
            del fields["match"]
        if not self.retried:
            del fields["retried"]
        return fields


@dataclass(frozen=True)
class Note:
    """Holds a warning about one line."""

    kind: Literal["long", "unreadable", "copied", "cut off", "failed", "refused", "wrong language", "number"]
    text: str  # completes "Line 7 …"

    @property
    def cause(self) -> str:
        """Returns the text without its last clause, which says what was done instead of translating."""
        return self.text.partition(", so ")[0]


class Result(NamedTuple):
    """Holds all that a translator or an engine has to say of one text."""

    translations: list[Translation]  # up to `n_best`, best first
    notes: list[Note]

    @classmethod
    def failure(cls, reason: str) -> "Result":
        """Returns the result of an engine that has no translation. `reason` completes "It has no translation, as …"."""
        return cls([], [Note("failed", FAILED + reason)])

    def as_retry(self) -> "Result":
        """Returns the same result, marked as the answer to a later attempt at its text."""
        return Result([replace(translation, retried=True) for translation in self.translations], self.notes)


@dataclass(frozen=True)
class PairScore:
    """Holds the log-probability that a model gives a target for its source, in all and token by token."""

    log_probability: float
    tokens: list[str]  # the target's, then the end token
    token_log_probabilities: list[float]


@dataclass(frozen=True)
class Attention:
    """Holds how much a model looks at each source token while it writes each target token."""

    source: list[str]
    target: list[str]
    weights: list[list[float]]  # (tgt_len, src_len); each row sums to 1
