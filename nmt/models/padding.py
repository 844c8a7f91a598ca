"""From lists of token ids to the padded batches that a network reads."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from nmt.data.preparation.batching import Sentences, cut_into_batches
from nmt.data.preparation.tokenizer import SpecialTokens


def pad(rows: Sequence[Sequence[int]], special: SpecialTokens, device: torch.device) -> Tensor:
    """(rows, longest + 1): each row with its end token, then padding."""
    return torch.from_numpy(Sentences.from_lists(rows, special).padded(np.arange(len(rows)))).to(device)


def by_length(rows: Sequence[Sequence[int]], batch_size: int) -> Iterator[list[int]]:
    """Indices of `rows` in batches of similar length. Long rows come in smaller batches."""
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
    bounds = cut_into_batches([len(rows[index]) for index in order], tokens=32 * batch_size, rows=batch_size)
    for start, end in pairwise(bounds):
        yield order[start:end]
