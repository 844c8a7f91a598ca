"""The one interface through which every model and every ensemble decodes.

A batch has `sentences` sources, and each has `beams` outputs under way. Scores are
natural-log probabilities: higher is better.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from nmt.preparation.vocab import BOS, PAD

FLOATS_PER_REGISTER = 16


class Decoder(Protocol):
    def start(self, source: Tensor) -> Any:
        """Read `source` (sentences, src_len) and return a state with one beam a sentence."""

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        """Feed `tokens` (sentences, beams); return fp32 log-probabilities (sentences, beams, vocab) and a new state.

        The caller may overwrite the log-probabilities. The old state stays valid.
        """

    def reorder(self, state: Any, origins: Tensor, sentences: Tensor | None = None) -> Any:
        """Keep `sentences` (kept,), or all; beam `j` of sentence `i` continues beam `origins[i, j]`."""


@dataclass(frozen=True)
class State:
    shared: list[Tensor]  # each (sentences, ...): one copy serves all of a sentence's beams
    own: Tensor  # (sentences, beams, ...)
    position: int = 0


class Network(nn.Module):
    """A `Decoder` with weights. One embedding serves source, target and output layer."""

    def __init__(self, vocab_size: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.embedding = nn.Parameter(torch.randn(vocab_size, width) * width**-0.5)
        self.output_norm = nn.LayerNorm(width)

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """The output layer's input (batch, tgt_len, width), given each position's `previous` token (batch, tgt_len)."""
        raise NotImplementedError

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor | None:
        """Attention over the source (batch, tgt_len, src_len), if the network has any."""
        raise NotImplementedError

    def start(self, source: Tensor) -> State:
        raise NotImplementedError

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """`step`, up to the output layer's input (sentences, beams, width)."""
        raise NotImplementedError

    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        hidden, state = self.advance(tokens, state)
        return self.log_probabilities(hidden), state

    def reorder(self, state: State, origins: Tensor, sentences: Tensor | None = None) -> State:
        shared = state.shared
        if sentences is None:
            sentences = torch.arange(len(origins), device=origins.device)
        else:
            shared = [tensor.index_select(0, sentences) for tensor in shared]
        return State(shared, state.own[sentences[:, None], origins], state.position)

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        return nn.functional.linear(hidden, self.embedding).log_softmax(-1, dtype=torch.float32)

    def embed(self, tokens: Tensor) -> Tensor:
        # Training leaves the table in fp32, where a frequent token's many gradients add up exactly.
        return nn.functional.embedding(tokens, self.embedding).to(self.output_norm.weight.dtype) * self.width**0.5


def shift_right(target: Tensor) -> Tensor:
    """The token before each position of `target` (batch, tgt_len)."""
    return nn.functional.pad(target[:, :-1], (1, 0), value=BOS)


def padding_bias(source: Tensor, dtype: torch.dtype) -> Tensor:
    """What to add to attention scores to hide padding: (batch, 1, src_len)."""
    return torch.zeros_like(source, dtype=dtype).masked_fill_(source == PAD, -torch.inf)[:, None]


def attention_weights(scores: Tensor, bias: Tensor, scale: float = 1.0) -> Tensor:
    """The softmax of `scale` × `scores` + `bias`, both (..., queries, keys).

    A CPU's softmax is several times slower in bf16, or over fewer keys than fill a vector register.
    """
    keys, wide = scores.shape[-1], torch.promote_types(scores.dtype, torch.float32)
    logits = torch.add(bias.to(wide), scores.to(wide), alpha=scale)
    if keys < FLOATS_PER_REGISTER:
        logits = nn.functional.pad(logits, (0, FLOATS_PER_REGISTER - keys), value=-torch.inf)
    return logits.softmax(-1)[..., :keys].to(scores.dtype)
