"""The one interface through which every model and every ensemble decodes, and the one through which a model learns.

A batch has `sentences` sources, and each has `beams` outputs under way. Scores are
natural-log probabilities: higher is better.
"""

from typing import Any, Protocol

import torch
from torch import Tensor, nn

from nmt.data.preparation.tokenizer import SpecialTokens
from nmt.models.products import linear

Weights = dict[str, Tensor]


class Decoder(Protocol):
    special: SpecialTokens

    def start(self, source: Tensor) -> Any:
        """Read `source` (sentences, src_len) and return a state with one beam a sentence."""

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        """Feed `tokens` (sentences, beams); return fp32 log-probabilities (sentences, beams, vocab) and a new state.

        The caller may overwrite the log-probabilities. The old state stays valid.
        """

    def reorder(self, state: Any, origins: Tensor, sentences: Tensor | None = None) -> Any:
        """Keep `sentences` (kept,), or all; beam `j` of sentence `i` continues beam `origins[i, j]`."""


class Network(nn.Module):
    """A `Decoder` with weights. A source is its tokens, the end token, then padding.

    Several threads may decode with one network at once, so all that a search changes is in its state.
    """

    special: SpecialTokens

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """The output layer's input (batch, tgt_len, width), given each position's `previous` token (batch, tgt_len)."""
        raise NotImplementedError("the network has no method forward")

    def forward_in(self, dtype: torch.dtype, source: Tensor, previous: Tensor) -> Tensor:
        """`forward` for training: computed in `dtype`, while the weights and their gradients stay in fp32."""
        with torch.autocast(source.device.type, dtype, enabled=dtype != torch.float32):
            return self(source, previous).to(dtype)

    def prepare_to_learn(self) -> None:
        """Change the random weights that a new model starts from. `nmt check` tries the network without this."""

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        """Its weight (vocab, width) and, if it has one, its bias (vocab,)."""
        raise NotImplementedError

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor | None:
        """Attention over the source (batch, tgt_len, src_len), if the network has any."""
        return None

    def start(self, source: Tensor) -> Any:
        raise NotImplementedError

    def advance(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        """`step`, up to the output layer's input (sentences, beams, width)."""
        raise NotImplementedError

    def reorder(self, state: Any, origins: Tensor, sentences: Tensor | None = None) -> Any:
        raise NotImplementedError

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        hidden, state = self.advance(tokens, state)
        return self.log_probabilities(hidden), state

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        logits = linear(hidden, *self.output_layer()).float()
        # A search's largest tensor: a second one would cost as much in page faults as the softmax does.
        return torch.log_softmax(logits, -1, out=None if logits.requires_grad else logits)

    @property
    def device(self) -> torch.device:
        return self.output_layer()[0].device

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def stored(self) -> Weights:
        """All that must be saved to get the network back: buffers and frozen weights too."""
        return self.state_dict()

    def copy_weights(self) -> Weights:
        return {name: weight.detach().to("cpu", copy=True).contiguous() for name, weight in self.stored().items()}

    @torch.no_grad()
    def set_weights(self, weights: Weights) -> None:
        for name, weight in self.stored().items():
            weight.copy_(weights[name])

    @torch.no_grad()
    def draws_on_torch(self) -> bool:
        """Whether training takes noise from torch's global generator, as `nn.Dropout` and `torch.rand` do.

        Threads would draw from it in any order. They each have their own for `nmt.models.dropout.Dropout`.
        """
        tokens = torch.full((2, 8), self.special.end, device=self.device)
        before = torch.get_rng_state()
        self.train()(tokens, tokens)
        return not before.equal(torch.get_rng_state())


def shift_right(target: Tensor, special: SpecialTokens) -> Tensor:
    """The token before each position of `target` (batch, tgt_len)."""
    return nn.functional.pad(target[:, :-1], (1, 0), value=special.start)


def follow(values: Tensor, origins: Tensor, sentences: Tensor | None) -> Tensor:
    """What `reorder` does to something that each beam has for itself: (sentences, beams, ...)."""
    rows = torch.arange(len(origins), device=origins.device) if sentences is None else sentences
    return values[rows[:, None], origins]
