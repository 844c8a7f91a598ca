"""Length rules turn an output's log-probability and length into the score that it is ranked by.

Every token lowers the probability, so the most probable output is often too short. Say that one output has 2 tokens
and the log-probability -3, and another has 7 tokens and -4. The short one is more probable. But for each token that was
predicted, the end token included, they have -3/3 and -4/8, so `Normalize` prefers the long one.

`alpha: auto` is fitted for `Normalize` only: training/length_fit.py tries values with a copy of its formula, in
training/rollout.py. A new rule that reads `alpha` gets that same value, so give it a number instead.

To add a rule, write it here and name it in `LENGTH_RULES`. The settings and the command line take their choices from
that table. They must start quickly, so importing this module does not import torch.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from nmt.console.errors import NmtError

if TYPE_CHECKING:
    import torch
    from torch import Tensor

LengthCounts = dict[int, dict[int, int]]  # the number of training pairs, by source length and then by target length


class LengthRule(Protocol):
    """Scores finished outputs. The score must rise with the log-probability, or search could stop too early."""

    def __call__(self, log_probability: Tensor, length: Tensor, source_length: Tensor) -> Tensor:
        """Returns the scores. The arguments broadcast against each other, and lengths leave out the end token."""


def no_correction(log_probability: Tensor, length: Tensor, source_length: Tensor) -> Tensor:
    """Scores an output by its log-probability alone."""
    return log_probability


@dataclass(frozen=True)
class Normalize:
    """Divides the log-probability by the number of predicted tokens, the end token included, to the power `alpha`."""

    alpha: float = 1.0

    def __call__(self, log_probability: Tensor, length: Tensor, source_length: Tensor) -> Tensor:
        return log_probability / (length + 1) ** self.alpha


class Prior:
    """Adds log P(length | source length), as the training pairs show it.

    Many pairs of lengths are rare or unseen, so the counts are smoothed towards a Poisson law:

        P(e | f) = (count(f, e) + SMOOTHING * Poisson(e; ratio * f)) / (count(f) + SMOOTHING)
    """

    SMOOTHING = 10.0  # the Poisson law weighs as much as this many pairs

    def __init__(self, counts: LengthCounts, device: torch.device) -> None:
        import torch

        cells = [(source, target, pairs) for source, row in counts.items() for target, pairs in row.items()]
        if not cells:
            raise NmtError("length is prior, but the model's lengths.json holds no counts.")
        sources, targets, pairs = torch.tensor(cells).T
        self.ratio = float(targets @ pairs) / max(float(sources @ pairs), 1)  # target tokens for each source token
        # The last row and column stay zero, and stand for all longer lengths.
        table = torch.zeros(int(sources.max()) + 2, int(targets.max()) + 2)  # (source lengths, target lengths)
        self.counts = table.index_put((sources, targets), pairs.float()).to(device)
        self.totals = self.counts.sum(1)

    def __call__(self, log_probability: Tensor, length: Tensor, source_length: Tensor) -> Tensor:
        mean = self.ratio * source_length.clamp(min=1)
        log_poisson = length * mean.log() - mean - (length + 1).lgamma()
        row = source_length.clamp(max=self.counts.shape[0] - 1)
        column = length.clamp(max=self.counts.shape[1] - 1)
        # The formula above, with both sides of the fraction divided by SMOOTHING.
        log_numerator = (self.counts[row, column] / self.SMOOTHING).log().logaddexp(log_poisson)
        log_denominator = (self.totals[row] / self.SMOOTHING).log1p()
        return log_probability + log_numerator - log_denominator


@dataclass(frozen=True)
class RuleInputs:
    """Holds what a length rule may be built from."""

    alpha: float  # the setting, or the value that was fitted when the model was trained
    counts: LengthCounts
    device: torch.device


# Each value of the setting `length`, with the function that builds its rule.
LENGTH_RULES: dict[str, Callable[[RuleInputs], LengthRule]] = {
    "none": lambda inputs: no_correction,
    "normalize": lambda inputs: Normalize(inputs.alpha),
    "prior": lambda inputs: Prior(inputs.counts, inputs.device),
}
