"""Recurrent encoder-decoders: Elman, GRU or LSTM cells, with or without attention.

Every layer runs over a whole sentence in one kernel call. So attention is applied after
the decoder's recurrence, to all steps at once, and is not fed back into it.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from nmt.models.attention import attention_weights
from nmt.models.dropout import Dropout
from nmt.models.interface import follow
from nmt.models.settings import RnnSettings
from nmt.models.tied import TiedNetwork

CELLS: dict[str, type[nn.RNN | nn.GRU | nn.LSTM]] = {"elman": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}


class RecurrentLayer(nn.Module):
    """Packed sequences lose the fused CPU kernel, so the backward direction reads mirrored rows instead."""

    def __init__(self, settings: RnnSettings) -> None:
        super().__init__()
        cell, width = CELLS[settings.cell], settings.width
        size = width // 2 if settings.bidirectional else width
        self.rightward = cell(width, size, batch_first=True)
        self.leftward = cell(width, size, batch_first=True) if settings.bidirectional else None
        self.bridge = nn.Linear(width, width) if settings.bidirectional else None

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """States (batch, src_len, width) and the decoder layer's first state (batch, width)."""
        rows = torch.arange(len(inputs), device=inputs.device)
        rightward = self.rightward(inputs)[0]
        last = rightward[rows, lengths - 1]
        if self.leftward is None or self.bridge is None:
            return rightward, last
        leftward = _mirror(self.leftward(_mirror(inputs, lengths))[0], lengths)
        return torch.cat([rightward, leftward], -1), self.bridge(torch.cat([last, leftward[:, 0]], -1)).tanh()


def _mirror(values: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each row of (batch, src_len, dim) within its own length; padding stays on the right."""
    batch, src_len, _ = values.shape
    columns = (lengths[:, None] - 1 - torch.arange(src_len, device=values.device)) % src_len
    flat = columns + src_len * torch.arange(batch, device=values.device)[:, None]
    return nn.functional.embedding(flat, values.flatten(0, 1))


class DotAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, width, bias=False)

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Scores (batch, queries, src_len)."""
        return queries @ keys.mT * keys.shape[-1] ** -0.5


class AdditiveAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, width, bias=False)
        self.query = nn.Linear(width, width)
        self.energy = nn.Parameter(torch.randn(width) * width**-0.5)

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Scores (batch, queries, src_len)."""
        return (keys[:, None] + self.query(queries)[:, :, None]).tanh() @ self.energy


class Summary(nn.Module):
    """A source of any length in two vectors: the encoder's last state (Cho et al. 2014), and the bag of its tokens."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.context, self.gate = nn.Linear(2 * width, width), nn.Linear(width, width)

    def forward(self, embedded: Tensor, real: Tensor, last: Tensor) -> Tensor:
        """The context and the bag (batch, 2, width), from `embedded` (batch, src_len, width)."""
        bag = (embedded * real[..., None]).sum(1) * real.sum(1, keepdim=True).rsqrt().to(embedded.dtype)
        return torch.stack([self.context(torch.cat([bag, last], -1)), bag], 1)


@dataclass(frozen=True)
class Source:
    """What attention reads. One copy serves all of a sentence's beams."""

    memory: Tensor  # (sentences, src_len, width)
    keys: Tensor  # the same shape
    bias: Tensor  # (sentences, 1, src_len)

    def keep(self, sentences: Tensor) -> "Source":
        return Source(self.memory[sentences], self.keys[sentences], self.bias[sentences])


@dataclass(frozen=True)
class RnnState:
    own: Tensor  # (sentences, beams, layers, parts, width); an LSTM has two parts, its output and its cell
    source: Source | None = None
    summary: Tensor | None = None  # (sentences, 2, width)


class Rnn(TiedNetwork):
    def __init__(self, settings: RnnSettings, vocab_size: int) -> None:
        super().__init__(vocab_size, settings.width)
        width, cell = settings.width, CELLS[settings.cell]
        self.parts = 2 if settings.cell == "lstm" else 1
        self.dropout = Dropout(settings.dropout)
        self.encoder = nn.ModuleList(RecurrentLayer(settings) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(cell(width, width, batch_first=True) for _ in range(settings.layers))
        self.attention: DotAttention | AdditiveAttention | None = None
        if settings.attention != "none":
            self.attention = DotAttention(width) if settings.attention == "dot" else AdditiveAttention(width)
            self.memory_norm = nn.LayerNorm(width)
        self.summary = Summary(width) if settings.summary else None
        self.combine = nn.Linear(width * (1 + bool(self.attention) + settings.summary), width)
        self.readout = cell(width, width, batch_first=True) if settings.readout else None

    @torch.no_grad()
    def prepare_to_learn(self) -> None:
        """What attention finds goes straight to the tied output layer, so copying pays from the first update."""
        if self.attention:
            self.combine.weight[:, -self.width :] = torch.eye(self.width)

    def start(self, source: Tensor) -> RnnState:
        lengths = (real := source != self.special.pad).sum(1)
        states = embedded = self.embed(source)
        firsts = []
        for layer in self.encoder:
            states, first = layer(self.dropout(states), lengths)
            firsts.append(first)
        if self.readout:
            firsts.append(torch.zeros_like(first))
        own = torch.stack(firsts, 1)[:, None, :, None].expand(-1, 1, -1, self.parts, -1)
        summary = self.summary(embedded, real, first) if self.summary else None
        if self.attention is None:
            return RnnState(own, None, summary)
        # With the embedding added, attention can copy a name straight to the tied output layer.
        memory = self.dropout(self.memory_norm(states.add(embedded, alpha=0.5)))
        return RnnState(
            own, Source(memory, self.attention.key(memory), self.padding_bias(source, memory.dtype)), summary
        )

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self._decode(previous, self.start(source))[0]

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor | None:
        return self._decode(previous, self.start(source))[2]

    def advance(self, tokens: Tensor, state: RnnState) -> tuple[Tensor, RnnState]:
        hidden, finals, _ = self._decode(tokens.reshape(-1, 1), state)
        own = torch.stack(finals, 1).view(state.own.shape)
        return hidden.view(*tokens.shape, -1), replace(state, own=own)

    def reorder(self, state: RnnState, origins: Tensor, sentences: Tensor | None = None) -> RnnState:
        own = follow(state.own, origins, sentences)
        if sentences is None:
            return replace(state, own=own)
        summary = None if state.summary is None else state.summary[sentences]
        return RnnState(own, state.source and state.source.keep(sentences), summary)

    def _decode(self, tokens: Tensor, state: RnnState) -> tuple[Tensor, list[Tensor], Tensor | None]:
        """Run over `tokens` (sentences × beams, steps).

        Returns the output layer's input, the last value (rows, width) of each part of each layer, and the attention.
        """
        firsts = iter(state.own.flatten(0, 1).permute(1, 2, 0, 3).contiguous())  # each (parts, rows, width)
        finals: list[Tensor] = []

        def recur(layer: nn.Module, inputs: Tensor) -> Tensor:
            first = next(firsts)
            outputs, final = layer(self.dropout(inputs), first.split(1) if self.parts == 2 else first)
            finals.extend(torch.cat(final) if self.parts == 2 else final)
            return outputs.contiguous()

        outputs, weights, read = self.embed(tokens), None, []
        if state.summary is not None:
            context, bag = state.summary.repeat_interleave(state.own.shape[1], 0).split(1, 1)
            outputs = outputs + context
            read.append(context.expand_as(outputs))
        for layer in self.decoder:
            outputs = recur(layer, outputs)
        if self.attention and (source := state.source):
            scores = self.attention(outputs.view(len(source.keys), -1, self.width), source.keys)
            weights = attention_weights(scores, source.bias)
            read.append((weights @ source.memory).view(outputs.shape))
        hidden = self.combine(torch.cat([outputs, *read], -1))
        hidden = hidden + recur(self.readout, hidden) if self.readout else hidden.tanh()
        if self.summary:  # through the tied output layer, the bag favours the source's own tokens
            hidden = hidden.addcmul(self.summary.gate(outputs).sigmoid(), bag, value=0.5)
        return self.dropout(self.output_norm(hidden)), finals, weights
