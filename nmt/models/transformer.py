"""A pre-norm Transformer with no biases in its linear layers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import torch
from torch import Tensor, nn

from nmt.models.attention import Attend, Lineage, Memory
from nmt.models.dropout import Dropout
from nmt.models.positions import Turn, no_turn, rotation, sinusoids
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
            nn.Linear(settings.width, settings.width, bias=False) for _ in range(4)
        )

    def project(self, inputs: Tensor, turn: Turn = no_turn) -> Memory:
        return Memory(turn(self._split(self.key(inputs))), self._split(self.value(inputs)))

    def forward(self, inputs: Tensor, memory: Memory, attend: Attend, turn: Turn = no_turn) -> Tensor:
        """From `inputs` (batch, queries, width) to the same shape."""
        return self.out(attend(turn(self._split(self.query(inputs))), memory, self.scale).transpose(1, 2).flatten(2))

    def weights(self, inputs: Tensor, memory: Memory, bias: Tensor) -> Tensor:
        """(batch, heads, queries, keys)."""
        return memory.weights(self._split(self.query(inputs)), bias[:, None], self.scale)

    def _split(self, values: Tensor) -> Tensor:
        return values.unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()


class FeedForward(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings.width)
        self.up = nn.Linear(settings.width, settings.feedforward, bias=False)
        self.down = nn.Linear(settings.feedforward, settings.width, bias=False)
        self.gate = nn.Linear(settings.width, settings.feedforward, bias=False) if settings.gated else None

    def forward(self, inputs: Tensor) -> Tensor:
        normed = self.norm(inputs)
        inner = self.up(normed)
        return self.down(nn.functional.silu(self.gate(normed)) * inner if self.gate else inner.relu())


class EncoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = MultiHeadAttention(settings)
        self.feedforward = FeedForward(settings)
        self.dropout = Dropout(settings.dropout)

    def forward(self, states: Tensor, attend: Attend, turn: Turn) -> Tensor:
        normed = self.attention.norm(states)
        states = self.dropout(self.attention(normed, self.attention.project(normed, turn), attend, turn), states)
        return self.dropout(self.feedforward(states), states)


@dataclass(frozen=True)
class LayerCache:
    source: Memory
    target: Memory | None = None  # of the earlier positions

    def keep(self, sentences: Tensor | None) -> "LayerCache":
        return LayerCache(self.source.keep(sentences), self.target and self.target.keep(sentences))


class DecoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = MultiHeadAttention(settings)
        self.cross = MultiHeadAttention(settings)
        self.feedforward = FeedForward(settings)
        self.dropout = Dropout(settings.dropout)

    def forward(
        self, states: Tensor, cache: LayerCache, to_target: Attend, to_source: Attend, turn: Turn
    ) -> tuple[Tensor, LayerCache, Tensor]:
        """New states, the grown cache, and the input of the attention over the source."""
        normed = self.attention.norm(states)
        newest = self.attention.project(normed, turn)
        seen = cache.target.then(newest) if cache.target else newest
        states = self.dropout(self.attention(normed, seen, to_target, turn), states)
        asking = self.cross.norm(states)
        states = self.dropout(self.cross(asking, cache.source, to_source), states)
        return self.dropout(self.feedforward(states), states), LayerCache(cache.source, seen), asking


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

    def start(self, source: Tensor) -> TransformerState:
        states, turn = self._embed_at(source, 0, source.shape[1])
        bias = self.padding_bias(source, states.dtype)
        for layer in self.encoder:
            states = layer(states, biased(bias), turn)
        memory = self.memory_norm(states)
        caches = [LayerCache(cross.project(memory)) for cross in self._cross_attentions()]
        return TransformerState(bias, caches, Lineage.empty(len(source), source.device))

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self._teach(source, previous)[0]

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor:
        _, state, asking = self._teach(source, previous)
        *_, cross = self._cross_attentions()
        return cross.weights(asking, state.caches[-1].source, state.source_bias).mean(1)

    def advance(self, tokens: Tensor, state: TransformerState) -> tuple[Tensor, TransformerState]:
        states, turn = self._embed_at(tokens, state.lineage.position, 1)
        lineage = state.lineage.grown()
        return self._decode(states, turn, replace(state, lineage=lineage), lineage.attend)[:2]

    def reorder(self, state: TransformerState, origins: Tensor, sentences: Tensor | None = None) -> TransformerState:
        return TransformerState(
            state.source_bias if sentences is None else state.source_bias[sentences],
            [cache.keep(sentences) for cache in state.caches],
            state.lineage.reorder(origins, sentences),
        )

    def _cross_attentions(self) -> Iterator[MultiHeadAttention]:
        return (cast(DecoderLayer, layer).cross for layer in self.decoder)

    def _teach(self, source: Tensor, previous: Tensor) -> tuple[Tensor, TransformerState, Tensor]:
        tgt_len = previous.shape[1]
        states, turn = self._embed_at(previous, 0, tgt_len)
        causal = states.new_full((1, tgt_len, tgt_len), -torch.inf).triu(1)
        return self._decode(states, turn, self.start(source), biased(causal))

    def _decode(
        self, states: Tensor, turn: Turn, state: TransformerState, to_target: Attend
    ) -> tuple[Tensor, TransformerState, Tensor]:
        caches = []
        for layer, cache in zip(self.decoder, state.caches, strict=True):
            states, grown, asking = layer(states, cache, to_target, biased(state.source_bias), turn)
            caches.append(grown)
        return self.output_norm(states), replace(state, caches=caches), asking

    def _embed_at(self, tokens: Tensor, first: int, count: int) -> tuple[Tensor, Turn]:
        """The first layer's input at `count` positions from `first`, and how self-attention turns its vectors there."""
        embedded, device = self.embed(tokens), tokens.device
        if self.settings.positions == "rotary":
            return self.dropout(embedded), rotation(first, count, self.width // self.settings.heads, device)
        return self.dropout(embedded + sinusoids(first, count, self.width, device).to(embedded.dtype)), no_turn
