"""Batched beam search with n-best lists."""

from bisect import insort

import torch

from nmt.models.interface import Decoder
from nmt.search.extensions import Groups
from nmt.search.length import LengthRule, best_possible
from nmt.search.request import Hypothesis
from nmt.search.source_batch import SourceBatch


@torch.inference_mode()
def beam_search(
    decoder: Decoder, batch: SourceBatch, rule: LengthRule, beam: int, n_best: int = 1
) -> list[list[Hypothesis]]:
    """Each sentence's `n_best` outputs, best first.

    A sentence has `beam` places. A step fills the free ones with the most probable extensions, and an
    output that ends keeps its place. A sentence leaves the batch once no open output can enter its
    list, so stopping never changes a result.
    """
    found: list[list[Hypothesis]] = [[] for _ in range(len(batch))]
    to_beat = [-torch.inf] * len(batch)
    state, end = decoder.start(batch.source), decoder.special.end
    sentences = torch.arange(len(batch), device=batch.device)
    paths = batch.first_tokens()[..., None]  # (sentences, beams, 1 + length)
    totals = torch.zeros(len(batch), 1, device=batch.device)  # (sentences, beams); -inf marks an empty beam
    free = torch.full_like(sentences, beam)[:, None]

    for length in range(int(batch.limits.max()) + 1):
        log_probs, state = decoder.step(paths[..., -1], state)
        if guidance := batch.mask(log_probs, paths, sentences):
            totals, origins, tokens = guidance.allocate(log_probs, totals, free[:, 0].tolist())
        else:
            totals, origins, tokens = Groups(log_probs, end).best_extensions(totals, int(free.max()))
        totals.masked_fill_(torch.arange(totals.shape[1], device=batch.device) >= free, -torch.inf)
        paths = torch.cat([paths.take_along_dim(origins[..., None], 1), tokens[..., None]], -1)

        ended = (tokens == end) & (totals > -torch.inf)
        if ended.any():
            owners = sentences[ended.nonzero()[:, 0]]
            scores = rule(totals[ended], torch.full_like(owners, length), batch.source_lengths[owners])
            hypotheses = map(Hypothesis, paths[ended][:, 1:-1].tolist(), totals[ended].tolist(), scores.tolist())
            for owner, hypothesis in zip(owners.tolist(), hypotheses, strict=True):
                insort(found[owner], hypothesis, key=lambda each: -each.score)
                del found[owner][n_best:]
                if len(found[owner]) == n_best:
                    to_beat[owner] = found[owner][-1].score
            totals, free = totals.masked_fill(ended, -torch.inf), free - ended.sum(1, keepdim=True)

        hope = best_possible(rule, totals.amax(1), length + 1, batch, sentences)
        going = (hope > hope.new_tensor(to_beat)[sentences]).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) == len(sentences):
            state = decoder.reorder(state, origins)
        else:
            state = decoder.reorder(state, origins[going], going)
            sentences, paths, totals, free = sentences[going], paths[going], totals[going], free[going]
    return found
