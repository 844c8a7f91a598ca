"""Sorts the modules of a `transformers` model into those of one plain Transformer, whatever its family.

Nothing is copied. An encoder or a decoder is a `Stack`: `embed`, then its `layers`, then `finish`. To support another
family of models, write its stack and add it to `STACKS`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from nmt.models.fast_linear import linear
from nmt.models.transformer import KeyValueCache, fused_attention, merge_heads, split_heads

TensorFunction = Callable[[Tensor], Tensor]


def _project(layer: TensorFunction, inputs: Tensor) -> Tensor:
    """Applies a linear layer, by our faster `linear` unless it has an adapter."""
    return linear(inputs, layer.weight, layer.bias) if type(layer) is nn.Linear else layer(inputs)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    """Returns softmax(QKᵀ / √d + mask) V, with the shapes of `attend` in models/transformer.py.

    It does not call that function, whose formula a user may change: pretrained weights need the standard one.
    """
    training_on_cpu = queries.is_cpu and queries.requires_grad
    if not training_on_cpu:
        return fused_attention(queries, keys, values, mask)
    scores = queries @ keys.mT / math.sqrt(queries.shape[-1])
    return (scores if mask is None else scores + mask).softmax(-1) @ values


@dataclass(frozen=True)
class HubAttention:
    """The modules of one attention sublayer."""

    norm: TensorFunction
    query: TensorFunction
    key: TensorFunction
    value: TensorFunction
    out: TensorFunction
    heads: int
    scale: float  # of the scores: 1 / √head_size in most families, but 1 in T5

    def queries(self, inputs: Tensor) -> Tensor:
        """Returns queries (batch, heads, length, head_size), scaled to make up for `_attend`'s 1 / √head_size."""
        queries = split_heads(_project(self.query, inputs), self.heads)
        return queries * (self.scale * math.sqrt(queries.shape[-1]))

    def keys_and_values(self, inputs: Tensor) -> KeyValueCache:
        keys, values = (split_heads(_project(layer, inputs), self.heads) for layer in (self.key, self.value))
        return KeyValueCache(keys.contiguous(), values.contiguous())

    def __call__(self, queries: Tensor, cache: KeyValueCache, mask: Tensor | None) -> Tensor:
        """Returns the sublayer's output (batch, length, width)."""
        return _project(self.out, merge_heads(_attend(queries, cache.keys, cache.values, mask)))


@dataclass(frozen=True)
class HubFeedForward:
    """The modules of one feed-forward sublayer."""

    norm: TensorFunction
    up: TensorFunction
    activation: TensorFunction
    down: TensorFunction
    gated: TensorFunction | None = None

    def __call__(self, inputs: Tensor) -> Tensor:
        inner = self.activation(_project(self.up, inputs))
        return _project(self.down, inner * _project(self.gated, inputs) if self.gated else inner)


@dataclass(frozen=True)
class Layer:
    """The sublayers of one layer. Only a decoder's has `cross`, the attention to the source."""

    attention: HubAttention
    cross: HubAttention | None
    feedforward: HubFeedForward


class T5Stack:
    """The encoder or decoder of T5 or mT5: positions are a bias on attention."""

    norms_first = True  # whether each sublayer normalises its input (pre-norm), or else its residual sum (post-norm)
    longest: int | None = None  # how many positions it has, if they are limited

    def __init__(self, stack: Any) -> None:
        self.module, config = stack, stack.config
        self.output_scale = (
            config.d_model**-0.5 if config.is_decoder and getattr(config, "scale_decoder_outputs", False) else 1.0
        )
        self.biased = stack.block[0].layer[0].SelfAttention  # its bias serves every layer
        self.layers = [self._layer(*block.layer) for block in stack.block]

    def embed(self, tokens: Tensor, first: int, count: int) -> Tensor:
        """Embeds tokens (batch, count) that stand at the positions from `first` on: (batch, count, width)."""
        return self.module.embed_tokens(tokens)

    def bias(self, first: int, count: int) -> Tensor | None:
        """Returns the bias on self-attention for `count` positions from `first` on: (heads, count, first + count)."""
        return self.biased.compute_bias(count, first + count, past_seen_tokens=first)[0]

    def finish(self, states: Tensor) -> Tensor:
        """Turns the last layer's states into the stack's output."""
        return self.module.final_layer_norm(states) * self.output_scale

    @staticmethod
    def _layer(first: Any, *rest: Any) -> Layer:
        """Sorts a block's sublayers: self-attention, in a decoder the attention to the source, and feed-forward."""

        def attention(norm: TensorFunction, part: Any) -> HubAttention:
            return HubAttention(norm, part.q, part.k, part.v, part.o, part.n_heads, 1.0)

        dense = rest[-1].DenseReluDense
        up, gated = (dense.wi, None) if hasattr(dense, "wi") else (dense.wi_0, dense.wi_1)
        return Layer(
            attention(first.layer_norm, first.SelfAttention),
            attention(rest[0].layer_norm, rest[0].EncDecAttention) if len(rest) > 1 else None,
            HubFeedForward(rest[-1].layer_norm, up, dense.act, dense.wo, gated),
        )


class BartStack:
    """The encoder or decoder of Marian, mBART, M2M100 or NLLB: positions are added to the embedding."""

    def __init__(self, stack: Any) -> None:
        self.module = stack
        self.norms_first = stack.config.model_type != "marian"
        self.longest: int | None = stack.config.max_position_embeddings
        self.layers = [self._layer(layer) for layer in stack.layers]

    def embed(self, tokens: Tensor, first: int, count: int) -> Tensor:
        """Embeds tokens (batch, count) that stand at the positions from `first` on: (batch, count, width)."""
        stack, table = self.module, self.positions()
        # An output that runs on past the table stays at its last position.
        places = torch.arange(first, first + count, device=tokens.device)
        states = stack.embed_tokens(tokens) * getattr(stack, "embed_scale", 1) + table[places.clamp(max=len(table) - 1)]
        return stack.layernorm_embedding(states) if hasattr(stack, "layernorm_embedding") else states

    def positions(self) -> Tensor:
        """Returns the table of positions: (longest, width)."""
        positions = self.module.embed_positions
        table = positions.weight if isinstance(positions, nn.Embedding) else positions.weights
        return table[getattr(positions, "offset", 0) :]

    def bias(self, first: int, count: int) -> Tensor | None:
        return None

    def finish(self, states: Tensor) -> Tensor:
        return self.module.layer_norm(states) if self.norms_first else states

    @staticmethod
    def _layer(layer: Any) -> Layer:
        def attention(norm: TensorFunction, part: Any) -> HubAttention:
            return HubAttention(
                norm, part.q_proj, part.k_proj, part.v_proj, part.out_proj, part.num_heads, part.scaling
            )

        return Layer(
            attention(layer.self_attn_layer_norm, layer.self_attn),
            attention(layer.encoder_attn_layer_norm, layer.encoder_attn) if hasattr(layer, "encoder_attn") else None,
            HubFeedForward(layer.final_layer_norm, layer.fc1, layer.activation_fn, layer.fc2),
        )


Stack = T5Stack | BartStack
# By `model_type`; NLLB's is m2m_100.
STACKS: dict[str, type[Stack]] = {
    "marian": BartStack,
    "t5": T5Stack,
    "mt5": T5Stack,
    "mbart": BartStack,
    "m2m_100": BartStack,
}
