"""The base class of our architectures and of the user's: one embedding for source, target and output layer."""

from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from nmt.data.preparation.vocab import Vocabulary
from nmt.models.interface import Network, follow


class TiedNetwork(Network):
    """A network whose output layer is its embedding table (Press and Wolf 2017).

    A subclass is built from `(settings, vocab_size)` and needs only `forward`. A search then repeats the full pass at
    each step. With its own `start`, `advance` and `reorder`, it keeps what earlier steps computed, and is much faster.
    """

    special = Vocabulary.special

    def __init__(self, vocab_size: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.embedding = nn.Parameter(torch.randn(vocab_size, width) * width**-0.5)
        self.output_norm = nn.LayerNorm(width)  # for a subclass to apply last

    def embed(self, tokens: Tensor) -> Tensor:
        """Returns the vectors (..., width) of `tokens` (...), scaled by √width so that their variance is near 1."""
        # Mixed precision leaves the table in fp32, where a frequent token's many gradients add up exactly.
        return nn.functional.embedding(tokens, self.embedding).to(self.output_norm.weight.dtype) * self.width**0.5

    def output_layer(self) -> tuple[Tensor, None]:
        return self.embedding, None

    def padding_bias(self, source: Tensor, dtype: torch.dtype) -> Tensor:
        """Returns the mask (batch, 1, src_len) to add to attention scores: minus infinity at padding, otherwise 0.

        It is called a bias because it is added. It is no weight, and everywhere else it is called a mask.
        """
        return torch.zeros_like(source, dtype=dtype).masked_fill_(source == self.special.pad, -torch.inf)[:, None]

    def start(self, source: Tensor) -> Any:
        """Returns a state of each beam's source (sentences, 1, src_len) and its tokens so far, which are none."""
        return source[:, None], source.new_empty(len(source), 1, 0)

    def advance(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        """Runs `forward` over all tokens so far, and returns its last position."""
        source, earlier = state
        previous = torch.cat([earlier, tokens[..., None]], -1)  # (sentences, beams, length)
        hidden = self(source.flatten(0, 1), previous.flatten(0, 1))[:, -1]
        return hidden.unflatten(0, tokens.shape), (source, previous)

    def reorder(self, state: Any, origins: Tensor, sentences: Tensor | None = None) -> Any:
        """Reorders any state that is a tuple of tensors, each (sentences, beams, ...)."""
        return tuple(follow(part, origins, sentences) for part in state)

    def forward_in(self, dtype: torch.dtype, source: Tensor, previous: Tensor) -> Tensor:
        """Runs `forward` with its weights cast to `dtype`. The gradients flow back through the casts, into fp32.

        Under autocast, some tensors would be in fp32 and some not. This way an architecture meets a single dtype.
        """
        if dtype == torch.float32:
            return self(source, previous)
        cast_weights = {}
        for prefix, module in self.named_modules():  # one by one, as two modules may share a weight
            own = chain(module.named_parameters(prefix, recurse=False), module.named_buffers(prefix, recurse=False))
            for name, weight in own:
                if weight.is_floating_point() and name != "embedding":
                    cast_weights[name] = weight.to(dtype)
        return torch.func.functional_call(self, cast_weights, (source, previous), tie_weights=False)
