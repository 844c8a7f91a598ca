"""Recurrent encoder-decoders: Elman, GRU or LSTM cells, with or without attention.

The encoder reads the source, and each of its layers gives the decoder's layer of the same depth its first state. That
is the layer's last output h, or if bidirectional, a mix of both directions' last outputs. An LSTM's cell state c is not
handed over: the decoder's c starts equal to its h.

The decoder then takes three steps (Luong et al. 2015), which `Rnn._decode` follows:

    outputs = decoder(embed(target so far))
    context = softmax(score(outputs, source)) @ source   # attention
    hidden = tanh(combine([outputs; context]))           # the output layer's input

Here `source` is more than the encoder's output: it is LayerNorm(encoder's output + 0.5 × source embeddings). With the
embeddings in it, attention can copy a name straight to the tied output layer.

Two options add to this, and each recurrent model of the default params.yaml uses one. The one with attention has
`readout`, which puts a recurrent layer in the place of the tanh. Those without have `summary`: see rnn_summary.py.

Every layer runs over a whole sentence in one call, which is much faster than a loop over the positions. So attention
comes after the decoder's recurrence, for all positions at once, and is not fed back into it.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from nmt.models.dropout import Dropout
from nmt.models.fast_linear import Linear
from nmt.models.interface import follow
from nmt.models.rnn_summary import BeamSummary, Summary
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
        self.bridge = Linear(width, width) if settings.bidirectional else None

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
    """Scores a source position by query · key / √width, where the key is a linear map of the encoder's output.

    This is the "general" score of Luong et al. (2015), with the scaling of Vaswani et al. (2017).
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.key = Linear(width, width, bias=False)

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Scores `queries` (batch, length, width) against `keys` (batch, src_len, width): (batch, length, src_len)."""
        return queries @ keys.mT * keys.shape[-1] ** -0.5


class AdditiveAttention(nn.Module):
    """Scores a source position by a small network, vᵀ tanh(key + W query) (Bahdanau et al. 2015)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.key = Linear(width, width, bias=False)
        self.query = Linear(width, width)
        self.energy = nn.Parameter(torch.randn(width) * width**-0.5)  # v

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Returns scores, with the shapes of `DotAttention`."""
        return (keys[:, None] + self.query(queries)[:, :, None]).tanh() @ self.energy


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
            self.memory_norm = nn.LayerNorm(width)  # of the encoder's output; unrelated to the translation memory
            combined_vectors += 1
        self.summary: Summary | None = None
        if settings.summary:
            self.summary = Summary(width)
            combined_vectors += 1
        self.combine = Linear(combined_vectors * width, width)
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
        stacked = torch.stack(first_states, 1)  # (sentences, layers, width)
        # There is one beam so far, and an LSTM's two parts start equal: (sentences, 1, layers, parts, width).
        recurrent = stacked[:, None, :, None].expand(-1, 1, -1, self.parts, -1)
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
        summary = None if state.summary is None else BeamSummary.of(state.summary, beams=state.recurrent.shape[1])

        outputs, last_states = self._read_target(tokens, first_states, summary)
        context, weights = self._attend(outputs, state.source)
        hidden, readout_states = self._combine(outputs, context, first_states, summary)
        return self.dropout(self.output_norm(hidden)), last_states + readout_states, weights

    def _read_target(
        self, tokens: Tensor, first_states: Tensor, summary: BeamSummary | None
    ) -> tuple[Tensor, list[Tensor]]:
        """Step 1: returns the top recurrent layer's outputs (rows, length, width), and each layer's last state."""
        outputs = self.embed(tokens)
        if summary:
            outputs = outputs + summary.gist
        last_states = []
        for index, layer in enumerate(self.decoder):
            outputs, last = self._run_layer(layer, outputs, first_states[index])
            last_states.append(last)
        return outputs, last_states

    def _attend(self, outputs: Tensor, source: EncodedSource | None) -> tuple[Tensor, Tensor] | tuple[None, None]:
        """Step 2: returns the context (rows, length, width), a weighted mean of the source, and its weights."""
        if self.attention is None or source is None:
            return None, None
        # A sentence's beams share its source, so they attend as if they were further positions of one row.
        queries = outputs.view(len(source.keys), -1, self.width)  # (sentences, beams × length, width)
        weights = (self.attention(queries, source.keys) + source.mask).softmax(-1)
        return (weights @ source.values).view_as(outputs), weights

    def _combine(
        self, outputs: Tensor, context: Tensor | None, first_states: Tensor, summary: BeamSummary | None
    ) -> tuple[Tensor, list[Tensor]]:
        """Step 3: returns one vector for each position (rows, length, width), and the readout's last state, if any."""
        gist = summary.gist.expand_as(outputs) if summary else None
        hidden = self.combine(torch.cat([vector for vector in (outputs, gist, context) if vector is not None], -1))
        if self.readout is None:
            hidden, readout_states = hidden.tanh(), []
        else:
            remembered, last = self._run_layer(self.readout, hidden, first_states[-1])
            hidden, readout_states = hidden + remembered, [last]
        if self.summary and summary:
            hidden = hidden + self.summary.gated_bag(outputs, summary.bag)
        return hidden, readout_states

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
