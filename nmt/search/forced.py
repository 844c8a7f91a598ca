"""Forced decoding: what a decoder thinks of given translations."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from nmt.models.interface import Decoder, shift_right
from nmt.models.padding import by_length, pad

Rows = Sequence[Sequence[int]]


@torch.no_grad()
def forced_steps(decoder: Decoder, source: Tensor, target: Tensor) -> Iterator[Tensor]:
    """Log-probabilities (batch, vocab) at each position of `target` (batch, tgt_len)."""
    state = decoder.start(source)
    for previous in shift_right(target, decoder.special).split(1, dim=1):
        log_probs, state = decoder.step(previous, state)
        yield log_probs[:, 0]


def token_log_probabilities(
    decoder: Decoder, sources: Rows, targets: Rows, batch_size: int, device: torch.device
) -> list[list[float]]:
    """For each pair, the log-probability of each target token and then of the end token."""
    results: list[list[float]] = [[] for _ in sources]
    for batch in by_length([max(pair, key=len) for pair in zip(sources, targets, strict=True)], batch_size):
        source, target = (pad([side[index] for index in batch], decoder.special, device) for side in (sources, targets))
        steps = zip(forced_steps(decoder, source, target), target.split(1, dim=1), strict=True)
        scores = torch.cat([log_probs.gather(1, tokens) for log_probs, tokens in steps], 1)
        for index, row in zip(batch, scores.tolist(), strict=True):
            results[index] = row[: len(targets[index]) + 1]
    return results
