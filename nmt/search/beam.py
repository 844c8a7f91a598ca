"""Beam search follows several outputs of each sentence at once, and returns the best of those that end.

A sentence has `beam` places. Each step extends every open output by every token, and fills the free places with the
most probable of these extensions. An output that ends keeps its place, so the beam narrows until none is open. The
length rule then ranks the outputs that ended.

This example has two places, and shows probabilities in place of their logarithms:

    step 1   "the" 0.6            "a" 0.3
    step 2   "the cat" 0.4        "the </s>" 0.15    ends; "a cat" 0.1 finds no place
    step 3   "the cat </s>" 0.3                      ends

The sentences of a batch are searched side by side. In shapes, `sentences` counts those that are still searched, and
`beams` the outputs that each of them has under way.
"""

import torch
from torch import Tensor

from nmt.models.interface import Decoder
from nmt.search.bound import best_possible_score
from nmt.search.length import LengthRule
from nmt.search.masks import MaskedDecoder
from nmt.search.request import Hypothesis
from nmt.search.source_batch import SourceBatch
from nmt.search.top_k import GroupedScores
from nmt.search.trace_recording import record_step


@torch.inference_mode()
def beam_search(
    decoder: Decoder, batch: SourceBatch, rule: LengthRule, beam: int, n_best: int = 1
) -> list[list[Hypothesis]]:
    """Returns each sentence's `n_best` outputs, best first."""
    decoder, end = MaskedDecoder(decoder, batch), decoder.special.end
    finished = NBestLists(batch, rule, n_best)

    state = decoder.start(batch.source)
    sentences = torch.arange(len(batch), device=batch.device)  # (sentences,): their indices in the batch
    paths = batch.start_tokens()[..., None]  # (sentences, beams, 1 + length): the start token, then the output
    totals = torch.zeros(len(batch), 1, device=batch.device)  # (sentences, beams): log-probabilities; -inf if empty
    free = torch.full_like(sentences, beam)  # (sentences,): the places that no finished output holds

    for length in range(batch.most_steps):
        # 1. Predict the next token of every open output.
        log_probs, state = decoder.step(paths[..., -1], state)  # (sentences, beams, vocab)

        # 2. Fill the free places. The new beam j is the old beam `origins[:, j]`, extended by `tokens[:, j]`.
        choose = state.guidance.allocate if state.guidance else most_probable_extensions
        chosen = choose(log_probs, totals, free)
        if batch.traces:  # only for `nmt explain`
            record_step(batch, rule, sentences, paths, totals, log_probs, chosen)
        totals, origins, tokens = chosen  # each (sentences, beams)
        paths = torch.cat([paths.take_along_dim(origins[..., None], dim=1), tokens[..., None]], dim=-1)
        del log_probs  # by far the largest tensor, whose memory the next step can then use again

        # 3. Set aside the outputs that have ended.
        ended = (tokens == end) & (totals > -torch.inf)
        if ended.any():
            finished.add(sentences[ended.nonzero()[:, 0]], paths[ended][:, 1:-1], totals[ended])
            totals = totals.masked_fill(ended, -torch.inf)
            free = free - ended.sum(dim=1)

        # 4. Go on with the sentences whose n-best list an open output could still enter.
        reachable = best_possible_score(rule, totals.amax(dim=1), length + 1, batch, sentences)
        going = (reachable > finished.scores_to_beat(sentences)).nonzero()[:, 0]
        if len(going) == 0:
            break
        if len(going) == len(sentences):
            state = decoder.reorder(state, origins)
        else:
            state = decoder.reorder(state, origins[going], going)
            sentences, paths, totals, free = sentences[going], paths[going], totals[going], free[going]
    return finished.lists


def most_probable_extensions(log_probs: Tensor, totals: Tensor, free: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the log-probabilities, old beams and tokens of each sentence's most probable extensions, best first.

    `GroupedScores` is only a faster way to compute this:

        extended = totals[..., None] + log_probs                     # (sentences, beams, vocab)
        totals, indices = extended.flatten(1).topk(int(free.max()))  # over all beams and tokens
        origins, tokens = indices // vocab_size, indices % vocab_size

    Each result is (sentences, beams), and a sentence's log-probabilities are -inf beyond its `free` places.
    """
    totals, origins, tokens = GroupedScores(log_probs).best_extensions(totals, int(free.max()))
    places = torch.arange(totals.shape[1], device=totals.device)
    return totals.masked_fill(places >= free[:, None], -torch.inf), origins, tokens


class NBestLists:
    """Holds each sentence's best finished outputs, ranked by the length rule."""

    def __init__(self, batch: SourceBatch, rule: LengthRule, n_best: int) -> None:
        self._batch, self._rule, self._n_best = batch, rule, n_best
        self.lists: list[list[Hypothesis]] = [[] for _ in range(len(batch))]

    def add(self, sentences: Tensor, outputs: Tensor, totals: Tensor) -> None:
        """Enters `outputs` (n, length), with their log-probabilities (n,), in the lists of their `sentences` (n,)."""
        lengths = torch.full_like(sentences, outputs.shape[1])
        scores = self._rule(totals, lengths, self._batch.source_lengths[sentences])
        hypotheses = map(Hypothesis, outputs.tolist(), totals.tolist(), scores.tolist())
        for sentence, new in zip(sentences.tolist(), hypotheses, strict=True):
            ranked = sorted([*self.lists[sentence], new], key=lambda hypothesis: -hypothesis.score)
            self.lists[sentence] = ranked[: self._n_best]

    def scores_to_beat(self, sentences: Tensor) -> Tensor:
        """Returns the last score in the list of each of `sentences` (n,), or -inf where the list still has room."""
        lists = [self.lists[sentence] for sentence in sentences.tolist()]
        scores = [ranked[-1].score if len(ranked) == self._n_best else -torch.inf for ranked in lists]
        return torch.tensor(scores, device=sentences.device)
