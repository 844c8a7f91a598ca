"""Exact search: depth first, pruned by the best output so far, starting from the beam's."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from nmt.models.interface import Decoder
from nmt.search.beam import beam_search
from nmt.search.length import LengthRule, best_possible
from nmt.search.request import Hypothesis
from nmt.search.source_batch import SourceBatch

SIBLINGS = 32  # prefixes that go through the model in one call


@torch.inference_mode()
def exact_search(
    decoder: Decoder, batch: SourceBatch, rule: LengthRule, beam: int, budget: int
) -> list[list[Hypothesis]]:
    """Each sentence's best output, with `finished` false if `budget` expanded prefixes did not prove it best."""
    return [
        [_descend(decoder, batch.only(index), rule, best, budget) for best in found]
        for index, found in enumerate(beam_search(decoder, batch, rule, beam))
    ]


def _descend(decoder: Decoder, batch: SourceBatch, rule: LengthRule, best: Hypothesis, budget: int) -> Hypothesis:
    only = torch.zeros(1, dtype=torch.long, device=batch.device)
    # An entry: the parents' state, then each prefix's parent (n,), tokens (n, 1 + length) and log-probability (n,).
    stack: list[tuple[Any, Tensor, Tensor, Tensor]] = [
        (decoder.start(batch.source), only, batch.first_tokens(), only.float())
    ]
    while stack:
        state, parents, paths, totals = stack.pop()
        length = paths.shape[1] - 1
        hopeful = best_possible(rule, totals, length, batch, only) > best.score
        parents, paths, totals = parents[hopeful], paths[hopeful], totals[hopeful]
        if len(paths) > SIBLINGS:
            stack.append((state, parents[SIBLINGS:], paths[SIBLINGS:], totals[SIBLINGS:]))
            parents, paths, totals = parents[:SIBLINGS], paths[:SIBLINGS], totals[:SIBLINGS]
        if not len(paths):
            continue
        if (budget := budget - len(paths)) < 0:
            return replace(best, finished=False)

        log_probs, state = decoder.step(paths[None, :, -1], decoder.reorder(state, parents[None]))
        batch.mask(log_probs, paths[None], only)
        extended = log_probs[0] + totals[:, None]  # (n, vocab)
        score, row = rule(extended[:, decoder.special.end], only + length, batch.source_lengths).max(0)
        if score > best.score:
            best = Hypothesis(paths[row, 1:].tolist(), float(extended[row, decoder.special.end]), float(score))
        extended[:, decoder.special.end] = -torch.inf

        # One more prefix than the budget has left is enough to exhaust it, so the rest need no memory.
        totals, places = extended.flatten().topk(min(budget + 1, extended.numel()))
        parents, tokens = places // extended.shape[1], places % extended.shape[1]
        stack.append((state, parents, torch.cat([paths[parents], tokens[:, None]], 1), totals))
    return replace(best, finished=True)
