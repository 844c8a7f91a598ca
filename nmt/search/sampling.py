"""Ancestral sampling, with temperature, top-k and top-p."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nmt.models.interface import Decoder
from nmt.search.greedy import unroll
from nmt.search.request import Hypothesis
from nmt.search.source_batch import SourceBatch


@dataclass(frozen=True)
class Sampler:
    seed: int
    temperature: float = 1.0
    top_k: int = 0  # 0 keeps all
    top_p: float = 1.0

    def probabilities(self, log_probs: Tensor) -> Tensor:
        """The distribution to draw from, not normalised: temperature first, then top-k, then top-p."""
        probs = ((log_probs - log_probs.amax(-1, keepdim=True)) / self.temperature).exp_()
        if not self.top_k and self.top_p == 1:
            return probs
        ranked, tokens = probs.topk(min(self.top_k or probs.shape[-1], probs.shape[-1]))
        ranked *= ranked.cumsum(-1) - ranked < self.top_p * ranked.sum(-1, keepdim=True)
        return torch.zeros_like(probs).scatter_(-1, tokens, ranked)

    def __call__(self, decoder: Decoder, batch: SourceBatch, count: int) -> list[list[Hypothesis]]:
        """`count` samples of each sentence. Its draws depend on the seed and its own tokens, never on the batch."""
        shape = (int(batch.limits.max()) + 1, count)
        draws = np.stack(
            [np.random.default_rng([self.seed, *source]).random(shape, np.float32) for source in batch.sources]
        )
        uniform = 1 - torch.from_numpy(draws).to(batch.device)  # in (0, 1], so a token of probability 0 is never hit

        def draw(log_probs: Tensor, sentences: Tensor, paths: Tensor, length: int) -> Tensor:
            cumulative = self.probabilities(log_probs).cumsum_(-1)
            return torch.searchsorted(cumulative, uniform[sentences, length, paths, None] * cumulative[..., -1:])[
                ..., 0
            ]

        return unroll(decoder, batch, draw, count)
