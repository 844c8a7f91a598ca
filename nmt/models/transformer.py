"""A pre-norm Transformer with sinusoidal positions and no biases in its linear layers."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from nmt.models.dropout import Dropout
from nmt.models.interface import Network, State, attention_weights, padding_bias
from nmt.models.settings import TransformerSettings


def sinusoids(first: int, count: int, width: int, device: torch.device) -> Tensor:
    """Position encodings (count, width): sines in the first half, cosines in the second."""
    rates = 10_000 ** (-torch.arange(0, width, 2, device=device) / width)
    angles = torch.arange(first, first + count, device=device)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], -1)


class Attention(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.norm = nn.LayerNorm(settings.width)
        self.query, self.key, self.value, self.out = (
            nn.Linear(settings.width, settings.width, bias=False) for _ in range(4)
        )

    def project(self, inputs: Tensor) -> list[Tensor]:
        """Keys and values, each (batch, heads, length, width / heads)."""
        return [self._split(self.key(inputs)), self._split(self.value(inputs))]

    def forward(self, inputs: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        """Attend from `inputs` (batch, queries, width); `bias` (batch, queries, keys) is added to the scores."""
        if inputs.is_cpu:  # on sentences this short, the fused CPU kernel is several times slower in bf16
            mixed = self.weights(inputs, keys, bias) @ values
        else:
            mixed = scaled_dot_product_attention(self._split(self.query(inputs)), keys, values, bias[:, None])
        return self.out(mixed.transpose(1, 2).flatten(2))

    def weights(self, inputs: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
        """(batch, heads, queries, keys)."""
        return attention_weights(self._split(self.query(inputs)) @ keys.mT, bias[:, None], keys.shape[-1] ** -0.5)

    def _split(self, values: Tensor) -> Tensor:
        return values.unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()


class FeedForward(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings.width)
        self.up = nn.Linear(settings.width, settings.feedforward, bias=False)
        self.down = nn.Linear(settings.feedforward, settings.width, bias=False)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.down(self.up(self.norm(inputs)).relu())


class EncoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = Attention(settings)
        self.feedforward = FeedForward(settings)
        self.dropout = Dropout(settings.dropout)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        normed = self.attention.norm(states)
        states = self.dropout(self.attention(normed, *self.attention.project(normed), bias), states)
        return self.dropout(self.feedforward(states), states)


class DecoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = Attention(settings)
        self.cross = Attention(settings)
        self.feedforward = FeedForward(settings)
        self.dropout = Dropout(settings.dropout)

    def forward(
        self, states: Tensor, cache: list[Tensor], bias: Tensor, source_bias: Tensor
    ) -> tuple[Tensor, list[Tensor], Tensor]:
        """New states, the grown cache, and the input of the attention over the source.

        `cache` holds the source's keys and values, then those of the earlier target positions.
        """
        normed = self.attention.norm(states)
        seen = self.attention.project(normed)
        if cache[2].numel():
            seen = [torch.cat(parts, 2) for parts in zip(cache[2:], seen, strict=True)]
        states = self.dropout(self.attention(normed, *seen, bias), states)
        asking = self.cross.norm(states)
        states = self.dropout(self.cross(asking, *cache[:2], source_bias), states)
        return self.dropout(self.feedforward(states), states), cache[:2] + seen, asking


class Transformer(Network):
    """While decoding, the keys of all of a sentence's beams pile up in one cache that is never reordered.

    A beam's own state is just a bias that hides the keys of everything but its ancestors.
    """

    def __init__(self, settings: TransformerSettings, vocab_size: int) -> None:
        super().__init__(vocab_size, settings.width)
        self.dropout = Dropout(settings.dropout)
        self.encoder = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.layers))
        self.memory_norm = nn.LayerNorm(settings.width)
        self.decoder = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers or settings.layers))
        # The input token's embedding reaches the tied output layer through the residuals. With
        # all gains at 1, the first updates would be spent on unlearning to repeat that token.
        nn.init.constant_(self.output_norm.weight[::2], -1)

    def start(self, source: Tensor) -> State:
        states = self._embed_at(source, 0, source.shape[1])
        bias = padding_bias(source, states.dtype)
        for layer in self.encoder:
            states = layer(states, bias)
        memory = self.memory_norm(states)
        nothing = memory.new_empty(len(source), 0)
        caches = [part for cross in self._cross_attentions() for part in (*cross.project(memory), nothing, nothing)]
        return State([bias, *caches], bias[:, :, :0])

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self._teach(source, previous)[0]

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor:
        _, shared, asking = self._teach(source, previous)
        return self._cross_attentions()[-1].weights(asking, shared[-4], shared[0]).mean(1)

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        sentences, beams = tokens.shape
        itself = state.own.new_full((beams, beams), -torch.inf).fill_diagonal_(0)
        bias = torch.cat([state.own, itself.expand(sentences, -1, -1)], -1)
        hidden, shared, _ = self._decode(self._embed_at(tokens, state.position, 1), state.shared, bias)
        return hidden, State(shared, bias, state.position + 1)

    def _cross_attentions(self) -> list[Attention]:
        return [cast(DecoderLayer, layer).cross for layer in self.decoder]

    def _teach(self, source: Tensor, previous: Tensor) -> tuple[Tensor, list[Tensor], Tensor]:
        tgt_len = previous.shape[1]
        states = self._embed_at(previous, 0, tgt_len)
        causal = states.new_full((1, tgt_len, tgt_len), -torch.inf).triu(1)
        return self._decode(states, self.start(source).shared, causal)

    def _decode(self, states: Tensor, shared: list[Tensor], bias: Tensor) -> tuple[Tensor, list[Tensor], Tensor]:
        grown = shared[:1]
        for index, layer in enumerate(self.decoder):
            states, cache, asking = layer(states, shared[1 + 4 * index : 5 + 4 * index], bias, shared[0])
            grown += cache
        return self.output_norm(states), grown, asking

    def _embed_at(self, tokens: Tensor, first: int, count: int) -> Tensor:
        embedded = self.embed(tokens)
        return self.dropout(embedded + sinusoids(first, count, self.width, tokens.device).to(embedded.dtype))
