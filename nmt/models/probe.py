"""Detecting that the code no longer computes what it did when a model was trained.

The *probe* is a network's log-probabilities for two fixed pairs. It is saved with the model and taken again to load it.
Every saved model depends on these pairs and steps: a change to them needs a new format version.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.config import Probe
from nmt.models.interface import Network, shift_right
from nmt.models.padding import pad

TEXT = "The 2 dogs ran, Bo!"
SOURCE_LENGTH, STEPS = 24, 10
TOLERANCE = 5e-4  # of a log-probability; fp32 is within about 1e-5 of the exact one


@contextmanager
def plain_fp32() -> Iterator[None]:
    """Computes in exact fp32, whatever the calling program allows, and leaves its random generator alone."""
    matmul = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    allowed = matmul.fp32_precision
    matmul.fp32_precision = "ieee"
    try:
        with torch.no_grad(), torch.random.fork_rng([]), torch.autocast("cpu", enabled=False):
            yield
    finally:
        matmul.fp32_precision = allowed


@plain_fp32()
def take_probe(network: Network, vocab: Tokenizer) -> Probe:
    """Returns the probe of `network`, which must be in fp32 on the CPU, and in evaluation mode."""
    # Steps of a large prime spread these tokens over the vocabulary, past its four special tokens.
    spread = 4 + torch.arange(1, 1 + SOURCE_LENGTH + 4 * STEPS) * 7919 % (len(vocab) - 4)
    source = pad([spread[:SOURCE_LENGTH].tolist(), *vocab.encode([TEXT])], network.special, network.device)
    targets = spread[SOURCE_LENGTH:].view(2, 2, STEPS)  # (sentences, beams, steps)

    hidden = network(source, shift_right(targets[:, 0], network.special))
    full = network.log_probabilities(hidden).gather(2, targets[:, 0, :, None])

    # The two beams swap places at each step, so that `reorder` is tried too.
    stepwise = []
    state, tokens = network.start(source), torch.full((2, 1), network.special.start)
    for following in targets.unbind(2):
        log_probs, state = network.step(tokens, state)
        stepwise.append(log_probs[:, 0].gather(1, following[:, :1]))
        swapped = torch.tensor([[1, 0], [1, 0]]) % tokens.shape[1]  # at the first step there is only beam 0
        state, tokens = network.reorder(state, swapped), following
    return Probe(full=_rounded(full), stepwise=_rounded(torch.cat(stepwise, 1)))


def distance(one: Probe, other: Probe) -> float:
    """Returns the largest difference between two probes' log-probabilities."""
    return max(abs(a - b) for a, b in zip(one.full + one.stepwise, other.full + other.stepwise, strict=True))


def _rounded(scores: Tensor) -> list[float]:
    return [round(score, 5) for score in scores.nan_to_num().flatten().tolist()]
