"""An ensemble that mixes its members' predictions at each step, and is itself a `Decoder`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import torch
from torch import Tensor

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.models.folder import Model
from nmt.models.interface import Decoder
from nmt.search.ensembles.settings import shared_directions

# From each member's log-probabilities (..., vocab) and weights (members,) that sum to one, to log-probabilities.
Mix = Callable[[Sequence[Tensor], Tensor], Tensor]


def linear(log_probs: Sequence[Tensor], weights: Tensor) -> Tensor:
    """log Σ w · P, without leaving log space."""
    return reduce(torch.logaddexp, map(torch.add, log_probs, weights.log()))


def log_linear(log_probs: Sequence[Tensor], weights: Tensor) -> Tensor:
    """Σ w · log P, renormalised."""
    total = log_probs[0] * weights[0]
    for member, weight in zip(log_probs[1:], weights[1:], strict=True):
        total.addcmul_(member, weight)
    return total.log_softmax(-1)


MIXES: dict[str, Mix] = {"linear": linear, "log-linear": log_linear}


class Interpolation:
    def __init__(self, members: Sequence[Decoder], mix: Mix, weights: Tensor) -> None:
        self.members, self.mix, self.weights = members, mix, weights
        self.special = members[0].special

    def start(self, source: Tensor) -> list[Any]:
        return [member.start(source) for member in self.members]

    def step(self, tokens: Tensor, state: list[Any]) -> tuple[Tensor, list[Any]]:
        log_probs, states = zip(
            *(member.step(tokens, own) for member, own in zip(self.members, state, strict=True)), strict=True
        )
        return self.mix(log_probs, self.weights), list(states)

    def reorder(self, state: list[Any], origins: Tensor, sentences: Tensor | None = None) -> list[Any]:
        return [member.reorder(own, origins, sentences) for member, own in zip(self.members, state, strict=True)]


def check_compatible(models: Sequence[Model]) -> list[Languages]:
    """A token id must mean the same to every member, and so must a source. Returns the directions that all have."""
    first = models[0]
    for number, model in enumerate(models[1:], 2):
        if _tokens(model) != _tokens(first):
            problem = f"Members 1 and {number} have different vocabularies, so they cannot be combined."
            if model.is_pretrained and model.origin == first.origin:
                problem += " Tuning added tokens: tune all of them on the same pairs, or with `add_tokens: false`."
            raise NmtError(problem)
    return shared_directions([[each.languages for each in model.directions] for model in models])


def _tokens(model: Model) -> object:
    """The start token goes with the direction."""
    return model.vocab.pieces, replace(model.vocab.special, start=0)
