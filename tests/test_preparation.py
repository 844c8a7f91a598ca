"""Cleaning, the vocabulary and batching."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt.base.files import read_json, read_lines, write_lines
from nmt.base.text import squeeze
from nmt.console.errors import NmtError
from nmt.preparation.batching import Batches, BatchSettings, TokenPairs, plan_batches
from nmt.preparation.vocab import TokenizeSettings, Vocabulary, learn_vocabulary
from stages import clean, download, tokenize
from tests.support import EOS, PAD, SPECIAL, contents, set_params


def own_corpus(**splits):
    set_params({"corpus.name": "own"})
    for split, rows in splits.items():
        write_lines(Path(f"data/own/{split}.tsv"), rows)
    download.main()
    clean.main()


def test_cleaning_counts_each_reason_and_edits_only_whitespace(empty_experiment):
    train = ["a\tb", "a \t b", "a\tc", "blank\t", "long " * 101 + "\tx", "THE TEST\tx", "straße\tx"]
    own_corpus(train=train, val=["STRASSE\tWeg"], test=["The test\t„Ｍ²“\u00a0 ﬁ &amp;", "The test\t" + "x " * 200])
    assert list(read_lines(Path("data/clean/train.de"))) == ["b", "c"]
    assert list(read_lines(Path("data/clean/test.de"))) == ["„Ｍ²“\u00a0 ﬁ &amp;", " ".join("x" * 200)]
    tally = read_json(Path("data/cleaning.json"))["train"]
    assert tally["dropped"] == {"empty": 1, "too_long": 1, "in_val_or_test": 2, "duplicate": 1, "in_training": 0}
    assert tally["examples"]["in_val_or_test"][0] == ["THE TEST", "x"]


def test_a_small_corpus_shrinks_the_vocabulary_which_sees_only_training_text(empty_experiment, capsys):
    own_corpus(train=[f"line {n}\tZeile {n}" for n in range(20)], val=["ж\tж"], test=["я\tя"])
    set_params({"tokenize.vocab_size": 8000})
    tokenize.main()
    vocab = Vocabulary.load(Path("data/tokens"))
    assert f"has {len(vocab)} tokens; the corpus is too small" in capsys.readouterr().err
    assert not set("жя") & set("".join(vocab.pieces))


def test_too_small_a_vocabulary_names_the_key_and_the_true_minimum():
    text = ["".join(map(chr, range(0x4E00, 0x4E00 + 300)))]
    with pytest.raises(NmtError, match=r"tokenize\.vocab_size is 100.*at least 561"):
        learn_vocabulary(text, TokenizeSettings(vocab_size=100), 1)
    assert len(learn_vocabulary(text, TokenizeSettings(vocab_size=561), 1)) == 561


def test_the_same_text_gives_the_same_files_in_another_folder(experiment, prepared):
    tokenize.main()
    assert contents(experiment / "data/tokens") == contents(prepared / "data/tokens")


def test_the_sample_is_seeded():
    text = [f"w{n * n}" for n in range(500)]
    first, again, other = (learn_vocabulary(text, TokenizeSettings(sample=50), seed).model for seed in (1, 1, 2))
    assert first == again != other


@given(st.text() | st.sampled_from(["好，吗？ m² ½ ź", "</s><s> <pad><unk>", "▁a ▁ b▁", "<0x41>", "\ufffd\0"]))
def test_any_text_round_trips_without_a_control_token(prepared, text):
    vocab = Vocabulary.load(prepared / "data/tokens")
    [tokens] = vocab.encode([text])
    assert vocab.decode(tokens) == squeeze(text)
    assert all(token > EOS for token in tokens)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1), st.integers(1, 200), st.booleans())
def test_every_pair_comes_once_and_within_the_budget(lengths, budget, sort):
    sides = [[[10 + row] * pair[side] for row, pair in enumerate(lengths)] for side in (0, 1)]
    pairs = TokenPairs.from_lists(*sides, SPECIAL)
    batches = plan_batches(pairs, BatchSettings(tokens=budget, sort=sort), seed=1)
    groups = [batches[index] for index in batches.shuffled(1, 0)]
    assert sorted(np.concatenate(groups)) == list(range(len(lengths)))
    padded = [side.padded(rows) for rows in groups for side in (pairs.source, pairs.target)]
    assert all(each.size <= budget or len(each) == 1 for each in padded)
    assert [row[: row.index(EOS)] for row in padded[1].tolist()] == [sides[1][row] for row in groups[0]]
    assert batches.padding_share(pairs) == pytest.approx(np.mean(np.concatenate(padded, axis=None) == PAD))


def test_sorting_cuts_padding_and_each_epoch_has_its_own_order(prepared):
    padding, batches = read_json(prepared / "data/batches/padding.json"), Batches.open(prepared / "data/batches")
    assert padding["sorted"] < padding["unsorted"] / 2
    orders = [batches.shuffled(seed, epoch).tolist() for seed, epoch in ((1, 0), (1, 0), (1, 1), (2, 0))]
    assert orders[0] == orders[1]
    assert orders[0] not in orders[2:]
