"""Recurrent encoder-decoders: Elman, GRU or LSTM cells, with or without attention.

The encoder reads the source, and each of its layers hands its last state to the decoder's layer of the same depth.
The decoder reads the target so far. Its outputs ask the attention for a context vector, and both are combined into
the output layer's input (Luong et al. 2015).

Every layer runs over a whole sentence in one call, which is much faster than a loop over the positions. So attention
comes after the decoder's recurrence, for all positions at once, and is not fed back into it.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from nmt.models.dropout import Dropout
from nmt.models.interface import follow
from nmt.models.settings import RnnSettings
from nmt.models.tied import TiedNetwork

CELLS: dict[str, type[nn.RNN | nn.GRU | nn.LSTM]] = {"elman": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}


class RecurrentLayer(nn.Module):
    """One layer of the encoder, which reads the source from left to right and, if bidirectional, from right to left.

    Padding must not be read before the words. Packed sequences would see to that, but are slow on a CPU, so the
    leftward cell reads each sentence reversed instead.
    """

    def __init__(self, settings: RnnSettings) -> None:
        super().__init__()
        cell, width = CELLS[settings.cell], settings.width
        size = width // 2 if settings.bidirectional else width
        self.rightward = cell(width, size, batch_first=True)
        self.leftward = cell(width, size, batch_first=True) if settings.bidirectional else None
        self.bridge = nn.Linear(width, width) if settings.bidirectional else None

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the states (batch, src_len, width), and the first state (batch, width) of the decoder's layer."""
        rows = torch.arange(len(inputs), device=inputs.device)
        rightward, _ = self.rightward(inputs)
        last = rightward[rows, lengths - 1]
        if self.leftward is None or self.bridge is None:
            return rightward, last
        reversed_states, _ = self.leftward(_reverse(inputs, lengths))
        leftward = _reverse(reversed_states, lengths)
        return torch.cat([rightward, leftward], -1), self.bridge(torch.cat([last, leftward[:, 0]], -1)).tanh()


def _reverse(values: Tensor, lengths: Tensor) -> Tensor:
    """Reverses each row of `values` (batch, src_len, size) within its own length; the padding stays on the right."""
    batch, src_len, _ = values.shape
    columns = (lengths[:, None] - 1 - torch.arange(src_len, device=values.device)) % src_len  # (batch, src_len)
    flat_indices = columns + src_len * torch.arange(batch, device=values.device)[:, None]
    return nn.functional.embedding(flat_indices, values.flatten(0, 1))  # a look-up of rows, with a fast gradient


class DotAttention(nn.Module):
    """Scores a source position by the scaled dot product of its key and the query (Luong et al. 2015)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, width, bias=False)

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Scores `queries` (batch, length, width) against `keys` (batch, src_len, width): (batch, length, src_len)."""
        return queries @ keys.mT * keys.shape[-1] ** -0.5


class AdditiveAttention(nn.Module):
    """Scores a source position by a small network, vᵀ tanh(key + W query) (Bahdanau et al. 2015)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, width, bias=False)
        self.query = nn.Linear(width, width)
        self.energy = nn.Parameter(torch.randn(width) * width**-0.5)  # v

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Returns scores, with the shapes of `DotAttention`."""
        return (keys[:, None] + self.query(queries)[:, :, None]).tanh() @ self.energy


class Summary(nn.Module):
    """Sums up a source of any length in two vectors, which the decoder sees at every step.

    The *bag* is the sum of the source's embeddings. The *context* mixes it with the encoder's last state, after
    Cho et al. (2014).
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.context = nn.Linear(2 * width, width)
        self.gate = nn.Linear(width, width)  # decides how much of the bag reaches the output layer

    def forward(self, embedded: Tensor, is_token: Tensor, last: Tensor) -> Tensor:
        """Returns the context and the bag (batch, 2, width). `is_token` (batch, src_len) is False at padding."""
        bag = (embedded * is_token[..., None]).sum(1) * is_token.sum(1, keepdim=True).rsqrt().to(embedded.dtype)
        return torch.stack([self.context(torch.cat([bag, last], -1)), bag], 1)


@dataclass(frozen=True)
class EncodedSource:
    """What attention reads. One copy serves all of a sentence's beams."""

    values: Tensor  # (sentences, src_len, width)
    keys: Tensor  # the same shape
    mask: Tensor  # (sentences, 1, src_len): minus infinity at padding, otherwise 0

    def select(self, sentences: Tensor) -> "EncodedSource":
        return EncodedSource(self.values[sentences], self.keys[sentences], self.mask[sentences])


@dataclass(frozen=True)
class RnnState:
    """What a recurrent network keeps between the steps of a search."""

    recurrent: Tensor  # (sentences, beams, layers, parts, width); an LSTM has two parts, its output and its cell
    source: EncodedSource | None = None  # only with attention
    summary: Tensor | None = None  # (sentences, 2, width), only with `Summary`


class Rnn(TiedNetwork):
    """The encoder and the decoder. The embedding, which is also the output layer, comes from `TiedNetwork`."""

    def __init__(self, settings: RnnSettings, vocab_size: int) -> None:
        super().__init__(vocab_size, settings.width)
        width, cell = settings.width, CELLS[settings.cell]
        self.parts = 2 if settings.cell == "lstm" else 1
        self.dropout = Dropout(settings.dropout)
        self.encoder = nn.ModuleList(RecurrentLayer(settings) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(cell(width, width, batch_first=True) for _ in range(settings.layers))
        combined_vectors = 1  # the decoder's output
        self.attention: DotAttention | AdditiveAttention | None = None
        if settings.attention != "none":
            self.attention = DotAttention(width) if settings.attention == "dot" else AdditiveAttention(width)
            self.memory_norm = nn.LayerNorm(width)  # of the encoder's output
            combined_vectors += 1
        self.summary: Summary | None = None
        if settings.summary:
            self.summary = Summary(width)
            combined_vectors += 1
        self.combine = nn.Linear(combined_vectors * width, width)
        self.readout = cell(width, width, batch_first=True) if settings.readout else None

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """Runs over a whole target, as training does: from `previous` (batch, tgt_len) to (batch, tgt_len, width)."""
        hidden, _, _ = self._decode(previous, self.start(source))
        return hidden

    def start(self, source: Tensor) -> RnnState:
        """Runs the encoder over `source` (sentences, src_len), and returns the decoder's first state."""
        is_token = source != self.special.pad
        lengths = is_token.sum(1)
        states = embedded = self.embed(source)  # (sentences, src_len, width)
        first_states = []  # for each layer of the decoder, (sentences, width)
        for layer in self.encoder:
            states, last = layer(self.dropout(states), lengths)
            first_states.append(last)
        if self.readout:
            first_states.append(torch.zeros_like(last))
        recurrent = torch.stack(first_states, 1)[:, None, :, None].expand(-1, 1, -1, self.parts, -1)
        summary = self.summary(embedded, is_token, last) if self.summary else None
        if self.attention is None:
            return RnnState(recurrent, None, summary)
        # With the embedding added, attention can copy a name straight to the tied output layer.
        values = self.dropout(self.memory_norm(states.add(embedded, alpha=0.5)))
        encoded = EncodedSource(values, self.attention.key(values), self.padding_bias(source, values.dtype))
        return RnnState(recurrent, encoded, summary)

    def advance(self, tokens: Tensor, state: RnnState) -> tuple[Tensor, RnnState]:
        """Takes one step of a search: from `tokens` (sentences, beams) to (sentences, beams, width)."""
        hidden, last_states, _ = self._decode(tokens.reshape(-1, 1), state)
        recurrent = torch.stack([part for layer in last_states for part in layer], 1).view(state.recurrent.shape)
        return hidden.view(*tokens.shape, -1), replace(state, recurrent=recurrent)

    def reorder(self, state: RnnState, origins: Tensor, sentences: Tensor | None = None) -> RnnState:
        recurrent = follow(state.recurrent, origins, sentences)
        if sentences is None:
            return replace(state, recurrent=recurrent)
        source = None if state.source is None else state.source.select(sentences)
        summary = None if state.summary is None else state.summary[sentences]
        return RnnState(recurrent, source, summary)

    def _decode(self, tokens: Tensor, state: RnnState) -> tuple[Tensor, list[Tensor], Tensor | None]:
        """Runs the decoder over `tokens` (rows, length), where there is a row for each beam of each sentence.

        Returns the output layer's input (rows, length, width), each recurrent layer's last state (parts, rows, width),
        and the attention weights (sentences, beams × length, src_len), if any.
        """
        first_states = state.recurrent.flatten(0, 1).permute(1, 2, 0, 3).contiguous()  # (layers, parts, rows, width)
        last_states = []
        contexts = []  # what the decoder learns of the source at each position, each (rows, length, width)

        outputs = self.embed(tokens)
        if state.summary is not None:
            beams = state.recurrent.shape[1]
            context, bag = state.summary.repeat_interleave(beams, 0).split(1, 1)  # each (rows, 1, width)
            outputs = outputs + context
            contexts.append(context.expand_as(outputs))
        for index, layer in enumerate(self.decoder):
            outputs, last = self._run_layer(layer, outputs, first_states[index])
            last_states.append(last)

        weights = None
        if self.attention and state.source:
            # A sentence's beams share its source, so they attend as if they were further positions of one row.
            queries = outputs.view(len(state.source.keys), -1, self.width)
            weights = (self.attention(queries, state.source.keys) + state.source.mask).softmax(-1)
            contexts.append((weights @ state.source.values).view_as(outputs))

        hidden = self.combine(torch.cat([outputs, *contexts], -1))
        if self.readout:
            remembered, last = self._run_layer(self.readout, hidden, first_states[-1])
            last_states.append(last)
            hidden = hidden + remembered
        else:
            hidden = hidden.tanh()
        if self.summary:  # through the tied output layer, the bag favours the source's own tokens
            hidden = hidden + 0.5 * self.summary.gate(outputs).sigmoid() * bag
        return self.dropout(self.output_norm(hidden)), last_states, weights

    def _run_layer(self, layer: nn.Module, inputs: Tensor, first_state: Tensor) -> tuple[Tensor, Tensor]:
        """Returns a recurrent layer's outputs (rows, length, width) and its last state (parts, rows, width)."""
        if isinstance(layer, nn.LSTM):  # it takes and gives its two parts as a tuple
            outputs, parts = layer(self.dropout(inputs), first_state.split(1))
            return outputs.contiguous(), torch.cat(parts)
        outputs, last_state = layer(self.dropout(inputs), first_state)
        return outputs.contiguous(), last_state

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor | None:
        _, _, weights = self._decode(previous, self.start(source))
        return weights

    @torch.no_grad()
    def prepare_to_learn(self) -> None:
        """Passes what attention finds straight to the tied output layer, so that copying pays from the first update."""
        if self.attention:
            self.combine.weight[:, -self.width :] = torch.eye(self.width)
