"""The most probable ways to extend a sentence's beams."""

import torch
from torch import Tensor

GROUP = 64  # tokens


class Groups:
    """Log-probabilities (sentences, beams, vocab) in groups of tokens, each with its maximum.

    `topk` is slow on a CPU and `amax` is fast, and the best `count` tokens lie in the best `count` groups.
    """

    def __init__(self, log_probs: Tensor, end: int) -> None:
        self.log_probs, self.end, self.size = log_probs, end, log_probs.shape[-1]
        whole, rest = log_probs.split([self.size - self.size % GROUP, self.size % GROUP], -1)
        maxima = whole.unflatten(-1, (self.size // GROUP, GROUP)).amax(-1)
        self.maxima = torch.cat([maxima, rest.amax(-1, keepdim=True)], -1) if rest.shape[-1] else maxima
        self._offsets = torch.arange(GROUP, device=log_probs.device)

    def best_of_each_beam(self) -> tuple[Tensor, Tensor]:
        """Its value and its token, each (sentences, beams)."""
        tokens = (self.maxima.max(-1, keepdim=True).indices * GROUP + self._offsets).clamp_(max=self.size - 1)
        values, places = self.log_probs.gather(-1, tokens).max(-1, keepdim=True)
        return values[..., 0], tokens.gather(-1, places).masked_fill_(values == -torch.inf, self.end)[..., 0]

    def best_extensions(self, totals: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """The `count` highest of `totals` (sentences, beams) plus a token's value.

        Returns their values, beams and tokens, each (sentences, count); an impossible one has the end token.
        """
        maxima, per_beam = (self.maxima + totals[..., None]).flatten(1), self.maxima.shape[-1]
        chosen = maxima.topk(min(count, maxima.shape[1])).indices  # (sentences, count)
        beams, tokens = chosen // per_beam, (chosen % per_beam * GROUP)[..., None] + self._offsets
        places = (tokens.clamp(max=self.size - 1) + self.size * beams[..., None]).flatten(1)
        values = self.log_probs.flatten(1).gather(1, places).view_as(tokens) + totals.gather(1, beams)[..., None]
        values, best = values.masked_fill_(tokens >= self.size, -torch.inf).flatten(1).topk(min(count, places.shape[1]))
        tokens = tokens.flatten(1).gather(1, best).masked_fill_(values == -torch.inf, self.end)
        return values, beams.gather(1, best // GROUP), tokens
