"""Interpolation mixes the members' predictions at each step. It is itself a `Decoder`, so search needs no change.

There are two ways to mix. Say that two members of equal weight give a token the probabilities 0.9 and 0.001. The
*linear* mix is their mean, 0.45, so one confident member is enough. The *log-linear* mix is their geometric mean, 0.03
before renormalising, so any member can veto a token.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.models.folder import Model
from nmt.models.interface import Decoder
from nmt.search.ensembles.settings import shared_directions

# A mix takes each member's log-probabilities (..., vocab), and weights (members,) that sum to one.
# It returns the ensemble's log-probabilities (..., vocab). It overwrites the members', as in a search these are by far
# the largest tensors.
Mix = Callable[[Sequence[Tensor], Tensor], Tensor]


def linear(log_probs: Sequence[Tensor], weights: Tensor) -> Tensor:
    """Returns log Σ w · P. It stays in log space, where small probabilities do not round to zero."""
    total, *others = (member.add_(log_weight) for member, log_weight in zip(log_probs, weights.log(), strict=True))
    for member in others:
        total = torch.logaddexp(total, member, out=None if total.requires_grad else total)
    return total


def log_linear(log_probs: Sequence[Tensor], weights: Tensor) -> Tensor:
    """Returns Σ w · log P, renormalised so that the probabilities sum to one."""
    total = log_probs[0].mul_(weights[0])
    for member, weight in zip(log_probs[1:], weights[1:], strict=True):
        total.addcmul_(member, weight)  # total += member * weight, with no tensor in between
    return torch.log_softmax(total, -1, out=None if total.requires_grad else total)


MIXES: dict[str, Mix] = {"linear": linear, "log-linear": log_linear}


class Interpolation:
    """A `Decoder` that runs all its members on the same tokens. Its state is the list of their states."""

    def __init__(self, members: Sequence[Decoder], mix: Mix, weights: Tensor) -> None:
        self.members, self.mix, self.weights = members, mix, weights
        self.special = members[0].special

    def start(self, source: Tensor) -> list[Any]:
        return [member.start(source) for member in self.members]

    def step(self, tokens: Tensor, state: list[Any]) -> tuple[Tensor, list[Any]]:
        steps = [member.step(tokens, own) for member, own in zip(self.members, state, strict=True)]
        log_probs, states = zip(*steps, strict=True)
        return self.mix(log_probs, self.weights), list(states)

    def reorder(self, state: list[Any], origins: Tensor, sentences: Tensor | None = None) -> list[Any]:
        return [member.reorder(own, origins, sentences) for member, own in zip(self.members, state, strict=True)]


def check_compatible(models: Sequence[Model]) -> list[Languages]:
    """Checks that a token id means the same to every member, and returns the directions that all of them translate."""
    first = models[0]
    for number, model in enumerate(models[1:], 2):
        if _vocabulary(model) != _vocabulary(first):
            problem = f"Members 1 and {number} have different vocabularies, so they cannot be combined."
            if model.is_pretrained and model.origin == first.origin:
                problem += " Tuning added tokens: tune all of them on the same pairs, or with `add_tokens: false`."
            raise NmtError(problem)
    return shared_directions([[direction.languages for direction in model.directions] for model in models])


def _vocabulary(model: Model) -> object:
    """Returns what members must share of a vocabulary. The start token may differ, as it depends on the direction."""
    return model.vocab.pieces, replace(model.vocab.special, start=0)
