"""A pre-norm Transformer with no biases in its linear layers."""

from dataclasses import dataclass, replace
from typing import cast

import torch
from torch import Tensor, nn

from nmt.models.attention import Attend, Lineage, Memory, widened
from nmt.models.dropout import Dropout
from nmt.models.positions import Turn, no_turn, rotation, sinusoids
from nmt.models.products import Linear, linear
from nmt.models.settings import TransformerSettings
from nmt.models.tied import TiedNetwork


def biased(bias: Tensor) -> Attend:
    """Attention with `bias` (batch, queries, keys) added to the scores."""
    return lambda queries, memory, scale: memory.attend(queries, bias[:, None], scale)


class MultiHeadAttention(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.heads, self.scale = settings.heads, (settings.width // settings.heads) ** -0.5
        self.norm = nn.LayerNorm(settings.width)
        self.query, self.key, self.value, self.out = (
            Linear(settings.width, settings.width, bias=False) for _ in range(4)
        )

    def forward(self, queries: Tensor, memory: Memory, attend: Attend) -> Tensor:
        """From `queries` (batch, heads, queries, size) to (batch, queries, width)."""
        return self.out(attend(queries, memory, self.scale).to(self.out.weight.dtype).transpose(1, 2).flatten(2))


class SelfAttention(MultiHeadAttention):
    def joined(self) -> Tensor:
        """Three weights as one (3 × width, width): a wide product costs less than three narrow ones."""
        return torch.cat([self.query.weight, self.key.weight, self.value.weight])

    def project(self, states: Tensor, joined: Tensor, turn: Turn) -> tuple[Tensor, Memory]:
        """The queries, keys and values of `states` (batch, length, width)."""
        parts = turn(widened(linear(self.norm(states), joined)).unflatten(-1, (3, self.heads, -1)))
        queries, keys, values = (each.transpose(1, 2) for each in parts.unbind(2))
        return queries, Memory(keys, values)


class CrossAttention(MultiHeadAttention):
    def project(self, source: Tensor) -> Memory:
        return Memory(self._split(self.key(source)), self._split(self.value(source))).contiguous()

    def ask(self, states: Tensor) -> Tensor:
        return self._split(self.query(self.norm(states)))

    def _split(self, values: Tensor) -> Tensor:
        return widened(values).unflatten(-1, (self.heads, -1)).transpose(1, 2)


class FeedForward(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings.width)
        self.up = Linear(settings.width, settings.feedforward, bias=False)
        self.down = Linear(settings.feedforward, settings.width, bias=False)
        self.gate = Linear(settings.width, settings.feedforward, bias=False) if settings.gated else None

    def forward(self, inputs: Tensor) -> Tensor:
        normed = self.norm(inputs)
        inner = self.up(normed)
        return self.down(nn.functional.silu(self.gate(normed)) * inner if self.gate else inner.relu())


class EncoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = SelfAttention(settings)
        self.feedforward = FeedForward(settings)
        self.dropout = Dropout(settings.dropout)

    def forward(self, states: Tensor, attend: Attend, turn: Turn) -> Tensor:
        queries, memory = self.attention.project(states, self.attention.joined(), turn)
        states = self.dropout(self.attention(queries, memory.contiguous(), attend), states)
        return self.dropout(self.feedforward(states), states)


@dataclass(frozen=True)
class LayerCache:
    joined: Tensor  # self-attention's weights
    source: Memory
    target: Memory | None = None  # of the earlier positions

    def keep(self, sentences: Tensor) -> "LayerCache":
        return LayerCache(self.joined, self.source.keep(sentences), self.target and self.target.keep(sentences))


class DecoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = SelfAttention(settings)
        self.cross = CrossAttention(settings)
        self.feedforward = FeedForward(settings)
        self.dropout = Dropout(settings.dropout)

    def start(self, source: Tensor) -> LayerCache:
        return LayerCache(self.attention.joined(), self.cross.project(source))

    def forward(
        self, states: Tensor, cache: LayerCache, to_target: Attend, to_source: Attend, turn: Turn
    ) -> tuple[Tensor, LayerCache, Tensor]:
        """New states, the grown cache, and the queries to the source."""
        queries, newest = self.attention.project(states, cache.joined, turn)
        seen = cache.target.then(newest) if cache.target else newest.contiguous()
        states = self.dropout(self.attention(queries, seen, to_target), states)
        queries = self.cross.ask(states)
        states = self.dropout(self.cross(queries, cache.source, to_source), states)
        return self.dropout(self.feedforward(states), states), LayerCache(cache.joined, cache.source, seen), queries


@dataclass(frozen=True)
class TransformerState:
    source_bias: Tensor  # (sentences, 1, src_len)
    caches: list[LayerCache]
    lineage: Lineage


class Transformer(TiedNetwork):
    def __init__(self, settings: TransformerSettings, vocab_size: int) -> None:
        super().__init__(vocab_size, settings.width)
        self.settings = settings
        self.dropout = Dropout(settings.dropout)
        self.encoder = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.layers))
        self.memory_norm = nn.LayerNorm(settings.width)
        self.decoder = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers or settings.layers))
        # The input token's embedding reaches the tied output layer through the residuals. With
        # all gains at 1, the first updates would be spent on unlearning to repeat that token.
        nn.init.constant_(self.output_norm.weight[::2], -1)

    @torch.no_grad()
    def prepare_to_learn(self) -> None:
        """No block adds anything at first, but for the last attention to the source, which copies what it finds."""
        for name, weight in self.named_parameters():
            if name.endswith((".out.weight", ".down.weight")):
                weight.zero_()
        cross = cast(DecoderLayer, self.decoder[-1]).cross
        cross.value.weight.copy_(0.7 * torch.eye(self.width))
        cross.out.weight.copy_(self.output_norm.weight.diag())

    def start(self, source: Tensor) -> TransformerState:
        states, turn = self._embed_at(source, 0, source.shape[1])
        bias = widened(self.padding_bias(source, states.dtype))
        for layer in self.encoder:
            states = layer(states, biased(bias), turn)
        memory = self.memory_norm(states)
        caches = [cast(DecoderLayer, layer).start(memory) for layer in self.decoder]
        return TransformerState(bias, caches, Lineage.empty(len(source), source.device))

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self._teach(source, previous)[0]

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor:
        _, state, queries = self._teach(source, previous)
        return state.caches[-1].source.weights(queries, state.source_bias[:, None], queries.shape[-1] ** -0.5).mean(1)

    def advance(self, tokens: Tensor, state: TransformerState) -> tuple[Tensor, TransformerState]:
        states, turn = self._embed_at(tokens, state.lineage.position, 1)
        lineage = state.lineage.grown()
        return self._decode(states, turn, replace(state, lineage=lineage), lineage.attend)[:2]

    def reorder(self, state: TransformerState, origins: Tensor, sentences: Tensor | None = None) -> TransformerState:
        lineage = state.lineage.reorder(origins, sentences)
        if sentences is None:
            return TransformerState(state.source_bias, state.caches, lineage)
        return TransformerState(state.source_bias[sentences], [each.keep(sentences) for each in state.caches], lineage)

    def _teach(self, source: Tensor, previous: Tensor) -> tuple[Tensor, TransformerState, Tensor]:
        tgt_len = previous.shape[1]
        states, turn = self._embed_at(previous, 0, tgt_len)
        causal = widened(states.new_full((1, tgt_len, tgt_len), -torch.inf)).triu(1)
        return self._decode(states, turn, self.start(source), biased(causal))

    def _decode(
        self, states: Tensor, turn: Turn, state: TransformerState, to_target: Attend
    ) -> tuple[Tensor, TransformerState, Tensor]:
        caches = []
        for layer, cache in zip(self.decoder, state.caches, strict=True):
            states, grown, queries = layer(states, cache, to_target, biased(state.source_bias), turn)
            caches.append(grown)
        return self.output_norm(states), replace(state, caches=caches), queries

    def _embed_at(self, tokens: Tensor, first: int, count: int) -> tuple[Tensor, Turn]:
        """The first layer's input at `count` positions from `first`, and how self-attention turns its vectors there."""
        embedded, device = self.embed(tokens), tokens.device
        if self.settings.positions == "rotary":
            return self.dropout(embedded), rotation(first, count, self.width, self.settings.heads, device)
        return self.dropout(embedded + sinusoids(first, count, self.width, device).to(embedded.dtype)), no_turn
