"""Exact search finds the output with the best score of all, which shows whether beam search missed a better one.

It searches the tree of all prefixes depth first, the most probable first (Stahlberg and Byrne, 2019). Beam search's
output is the first one to beat. A prefix is dropped, with all that could follow it, once `best_possible_score` shows
that it cannot beat the best output so far. The tree can still be huge, so the search gives up after a budget.
"""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from nmt.models.interface import Decoder
from nmt.search.beam import beam_search
from nmt.search.bound import best_possible_score
from nmt.search.length import LengthRule
from nmt.search.masks import MaskedDecoder, MaskedState
from nmt.search.request import Hypothesis
from nmt.search.source_batch import SourceBatch

PREFIXES_PER_STEP = 32  # they go through the model in one call


class Prefixes(NamedTuple):
    """Holds n prefixes of the same length that wait to be expanded, the most probable first."""

    parent_state: MaskedState  # the decoder's state before their last tokens
    parents: Tensor  # (n,): the beam of that state which each continues
    paths: Tensor  # (n, 1 + length): the start token, then the prefix
    totals: Tensor  # (n,): log-probabilities

    def only(self, rows: Tensor | slice) -> "Prefixes":
        return Prefixes(self.parent_state, self.parents[rows], self.paths[rows], self.totals[rows])


@torch.inference_mode()
def exact_search(
    decoder: Decoder, batch: SourceBatch, rule: LengthRule, beam: int, budget: int
) -> list[list[Hypothesis]]:
    """Returns each sentence's best output. Its `finished` is false if `budget` prefixes did not prove it best."""
    beam_outputs = beam_search(decoder, batch, rule, beam)
    masked = MaskedDecoder(decoder, batch)
    state = masked.start(batch.source)
    return [
        [_depth_first(masked, state, batch, sentence, rule, best, budget) for best in outputs]
        for sentence, outputs in enumerate(beam_outputs)
    ]


def _depth_first(
    decoder: MaskedDecoder,
    batch_state: MaskedState,
    batch: SourceBatch,
    index: int,
    rule: LengthRule,
    best: Hypothesis,
    budget: int,
) -> Hypothesis:
    """Returns the best output for the sentence at `index` of the batch: `best`, unless it finds a better one."""
    end = decoder.special.end
    sentence = torch.tensor([index], device=batch.device)
    first_beam = torch.zeros_like(sentence)
    state = decoder.reorder(batch_state, first_beam[None], sentence)
    stack = [Prefixes(state, first_beam, batch.start_tokens()[sentence], torch.zeros(1, device=batch.device))]

    while stack:
        # 1. Take the most probable of the deepest prefixes that could still beat the best output.
        prefixes = stack.pop()
        length = prefixes.paths.shape[1] - 1
        prefixes = prefixes.only(best_possible_score(rule, prefixes.totals, length, batch, sentence) > best.score)
        if len(prefixes.paths) == 0:
            continue
        if len(prefixes.paths) > PREFIXES_PER_STEP:
            stack.append(prefixes.only(slice(PREFIXES_PER_STEP, None)))
        parent_state, parents, paths, totals = prefixes.only(slice(PREFIXES_PER_STEP))
        budget -= len(paths)
        if budget < 0:
            return replace(best, finished=False)

        # 2. Extend them by every token.
        log_probs, state = decoder.step(paths[None, :, -1], decoder.reorder(parent_state, parents[None]))
        extended = totals[:, None] + log_probs[0]  # (n, vocab)

        # 3. The extensions by the end token are outputs. Keep the best.
        scores = rule(extended[:, end], torch.full_like(sentence, length), batch.source_lengths[sentence])
        row = scores.argmax()
        if scores[row] > best.score:
            best = Hypothesis(paths[row, 1:].tolist(), float(extended[row, end]), float(scores[row]))

        # 4. The others are new prefixes. One more than the budget has left would exhaust it, so no more are kept.
        extended[:, end] = -torch.inf
        totals, places = extended.flatten().topk(min(budget + 1, extended.numel()))
        parents, tokens = places // extended.shape[1], places % extended.shape[1]
        stack.append(Prefixes(state, parents, torch.cat([paths[parents], tokens[:, None]], dim=1), totals))
    return replace(best, finished=True)
