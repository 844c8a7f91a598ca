"""A convolutional translator, after Gehring et al. (2017). Copy this file to start an architecture of your own.

The encoder and the decoder are stacks of convolutions, in which each position sees three neighbours of the layer below.
After each of its layers, the decoder attends to the source. Training needs only `forward`. The methods `start`,
`advance` and `reorder` let a search compute just the newest position at each step.

The file's name is its `arch` in params.yaml, and its settings are the keys: `mine: {arch: primer, width: 128}`.
"""

from typing import NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn

from nmt.models.dropout import Dropout
from nmt.models.interface import follow
from nmt.models.positions import sinusoids
from nmt.models.settings import Architecture
from nmt.models.tied import TiedNetwork


class PrimerSettings(Architecture):
    """The keys that a model of this architecture may have in params.yaml."""

    width: int = Field(default=256, gt=0, multiple_of=2)
    layers: int = Field(default=3, gt=0)
    dropout: float = Field(default=0.1, ge=0, lt=1)


class Convolution(nn.Module):
    """A gated convolution over three neighbouring positions."""

    def __init__(self, settings: PrimerSettings) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings.width)
        self.mix = nn.Sequential(nn.Linear(3 * settings.width, 2 * settings.width), nn.GLU(), Dropout(settings.dropout))

    def forward(self, states: Tensor) -> Tensor:
        """Returns a vector for each three neighbours: from (..., length + 2, width) to (..., length, width)."""
        windows = self.norm(states).unfold(-2, 3, 1)  # (..., length, width, 3)
        return self.mix(windows.flatten(-2))


class PrimerState(NamedTuple):
    """What the decoder keeps between the steps of a search."""

    memory: Tensor  # (sentences, 1, src_len, width): the encoded source, which all beams share
    bias: Tensor  # (sentences, 1, 1, src_len): minus infinity at padding
    recent: Tensor  # (sentences, beams, layers, 2, width): each decoder layer's last two inputs
    position: int  # how many target tokens the decoder has read


class Primer(TiedNetwork):
    """The network. `TiedNetwork` adds the embedding, `output_norm` and the output layer."""

    def __init__(self, settings: PrimerSettings, vocab_size: int) -> None:
        super().__init__(vocab_size, settings.width)
        self.encoder = nn.ModuleList(Convolution(settings) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(Convolution(settings) for _ in range(settings.layers))
        self.queries = nn.ModuleList(nn.Linear(self.width, self.width) for _ in range(settings.layers))
        self.out = nn.Linear(self.width, self.width)

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """Runs over a whole target, as training does: from `previous` (batch, tgt_len) to (batch, tgt_len, width)."""
        # Training is like a search with one beam, so an axis for the beams is added and taken off again.
        return self.decode(previous[:, None], self.start(source))[0][:, 0]

    def start(self, source: Tensor) -> PrimerState:
        """Runs the encoder over `source` (sentences, src_len), and returns the decoder's first state."""
        states = self.embed_at(source, 0)  # (sentences, src_len, width)
        real = (source != self.special.pad)[..., None]  # False at padding, which must not reach its neighbours
        for layer in self.encoder:
            states = states + layer(nn.functional.pad(states * real, (0, 0, 1, 1)))  # zeros at both ends
        bias = self.padding_bias(source, states.dtype)
        nothing_yet = states.new_zeros(len(source), 1, len(self.decoder), 2, self.width)
        return PrimerState(states[:, None], bias[:, None], nothing_yet, 0)

    def advance(self, tokens: Tensor, state: PrimerState) -> tuple[Tensor, PrimerState]:
        """Takes one step of a search: from `tokens` (sentences, beams) to (sentences, beams, width)."""
        hidden, state = self.decode(tokens[..., None], state)
        return hidden[:, :, 0], state

    def reorder(self, state: PrimerState, origins: Tensor, sentences: Tensor | None = None) -> PrimerState:
        """Keeps these `sentences`, or all. Beam `j` of sentence `i` continues the old beam `origins[i, j]`."""
        if sentences is not None:
            state = state._replace(memory=state.memory[sentences], bias=state.bias[sentences])
        return state._replace(recent=follow(state.recent, origins, sentences))

    def decode(self, tokens: Tensor, state: PrimerState) -> tuple[Tensor, PrimerState]:
        """Runs the decoder: from `tokens` (sentences, beams, steps) to (sentences, beams, steps, width)."""
        states = self.embed_at(tokens, state.position)
        recent = []
        for layer, query, earlier in zip(self.decoder, self.queries, state.recent.unbind(2), strict=True):
            seen = torch.cat([earlier, states], 2)  # both neighbours are on the left: the future stays hidden
            recent.append(seen[:, :, -2:])
            states = states + layer(seen)
            # Attention, softmax(QKᵀ / √d) V, with the encoded source as both keys and values.
            scores = query(states) @ state.memory.mT * self.width**-0.5 + state.bias
            states = states + scores.softmax(-1) @ state.memory
        state = state._replace(recent=torch.stack(recent, 2), position=state.position + tokens.shape[2])
        return self.output_norm(self.out(states)), state

    def embed_at(self, tokens: Tensor, first: int) -> Tensor:
        """Returns the embeddings of `tokens`, plus the encodings of their positions from `first` on."""
        embedded = self.embed(tokens)
        return embedded + sinusoids(first, tokens.shape[-1], self.width, tokens.device).to(embedded.dtype)
