"""A `transformers` model as a `Network`.

Its weights stay in its own modules, but the passes are ours: beams share the source's keys, no cache is reordered,
and dropout is reproducible in threads.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn

from nmt.backends.hub.layers import STACKS, Map, Stack
from nmt.backends.hub.lora import merged_weights
from nmt.backends.hub.new_rows import NewRows, embeddings, token_tables
from nmt.console.errors import NmtError
from nmt.data.preparation.tokenizer import SpecialTokens
from nmt.models.attention import Attend, Lineage, Memory
from nmt.models.dropout import Dropout
from nmt.models.interface import Network, Weights
from nmt.models.products import linear


@dataclass(frozen=True)
class HubState:
    source_bias: Tensor  # (sentences, 1, 1, src_len)
    sources: list[Memory]  # one for each layer of the decoder
    targets: list[Memory]  # the same, once there are earlier positions
    lineage: Lineage


class HubNetwork(Network):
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
        """The rest is in the folder that it came from."""
        return dict(self.trainable())

    @torch.no_grad()
    def copy_weights(self) -> Weights:
        """A table that is tuned takes in its new rows, so that a snapshot fits the saved model."""
        weights = self.stored()
        for name, table in self.trainable().items():
            if rows := self._new_rows_of(table):
                weights = {key: weight for key, weight in weights.items() if weight is not rows.learnt.weight}
                weights[name] = rows.added_to(table)
        return {name: weight.to("cpu", copy=True).contiguous() for name, weight in weights.items()}

    def set_weights(self, weights: Weights) -> None:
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
        if not (rows := self._new_rows_of(self.model.lm_head.weight)):
            return super().log_probabilities(hidden)
        # `output_layer` would copy the whole table at every step of a search.
        logits = linear(hidden, self.model.lm_head.weight, self._output_bias()).float()
        return logits.index_add_(-1, rows.tokens, (hidden @ rows.offsets().T).float()).log_softmax(-1)

    def _output_bias(self) -> Tensor | None:
        bias = getattr(self.model, "final_logits_bias", None)
        return None if bias is None else bias[0]

    def _new_rows_of(self, weight: Tensor) -> NewRows | None:
        if not self.new_rows:
            return None
        return cast(NewRows | None, dict(zip(token_tables(self.model), self.new_rows, strict=True)).get(weight))

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self._teach(self.start(source), previous)[0]

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor:
        """The last layer's."""
        state, cross = self.start(source), self.decoder.layers[-1].cross
        _, queries = self._teach(state, previous)
        assert cross
        return state.sources[-1].weights(queries, state.source_bias, cross.scale).float().mean(1)

    def start(self, source: Tensor) -> HubState:
        states = self._embed(self.encoder, source)
        padding = torch.zeros_like(source, dtype=states.dtype).masked_fill_(source == self.special.pad, -torch.inf)
        padding, bias = padding[:, None, None], self.encoder.bias(0, source.shape[1])
        memory, _, _ = self._run(self.encoder, states, partial(_biased, padding if bias is None else padding + bias))
        sources = [layer.cross.project(memory) for layer in self.decoder.layers if layer.cross]
        return HubState(padding, sources, [], Lineage.empty(len(source), source.device))

    def advance(self, tokens: Tensor, state: HubState) -> tuple[Tensor, HubState]:
        position = state.lineage.position
        bias = self.decoder.bias(position, 1)
        lineage = state.lineage.grown(None if bias is None else bias[:, 0])
        states, targets, _ = self._run(self.decoder, self.decoder.embed(tokens, position, 1), lineage.attend, state)
        return states, replace(state, targets=targets, lineage=lineage)

    def reorder(self, state: HubState, origins: Tensor, sentences: Tensor | None = None) -> HubState:
        return HubState(
            state.source_bias if sentences is None else state.source_bias[sentences],
            [memory.keep(sentences) for memory in state.sources],
            [memory.keep(sentences) for memory in state.targets],
            state.lineage.reorder(origins, sentences),
        )

    def _teach(self, state: HubState, previous: Tensor) -> tuple[Tensor, Tensor]:
        """The output, and the last layer's queries to the source, at the positions of `previous`."""
        states, length = self._embed(self.decoder, previous), previous.shape[1]
        causal, bias = states.new_full((length, length), -torch.inf).triu(1), self.decoder.bias(0, length)
        states, _, queries = self._run(
            self.decoder, states, partial(_biased, causal if bias is None else causal + bias), state
        )
        return states, queries

    def _embed(self, stack: Stack, tokens: Tensor) -> Tensor:
        if stack.longest and tokens.shape[1] > stack.longest:
            raise NmtError(f"A sentence has {tokens.shape[1]:,} tokens, but the model reads at most {stack.longest:,}.")
        return stack.embed(tokens, 0, tokens.shape[1])

    def _run(
        self, stack: Stack, states: Tensor, attend: Attend, state: HubState | None = None
    ) -> tuple[Tensor, list[Memory], Tensor]:
        """A stack's output, the keys and values that each layer attended to, and the last queries."""

        def enter(norm: Map) -> Tensor:
            return norm(states) if stack.norms_first else states

        def leave(norm: Map, result: Tensor) -> Tensor:
            added = self.dropout(result, states)
            return added if stack.norms_first else norm(added)

        states, seen = self.dropout(states), []
        for index, layer in enumerate(stack.layers):
            own, cross, feedforward = layer.attention, layer.cross, layer.feedforward
            inputs = enter(own.norm)
            memory, queries = own.project(inputs), own.ask(inputs)
            if state:
                memory = state.targets[index].then(memory) if state.targets else memory
                seen.append(memory)
            states = leave(own.norm, own.merge(attend(queries, memory, own.scale)))
            if state and cross:
                queries = cross.ask(enter(cross.norm))
                states = leave(
                    cross.norm, cross.merge(_biased(state.source_bias, queries, state.sources[index], cross.scale))
                )
            states = leave(feedforward.norm, feedforward(enter(feedforward.norm)))
        return stack.finish(states), seen, queries


def _biased(bias: Tensor, queries: Tensor, memory: Memory, scale: float) -> Tensor:
    return memory.attend(queries, bias, scale)
