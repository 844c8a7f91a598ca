"""The fit of alpha, and the plain beam search that training has for it."""

import math
from types import SimpleNamespace

import pytest
import torch

from nmt.base.text import Languages, ParallelText
from nmt.models.directions import Frame
from nmt.models.threads import Threads
from nmt.search.beam import beam_search
from nmt.search.length import Normalize
from nmt.search.lexicon import Lexicon
from nmt.search.source_batch import Rules, SourceBatch
from nmt.training.length_fit import fit_alpha
from nmt.training.rollout import finished_outputs
from nmt.training.validation import ValidationSample
from tests.support import BOS, CPU, EOS, PAD, SPECIAL, TOY_PIECES, TOY_SIZE, UNK, A, B, TableDecoder, network


@pytest.mark.parametrize("alpha", [0.6, 1.0, 2.0])
@pytest.mark.parametrize("name", ["lstm", "transformer"])
def test_trainings_beam_search_finishes_the_outputs_of_the_real_ones_n_best_list(name, alpha):
    pieces = [*TOY_PIECES[:4], "a", "b", "c"]  # no bare space, for which only the real search has rules
    net, beam = network(name, len(pieces)), 4
    batch = SourceBatch([[4], [5, 6, 4, 4], [6, 5], [4, 4, 5]], Rules(SPECIAL, Lexicon(pieces, range(4))), CPU)
    with torch.no_grad():
        plain = finished_outputs(net, SimpleNamespace(unprintable=[PAD, UNK, BOS]), batch.source, beam)
    real = beam_search(net, batch, Normalize(alpha), beam, n_best=beam)

    compared = 0
    for outputs, n_best, limit in zip(plain, real, batch.limits.tolist(), strict=True):
        # At the length limit, the real search ends all open outputs, and the plain one drops them.
        ranked = sorted(outputs, key=lambda output: -output.score(alpha))
        ranked = [output for output in ranked if 0 < len(output.tokens) < limit]
        n_best = [hypothesis for hypothesis in n_best if len(hypothesis.tokens) < limit]
        assert [output.tokens for output in ranked] == [hypothesis.tokens for hypothesis in n_best]
        scores = [hypothesis.score for hypothesis in n_best]
        assert [output.score(alpha) for output in ranked] == pytest.approx(scores, abs=1e-4)
        compared += len(ranked)
    assert compared >= 8


SHORT, LONG = (A, B, A, B), (A, B, A, B, B, B, A, A, B)


class Words:
    """A vocabulary whose tokens are the words "a" and "b"."""

    unprintable = (PAD, UNK, BOS)

    def __len__(self):
        return TOY_SIZE

    def encode(self, lines):
        return [[TOY_PIECES.index(word) for word in line.split()] for line in lines]

    encode_targets = encode

    def decode(self, tokens):
        return " ".join(TOY_PIECES[token] for token in tokens)


class ShortOrLong(TableDecoder):
    """A model that writes SHORT or LONG. Length normalisation prefers LONG once alpha is above `turning_point`."""

    device = CPU

    def __init__(self, turning_point):
        # With their end tokens they have 5 and 10 tokens, so they tie where the log-probabilities differ by 2 ** alpha.
        short = 0.3
        long = math.exp(math.log(short) * 2**turning_point)
        table = {LONG[:length]: {LONG[length]: 1.0} for length in range(len(LONG))}
        table[SHORT] = {EOS: short, LONG[len(SHORT)]: long, UNK: 1 - short - long}
        super().__init__(table=table)

    def distribution(self, source, prefix):
        """Other outputs are impossible, so that they take no places in the beam."""
        row = self.table.get(prefix, {EOS: 1.0})
        return [row.get(token, 0.0) for token in range(TOY_SIZE)]

    def eval(self):
        return self


@pytest.mark.filterwarnings("ignore:divide by zero encountered in log")
@pytest.mark.parametrize(
    ("turning_point", "reference", "sentences", "expected"),
    [
        (1.3, LONG, 50, 1.4),  # the nearest value that gives the long output
        (1.8, LONG, 50, 2.0),
        (0.7, SHORT, 50, 0.6),  # the nearest value that gives the short output
        (1.3, SHORT, 50, 1.0),  # nothing beats the usual value
        (1.3, LONG, 49, 1.0),  # too few sentences to tell
    ],
)
def test_the_fit_picks_the_alpha_that_gives_the_references(tmp_path, turning_point, reference, sentences, expected):
    text = ParallelText.create(tmp_path, Languages("en", "de"))
    (tmp_path / "val.en").write_text("a b\n" * sentences)
    (tmp_path / "val.de").write_text(f"{Words().decode(reference)}\n" * sentences)
    with Threads(CPU) as threads:
        assert fit_alpha(ShortOrLong(turning_point), ValidationSample(text, Words(), Frame()), threads) == expected
