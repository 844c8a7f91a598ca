"""The Transformer (Vaswani et al. 2017), from the attention formula up to the whole network.

The same decoder layers serve training, which passes all positions of the target at once, and search, which passes one
position at a time and keeps the earlier ones in a `KeyValueCache`.

It departs from the paper in three ways:

- Each sublayer normalises its input first ("pre-norm"), so a last normalisation follows the encoder and the decoder.
- The linear layers have no biases.
- The first weights are chosen for short runs: see `Transformer._flip_output_signs` and `Transformer.prepare_to_learn`.

A mask is added to the attention scores: it is 0 where a query may look, and minus infinity where it may not.

`Transformer` inherits three things from tied.py: `embed`, which looks up tokens; `padding_bias`, which makes the mask
that hides the source's padding; and `output_norm`, the decoder's last normalisation.

**Before you change the attention formula, set `FUSED_ATTENTION` to False.**
"""

import math
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from nmt.models.dropout import Dropout
from nmt.models.fast_attention import attend_with_small_heads, has_many_small_heads
from nmt.models.fast_linear import Linear
from nmt.models.positions import rotate, sinusoids
from nmt.models.settings import TransformerSettings
from nmt.models.tied import TiedNetwork

# If True, search and training on a GPU skip `attention_weights`, for faster code with the standard formula.
# If False, CTranslate2 refuses our Transformers, as it knows only that formula. Hub models keep it either way.
FUSED_ATTENTION = True
# All but cuDNN's, which makes a plan for each new shape; a run has over a thousand.
GPU_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def attention_weights(queries: Tensor, keys: Tensor, mask: Tensor | None) -> Tensor:
    """Returns softmax(QKᵀ / √d + mask), which says how much each query takes from each key's position.

    `queries` is (batch, heads, query_len, head_size) and `keys` is (batch, heads, key_len, head_size). The result is
    (batch, heads, query_len, key_len), and `mask` broadcasts to that.
    """
    # TO CHANGE THIS FORMULA, set FUSED_ATTENTION = False above. Otherwise only training on a CPU follows your change,
    # and the model is then validated and searched with a formula that it was not trained for.
    scores = queries @ keys.mT / math.sqrt(queries.shape[-1])
    if mask is not None:
        scores = scores + mask
    return scores.softmax(-1)


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    """Returns scaled dot-product attention, softmax(QKᵀ / √d + mask) V: (batch, heads, query_len, head_size)."""
    training_on_cpu = queries.is_cpu and queries.requires_grad
    if training_on_cpu and queries.dtype == torch.bfloat16:  # such small products are faster in fp32
        return attend(queries.float(), keys.float(), values.float(), mask).to(values.dtype)
    if training_on_cpu or not FUSED_ATTENTION:
        return attention_weights(queries, keys, mask) @ values
    return fused_attention(queries, keys, values, mask)


def fused_attention(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    """Computes the standard formula faster: in one way for a large search on a CPU, or else by torch's fused kernel."""
    if has_many_small_heads(queries, keys):
        return attend_with_small_heads(queries, keys, values, mask)
    with nullcontext() if queries.is_cpu else sdpa_kernel(GPU_KERNELS):
        return nn.functional.scaled_dot_product_attention(queries, keys, values, mask)


def causal_mask(states: Tensor) -> Tensor:
    """Returns the mask (length, length) that hides the future from each position of `states` (batch, length, width)."""
    length = states.shape[1]
    return states.new_full((length, length), -torch.inf).triu(1)


def split_heads(vectors: Tensor, heads: int) -> Tensor:
    """Cuts each vector into a part for each head: from (batch, length, width) to (batch, heads, length, head_size)."""
    return vectors.unflatten(-1, (heads, -1)).transpose(1, 2)


def merge_heads(vectors: Tensor) -> Tensor:
    """Undoes `split_heads`."""
    return vectors.transpose(1, 2).flatten(2)


@dataclass(frozen=True)
class KeyValueCache:
    """The keys and values of one attention, kept so that a search computes those of each position only once."""

    keys: Tensor  # (batch, heads, length, head_size)
    values: Tensor  # the same shape

    def append(self, later: "KeyValueCache") -> "KeyValueCache":
        """Returns a cache with these positions, followed by the `later` ones."""
        return KeyValueCache(torch.cat([self.keys, later.keys], 2), torch.cat([self.values, later.values], 2))

    def select(self, rows: Tensor) -> "KeyValueCache":
        """Returns a cache with these `rows` of the batch, which may repeat."""
        return KeyValueCache(self.keys.index_select(0, rows), self.values.index_select(0, rows))


class MultiHeadAttention(nn.Module):
    """The weights of an attention sublayer. `SelfAttention` and `CrossAttention` differ in what they attend to."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.rotary = settings.positions == "rotary"
        self.norm = nn.LayerNorm(settings.width)
        self.query = Linear(settings.width, settings.width, bias=False)
        self.key = Linear(settings.width, settings.width, bias=False)
        self.value = Linear(settings.width, settings.width, bias=False)
        self.out = Linear(settings.width, settings.width, bias=False)


class SelfAttention(MultiHeadAttention):
    """Lets each position of a sentence attend to the sentence's own positions."""

    def forward(
        self, states: Tensor, mask: Tensor | None, earlier: KeyValueCache | None = None
    ) -> tuple[Tensor, KeyValueCache]:
        """Returns the output for `states` (batch, length, width), and the keys and values of all positions so far.

        In a search, `states` is the newest position alone, and `earlier` holds those before it.
        """
        normed = self.norm(states)
        queries = split_heads(self.query(normed), self.heads)  # (batch, heads, length, head_size)
        keys = split_heads(self.key(normed), self.heads)
        values = split_heads(self.value(normed), self.heads)
        if self.rotary:
            position = earlier.keys.shape[2] if earlier else 0
            queries, keys = rotate(queries, position), rotate(keys, position)
        cache = KeyValueCache(keys, values)
        if earlier:
            cache = earlier.append(cache)
        return self.out(merge_heads(attend(queries, cache.keys, cache.values, mask))), cache


class CrossAttention(MultiHeadAttention):
    """Lets each position of the target attend to the source."""

    def project_source(self, encoded: Tensor) -> KeyValueCache:
        """Returns the keys and values of the encoder's output (sentences, src_len, width). All steps use the same."""
        keys, values = split_heads(self.key(encoded), self.heads), split_heads(self.value(encoded), self.heads)
        return KeyValueCache(keys.contiguous(), values.contiguous())

    def queries(self, states: Tensor) -> Tensor:
        return split_heads(self.query(self.norm(states)), self.heads)

    def forward(self, states: Tensor, source: KeyValueCache, mask: Tensor) -> Tensor:
        """Returns the output for `states` (sentences × beams, length, width), in the same shape."""
        # A sentence's beams share its source, so they attend as if they were further positions of one row.
        queries = self.queries(states.reshape(len(source.keys), -1, states.shape[-1]))
        return self.out(merge_heads(attend(queries, source.keys, source.values, mask))).view_as(states)


class FeedForward(nn.Module):
    """Transforms each position by itself, through one hidden layer: with ReLU, or if `gated`, with SwiGLU."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings.width)
        self.up = Linear(settings.width, settings.feedforward, bias=False)
        self.down = Linear(settings.feedforward, settings.width, bias=False)
        self.gate = Linear(settings.width, settings.feedforward, bias=False) if settings.gated else None

    def forward(self, states: Tensor) -> Tensor:
        normed = self.norm(states)  # (batch, length, width)
        inner = self.up(normed)  # (batch, length, feedforward)
        activated = nn.functional.silu(self.gate(normed)) * inner if self.gate else inner.relu()
        return self.down(activated)


class EncoderLayer(nn.Module):
    """Self-attention and a feed-forward sublayer, each with a residual connection."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = SelfAttention(settings)
        self.feedforward = FeedForward(settings)
        self.dropout = Dropout(settings.dropout)

    def forward(self, states: Tensor, source_mask: Tensor) -> Tensor:
        """Returns the new `states` (sentences, src_len, width)."""
        attended, _ = self.attention(states, source_mask)
        states = states + self.dropout(attended)
        return states + self.dropout(self.feedforward(states))


class DecoderLayer(nn.Module):
    """Self-attention, attention to the source and a feed-forward sublayer, each with a residual connection."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.attention = SelfAttention(settings)
        self.cross = CrossAttention(settings)
        self.feedforward = FeedForward(settings)
        self.dropout = Dropout(settings.dropout)

    def forward(
        self,
        states: Tensor,
        source: KeyValueCache,
        source_mask: Tensor,
        earlier: KeyValueCache | None,
        target_mask: Tensor | None,
    ) -> tuple[Tensor, KeyValueCache]:
        """Returns the new `states` (sentences × beams, length, width), and the `earlier` cache with theirs appended."""
        attended, cache = self.attention(states, target_mask, earlier)
        states = states + self.dropout(attended)
        states = states + self.dropout(self.cross(states, source, source_mask))
        states = states + self.dropout(self.feedforward(states))
        return states, cache


@dataclass(frozen=True)
class TransformerState:
    """What a Transformer keeps between the steps of a search. The lists have one cache for each decoder layer."""

    source_mask: Tensor  # (sentences, 1, 1, src_len): it hides the padding
    sources: list[KeyValueCache]  # with a row for each sentence
    targets: list[KeyValueCache]  # with a row for each beam of each sentence; the list is empty before the first step

    @property
    def position(self) -> int:
        """How many target positions the decoder has read."""
        return self.targets[0].keys.shape[2] if self.targets else 0

    def reorder(self, origins: Tensor, sentences: Tensor | None) -> "TransformerState":
        """Returns the state of the kept `sentences`, in which beam `j` of sentence `i` continues `origins[i, j]`."""
        state = self
        if self.targets:
            beams = len(self.targets[0].keys) // len(self.source_mask)
            kept = torch.arange(len(origins), device=origins.device) if sentences is None else sentences
            rows = (kept[:, None] * beams + origins).flatten()
            state = replace(state, targets=[cache.select(rows) for cache in self.targets])
        if sentences is not None:
            sources = [cache.select(sentences) for cache in self.sources]
            state = replace(state, source_mask=self.source_mask[sentences], sources=sources)
        return state


class Transformer(TiedNetwork):
    """The encoder and the decoder. The embedding, which is also the output layer, comes from `TiedNetwork`."""

    def __init__(self, settings: TransformerSettings, vocab_size: int) -> None:
        super().__init__(vocab_size, settings.width)
        self.settings = settings
        self.dropout = Dropout(settings.dropout)
        self.encoder = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.layers))
        # This normalises the encoder's output, which is often called the decoder's "memory". It has nothing to do with
        # the translation memory. Stored models hold its weights under this name.
        self.memory_norm = nn.LayerNorm(settings.width)
        self.decoder = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers or settings.layers))
        self._flip_output_signs()

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """Runs over a whole target, as training does: from `previous` (batch, tgt_len) to (batch, tgt_len, width)."""
        states = self._embed_at(previous, 0)
        return self._decode(states, self.start(source), causal_mask(states))[0]

    def start(self, source: Tensor) -> TransformerState:
        """Runs the encoder over `source` (sentences, src_len), and returns the decoder's first state."""
        states = self._embed_at(source, 0)  # (sentences, src_len, width)
        source_mask = self.padding_bias(source, states.dtype)[:, None]
        for layer in self.encoder:
            states = layer(states, source_mask)
        encoded = self.memory_norm(states)
        sources = [cast(DecoderLayer, layer).cross.project_source(encoded) for layer in self.decoder]
        return TransformerState(source_mask, sources, targets=[])

    def advance(self, tokens: Tensor, state: TransformerState) -> tuple[Tensor, TransformerState]:
        """Takes one step of a search: from `tokens` (sentences, beams) to (sentences, beams, width)."""
        states = self._embed_at(tokens.reshape(-1, 1), state.position)  # (sentences × beams, 1, width)
        states, state = self._decode(states, state, target_mask=None)  # there are no later positions to hide
        return states.view(*tokens.shape, self.width), state

    def reorder(self, state: TransformerState, origins: Tensor, sentences: Tensor | None = None) -> TransformerState:
        return state.reorder(origins, sentences)

    def _embed_at(self, tokens: Tensor, first: int) -> Tensor:
        """Returns the first layer's input (batch, length, width) for `tokens` at the positions from `first` on."""
        embedded = self.embed(tokens)
        if self.settings.positions == "sinusoidal":  # rotary positions are applied in `SelfAttention`
            embedded = embedded + sinusoids(first, tokens.shape[1], self.width, tokens.device).to(embedded.dtype)
        return self.dropout(embedded)

    def _decode(
        self, states: Tensor, state: TransformerState, target_mask: Tensor | None
    ) -> tuple[Tensor, TransformerState]:
        """Runs the decoder's layers, and returns their output and the state that includes these positions."""
        targets = []
        for index, layer in enumerate(self.decoder):
            earlier = state.targets[index] if state.targets else None
            states, cache = layer(states, state.sources[index], state.source_mask, earlier, target_mask)
            targets.append(cache)
        return self.output_norm(states), replace(state, targets=targets)

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor:
        """Returns the last layer's attention to the source, averaged over its heads: (batch, tgt_len, src_len)."""
        state, states = self.start(source), self._embed_at(previous, 0)
        target_mask = causal_mask(states)
        for layer, source_cache in zip(self.decoder[:-1], state.sources[:-1], strict=True):
            states, _ = layer(states, source_cache, state.source_mask, None, target_mask)
        last = cast(DecoderLayer, self.decoder[-1])
        states = states + last.attention(states, target_mask)[0]
        return attention_weights(last.cross.queries(states), state.sources[-1].keys, state.source_mask).mean(1)

    def _flip_output_signs(self) -> None:
        """Starts every second gain of `output_norm` at -1, where Vaswani et al. start all gains at 1.

        The input token's embedding e reaches the output layer through the residual connections. That layer is the
        embedding table, so the same token gets the logit e · e, far above all others. A new network would predict its
        own input, and spend its first updates on unlearning that. With half of the signs flipped, the terms of e · e
        about cancel.
        """
        nn.init.constant_(self.output_norm.weight[::2], -1)

    @torch.no_grad()
    def prepare_to_learn(self) -> None:
        """Sets the weights so that a new network starts out copying from its source, which makes it learn faster.

        Vaswani et al. start from random weights alone. Here no sublayer adds anything at first, except the last
        attention to the source, which passes on what it finds. So the source's tokens start out more probable.

        For the standard start, empty this method. `_flip_output_signs` is then the only departure from it.
        """
        for name, weight in self.named_parameters():
            if name.endswith((".out.weight", ".down.weight")):
                weight.zero_()
        cross = cast(DecoderLayer, self.decoder[-1]).cross
        # The factor sets how strongly it copies: what it finds is added to the input token's embedding at 0.7 of its
        # size. No formula gives this number, and training soon changes it.
        cross.value.weight.copy_(0.7 * torch.eye(self.width))
        # `output_norm` will multiply what is copied by its gains, which `_flip_output_signs` set to -1, 1, -1, 1...
        # A diagonal matrix of the same gains flips the same signs first. The two flips cancel, so a source token's
        # embedding reaches the output layer with its own signs, and raises that token's logit.
        cross.out.weight.copy_(self.output_norm.weight.diag())
