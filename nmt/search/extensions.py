"""The most probable ways to extend a sentence's beams."""

import torch
from torch import Tensor

GROUP = 32  # tokens that `best_extensions` judges by their maximum


def best_extensions(log_probs: Tensor, totals: Tensor, count: int, end: int) -> tuple[Tensor, Tensor, Tensor]:
    """The `count` highest of `totals` (sentences, beams) plus `log_probs` (sentences, beams, vocab).

    Returns their values, beams and tokens, each (sentences, count); an impossible one has the token `end`.
    `topk` is slow on a CPU and `amax` is fast, so it first finds the `count` groups of tokens with the highest maxima.
    """
    if spare := -log_probs.shape[-1] % GROUP:
        log_probs = torch.nn.functional.pad(log_probs, (0, spare), value=-torch.inf)
    groups = log_probs.unflatten(-1, (-1, GROUP))
    per_beam = groups.shape[2]
    maxima = (groups.amax(-1) + totals[..., None]).flatten(1)
    chosen = maxima.topk(min(count, maxima.shape[1])).indices  # (sentences, count)
    rows = torch.arange(len(chosen), device=chosen.device)[:, None]
    candidates = (groups.flatten(1, 2)[rows, chosen] + totals[rows, chosen // per_beam, None]).flatten(1)
    values, places = candidates.topk(min(count, candidates.shape[1]))
    group = chosen.gather(1, places // GROUP)
    tokens = group % per_beam * GROUP + places % GROUP
    return values, group // per_beam, tokens.masked_fill_(values == -torch.inf, end)
