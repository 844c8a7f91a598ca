"""Defines a `Decoder` that may copy from known translations of similar sources, as well as write what its model would.

At each step, each token of each match gets odds of being the next one, against the model as a whole:

    P(y) = (P_model(y) + the odds of the tokens that are y) / (1 + all odds)

The log-odds are a weighted sum of clues, such as whether the output's last token stands just before it in its match.
If the output so far is "Die Datei" and a match has "Die Datei wurde", then "wurde" gets high odds.

It asks the model only for probabilities, which mean the same in every architecture, so one set of weights serves all.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from nmt.models.interface import Decoder, follow
from nmt.translation.memory.copying.match_tokens import MatchToken, keep_sentences

# A token's log-odds are the sum of these, each times its clue. `python -m bench.memory_weights` chose them.
# Beside each stand the clue's range and meaning. The *surplus* is log(length / expected length), where the length is
# the one that the output would have if it copied the rest of the match from this token on.
WEIGHTS = {
    "always": -3.32,  # 1 for every token, so this is the bias
    "similarity": 0.34,  # 0 to 1: how like the sentence the match's source is
    "covered": 1.45,  # 0 to 1: the share of the sentence's words that the match's source has
    "kept": 1.77,  # 0 to 1: how surely the token translates a word that the sentence has too
    "edited": -1.40,  # 0 to 1: how surely it translates a word that the sentence lacks
    "more edited than kept": -3.26,  # 0 to 1: `edited` minus `kept`, where that is positive
    "follows": 1.93,  # 0 or 1: the output's last token stands just before it in the match
    "run": 0.75,  # 0 or more: log(1 + how many of the output's last tokens stand just before it)
    "used up": -3.14,  # 0 or 1: the output already has it as often as the match has up to and including here
    "inside a word": -1.50,  # 0 or 1: it continues a word, and does not start one
    "goes on with the word": 3.04,  # 0 or 1: both `follows` and `inside a word`
    "too long": -1.27,  # 0 or more: the surplus, where it is positive
    "too short": 2.12,  # 0 or less: the surplus, where it is negative. So this positive weight is a penalty
    "ends": -0.85,  # 0 or 1: it is the end token
    "ends in time": 2.44,  # the end token's surplus, else 0: below 0 if the output would end early, above if late
    "likely": 0.13,  # FLOOR to 0: the model's log-probability for the token
    "as likely as at home": 0.47,  # FLOOR to 0: that, minus its log-probability given the match's own source
    "the model is sure": -0.53,  # 0 or less: the log-probability of the model's favourite token, so 0 if certain
}
FLOOR = -12.0  # below this, a log-probability tells nothing more
CEILING = 12.0  # of log-odds, so that `pool` cannot overflow
ODDS_UNIT = 2.0**-32  # `pool` adds odds as whole multiples of this


@dataclass(frozen=True)
class CopyingState:
    """Holds the state of the model, and how far each output has followed each match."""

    model: Any
    match_tokens: MatchToken[Tensor]
    run: Tensor  # (sentences, beams, tokens): how many of the output's last tokens stand just before it in its match
    written: Tensor  # (sentences, beams, tokens): how often the output has it
    length: int = 0  # of the outputs so far


class CopyingDecoder:
    """Wraps a decoder for one batch. `start` must be given the sentences that the match tokens are for."""

    def __init__(
        self, decoder: Decoder, match_tokens: MatchToken[Tensor], weights: Mapping[str, float] = WEIGHTS
    ) -> None:
        self.decoder, self.special, self._match_tokens, self._weights = decoder, decoder.special, match_tokens, weights

    def start(self, source: Tensor) -> CopyingState:
        nothing = torch.zeros_like(self._match_tokens.token)
        return CopyingState(self.decoder.start(source), self._match_tokens, nothing, nothing)

    def step(self, tokens: Tensor, state: CopyingState) -> tuple[Tensor, CopyingState]:
        """Returns the model's log-probabilities (sentences, beams, vocab), with those of the matches' tokens raised."""
        log_probs, clues, state = self.consider(tokens, state)
        log_odds = log_probs.new_zeros(state.run.shape)  # (sentences, beams, tokens)
        for name, clue in clues.items():
            log_odds.add_(clue, alpha=self._weights[name])
        odds = log_odds.clamp_(max=CEILING).exp_() * state.match_tokens.is_real
        copyable, slots = state.match_tokens.token.expand_as(odds), state.match_tokens.slot.expand_as(odds)
        # The formula above, in logarithms: first the numerator of the tokens that can be copied, then the denominator.
        raised = torch.logaddexp(log_probs.gather(-1, copyable), pool(odds, slots).log())
        return log_probs.scatter_(-1, copyable, raised).sub_(odds.sum(-1, keepdim=True).log1p()), state

    def consider(self, tokens: Tensor, state: CopyingState) -> tuple[Tensor, dict[str, Tensor], CopyingState]:
        """Returns the model's log-probabilities, the clues and the new state.

        Each clue broadcasts to (sentences, beams, tokens).
        """
        log_probs, model = self.decoder.step(tokens, state.model)
        match_tokens, last = state.match_tokens, tokens[..., None]
        follows, ends = match_tokens.previous == last, match_tokens.token == self.special.end
        # A token that follows the last one extends the run of the token before it in its match. Any other has none.
        run = (state.run.roll(1, -1) * ~match_tokens.is_first + 1) * follows
        written = state.written + ((match_tokens.token == last) & ~ends)  # the start token may be the end token
        likely = log_probs.gather(-1, match_tokens.token.expand_as(run))
        # How much too long the output would be if it copied all the rest of the match, as the log of a ratio.
        surplus = ((state.length + match_tokens.tokens_left) / match_tokens.expected_length).log()
        clues = {
            "always": match_tokens.is_real,
            "similarity": match_tokens.similarity,
            "covered": match_tokens.covered,
            "kept": match_tokens.kept,
            "edited": match_tokens.edited,
            "more edited than kept": (match_tokens.edited - match_tokens.kept).clamp(min=0),
            "follows": follows,
            "run": run.log1p(),
            "used up": written > match_tokens.times_before,
            "inside a word": match_tokens.continues_word,
            "goes on with the word": follows & match_tokens.continues_word,
            "too long": surplus.clamp(min=0),
            "too short": surplus.clamp(max=0),
            "ends": ends,
            "ends in time": ends * surplus,
            "likely": likely.clamp(min=FLOOR),
            # A token that the new source makes less likely than its own did translates a word that was edited.
            "as likely as at home": (likely - match_tokens.at_home).clamp(FLOOR, 0),
            "the model is sure": log_probs.amax(-1, keepdim=True),
        }
        return log_probs, clues, CopyingState(model, match_tokens, run, written, state.length + 1)

    def reorder(self, state: CopyingState, origins: Tensor, sentences: Tensor | None = None) -> CopyingState:
        return CopyingState(
            self.decoder.reorder(state.model, origins, sentences),
            state.match_tokens if sentences is None else keep_sentences(state.match_tokens, sentences),
            follow(state.run, origins, sentences),
            follow(state.written, origins, sentences),
            state.length,
        )


def pool(odds: Tensor, slots: Tensor) -> Tensor:
    """Returns for each token the sum of the odds of all that share its slot. All are (sentences, beams, tokens).

    A GPU adds them in any order, which changes how floats are rounded. So they are added as whole numbers.
    """
    units = (odds / ODDS_UNIT).long()
    return torch.zeros_like(units).scatter_add_(-1, slots, units).gather(-1, slots) * ODDS_UNIT
