"""Left-to-right decoding that commits to one token at a time: greedy search, and the loop that sampling shares."""

from collections.abc import Callable

import torch
from torch import Tensor

from nmt.models.interface import Decoder
from nmt.search.extensions import best_extensions
from nmt.search.problem import Problem
from nmt.search.request import Hypothesis

# From log-probabilities (sentences, paths, vocab), sentence indices and the position, to tokens (sentences, paths).
Choice = Callable[[Tensor, Tensor, int], Tensor]


@torch.inference_mode()
def unroll(decoder: Decoder, problem: Problem, choose: Choice, paths: int = 1) -> list[list[Hypothesis]]:
    """Follow `paths` independent outputs for each sentence. Finished sentences leave the batch."""
    previous, end = problem.first_tokens(paths), decoder.special.end
    state = decoder.reorder(decoder.start(problem.source), torch.zeros_like(previous))
    sentences = torch.arange(len(problem), device=problem.device)
    outputs = previous.new_full((len(problem), paths, int(problem.limits.max()) + 2), end)
    outputs[..., 0] = previous
    totals = torch.zeros(previous.shape, device=problem.device)
    for length in range(outputs.shape[-1] - 1):
        log_probs, state = decoder.step(previous, state)
        ended = (previous == end) & (length > 0)  # the start token may be the end token
        guidance = problem.mask(log_probs, outputs[sentences, :, : length + 1], sentences)
        previous = choose(guidance.nudged(log_probs) if guidance else log_probs, sentences, length)
        previous = previous.masked_fill(ended, end)
        totals[sentences] += log_probs.gather(-1, previous[..., None])[..., 0].masked_fill(ended, 0)
        outputs[sentences, :, length + 1] = previous
        going = (previous != end).any(1).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(sentences):
            same = torch.arange(paths, device=problem.device).expand(len(going), -1)
            sentences, previous, state = sentences[going], previous[going], decoder.reorder(state, same, going)
    return [
        [Hypothesis(row[: row.index(end)], total, total) for row, total in zip(rows, sums, strict=True)]
        for rows, sums in zip(outputs[..., 1:].tolist(), totals.tolist(), strict=True)
    ]


def greedy_search(decoder: Decoder, problem: Problem) -> list[list[Hypothesis]]:
    def most_probable(log_probs: Tensor, sentences: Tensor, length: int) -> Tensor:
        return best_extensions(log_probs, log_probs.new_zeros(len(sentences), 1), 1, decoder.special.end)[2]

    return unroll(decoder, problem, most_probable)
