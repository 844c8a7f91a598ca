"""Joined pairs and subword dropout change how a text is cut up, and never the text."""

from dataclasses import replace

import pytest

from nmt.data.preparation.vocab_learning import TokenizeSettings, learn_vocabulary
from nmt.models.dropout import generator
from nmt.training.noise import JoinedPairs, SubwordDropout
from tests.support import EOS, PAD, SPECIAL, batch_of

SENTENCES = ["the weather is warm", "warmer weather", "the other theatre is there", "whether we gather", "is it"]


def without_padding(tokens):
    rows = [[token for token in row if token != PAD] for row in tokens.tolist()]
    assert all(row.count(EOS) == 1 and row[-1] == EOS for row in rows)
    assert all(padded[: len(row)] == row for padded, row in zip(tokens.tolist(), rows, strict=True))
    return [row[:-1] for row in rows]


@pytest.mark.parametrize("seed", range(5))
def test_joined_pairs_stay_aligned_and_keep_to_one_direction(seed):
    # Pair n is n + 1 times the token 10 + n, translated as the token 100 + n. Odd pairs have another direction.
    batch = batch_of([[10 + n] * (n + 1) for n in range(9)], [[100 + n] for n in range(9)])
    generator().manual_seed(seed)
    joined = JoinedPairs(SPECIAL, 0.999)(replace(batch, direction_indices=[n % 2 for n in range(9)]))
    groups = [[token - 100 for token in row] for row in without_padding(joined.target)]
    assert sorted(n for group in groups for n in group) == list(range(9)) and len(groups) < 9
    assert without_padding(joined.source) == [[10 + n for n in group for _ in range(n + 1)] for group in groups]
    assert [{n % 2 for n in group} for group in groups] == [{place} for place in joined.directions]


def test_the_share_of_joined_batches_is_as_given():
    batch, join = batch_of([[5], [6]], [[7], [8]]), JoinedPairs(SPECIAL, 0.3)
    generator().manual_seed(0)
    assert sum(len(join(batch).source) == 1 for _ in range(1000)) == pytest.approx(300, abs=45)


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
@pytest.mark.parametrize("share", [0.2, 0.9])
def test_split_subwords_spell_the_same_text_in_a_fixed_shape(kind, share):
    vocab = learn_vocabulary(SENTENCES * 3, TokenizeSettings(vocab_size=300, type=kind), 1)
    batch, split = batch_of(*[vocab.encode(SENTENCES)] * 2), SubwordDropout(vocab, share)
    generator().manual_seed(0)
    results = [split(batch) for _ in range(20)]
    for result in results:
        assert list(map(vocab.decode, without_padding(result.source))) == SENTENCES
        assert list(map(vocab.decode, without_padding(result.target))) == SENTENCES
    assert len({result.source.shape for result in results}) == 1
    assert kind == "unigram" or len({str(result.source.tolist()) for result in results}) > 10
