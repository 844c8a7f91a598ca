"""Writes a step of beam search into the traces of its sentences, for `nmt explain`.

It only reads the search's tensors, so the result is the same with or without a trace.
"""

from math import inf

from torch import Tensor

from nmt.search.length import LengthRule
from nmt.search.source_batch import SourceBatch
from nmt.search.trace import Extension, TracedStep

MOST_DROPPED = 5  # at each step; all other extensions, which number thousands, are less probable than these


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
