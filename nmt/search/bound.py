"""The bound that lets beam search and exact search give up an open output without changing their result."""

import torch
from torch import Tensor

from nmt.search.length import LengthRule
from nmt.search.source_batch import SourceBatch


def best_possible_score(rule: LengthRule, totals: Tensor, length: int, batch: SourceBatch, sentences: Tensor) -> Tensor:
    """Returns the highest score (n,) that each open output of `length` tokens could still reach.

    `totals` (n,) are the outputs' log-probabilities, and `sentences` (n,) their indices in the batch. Further tokens
    can only lower a log-probability. So at best it stays as it is, and the output ends at the length, of those that
    the limit leaves, which the rule likes best.
    """
    lengths = torch.arange(length, batch.most_steps + 1, device=batch.device)
    scores = rule(totals[:, None], lengths, batch.source_lengths[sentences, None])  # (n, lengths)
    return torch.where(lengths <= batch.limits[sentences, None], scores, -torch.inf).amax(dim=1)
