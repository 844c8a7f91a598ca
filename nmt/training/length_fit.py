"""Fitting the exponent of length normalisation on the validation set. It is what `decode.alpha: auto` stands for.

Beam search ranks its finished outputs by log-probability / length ** alpha. Which outputs it finishes does not depend
on alpha, so one search serves for trying every value.
"""

import math

import torch

from nmt.base.text import normalize
from nmt.models.framing import Framed
from nmt.models.interface import Network
from nmt.models.padding import by_length, pad
from nmt.models.threads import Threads
from nmt.training.rollout import Output, finished_outputs
from nmt.training.validation import MAX_LOGITS, ValidationSample

BEAM = 5
BATCH_SIZE = 64
FEWEST_SENTENCES, MOST_SENTENCES = 50, 500  # with fewer, the best value would be luck
LARGE_VOCABULARY, MOST_COSTLY_SENTENCES = 30_000, 150  # a model with more tokens, such as a Hub model, searches slowly
ALPHAS = (1.0, 1.2, 0.8, 1.4, 0.6, 1.7, 2.0, 2.5)  # a tie goes to the earlier, which is nearer to the usual 1
LEAST_GAIN = 0.2  # another value must beat 1 by this much, as a smaller gain is luck
LONGEST = 1.05  # times the references' length. chrF rewards length itself, so longer output is not considered


def fit_alpha(network: Network, sample: ValidationSample, threads: Threads) -> float:
    """Returns the alpha whose outputs have the highest sum of BLEU and chrF++."""
    if len(sample.sources) < FEWEST_SENTENCES:
        return 1.0
    most = MOST_SENTENCES if len(sample.vocab) <= LARGE_VOCABULARY else MOST_COSTLY_SENTENCES
    stride = math.ceil(len(sample.sources) / most)
    rows = list(range(0, len(sample.sources), stride))
    candidates = _search(network, sample, rows, threads)
    reference_length = sum(len(sample.references[0][row]) for row in rows)

    def merit(alpha: float) -> tuple[float, float]:
        """Ranks an alpha first by not making the output too long, and then by its scores."""
        best = (max(outputs, key=lambda output: output.score(alpha)) for outputs in candidates)
        texts = [normalize(sample.vocab.decode(output.tokens)) for output in best]
        excess = max(0, sum(map(len, texts)) - LONGEST * reference_length)
        handicap = 0 if alpha == 1 else LEAST_GAIN
        return -excess, sum(sample.scores(texts, rows).values()) - handicap

    return max(ALPHAS, key=merit)


def _search(network: Network, sample: ValidationSample, rows: list[int], threads: Threads) -> list[list[Output]]:
    """Returns the outputs that beam search finishes for each of these rows of the sample."""
    sources = [sample.sources[row] for row in rows]
    decoder = Framed(network.eval(), sample.frame)
    batches = list(by_length(sources, max(1, min(BATCH_SIZE, MAX_LOGITS // (BEAM * len(sample.vocab))))))

    @torch.no_grad()
    def search(batch: list[int]) -> list[list[Output]]:
        source = pad([sources[index] for index in batch], decoder.special, network.device)
        return finished_outputs(decoder, sample.vocab, source, BEAM)

    found: dict[int, list[Output]] = {}
    for batch, outputs in zip(batches, threads.map(search, batches), strict=True):
        found.update(zip(batch, outputs, strict=True))
    return [found[index] for index in range(len(rows))]
