"""A `Decoder` that may copy from known translations of similar sources, as well as write what its model would.

Each token of each match bids for the next place, with odds against the model as a whole:

    P(y) = (P_model(y) + the odds of the tokens that are y) / (1 + all odds)

It asks the model only for probabilities, which mean the same in every architecture, so one set of weights serves all.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from nmt.models.interface import Decoder, follow
from nmt.translation.memory.copying.bidders import Bidder, keep_sentences

# A token's log-odds are the sum of these, each times its clue. `python -m bench.memory_weights` chose them.
WEIGHTS = {
    "always": -3.32,
    "similarity": 0.34,
    "covered": 1.45,
    "kept": 1.77,
    "edited": -1.40,
    "more edited than kept": -3.26,
    "follows": 1.93,
    "run": 0.75,
    "used up": -3.14,
    "inside a word": -1.50,
    "goes on with the word": 3.04,
    "too long": -1.27,
    "too short": 2.12,
    "ends": -0.85,
    "ends in time": 2.44,
    "likely": 0.13,
    "as likely as at home": 0.47,
    "the model is sure": -0.53,
}
FLOOR = -12.0  # below this, a log-probability tells nothing more
CEILING = 12.0  # of log-odds, so that `pool` cannot overflow
ODDS_UNIT = 2.0**-32


@dataclass(frozen=True)
class CopyingState:
    model: Any
    bidders: Bidder[Tensor]
    run: Tensor  # (sentences, beams, tokens): how many of the output's last tokens stand just before it in its match
    written: Tensor  # (sentences, beams, tokens): how often the output has it
    length: int = 0


class Copying:
    """For one batch: `start` must be given the sentences that the bidders are for."""

    def __init__(self, decoder: Decoder, bidders: Bidder[Tensor], weights: Mapping[str, float] = WEIGHTS) -> None:
        self.decoder, self.special, self._bidders, self._weights = decoder, decoder.special, bidders, weights

    def start(self, source: Tensor) -> CopyingState:
        nothing = torch.zeros_like(self._bidders.token)
        return CopyingState(self.decoder.start(source), self._bidders, nothing, nothing)

    def step(self, tokens: Tensor, state: CopyingState) -> tuple[Tensor, CopyingState]:
        log_probs, clues, state = self.consider(tokens, state)
        odds = log_probs.new_zeros(state.run.shape)
        for name, clue in clues.items():
            odds.add_(clue, alpha=self._weights[name])
        odds = odds.clamp_(max=CEILING).exp_() * state.bidders.real
        bidden, slots = state.bidders.token.expand_as(odds), state.bidders.slot.expand_as(odds)
        raised = torch.logaddexp(log_probs.gather(-1, bidden), pool(odds, slots).log())
        return log_probs.scatter_(-1, bidden, raised).sub_(odds.sum(-1, keepdim=True).log1p()), state

    def consider(self, tokens: Tensor, state: CopyingState) -> tuple[Tensor, dict[str, Tensor], CopyingState]:
        """The model's own step, and the clues, which broadcast to (sentences, beams, tokens)."""
        log_probs, model = self.decoder.step(tokens, state.model)
        bidders, fed = state.bidders, tokens[..., None]
        follows, ends = bidders.previous == fed, bidders.token == self.special.end
        run = (state.run.roll(1, -1) * ~bidders.first + 1) * follows
        written = state.written + ((bidders.token == fed) & ~ends)  # the start token may be the end token
        likely = log_probs.gather(-1, bidders.token.expand_as(run))
        surplus = ((state.length + bidders.rest) / bidders.expected).log()  # if the output copied all the rest
        clues = {
            "always": bidders.real,
            "similarity": bidders.similarity,
            "covered": bidders.covered,
            "kept": bidders.kept,
            "edited": bidders.edited,
            "more edited than kept": (bidders.edited - bidders.kept).clamp(min=0),
            "follows": follows,
            "run": run.log1p(),
            "used up": written > bidders.repeat,
            "inside a word": bidders.inside,
            "goes on with the word": follows & bidders.inside,
            "too long": surplus.clamp(min=0),
            "too short": surplus.clamp(max=0),
            "ends": ends,
            "ends in time": ends * surplus,
            "likely": likely.clamp(min=FLOOR),
            # A token that the new source makes less likely than its own did translates a word that was edited.
            "as likely as at home": (likely - bidders.at_home).clamp(FLOOR, 0),
            "the model is sure": log_probs.amax(-1, keepdim=True),
        }
        return log_probs, clues, CopyingState(model, bidders, run, written, state.length + 1)

    def reorder(self, state: CopyingState, origins: Tensor, sentences: Tensor | None = None) -> CopyingState:
        return CopyingState(
            self.decoder.reorder(state.model, origins, sentences),
            state.bidders if sentences is None else keep_sentences(state.bidders, sentences),
            follow(state.run, origins, sentences),
            follow(state.written, origins, sentences),
            state.length,
        )


def pool(odds: Tensor, slots: Tensor) -> Tensor:
    """Returns for each bidder the sum of the odds of all that share its slot. All are (sentences, beams, tokens).

    A GPU adds them in any order, which changes how floats are rounded. So they are added as whole numbers.
    """
    units = (odds / ODDS_UNIT).long()
    return torch.zeros_like(units).scatter_add_(-1, slots, units).gather(-1, slots) * ODDS_UNIT
