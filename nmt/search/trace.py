"""Holds what beam search keeps and drops at each step, for `nmt explain`.

A request that carries a `BeamTrace` has it filled in by the search that translates it; see `trace_recording.py`.
"""

from dataclasses import dataclass, field
from typing import NamedTuple


class Extension(NamedTuple):
    """An open output with one more token."""

    tokens: tuple[int, ...]  # the whole output so far; the last may be the end token
    token_log_probability: float  # of the last token
    log_probability: float  # of all tokens
    score: float | None = None  # by the length rule, if the output has ended


class TracedStep(NamedTuple):
    """The extensions that got a place in the beam at one step, and the most probable of those that got none."""

    kept: list[Extension]
    dropped: list[Extension]


@dataclass(eq=False)
class BeamTrace:
    """Holds the steps of one sentence's search. If its request is searched again, it holds the last search."""

    steps: list[TracedStep] = field(default_factory=list)
