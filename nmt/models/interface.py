"""The two interfaces of a model: `Decoder`, which is all that a search sees, and `Network`, which can also be trained.

In a search, a batch has `sentences` sources, and each has `beams` outputs under way. A source is its tokens, the end
token, then padding. Scores are natural-log probabilities: higher is better.
"""

from typing import Any, Protocol

import torch
from torch import Tensor, nn

from nmt.data.preparation.tokenizer import SpecialTokens
from nmt.models.fast_linear import linear

Weights = dict[str, Tensor]


class Decoder(Protocol):
    """Gives a search the probabilities of the next token. Every model and every ensemble implements it.

    Despite its name, this is the whole model, and not its second half: `start` runs the encoder. The name comes from
    *decoding*, which is another word for search.
    """

    special: SpecialTokens

    def start(self, source: Tensor) -> Any:
        """Reads `source` (sentences, src_len), and returns a state with one beam for each sentence."""

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        """Reads `tokens` (sentences, beams), and returns fp32 log-probabilities (sentences, beams, vocab) and a state.

        The caller may overwrite the log-probabilities. The old state stays valid.
        """

    def reorder(self, state: Any, origins: Tensor, sentences: Tensor | None = None) -> Any:
        """Returns the state of the kept `sentences` (kept,), or of all, with their beams chosen anew.

        Beam `j` of kept sentence `i` continues that sentence's old beam `origins[i, j]`.
        """


class Network(nn.Module):
    """A `Decoder` with weights. Training calls `forward` on whole targets, and a search calls `start` and `step`.

    Several threads may search with one network at once, so all that a search changes is in its state.
    """

    special: SpecialTokens

    # What an architecture defines

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """Returns the output layer's input (batch, tgt_len, width) for all positions of a target at once.

        `source` is (batch, src_len), and `previous` (batch, tgt_len) holds the token before each position.
        """
        raise NotImplementedError("the network has no method forward")

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        """Returns the output layer's weight (vocab, width) and, if it has one, its bias (vocab,)."""
        raise NotImplementedError

    def start(self, source: Tensor) -> Any:
        """Does what `Decoder.start` describes."""
        raise NotImplementedError

    def advance(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        """Does what `Decoder.step` describes, but returns the output layer's input (sentences, beams, width)."""
        raise NotImplementedError

    def reorder(self, state: Any, origins: Tensor, sentences: Tensor | None = None) -> Any:
        """Does what `Decoder.reorder` describes."""
        raise NotImplementedError

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor | None:
        """Returns the attention over the source (batch, tgt_len, src_len), if the network has any."""
        return None

    def prepare_to_learn(self) -> None:
        """May change the random weights that a new model starts from. `nmt check` tries the network without this."""

    # What follows from those

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        hidden, state = self.advance(tokens, state)
        return self.log_probabilities(hidden), state

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        """Applies the output layer and the softmax: from (..., width) to fp32 log-probabilities (..., vocab)."""
        logits = linear(hidden, *self.output_layer()).float()
        if logits.requires_grad:
            return logits.log_softmax(-1)
        return torch.log_softmax(logits, -1, out=logits)  # in place, as this is by far a search's largest tensor

    def forward_in(self, dtype: torch.dtype, source: Tensor, previous: Tensor) -> Tensor:
        """Runs `forward` in mixed precision: it computes in `dtype`, while weights and gradients stay in fp32."""
        with torch.autocast(source.device.type, dtype, enabled=dtype != torch.float32):
            return self(source, previous).to(dtype)

    @property
    def device(self) -> torch.device:
        return self.output_layer()[0].device

    def trainable(self) -> dict[str, nn.Parameter]:
        """Returns the weights that are not frozen, by name."""
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def stored(self) -> Weights:
        """Returns all that must be saved to get the network back, including buffers and frozen weights."""
        return self.state_dict()

    def copy_weights(self) -> Weights:
        """Returns a copy of `stored` on the CPU, which further training leaves alone."""
        return {name: weight.detach().to("cpu", copy=True).contiguous() for name, weight in self.stored().items()}

    @torch.no_grad()
    def set_weights(self, weights: Weights) -> None:
        """Overwrites the network's weights with those that `copy_weights` gave."""
        for name, weight in self.stored().items():
            weight.copy_(weights[name])

    @torch.no_grad()
    def uses_global_generator(self) -> bool:
        """Tells whether training takes noise from torch's global generator, as `nn.Dropout` and `torch.rand` do.

        Such a network must train in one thread, as several would draw in an order that differs from run to run.
        `nmt.models.dropout.Dropout` has a generator for each thread.
        """
        tokens = torch.full((2, 8), self.special.end, device=self.device)
        before = torch.get_rng_state()
        self.train()(tokens, tokens)
        return not before.equal(torch.get_rng_state())


def shift_right(target: Tensor, special: SpecialTokens) -> Tensor:
    """Returns the decoder's input for `target` (batch, tgt_len): the start token, then all tokens but the last."""
    return nn.functional.pad(target[:, :-1], (1, 0), value=special.start)


def follow(values: Tensor, origins: Tensor, sentences: Tensor | None) -> Tensor:
    """Reorders a tensor (sentences, beams, ...) as `Decoder.reorder` describes: each beam gets its origin's values."""
    rows = torch.arange(len(origins), device=origins.device) if sentences is None else sentences
    return values[rows[:, None], origins]
