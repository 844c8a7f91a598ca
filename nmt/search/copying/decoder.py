"""A `Decoder` that may copy from known translations of similar sources, as well as write what its model would.

Each token of each match bids for the next place, with odds against the model as a whole:

    P(y) = (P_model(y) + the odds of the tokens that are y) / (1 + all odds)

It asks the model only for probabilities, which mean the same in every architecture, so one set of weights serves all.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from nmt.models.interface import Decoder, follow
from nmt.search.copying.bidders import Bidder

# A token's log-odds are the sum of these, each times its clue. `python -m bench.memory fit` chose them.
WEIGHTS = {
    "always": -4.34,
    "similarity": 1.44,
    "covered": 1.23,
    "kept": 1.80,
    "edited": -1.63,
    "more edited than kept": -3.26,
    "follows": 2.00,
    "run": 0.94,
    "used up": -2.48,
    "inside a word": -1.63,
    "goes on with the word": 3.30,
    "too long": -1.17,
    "too short": 1.37,
    "ends": -0.94,
    "ends in time": 2.79,
    "likely": 0.11,
    "as likely as at home": 0.36,
    "the model is sure": -0.50,
}
FLOOR = -12.0  # below this, a log-probability tells nothing more


@dataclass(frozen=True)
class CopyingState:
    model: Any
    bidders: Bidder[Tensor]
    run: Tensor  # (sentences, beams, tokens): how many of the output's last tokens stand just before it in its match
    written: Tensor  # (sentences, beams, tokens): how often the output has it
    length: int = 0


class Copying:
    """For one batch: `start` must be given the sentences that the bidders are for."""

    def __init__(self, decoder: Decoder, bidders: Bidder[Tensor]) -> None:
        self.decoder, self.special, self._bidders = decoder, decoder.special, bidders

    def start(self, source: Tensor) -> CopyingState:
        nothing = torch.zeros_like(self._bidders.token)
        return CopyingState(self.decoder.start(source), self._bidders, nothing, nothing)

    def step(self, tokens: Tensor, state: CopyingState) -> tuple[Tensor, CopyingState]:
        log_probs, clues, state = self.consider(tokens, state)
        odds = log_probs.new_zeros(state.run.shape)
        for name, clue in clues.items():
            odds.add_(clue, alpha=WEIGHTS[name])
        odds = odds.exp_() * state.bidders.real
        bidden, slots = state.bidders.token.expand_as(odds), state.bidders.slot.expand_as(odds)
        pooled = torch.zeros_like(odds).scatter_add_(-1, slots, odds).gather(-1, slots)
        raised = torch.logaddexp(log_probs.gather(-1, bidden), pooled.log())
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
            state.bidders if sentences is None else Bidder(*(each[sentences] for each in state.bidders)),
            follow(state.run, origins, sentences),
            follow(state.written, origins, sentences),
            state.length,
        )
