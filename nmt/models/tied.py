"""What our own architectures share: one embedding for source, target and output layer."""

import torch
from torch import Tensor, nn

from nmt.models.interface import Network
from nmt.preparation.vocab import Vocabulary


class TiedNetwork(Network):
    special = Vocabulary.special
    trains_in_threads = True

    def __init__(self, vocab_size: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.embedding = nn.Parameter(torch.randn(vocab_size, width) * width**-0.5)
        self.output_norm = nn.LayerNorm(width)

    def forward_in(self, dtype: torch.dtype, source: Tensor, previous: Tensor) -> Tensor:
        """Unlike autocast, this keeps every activation in `dtype`. The casts are in the graph."""
        if dtype == torch.float32:
            return self(source, previous)
        cast = {name: weight.to(dtype) for name, weight in self.named_parameters() if name != "embedding"}
        return torch.func.functional_call(self, cast, (source, previous), tie_weights=False)

    def output_layer(self) -> tuple[Tensor, None]:
        return self.embedding, None

    def embed(self, tokens: Tensor) -> Tensor:
        # Training leaves the table in fp32, where a frequent token's many gradients add up exactly.
        return nn.functional.embedding(tokens, self.embedding).to(self.output_norm.weight.dtype) * self.width**0.5

    def padding_bias(self, source: Tensor, dtype: torch.dtype) -> Tensor:
        """What to add to attention scores to hide padding: (batch, 1, src_len)."""
        return torch.zeros_like(source, dtype=dtype).masked_fill_(source == self.special.pad, -torch.inf)[:, None]
