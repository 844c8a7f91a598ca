"""Records what beam search keeps and drops at each step, for `nmt explain`.

A request that carries a `BeamTrace` has it filled in by the search that translates it. The trace only reads the
search's tensors, so the result is the same with or without one.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from torch import Tensor

    from nmt.search.length import LengthRule
    from nmt.search.source_batch import SourceBatch

MOST_DROPPED = 5  # at each step; all other extensions, which number thousands, are less probable than these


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


def record_step(
    batch: SourceBatch,
    rule: LengthRule,
    sentences: Tensor,
    paths: Tensor,
    totals: Tensor,
    log_probs: Tensor,
    chosen: tuple[Tensor, Tensor, Tensor],
) -> None:
    """Adds a step to the traces of `batch`. The arguments are beam search's variables, before it extends the paths."""
    length = paths.shape[-1] - 1

    def extension(row: int, beam: int, token: int) -> Extension:
        token_log_probability = log_probs[row, beam, token]
        total = totals[row, beam] + token_log_probability
        score = None
        if token == batch.rules.special.end:
            score = float(rule(total, sentences.new_tensor(length), batch.source_lengths[sentences[row]]))
        return Extension((*paths[row, beam, 1:].tolist(), token), float(token_log_probability), float(total), score)

    for row, sentence in enumerate(sentences.tolist()):
        if sentence not in batch.traces:
            continue
        new_totals, origins, tokens = (values[row].tolist() for values in chosen)
        kept = [(beam, token) for total, beam, token in zip(new_totals, origins, tokens, strict=True) if total > -inf]

        extended = (totals[row, :, None] + log_probs[row]).flatten()  # (beams × vocab,)
        best = extended.topk(min(len(kept) + MOST_DROPPED, len(extended))).indices
        allowed = [divmod(index, log_probs.shape[-1]) for index in best[extended[best] > -inf].tolist()]
        dropped = [pair for pair in allowed if pair not in kept][:MOST_DROPPED]

        step = TracedStep([extension(row, *pair) for pair in kept], [extension(row, *pair) for pair in dropped])
        batch.traces[sentence].steps[length:] = [step]
