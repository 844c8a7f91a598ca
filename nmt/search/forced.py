"""Forced decoding feeds given translations to a decoder, to learn how probable it finds each of their tokens."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from nmt.models.interface import Decoder, shift_right
from nmt.models.padding import by_length, pad
from nmt.models.threads import Threads

Rows = Sequence[Sequence[int]]  # sentences as token ids, without the end token
# Dropping rows copies the decoder's state, so finished rows leave a batch only once fewer than this share are open.
LEAST_OPEN_SHARE = 0.85


@torch.no_grad()
def forced_steps(decoder: Decoder, source: Tensor, target: Tensor) -> Iterator[Tensor]:
    """Yields the log-probabilities (batch, vocab) at each position of `target` (batch, tgt_len)."""
    state = decoder.start(source)
    for previous in shift_right(target, decoder.special).split(1, dim=1):
        log_probs, state = decoder.step(previous, state)
        yield log_probs[:, 0]


def token_log_probabilities(
    decoder: Decoder, sources: Rows, targets: Rows, batch_size: int, device: torch.device
) -> list[list[float]]:
    """Returns, for each pair, the log-probability of each target token and then of the end token."""
    longer_sides = [max(pair, key=len) for pair in zip(sources, targets, strict=True)]
    batches = [sorted(batch, key=lambda index: -len(targets[index])) for batch in by_length(longer_sides, batch_size)]

    def score(batch: list[int]) -> Tensor:
        return _score_batch(decoder, [sources[index] for index in batch], [targets[index] for index in batch], device)

    results: list[list[float]] = [[] for _ in sources]
    with Threads(device) as threads:
        for batch, scores in zip(batches, threads.map(score, batches), strict=True):
            for index, row in zip(batch, scores.tolist(), strict=True):
                results[index] = row[: len(targets[index]) + 1]
    return results


@torch.no_grad()
def _score_batch(decoder: Decoder, sources: Rows, targets: Rows, device: torch.device) -> Tensor:
    """Returns the log-probability (batch, tgt_len) of each target token.

    The longest targets must come first, so that the rows that are still open are always the first ones.
    """
    target = pad(targets, decoder.special, device)  # (batch, tgt_len)
    previous = shift_right(target, decoder.special)
    scores = torch.zeros(target.shape, device=device)
    state = decoder.start(pad(sources, decoder.special, device))
    rows = torch.arange(len(targets), device=device)  # those that the decoder still runs on
    for position in range(target.shape[1]):
        open_count = sum(len(tokens) >= position for tokens in targets)
        if open_count < LEAST_OPEN_SHARE * len(rows):
            rows = rows[:open_count]
            state = decoder.reorder(state, torch.zeros_like(rows)[:, None], rows)
        log_probs, state = decoder.step(previous[rows, position, None], state)  # (rows, 1, vocab)
        scores[rows, position] = log_probs[rows, 0, target[rows, position]]
    return scores
