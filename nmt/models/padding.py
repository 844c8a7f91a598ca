"""Turning lists of token ids into the padded batches that a network reads."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from nmt.data.preparation.batching import Sentences, cut_into_batches
from nmt.data.preparation.tokenizer import SpecialTokens

TOKENS_PER_ROW = 32  # a batch of longer rows has fewer than `batch_size`, so that its memory stays level


def pad(rows: Sequence[Sequence[int]], special: SpecialTokens, device: torch.device) -> Tensor:
    """Returns a tensor (rows, longest + 1) in which each row is followed by the end token, then padding."""
    return torch.from_numpy(Sentences.from_lists(rows, special).padded(np.arange(len(rows)))).to(device)


def by_length(rows: Sequence[Sequence[int]], batch_size: int) -> Iterator[list[int]]:
    """Yields the indices of `rows` in batches of similar length. Long rows come in smaller batches."""
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
    most_tokens = TOKENS_PER_ROW * batch_size
    bounds = cut_into_batches([len(rows[index]) for index in order], tokens=most_tokens, rows=batch_size)
    for start, end in pairwise(bounds):
        yield order[start:end]
