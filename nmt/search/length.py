"""Length rules: how a log-probability and a length become the score that outputs are ranked by.

A length counts the tokens before the end token. Every rule rises with the log-probability,
which is all that `best_possible` needs to be a sound bound.
"""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from nmt.console.errors import NmtError
from nmt.search.source_batch import SourceBatch


class LengthRule(Protocol):
    def __call__(self, log_probability: Tensor, length: Tensor, source_length: Tensor) -> Tensor:
        """The score; the three arguments broadcast against each other."""


def no_correction(log_probability: Tensor, length: Tensor, source_length: Tensor) -> Tensor:
    return log_probability + torch.zeros_like(length)


@dataclass(frozen=True)
class Normalize:
    """Divide by the number of predicted tokens, the end token included, to the power `alpha`."""

    alpha: float = 1.0

    def __call__(self, log_probability: Tensor, length: Tensor, source_length: Tensor) -> Tensor:
        return log_probability / (length + 1) ** self.alpha


class Prior:
    """Add log P(length | source length): training counts, smoothed towards a Poisson law."""

    SMOOTHING = 10.0  # the Poisson law weighs as much as this many pairs

    def __init__(self, counts: dict[int, dict[int, int]], device: torch.device) -> None:
        cells = [(source, target, pairs) for source, row in counts.items() for target, pairs in row.items()]
        if not cells:
            raise NmtError("length is prior, but the model's lengths.json holds no counts.")
        sources, targets, pairs = torch.tensor(cells).T
        self.ratio = float(targets @ pairs) / max(float(sources @ pairs), 1)
        # The last row and column stay zero, and stand for all longer lengths.
        table = torch.zeros(int(sources.max()) + 2, int(targets.max()) + 2)
        self.counts = table.index_put((sources, targets), pairs.float()).to(device)
        self.totals = self.counts.sum(1)

    def __call__(self, log_probability: Tensor, length: Tensor, source_length: Tensor) -> Tensor:
        mean = self.ratio * source_length.clamp(min=1)
        poisson = length * mean.log() - mean - torch.lgamma(length + 1)
        row, column = source_length.clamp(max=self.counts.shape[0] - 1), length.clamp(max=self.counts.shape[1] - 1)
        smoothed = torch.logaddexp((self.counts[row, column] / self.SMOOTHING).log(), poisson)
        return log_probability + smoothed - (self.totals[row] / self.SMOOTHING).log1p()


def best_possible(
    rule: LengthRule, log_probability: Tensor, length: int, batch: SourceBatch, sentences: Tensor
) -> Tensor:
    """The highest score that an unfinished output of `length` tokens could still reach; all are (n,).

    Its log-probability can only fall, so the bound is the rule's maximum over the lengths left.
    """
    limits = batch.limits[sentences, None]
    lengths = torch.arange(length, max(length, int(limits.max())) + 1, device=limits.device)
    scores = rule(log_probability[:, None], lengths, batch.source_lengths[sentences, None])
    return scores.masked_fill(lengths > limits, -torch.inf).amax(1)
