"""Ancestral sampling draws each token at random from the model's distribution, so every output may differ.

Three settings make the draws more cautious. Say that the model gives four tokens 0.5, 0.25, 0.15 and 0.1:

    temperature 0.5   squares each probability                     0.72  0.18  0.07  0.03
    top_k 2           keeps the two most probable                  0.67  0.33  0     0
    top_p 0.8         keeps the fewest that hold 0.8 between them  0.56  0.28  0.17  0
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nmt.models.interface import Decoder, follow
from nmt.search.masks import MaskedDecoder
from nmt.search.request import Hypothesis
from nmt.search.settings import SearchOptions
from nmt.search.source_batch import SourceBatch


@dataclass(frozen=True)
class Sampler:
    """Holds the settings of sampling, and draws tokens by them."""

    seed: int
    temperature: float = 1.0
    top_k: int = 0  # 0 keeps all
    top_p: float = 1.0

    @classmethod
    def of(cls, options: SearchOptions) -> Self:
        """Returns the sampler that the options describe. Each field above takes the option of the same name."""
        return cls(**{field.name: getattr(options, field.name) for field in fields(cls)})

    def probabilities(self, log_probs: Tensor) -> Tensor:
        """Returns the weights (..., vocab) to draw by, after temperature, top-k and top-p in that order."""
        weights = (log_probs - log_probs.amax(-1, keepdim=True)).div_(self.temperature).exp_()
        if not self.top_k and self.top_p == 1:
            return weights
        vocab_size = weights.shape[-1]
        ranked, tokens = weights.topk(min(self.top_k or vocab_size, vocab_size))
        weight_before = ranked.cumsum(-1) - ranked
        ranked = ranked.masked_fill(weight_before >= self.top_p * ranked.sum(-1, keepdim=True), 0)
        return torch.zeros_like(weights).scatter_(-1, tokens, ranked)

    def random_numbers(self, batch: SourceBatch, count: int) -> Tensor:
        """Returns the uniform numbers (sentences, steps, count) behind all draws for `count` samples of each sentence.

        Each sentence has a generator of its own, seeded by its tokens, so its samples never depend on its batch.
        """
        generators = [np.random.default_rng([self.seed, *source]) for source in batch.sources]
        numbers = np.stack([generator.random((batch.most_steps, count), np.float32) for generator in generators])
        return 1 - torch.from_numpy(numbers).to(batch.device)  # in (0, 1], so a token of probability 0 is never hit

    def draw(self, log_probs: Tensor, uniform: Tensor) -> Tensor:
        """Returns a token (...) from each row of `log_probs` (..., vocab), given a uniform number (...) for each."""
        cumulative = self.probabilities(log_probs).cumsum_(-1)
        return torch.searchsorted(cumulative, uniform[..., None] * cumulative[..., -1:])[..., 0]


@torch.inference_mode()
def sample(decoder: Decoder, batch: SourceBatch, sampler: Sampler, n_best: int) -> list[list[Hypothesis]]:
    """Returns `n_best` independent samples for each sentence, unranked. A sample's score is its log-probability."""
    decoder, end = MaskedDecoder(decoder, batch), decoder.special.end
    uniform = sampler.random_numbers(batch, n_best)
    outputs = torch.full((len(batch), n_best, batch.most_steps), end, device=batch.device)
    totals = torch.zeros(len(batch), n_best, device=batch.device)  # each sample's log-probability

    # Each sample under way is one of its sentence's beams, though none competes with another.
    tokens = batch.start_tokens(n_best)  # (sentences, beams)
    state = decoder.reorder(decoder.start(batch.source), torch.zeros_like(tokens))
    sentences = torch.arange(len(batch), device=batch.device)[:, None]  # (sentences, 1): their indices in the batch
    samples = torch.arange(n_best, device=batch.device).expand_as(tokens)  # (sentences, beams): which each beam is
    ended = torch.zeros_like(tokens, dtype=torch.bool)  # (sentences, beams)

    for length in range(batch.most_steps):
        log_probs, state = decoder.step(tokens, state)  # (sentences, beams, vocab)
        with state.nudging(log_probs):  # towards the constraints, if there are any
            tokens = sampler.draw(log_probs, uniform[sentences, length, samples]).masked_fill(ended, end)
        outputs[sentences, samples, length] = tokens
        totals[sentences, samples] += log_probs.gather(-1, tokens[..., None])[..., 0].masked_fill(ended, 0)
        ended = tokens == end
        if ended.all():
            break

        going, beams = _still_needed(ended)
        if beams.shape != tokens.shape:
            state = decoder.reorder(state, beams, going if len(going) < len(sentences) else None)
            sentences = sentences[going]
            samples, tokens, ended = (follow(values, beams, going) for values in (samples, tokens, ended))

    return [
        [Hypothesis(row[: row.index(end)], total, score=total) for row, total in zip(rows, row_totals, strict=True)]
        for rows, row_totals in zip(outputs.tolist(), totals.tolist(), strict=True)
    ]


def _still_needed(ended: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the sentences (kept,) that have an open sample, and their beams (kept, most open) to go on with.

    All sentences must keep the same number of beams, so one with few open samples also keeps some that have ended.
    """
    open_counts = (~ended).sum(dim=1)
    going = open_counts.nonzero()[:, 0]
    open_first = ended[going].argsort(dim=1, stable=True)
    return going, open_first[:, : int(open_counts.max())]
