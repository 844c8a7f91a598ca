"""Forced decoding: what a decoder thinks of given translations."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from nmt.models.interface import Decoder, shift_right
from nmt.models.padding import by_length, pad

Rows = Sequence[Sequence[int]]
KEPT = 0.85  # finished rows leave a batch once fewer than this share are open


@torch.no_grad()
def forced_steps(decoder: Decoder, source: Tensor, target: Tensor) -> Iterator[Tensor]:
    """Log-probabilities (batch, vocab) at each position of `target` (batch, tgt_len)."""
    state = decoder.start(source)
    for previous in shift_right(target, decoder.special).split(1, dim=1):
        log_probs, state = decoder.step(previous, state)
        yield log_probs[:, 0]


@torch.no_grad()
def token_log_probabilities(
    decoder: Decoder, sources: Rows, targets: Rows, batch_size: int, device: torch.device
) -> list[list[float]]:
    """For each pair, the log-probability of each target token and then of the end token."""
    results: list[list[float]] = [[] for _ in sources]
    for batch in by_length([max(pair, key=len) for pair in zip(sources, targets, strict=True)], batch_size):
        batch.sort(key=lambda index: -len(targets[index]))  # so that those still open are always the first rows
        source, target = (pad([side[index] for index in batch], decoder.special, device) for side in (sources, targets))
        state, previous = decoder.start(source), shift_right(target, decoder.special)
        scores, rows = torch.zeros(target.shape, device=device), torch.arange(len(batch), device=device)
        for place in range(target.shape[1]):
            if (going := sum(len(targets[index]) >= place for index in batch)) < KEPT * len(rows):
                rows = rows[:going]
                state = decoder.reorder(state, torch.zeros_like(rows)[:, None], rows)
            log_probs, state = decoder.step(previous[rows, place, None], state)
            scores[rows, place] = log_probs[rows, 0, target[rows, place]]
        for index, row in zip(batch, scores.tolist(), strict=True):
            results[index] = row[: len(targets[index]) + 1]
    return results
