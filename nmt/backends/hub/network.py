"""Gives a `transformers` model our `Network` interface, so that our training and our searches can run it.

Its weights stay in its own modules, which layers.py sorts into those of a plain Transformer. The passes through them
are ours: beams then share the source's keys and values, and dropout is reproducible in threads.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import torch
from torch import Tensor, nn

from nmt.backends.hub.layers import STACKS, Stack, TensorFunction
from nmt.backends.hub.lora import merged_weights
from nmt.backends.hub.new_rows import NewRows, embeddings, token_tables
from nmt.console.errors import NmtError
from nmt.data.preparation.tokenizer import SpecialTokens
from nmt.models.dropout import Dropout
from nmt.models.fast_linear import linear
from nmt.models.interface import Network, Weights
from nmt.models.transformer import KeyValueCache, TransformerState, attention_weights, causal_mask


class HubNetwork(Network):
    """A Hub model's network, with the embeddings that are being learnt for any `new_tokens` (see new_rows.py)."""

    def __init__(self, model: Any, special: SpecialTokens, dropout: float, new_tokens: Sequence[int] = ()) -> None:
        super().__init__()
        self.model, self.special, self.dropout = model, special, Dropout(dropout)
        self.encoder: Stack = STACKS[model.config.model_type](model.get_encoder())
        self.decoder: Stack = STACKS[model.config.model_type](model.get_decoder())
        # One for each of `token_tables`, if tokens were added for this run.
        self.new_rows = nn.ModuleList(NewRows(table, new_tokens) for table in token_tables(model) if new_tokens)
        for embedding in embeddings(model):
            if rows := self._new_rows_of(embedding.weight):
                embedding.register_forward_hook(rows.after_lookup)

    @property
    def device(self) -> torch.device:
        return self.model.device

    def stored(self) -> Weights:
        """Returns only the weights that are tuned. The frozen ones are in the folder that the model came from."""
        return dict(self.trainable())

    @torch.no_grad()
    def copy_weights(self) -> Weights:
        """Returns a copy of the tuned weights. A tuned table takes in its new rows, so that it fits the saved model."""
        weights = self.stored()
        for name, table in self.trainable().items():
            if rows := self._new_rows_of(table):
                weights = {key: weight for key, weight in weights.items() if weight is not rows.learnt.weight}
                weights[name] = rows.added_to(table)
        return {name: weight.to("cpu", copy=True).contiguous() for name, weight in weights.items()}

    def set_weights(self, weights: Weights) -> None:
        """Loads weights from `copy_weights`. New rows that a table has taken in start again from zero."""
        taken_in = {name: torch.zeros_like(weight) for name, weight in self.new_rows.named_parameters("new_rows")}
        super().set_weights(taken_in | weights)

    @torch.no_grad()
    def plain_weights(self) -> Weights:
        """Returns the weights of a plain `transformers` model that computes the same: no adapters, no separate rows."""
        tables = {
            table.data_ptr(): rows.added_to(table)
            for table in token_tables(self.model)
            if (rows := self._new_rows_of(table))
        }
        return {name: tables.get(weight.data_ptr(), weight) for name, weight in merged_weights(self.model).items()}

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        table = self.model.lm_head.weight
        rows = self._new_rows_of(table)
        return rows.added_to(table) if rows else table, self._output_bias()

    def log_probabilities(self, hidden: Tensor) -> Tensor:
        """Turns decoder states (..., width) into log-probabilities (..., vocab)."""
        rows = self._new_rows_of(self.model.lm_head.weight)
        if rows is None:
            return super().log_probabilities(hidden)
        # `output_layer` would copy the whole table at every step of a search.
        logits = linear(hidden, self.model.lm_head.weight, self._output_bias()).float()
        return logits.index_add_(-1, rows.tokens, (hidden @ rows.offsets().T).float()).log_softmax(-1)

    def _output_bias(self) -> Tensor | None:
        bias = getattr(self.model, "final_logits_bias", None)
        return None if bias is None else bias[0]

    def _new_rows_of(self, weight: Tensor) -> NewRows | None:
        """Returns the new rows that belong to a weight, if it is a table of tokens and tokens were added."""
        if not self.new_rows:
            return None
        return cast(NewRows | None, dict(zip(token_tables(self.model), self.new_rows, strict=True)).get(weight))

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self._decode_whole(self.start(source), previous)[0]

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor:
        """Returns the last layer's attention to the source, averaged over its heads: (batch, tgt_len, src_len)."""
        state = self.start(source)
        _, queries = self._decode_whole(state, previous)
        return attention_weights(queries, state.sources[-1].keys, state.source_mask).float().mean(1)

    def start(self, source: Tensor) -> TransformerState:
        """Encodes the source (sentences, src_len), and projects it to each decoder layer's keys and values."""
        states = self._embed(self.encoder, source)
        padding = torch.zeros_like(source, dtype=states.dtype).masked_fill_(source == self.special.pad, -torch.inf)
        padding = padding[:, None, None]  # (sentences, 1, 1, src_len), which is added to the scores of attention
        bias = self.encoder.bias(0, source.shape[1])
        encoded, _, _ = self._run(self.encoder, states, padding if bias is None else padding + bias)
        sources = [layer.cross.keys_and_values(encoded) for layer in self.decoder.layers if layer.cross]
        return TransformerState(padding, sources, targets=[])

    def advance(self, tokens: Tensor, state: TransformerState) -> tuple[Tensor, TransformerState]:
        """Feeds the decoder one token for each beam (sentences, beams), and returns (sentences, beams, width)."""
        states = self.decoder.embed(tokens.reshape(-1, 1), state.position, 1)  # (sentences × beams, 1, width)
        states, targets, _ = self._run(self.decoder, states, self.decoder.bias(state.position, 1), state)
        return states.view(*tokens.shape, -1), replace(state, targets=targets)

    def reorder(self, state: TransformerState, origins: Tensor, sentences: Tensor | None = None) -> TransformerState:
        return state.reorder(origins, sentences)

    def _decode_whole(self, state: TransformerState, previous: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the decoder's output at all positions of `previous`, and its last layer's queries to the source."""
        states = self._embed(self.decoder, previous)
        causal, bias = causal_mask(states), self.decoder.bias(0, previous.shape[1])
        states, _, queries = self._run(self.decoder, states, causal if bias is None else causal + bias, state)
        return states, queries

    def _embed(self, stack: Stack, tokens: Tensor) -> Tensor:
        """Embeds whole sentences (batch, length), after checking that the model has positions for them."""
        if stack.longest and tokens.shape[1] > stack.longest:
            raise NmtError(f"A sentence has {tokens.shape[1]:,} tokens, but the model reads at most {stack.longest:,}.")
        return stack.embed(tokens, 0, tokens.shape[1])

    def _run(
        self, stack: Stack, states: Tensor, mask: Tensor | None, state: TransformerState | None = None
    ) -> tuple[Tensor, list[KeyValueCache], Tensor]:
        """Runs the layers of the encoder or, given a `state`, of the decoder. `mask` is that of self-attention.

        Returns the output, the keys and values of each decoder layer's self-attention, and the last queries.
        """

        def sublayer_input(norm: TensorFunction) -> Tensor:
            return norm(states) if stack.norms_first else states

        def add_residual(norm: TensorFunction, output: Tensor) -> Tensor:
            added = states + self.dropout(output)
            return added if stack.norms_first else norm(added)

        states, caches = self.dropout(states), []
        for index, layer in enumerate(stack.layers):
            attention, cross, feedforward = layer.attention, layer.cross, layer.feedforward
            inputs = sublayer_input(attention.norm)
            cache, queries = attention.keys_and_values(inputs), attention.queries(inputs)
            if state:
                cache = state.targets[index].append(cache) if state.targets else cache
                caches.append(cache)
            states = add_residual(attention.norm, attention(queries, cache, mask))
            if state and cross:
                # A sentence's beams share its source, so they attend as if they were further positions of one row.
                inputs = sublayer_input(cross.norm).reshape(len(state.source_mask), -1, states.shape[-1])
                queries = cross.queries(inputs)
                attended = cross(queries, state.sources[index], state.source_mask)
                states = add_residual(cross.norm, attended.view_as(states))
            states = add_residual(feedforward.norm, feedforward(sublayer_input(feedforward.norm)))
        return stack.finish(states), caches, queries
