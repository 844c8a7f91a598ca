"""Left-to-right decoding that commits to one token at a time: greedy search, and the loop that sampling shares."""

from collections.abc import Callable

import torch
from torch import Tensor

from nmt.models.interface import Decoder, follow
from nmt.search.extensions import Groups
from nmt.search.request import Hypothesis
from nmt.search.source_batch import SourceBatch

# From log-probabilities (sentences, paths, vocab), which sentences (sentences, 1) and paths (sentences, paths)
# these are, and the position, to tokens (sentences, paths).
Choice = Callable[[Tensor, Tensor, Tensor, int], Tensor]


@torch.inference_mode()
def unroll(decoder: Decoder, batch: SourceBatch, choose: Choice, count: int = 1) -> list[list[Hypothesis]]:
    """Follow `count` independent outputs for each sentence. Finished ones leave the batch where they can."""
    previous, end = batch.first_tokens(count), decoder.special.end
    state = decoder.reorder(decoder.start(batch.source), torch.zeros_like(previous))
    sentences = torch.arange(len(batch), device=batch.device)[:, None]
    paths = torch.arange(count, device=batch.device).expand_as(previous)
    outputs = previous.new_full((len(batch), count, int(batch.limits.max()) + 2), end)
    outputs[..., 0] = previous
    totals = torch.zeros(previous.shape, device=batch.device)
    for length in range(outputs.shape[-1] - 1):
        log_probs, state = decoder.step(previous, state)
        ended = (previous == end) & (length > 0)  # the start token may be the end token
        guidance = batch.mask(log_probs, outputs[sentences, paths, : length + 1], sentences[:, 0])
        previous = choose(guidance.nudged(log_probs) if guidance else log_probs, sentences, paths, length)
        outputs[sentences, paths, length + 1] = previous.masked_fill_(ended, end)
        totals[sentences, paths] += log_probs.gather(-1, previous[..., None])[..., 0].masked_fill(ended, 0)
        still_open = (previous != end).sum(1)
        going, width = still_open.nonzero()[:, 0], int(still_open.max())
        if not width:
            break
        if (len(going), width) != previous.shape:
            kept = (previous[going] == end).argsort(dim=1, stable=True)[:, :width]
            state = decoder.reorder(state, kept, going if len(going) < len(sentences) else None)
            sentences, paths, previous = sentences[going], follow(paths, kept, going), follow(previous, kept, going)
    return [
        [Hypothesis(row[: row.index(end)], total, total) for row, total in zip(rows, sums, strict=True)]
        for rows, sums in zip(outputs[..., 1:].tolist(), totals.tolist(), strict=True)
    ]


def greedy_search(decoder: Decoder, batch: SourceBatch) -> list[list[Hypothesis]]:
    def most_probable(log_probs: Tensor, sentences: Tensor, paths: Tensor, length: int) -> Tensor:
        return Groups(log_probs, decoder.special.end).best_of_each_beam()[1]

    return unroll(decoder, batch, most_probable)
