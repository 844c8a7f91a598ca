"""What architectures share: one embedding for source, target and output layer."""

from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from nmt.data.preparation.vocab import Vocabulary
from nmt.models.interface import Network, follow


class TiedNetwork(Network):
    """A subclass is built from `(settings, vocab_size)` and needs only `forward`.

    Search then repeats the full pass at each step. Its own `start`, `advance` and `reorder` make that much faster.
    """

    special = Vocabulary.special

    def __init__(self, vocab_size: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.embedding = nn.Parameter(torch.randn(vocab_size, width) * width**-0.5)
        self.output_norm = nn.LayerNorm(width)

    def forward_in(self, dtype: torch.dtype, source: Tensor, previous: Tensor) -> Tensor:
        """Unlike autocast, this keeps every activation in `dtype`. The casts are in the graph."""
        if dtype == torch.float32:
            return self(source, previous)
        cast = {
            name: each.to(dtype)
            for prefix, module in self.named_modules()  # one by one, as two modules may share a weight
            for name, each in chain(module.named_parameters(prefix, False), module.named_buffers(prefix, False))
            if each.is_floating_point() and name != "embedding"
        }
        return torch.func.functional_call(self, cast, (source, previous), tie_weights=False)

    def start(self, source: Tensor) -> Any:
        return source[:, None], source.new_empty(len(source), 1, 0)

    def advance(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        source, previous = state[0], torch.cat([state[1], tokens[..., None]], -1)
        hidden = self(source.flatten(0, 1), previous.flatten(0, 1))[:, -1]
        return hidden.unflatten(0, tokens.shape), (source, previous)

    def reorder(self, state: Any, origins: Tensor, sentences: Tensor | None = None) -> Any:
        """For a tuple of tensors, each (sentences, beams, ...)."""
        return tuple(follow(part, origins, sentences) for part in state)

    def output_layer(self) -> tuple[Tensor, None]:
        return self.embedding, None

    def embed(self, tokens: Tensor) -> Tensor:
        # Training leaves the table in fp32, where a frequent token's many gradients add up exactly.
        return nn.functional.embedding(tokens, self.embedding).to(self.output_norm.weight.dtype) * self.width**0.5

    def padding_bias(self, source: Tensor, dtype: torch.dtype) -> Tensor:
        """What to add to attention scores to hide padding: (batch, 1, src_len)."""
        return torch.zeros_like(source, dtype=dtype).masked_fill_(source == self.special.pad, -torch.inf)[:, None]
