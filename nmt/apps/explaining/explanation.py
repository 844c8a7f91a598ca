"""What `nmt explain` has to say of one sentence. The fields of these classes are the keys of its JSON."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from nmt.search.error_kinds import ErrorKind
from nmt.translation.outputs import Attention

# What became of a reference. `open` means that it was still in the beam when the search stopped.
Fate = Literal["chosen", "outscored", "dropped", "open"]


@dataclass(frozen=True)
class Candidate:
    """One node of the tree: an output of the step before, extended by a token."""

    token: str
    text: str  # the whole output so far
    parent: int | None  # the index of that output among those that the step before kept
    probability: float  # of the token
    log_probability: float  # of the whole output so far
    score: float | None  # by the length rule, if the token is the end token
    chosen: bool  # whether the search's output starts like this
    in_reference: bool  # whether the reference does


@dataclass(frozen=True)
class Step:
    """The candidates that got a place in the beam at one step, and the best that got none. The best come first."""

    step: int  # from 1
    kept: list[Candidate]
    dropped: list[Candidate]


@dataclass(frozen=True)
class Output:
    """A whole output, with its scores before and after the length rule."""

    text: str
    tokens: list[str]  # the last is the end token
    probabilities: list[float]  # of each token
    log_probability: float
    score: float


@dataclass(frozen=True)
class Reference:
    """Says what became of the reference in one search."""

    output: Output
    fate: Fate
    step: int  # at which it was dropped or ended, or after which the search stopped


@dataclass(frozen=True)
class Search:
    """One beam search. Protection makes one for each sentence of a line, and more if an output is faulty."""

    source: str  # as the model saw it
    required: list[str]  # what protection made the output hold
    used: bool  # whether the translation is made of this output
    cut_off: bool  # whether the output reached the length limit
    steps: list[Step]
    ended: list[Output]  # the best score first, which is the search's output
    member_probabilities: list[list[float]]  # for an ensemble, what each member gives each token of that output
    attention: Attention | None
    reference: Reference | None

    @property
    def output(self) -> Output:
        return self.ended[0]


@dataclass(frozen=True)
class Explanation:
    """The translation of a sentence, with all the searches that were made for it."""

    source: str
    translation: str
    beam: int
    length: str  # the name of the length rule
    alpha: float
    changed_by_protection: bool  # whether the model saw or wrote anything but the source and the translation
    warnings: list[str]
    searches: list[Search]
    reference: str | None
    error: ErrorKind | None

    def as_json(self) -> dict[str, Any]:
        """Returns the fields. The steps of all searches stand in one list, and each has the index of its search."""
        fields = asdict(self)
        fields["steps"] = [
            {"search": index, **step} for index, search in enumerate(fields["searches"]) for step in search.pop("steps")
        ]
        if self.reference is None:
            del fields["reference"], fields["error"]
        return fields
