"""Cleaning, the vocabulary and batching."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt.base.files import read_json, read_lines, write_lines
from nmt.base.text import NO_BREAK_SPACES, ParallelText, normalize
from nmt.console.errors import NmtError
from nmt.data.corpus.glossary import read_glossary
from nmt.data.preparation.batching import Batches, BatchSettings, TokenPairs, plan_batches
from nmt.data.preparation.vocab import Vocabulary
from nmt.data.preparation.vocab_learning import TokenizeSettings, learn_vocabulary
from stages import clean, download, testset, tokenize
from tests.made_up import GERMAN, pairs
from tests.support import EOS, PAD, SPECIAL, contents, set_params


def own_corpus(**splits):
    set_params({"corpus.name": "own"})
    for split, rows in splits.items():
        write_lines(Path(f"data/own/{split}.tsv"), rows)
    download.main()
    clean.main()


def test_cleaning_counts_each_reason_and_keeps_the_spelling(empty_experiment):
    train = ["a\tb", "a \t b", "a\tc", "blank\t", "long " * 101 + "\tx", "THE TEST\tx", "straße\tx"]
    own_corpus(train=train, val=["STRASSE\tWeg"], test=["The test\t„Ｍ²“\u00a0 ﬁ &amp;", "The test\t" + "x " * 200])
    assert list(read_lines(Path("data/clean/train.de"))) == ["b", "c"]
    assert list(read_lines(Path("data/clean/test.de"))) == ["„Ｍ²“\u00a0 ﬁ &amp;", " ".join("x" * 200)]
    tally = read_json(Path("data/cleaning.json"))["train"]
    assert +Counter(tally["dropped"]) == {"empty": 1, "too_long": 1, "in_val_or_test": 2, "duplicate": 1}
    assert tally["examples"]["in_val_or_test"][0] == ["THE TEST", "x"]


def test_the_unicode_form_and_invisible_characters_change_no_file(empty_experiment):
    def prepare(saved):
        rows = [saved(f"{source} à\t{target}") for source, target in pairs(200, 0)]
        write_lines(Path("data/extra/pairs.tsv"), rows[:5])
        own_corpus(all=rows)
        testset.main("extra")
        tokenize.main()
        folders = [contents(Path("data", name)) for name in ("clean", "tokens", "sets/tests/extra")]
        return folders, read_glossary(Path("data/extra/pairs.tsv"), GERMAN)

    set_params({"tests.extra": {"path": "data/extra"}})
    assert prepare(str) == prepare(lambda row: unicodedata.normalize("NFD", row).replace("u", "u\u00ad\u200e"))


def test_a_drawn_split_holds_no_repeat_and_no_near_twin_of_training(empty_experiment):
    def letters(text):
        return "".join(filter(str.isalpha, text.lower()))

    rows = pairs(300, 0)
    numbered = [(f"Button {n}{'!' * (n % 2)}", target) for n, (_, target) in enumerate(pairs(60, 1))]
    translated_alike = [(source, f"Fehler ({n})") for n, (source, _) in enumerate(pairs(60, 2))]
    set_params({"corpus.held_out": 0.2, "clean.filters": []})
    own_corpus(all=map("\t".join, [*rows, *rows, *numbered, *translated_alike]))
    raw, cleaned = ParallelText.open(Path("data/raw")), ParallelText.open(Path("data/clean"))
    assert set(cleaned.pairs("train")) == set(raw.pairs("train"))
    for split in ("val", "test"):
        assert {"button", "fehler"} <= {letters(side) for pair in raw.pairs(split) for side in pair}
        assert list(cleaned.pairs(split)) == [pair for pair in rows if pair in set(raw.pairs(split))]


def test_sentences_of_digits_alone_are_no_twins_but_one_template_is_refused(empty_experiment):
    own_corpus(all=[f"{n}\t{n * 7}.0" for n in range(200)])
    assert list(read_lines(Path("data/clean/test.en"))) == list(read_lines(Path("data/raw/test.en")))
    with pytest.raises(NmtError, match=r"digits.* val file"):
        own_corpus(all=[f"line {n}\tZeile {n}" for n in range(200)])
    own_corpus(val=["line 300\tZeile 300"], test=["line 301\tZeile 301", "Line 7.\tZeile 7."])
    assert len(list(read_lines(Path("data/clean/train.en")))) == 199


def test_val_and_test_may_not_be_the_same(empty_experiment):
    with pytest.raises(NmtError, match=r"val and test .* data/raw .* same"):
        own_corpus(train=["a\tb"], val=["c\td", "e\tf"], test=["e\tf", "c\td"])


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_vocabulary_reads_text_in_the_form_that_it_was_learned_from(form):
    text = [unicodedata.normalize(form, "Tür öffnet")] * 9
    vocab = learn_vocabulary(text, TokenizeSettings(), 1)
    for typed in ("Tür öff\u00adnet", "Tu\u0308r o\u0308ffnet"):
        assert [vocab.pieces[token] for token in vocab.encode([typed])[0]] == [f"▁{word}" for word in text[0].split()]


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
    assert vocab.decode(tokens) == normalize(re.sub(f"[{NO_BREAK_SPACES}]", " ", text))  # it has seen none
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
