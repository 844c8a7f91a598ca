"""What every search is given and returns, and which tokens it may choose."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from nmt.base.errors import NmtError
from nmt.models.padding import pad
from nmt.preparation.tokenizer import SpecialTokens, Tokenizer

GROUP = 32  # tokens that `best_extensions` judges by their maximum


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]  # without the end token
    log_probability: float  # with the end token's
    score: float  # what the search ranked it by
    finished: bool | None = None  # exact search only: whether it ended within its budget


@dataclass(frozen=True)
class Rules:
    """Which outputs are allowed. Forbidden tokens are masked; the others' probabilities stay as they are."""

    special: SpecialTokens
    banned: Sequence[int]
    space: int  # prints nothing by itself
    allow_empty: bool = False
    max_length: int | None = None  # tokens before the end token; twice the source's plus 10 unless given

    @classmethod
    def for_vocab(cls, vocab: Tokenizer, allow_empty: bool = False, max_length: int | None = None) -> "Rules":
        return cls(vocab.special, vocab.unprintable, vocab.space, allow_empty, max_length)


class Problem:
    """A batch of sources to translate under some rules."""

    def __init__(self, sources: Sequence[Sequence[int]], rules: Rules, device: torch.device) -> None:
        self.sources, self.rules, self.device = sources, rules, device
        self.source = pad(sources, rules.special, device)  # (sentences, src_len)
        self.source_lengths = torch.tensor([len(source) for source in sources], device=device)
        self.limits = torch.tensor([rules.max_length or 2 * len(source) + 10 for source in sources], device=device)
        self._banned = torch.tensor(rules.banned, dtype=torch.long, device=device)

    def __len__(self) -> int:
        return len(self.sources)

    def first_tokens(self, beams: int = 1) -> Tensor:
        return torch.full((len(self), beams), self.rules.special.start, device=self.device)

    def mask(self, log_probs: Tensor, previous: Tensor, length: int, sentences: Tensor) -> Tensor:
        """Forbid, in place in (sentences, beams, vocab), what may not follow `length` tokens that end in `previous`."""
        if log_probs[..., 0].isnan().any():  # after a softmax, one NaN fills its row
            raise NmtError("The model gave NaN scores; its weights are damaged or its training diverged.")
        end, room = self.rules.special.end, (self.limits[sentences] - length)[:, None]
        after_space = previous == self.rules.space
        log_probs.index_fill_(-1, self._banned, -torch.inf)
        # A bare space must be followed by text, or an output could look empty.
        log_probs[..., self.rules.space].masked_fill_(after_space | (room == 1), -torch.inf)
        log_probs[..., end].masked_fill_(after_space | (length == 0 and not self.rules.allow_empty), -torch.inf)
        if (full := room[:, 0] == 0).any():
            log_probs[full, :, :end] = log_probs[full, :, end + 1 :] = -torch.inf
        return log_probs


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
