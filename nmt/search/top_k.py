"""A faster `topk` and `max` over a vocabulary. It is speed work only, and gives the results of those two.

On a CPU, `topk` and `max` are slow because they track indices, while `amax` is fast. So the vocabulary is cut into
groups, and `amax` finds the highest score of each. The best k tokens lie in the best k groups, and only those are
searched token by token. For the best 5 of 4,000 tokens, `topk` then reads 63 + 5 * 64 scores.
"""

import torch
from torch import Tensor

GROUP_SIZE = 64  # tokens


class GroupedScores:
    """Finds the best tokens in `scores` (sentences, beams, vocab)."""

    def __init__(self, scores: Tensor) -> None:
        self._scores, self._vocab_size = scores, scores.shape[-1]
        self._offsets = torch.arange(GROUP_SIZE, device=scores.device)
        full_groups, left_over = divmod(self._vocab_size, GROUP_SIZE)
        grouped = scores[..., : full_groups * GROUP_SIZE].unflatten(-1, (full_groups, GROUP_SIZE))
        self._maxima = grouped.amax(-1)  # (sentences, beams, groups)
        if left_over:
            self._maxima = torch.cat([self._maxima, scores[..., -left_over:].amax(-1, keepdim=True)], dim=-1)

    def best_of_each_beam(self, first: int | None = None) -> tuple[Tensor, Tensor]:
        """Returns what `scores[:first].max(-1)` does: the best scores and their tokens, each (sentences, beams)."""
        tokens = self._tokens_of(self._maxima[:first].max(-1).indices).clamp_(max=self._vocab_size - 1)
        best, places = self._scores[:first].gather(-1, tokens).max(-1)
        return best, tokens.gather(-1, places[..., None])[..., 0]

    def best_extensions(self, totals: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the `count` highest of `totals[..., None] + scores` in each sentence, with their beams and tokens.

        `totals` is (sentences, beams), and each result is (sentences, count).
        """
        # Find the best groups among those of all the beams.
        groups_per_beam = self._maxima.shape[-1]
        maxima = (totals[..., None] + self._maxima).flatten(1)  # (sentences, beams * groups)
        groups = maxima.topk(min(count, maxima.shape[1])).indices  # (sentences, count)
        beams = groups // groups_per_beam
        tokens = self._tokens_of(groups % groups_per_beam)  # (sentences, count, GROUP_SIZE)

        # Score their tokens. The last group may reach past the vocabulary.
        outside = tokens >= self._vocab_size
        tokens.clamp_(max=self._vocab_size - 1)
        places = (beams[..., None] * self._vocab_size + tokens).flatten(1)
        extended = totals.gather(1, beams)[..., None] + self._scores.flatten(1).gather(1, places).view_as(tokens)
        extended = extended.masked_fill_(outside, -torch.inf).flatten(1)  # (sentences, count * GROUP_SIZE)

        best, chosen = extended.topk(min(count, extended.shape[1]))
        return best, beams.gather(1, chosen // GROUP_SIZE), tokens.flatten(1).gather(1, chosen)

    def _tokens_of(self, groups: Tensor) -> Tensor:
        """Returns the tokens (..., GROUP_SIZE) of `groups` (...)."""
        return groups[..., None] * GROUP_SIZE + self._offsets
