"""The option `summary` of a recurrent network, which shows the decoder the source at every step.

With neither attention nor a summary, the decoder sees the source only through its first state, and soon forgets it.
A summary is two vectors:

- The *bag* is the sum of the source's n embeddings, divided by √n so that its size does not grow with the length.
- The *gist* is a linear map of the bag and the encoder's last state, after Cho et al. (2014).

The gist is added to the decoder's inputs, and combined with its outputs. The bag is added just before the output layer.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class BeamSummary(NamedTuple):
    """Holds a source's summary once for each of its beams."""

    gist: Tensor  # (sentences × beams, 1, width)
    bag: Tensor  # the same shape

    @classmethod
    def of(cls, summary: Tensor, beams: int) -> "BeamSummary":
        """Takes apart a `summary` (sentences, 2, width), as `Summary` returns it."""
        return cls(*summary.repeat_interleave(beams, 0).split(1, 1))


class Summary(nn.Module):
    """Sums up a source of any length in its gist and its bag."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.context = nn.Linear(2 * width, width)  # makes the gist; stored models know it by this name
        self.gate = nn.Linear(width, width)  # decides how much of the bag reaches the output layer

    def forward(self, embedded: Tensor, is_token: Tensor, last: Tensor) -> Tensor:
        """Returns the gist and the bag (sentences, 2, width). `is_token` (sentences, src_len) is False at padding."""
        total = (embedded * is_token[..., None]).sum(1)  # (sentences, width)
        bag = total * is_token.sum(1, keepdim=True).rsqrt().to(embedded.dtype)
        gist = self.context(torch.cat([bag, last], -1))
        return torch.stack([gist, bag], 1)

    def gated_bag(self, outputs: Tensor, bag: Tensor) -> Tensor:
        """Returns the share of `bag` that the decoder's `outputs` (rows, length, width) let through, in their shape.

        As the output layer is the embedding table, adding it there favours the source's own tokens.
        """
        return 0.5 * self.gate(outputs).sigmoid() * bag
