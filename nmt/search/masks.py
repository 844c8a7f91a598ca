"""A wrapper around a `Decoder` that forbids the tokens which would make an output invalid.

A forbidden token gets the log-probability -inf, and nothing is renormalised. So the others keep theirs, except the
*avoided* tokens described below. Whichever of the remaining tokens a search takes, its output

- holds no control token and no broken character;
- holds some visible text, unless the rules allow an empty output;
- ends within its length limit;
- meets its constraints, if it has any (see `constrained/`).

A search method does not repeat these rules, but it must wrap its decoder in `MaskedDecoder`. Forbidding also cannot
make a model *want* a string that a constraint requires. So the method must choose its tokens inside `state.nudging`,
which raises the scores of tokens that lead to such a string, or else with `state.guidance.allocate`, which keeps places
in a beam for them.

Two more rules serve a sentence that is searched again, as its first output was faulty:

- After an output that looped, the tokens that would repeat it are forbidden.
- After an output with words of the wrong language, `translation/target_language.py` names the tokens of the model's
  other target languages as *avoided*. These are not forbidden, but made less probable by `AVOIDANCE_PENALTY`.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from nmt.console.errors import NmtError
from nmt.models.interface import Decoder
from nmt.search.constrained.automaton import Node
from nmt.search.constrained.guidance import Guidance, reserved_token_masks
from nmt.search.lexicon import LONGEST_CHARACTER
from nmt.search.source_batch import SourceBatch

# What an avoided token loses of its log-probability. It is not forbidden, as a constraint may need it.
AVOIDANCE_PENALTY = 8.0


class MaskedState(NamedTuple):
    """Holds the wrapped decoder's state, and what the masks need to know of each beam."""

    inner: Any
    sentences: Tensor  # (sentences,): their indices in the batch
    paths: Tensor  # (sentences, beams, 1 + length): the tokens that were fed, the start token first
    nodes: list[list[Node]]  # for each sentence with constraints, where each beam stands in its automaton
    guidance: Guidance | None = None  # after a step with constraints, it helps the search to choose

    def nudging(self, log_probs: Tensor) -> AbstractContextManager[None]:
        """Returns a context in which `log_probs` favour unmet constraints. Without constraints, it does nothing."""
        return self.guidance.nudging(log_probs) if self.guidance else nullcontext()


class MaskedDecoder:
    """A `Decoder` for one batch, whose log-probabilities are -inf for every token that may not come next."""

    def __init__(self, decoder: Decoder, batch: SourceBatch) -> None:
        self.special = decoder.special
        self._decoder, self._batch = decoder, batch
        self._lexicon, self._end = batch.rules.lexicon, decoder.special.end

        def token_ids(tokens: list[int]) -> Tensor:
            return torch.tensor(tokens, dtype=torch.long, device=batch.device)

        self._banned = token_ids([token for token in self._lexicon.banned if token != self._end])
        self._blank = token_ids(self._lexicon.blank)
        self._leading_bytes = token_ids(self._lexicon.leading_bytes)
        no_token = torch.zeros(self._lexicon.size, dtype=torch.bool, device=batch.device)
        self._is_blank = no_token.index_fill(0, self._blank, True)  # (vocab,)
        self._is_byte = no_token.index_fill(0, token_ids(list(self._lexicon.bytes)), True)  # (vocab,)
        self._reserved = reserved_token_masks(batch.automata, self._lexicon.size, batch.device)
        self._penalties = _avoidance_penalties(batch) if any(batch.avoided) else None

    def start(self, source: Tensor) -> MaskedState:
        sentences = torch.arange(len(source), device=source.device)
        paths = source.new_zeros(len(source), 1, 0)
        nodes = [[automaton.start] for automaton in self._batch.automata]
        return MaskedState(self._decoder.start(source), sentences, paths, nodes)

    def step(self, tokens: Tensor, state: MaskedState) -> tuple[Tensor, MaskedState]:
        log_probs, inner = self._decoder.step(tokens, state.inner)
        if math.isnan(log_probs[..., 0].sum()):  # after a softmax, one NaN fills its row
            raise NmtError("The model gave NaN scores; its weights are damaged or its training diverged.")
        if self._penalties is not None:
            log_probs -= self._penalties[state.sentences, None]

        paths = torch.cat([state.paths, tokens[..., None]], dim=-1)
        nodes = state.nodes
        if nodes and paths.shape[-1] > 1:  # the start token is no part of the output
            nodes = [
                [node.after(token) for node, token in zip(beam_nodes, beam_tokens, strict=True)]
                for beam_nodes, beam_tokens in zip(nodes, tokens[: len(nodes)].tolist(), strict=True)
            ]
        guidance = self._mask(log_probs, state.sentences, paths, nodes)
        return log_probs, MaskedState(inner, state.sentences, paths, nodes, guidance)

    def reorder(self, state: MaskedState, origins: Tensor, sentences: Tensor | None = None) -> MaskedState:
        """Follows `Decoder.reorder`. `sentences` must be in order, so that those with constraints stay first."""
        inner = self._decoder.reorder(state.inner, origins, sentences)
        indices, paths, nodes = state.sentences, state.paths, state.nodes
        if sentences is not None:
            indices, paths = indices[sentences], paths[sentences]
            nodes = [nodes[sentence] for sentence in sentences.tolist() if sentence < len(nodes)]
        paths = paths.take_along_dim(origins[..., None], dim=1)
        nodes = [
            [beam_nodes[beam] for beam in beams]
            for beam_nodes, beams in zip(nodes, origins[: len(nodes)].tolist(), strict=True)
        ]
        return MaskedState(inner, indices, paths, nodes)

    def _mask(self, log_probs: Tensor, sentences: Tensor, paths: Tensor, nodes: list[list[Node]]) -> Guidance | None:
        """Forbids, in place, what may not follow `paths`. Returns the step's guidance if there are constraints."""
        rules, end, length = self._batch.rules, self._end, paths.shape[-1] - 1
        room = self._batch.limits[sentences, None] - length  # (sentences, 1): the tokens that the limit still allows
        spare_room = room  # what the constraints leave of it
        inside_characters = self._bytes_to_finish_characters(log_probs, paths)

        guidance = None
        if nodes:
            constrained = len(nodes)
            guidance = Guidance(nodes, end)
            guidance.mask(log_probs[:constrained], self._reserved[sentences[:constrained]], room[:constrained])
            spare_room = room.repeat(1, paths.shape[1])  # (sentences, beams)
            spare_room[:constrained] -= torch.from_numpy(guidance.tokens_needed).to(room.device)
        if self._batch.no_repeats:
            self._forbid_repeats(log_probs, sentences, paths, nodes)
        log_probs.index_fill_(-1, self._banned, -torch.inf)

        # An output may not be empty. A bare space must be followed by text, or an output could look empty.
        if length == 0 and not rules.allow_empty:
            log_probs[..., end] = -torch.inf
        after_blank = self._is_blank[paths[..., -1]]  # (sentences, beams)
        _forbid(log_probs, [end], where=after_blank)
        _forbid(log_probs, self._blank, where=after_blank | (room == 1))

        # A character that is written in bytes may only begin where it is sure to fit.
        _forbid(log_probs, self._leading_bytes, where=spare_room < LONGEST_CHARACTER)

        # At the length limit, only the end token is left.
        if room.min() == 0:
            at_limit = room[:, 0] == 0
            log_probs[at_limit, :, :end] = -torch.inf
            log_probs[at_limit, :, end + 1 :] = -torch.inf

        # A character that has begun must be finished, whatever the rules above say.
        for row, next_bytes, unmasked in inside_characters:
            row.fill_(-torch.inf)
            row[next_bytes] = unmasked
        return guidance

    def _bytes_to_finish_characters(self, log_probs: Tensor, paths: Tensor) -> list[tuple[Tensor, list[int], Tensor]]:
        """Finds the beams that stand inside a character.

        Returns for each its row (vocab,) of `log_probs`, the byte tokens that may follow, and their log-probabilities.
        """
        found = []
        for sentence, beam in self._is_byte[paths[..., -1]].nonzero().tolist():
            next_bytes = self._lexicon.next_bytes(paths[sentence, beam, -LONGEST_CHARACTER:].tolist())
            if next_bytes:
                row = log_probs[sentence, beam]
                found.append((row, next_bytes, row[next_bytes]))
        return found

    def _forbid_repeats(self, log_probs: Tensor, sentences: Tensor, paths: Tensor, nodes: list[list[Node]]) -> None:
        """Forbids the tokens that would let an output loop, except those that a constraint may need."""
        _, beams, vocab_size = log_probs.shape
        places = []  # in the flattened `log_probs`
        for row, sentence in enumerate(sentences.tolist()):
            if sentence not in self._batch.no_repeats:
                continue
            for beam, output in enumerate(paths[row, :, 1:].tolist()):
                needed = nodes[row][beam].moves if row < len(nodes) else {}
                for token in repeating_tokens(output):
                    if token != self._end and token not in needed:
                        places.append((row * beams + beam) * vocab_size + token)
        log_probs.view(-1)[np.array(places, dtype=np.int64)] = -torch.inf


def repeating_tokens(output: Sequence[int]) -> Iterator[int]:
    """Yields the next tokens that would make `output` repeat itself. A search after a looping output forbids them."""
    if output:
        yield output[-1]  # a -> a a
    if len(output) > 2 and output[-1] == output[-3]:
        yield output[-2]  # a b a -> a b a b
    for place in range(2, len(output)):
        if output[place - 2] == output[-2] and output[place - 1] == output[-1]:
            yield output[place]  # a b c ... a b -> a b c ... a b c


def _forbid(log_probs: Tensor, tokens: Tensor | list[int], where: Tensor) -> None:
    """Forbids `tokens` in `log_probs` (sentences, beams, vocab) wherever `where` (sentences, beams or 1) is true."""
    if where.any():
        log_probs[..., tokens] = log_probs[..., tokens].masked_fill(where[..., None], -torch.inf)


def _avoidance_penalties(batch: SourceBatch) -> Tensor:
    """Returns what each sentence's tokens lose of their log-probability: (sentences, vocab)."""
    penalties = torch.zeros(len(batch), batch.rules.lexicon.size, device=batch.device)
    for sentence, tokens in enumerate(batch.avoided):
        penalties[sentence, list(tokens)] = AVOIDANCE_PENALTY
    return penalties
