"""Checks the searches, the length rule and the ensemble's mix, against nmt/search.

The student's search and ours explore the same made-up models, whose predictions are drawn at random for each prefix.
"""

import math
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import torch
from torch import Tensor

from nmt.base.files import stable_hash
from nmt.lab.checks.mistakes import CPU, SPECIAL, Mistake, compare, is_close, require, require_shape, require_type
from nmt.search.beam import beam_search
from nmt.search.ensembles.interpolation import linear, log_linear
from nmt.search.greedy import greedy_search
from nmt.search.length import Normalize, no_correction
from nmt.search.lexicon import Lexicon
from nmt.search.source_batch import Rules, SourceBatch

PIECES = ["<pad>", "<unk>", "<s>", "</s>", "a", "b", "c", "d"]
MODELS, BEAM = 8, 3
LONGEST = 4  # a made-up model ends every output after this many tokens
MAX_LENGTH = 7
MOST_CALLS = 500  # far more than a right search makes
IMPOSSIBLE = -50.0  # as a logit

Prefixes = list[tuple[int, ...]]  # the state of a search: each beam's tokens, the start token first


class MadeUpModel:
    """Predicts at random, but always the same after the same prefix. It is a `Decoder` of a single sentence."""

    special = SPECIAL

    def __init__(self, seed: int, ends: bool = True) -> None:
        self.seed, self.ends = seed, ends
        self._calls = count()

    def log_probs(self, prefix: Sequence[int]) -> Tensor:
        generator = torch.Generator().manual_seed(stable_hash(self.seed, *prefix))
        logits = torch.randn(len(PIECES), generator=generator)
        logits[[SPECIAL.pad, SPECIAL.unknown, SPECIAL.start]] = IMPOSSIBLE
        if not (self.ends and prefix):
            logits[SPECIAL.end] = IMPOSSIBLE
        elif len(prefix) >= LONGEST:
            logits[SPECIAL.end] = -IMPOSSIBLE
        return logits.log_softmax(0)

    def predict(self, prefix: Sequence[int]) -> Tensor:
        """Is what the student's search calls. It stops a search that has gone astray."""
        require(SPECIAL.start not in prefix, "The prefix holds START. Begin with [], as predict adds START itself.")
        require(SPECIAL.end not in prefix, "A finished hypothesis is extended: predict got a prefix that holds END.")
        require(
            next(self._calls) < MOST_CALLS,
            "The search goes on and on. Stop after max_length steps, and keep only as many hypotheses as have places.",
        )
        return self.log_probs([int(token) for token in prefix])

    def start(self, source: Tensor) -> Prefixes:
        return [()]

    def step(self, tokens: Tensor, state: Prefixes) -> tuple[Tensor, Prefixes]:
        state = [(*prefix, token) for prefix, token in zip(state, tokens[0].tolist(), strict=True)]
        return torch.stack([self.log_probs(prefix[1:]) for prefix in state])[None], state

    def reorder(self, state: Prefixes, origins: Tensor, sentences: Tensor | None = None) -> Prefixes:
        return [state[origin] for origin in origins[0].tolist()]


def _one_sentence() -> SourceBatch:
    """Returns the input of our own searches. The made-up models pay no heed to its source."""
    lexicon = Lexicon(PIECES, [SPECIAL.pad, SPECIAL.unknown, SPECIAL.start, SPECIAL.end])
    return SourceBatch([[PIECES.index("a")]], Rules(SPECIAL, lexicon, max_length=MAX_LENGTH), CPU)


def _require_tokens(tokens: Any) -> None:
    require_type(tokens, list, "the tokens as a list")
    require(all(isinstance(token, int) for token in tokens), "The tokens should be plain integers. Use int(...).")
    require(SPECIAL.end not in tokens, "The output holds END. Leave it out, as it is no part of the translation.")


def check_greedy_search(search: Callable[..., Any]) -> None:
    for seed in range(MODELS):
        model = MadeUpModel(seed)
        found, [[expected]] = search(model.predict, MAX_LENGTH), greedy_search(model, _one_sentence())
        _require_tokens(found)
        require(found == expected.tokens, f"On a made-up model, the output should be {expected.tokens}, not {found}.")
    endless = search(MadeUpModel(0, ends=False).predict, MAX_LENGTH)
    require_type(endless, list, "the tokens so far if the model never chooses END")
    require(
        len(endless) == MAX_LENGTH, f"A max_length of {MAX_LENGTH} gave {len(endless)} tokens, when END never came."
    )


def check_beam_search(search: Callable[..., Any]) -> None:
    for seed in range(MODELS):
        model = MadeUpModel(seed)
        found = search(model.predict, BEAM, MAX_LENGTH)
        require_type(found, list, "a list of (tokens, log_probability)")
        for hypothesis in found:
            is_pair = isinstance(hypothesis, tuple | list) and len(hypothesis) == 2
            require(is_pair and isinstance(hypothesis[0], list), "A hypothesis should be (tokens, log_probability).")
            _require_tokens(hypothesis[0])
            _check_score(model, hypothesis[0], float(hypothesis[1]))
        require(
            len(found) <= BEAM,
            f"A beam of {BEAM} gave {len(found)} hypotheses. A finished one holds its place, which is then not free.",
        )
        require(len(found) == BEAM, f"A beam of {BEAM} gave only {len(found)}. Go on until every place is finished.")
        [ours] = beam_search(model, _one_sentence(), no_correction, BEAM, n_best=BEAM)
        outputs, expected = sorted(tokens for tokens, _ in found), sorted(output.tokens for output in ours)
        require(
            outputs == expected,
            f"The scores are right, but the search should find {expected}, not {outputs}. "
            "Choose among the extensions of all open hypotheses together, and keep the highest scores.",
        )
    endless = search(MadeUpModel(0, ends=False).predict, BEAM, MAX_LENGTH)
    require(
        endless and [len(tokens) for tokens, _ in endless] == [MAX_LENGTH] * BEAM,
        "If the model never chooses END, return the hypotheses that are open after max_length steps.",
    )


def _check_score(model: MadeUpModel, tokens: list[int], score: float) -> None:
    """Checks that a finished hypothesis has the log-probability which the model gives its tokens."""
    steps = [float(model.log_probs(tokens[:length])[token]) for length, token in enumerate([*tokens, SPECIAL.end])]
    if is_close(score, sum(steps)):
        return
    if math.isclose(score, math.exp(sum(steps)), rel_tol=1e-3):
        raise Mistake("Probabilities are multiplied. In a long sentence that rounds to 0, so add their logarithms.")
    if score == 0 or is_close(score, math.prod(steps)):
        raise Mistake("Log-probabilities are multiplied. Add them: the logarithm of a product is a sum.")
    classic = {
        "A hypothesis has only its last token's log-probability. Add up those of all its tokens.": steps[-1],
        "A finished hypothesis lacks the log-probability of its END.": sum(steps[:-1]),
        "The scores are divided by the length. Leave that to the next exercise.": sum(steps) / len(steps),
    }
    otherwise = f"With its END, {tokens} has the log-probability {sum(steps):.3f}, and not {score:.3f}."
    compare(score, sum(steps), classic, otherwise)


def check_normalized_score(normalized_score: Callable[..., Any]) -> None:
    tokens, log_probability = [7, 8, 9], -6.0
    predicted = len(tokens) + 1
    for alpha in (0.6, 1.0, 0.0):
        found = normalized_score(list(tokens), log_probability, alpha)
        require(not isinstance(found, complex), "The whole score is raised to the power alpha. Raise only the length.")
        require_type(found, float, "a float")
        expected = float(Normalize(alpha)(torch.tensor(log_probability), torch.tensor(len(tokens)), torch.tensor(1)))
        classic = {
            "END is not counted, though its log-probability is in the sum.": log_probability / len(tokens) ** alpha,
            "alpha is not used. It is the length's exponent.": log_probability / predicted,
            "The score is multiplied by the length, which favours short outputs even more. Divide.": (
                log_probability * predicted**alpha
            ),
        }
        given = f"{len(tokens)} tokens, the log-probability {log_probability} and alpha {alpha}"
        compare(found, expected, classic, f"With {given}, the score should be {expected:.3f}, not {found:.3f}.")


def check_mix_predictions(mix_predictions: Callable[..., Any]) -> None:
    for members in (3, 2):
        log_probs, weights = (2 * torch.randn(members, len(PIECES))).log_softmax(1), torch.ones(members) / members
        found, expected = mix_predictions(log_probs.clone()), linear(log_probs.clone().unbind(), weights)
        require_shape(found, "the mix", "vocab,", expected)
        averages_logs = "The log-probabilities are averaged, where the mean of the probabilities was asked for."
        classic = {
            f"{averages_logs} That lets any one member veto a token.": log_probs.mean(0),
            f"{averages_logs} nmt has that mix too, as `log-linear`.": log_linear(log_probs.clone().unbind(), weights),
            "The log-probabilities are added, which multiplies the probabilities. Take the probabilities' mean.": (
                log_probs.sum(0)
            ),
            "These are probabilities. The search adds up its scores, so return their logarithm.": expected.exp(),
            "The probabilities are summed, and no longer add up to 1. Divide by the members.": log_probs.logsumexp(0),
        }
        compare(found, expected, classic, f"The mix of {members} members does not follow the formula.")
