"""Vocabularies and settings that the corpus decides, and models with a vocabulary of their own."""

from pathlib import Path

import pytest

from nmt import NmtError
from nmt.base.files import read_json, write_lines
from nmt.base.text import Languages, ParallelText
from nmt.data.preparation.vocab import Vocabulary
from nmt.data.preparation.vocab_learning import TextSize
from stages import batch, check, decode, report, tokenize, train
from tests.support import set_params

TINY = {"arch": "transformer", "layers": 1, "width": 32, "feedforward": 32, "max_steps": 30}


@pytest.mark.parametrize(
    ("pair", "single_words"),
    [
        (("chat", "ʃ a"), True),
        (("dejar V;FUT;2;SG", "dejarás"), True),
        (("さくら", "s a k ɯ ɾ a"), True),
        (("The cat sleeps.", "Die Katze schläft."), False),
        (("猫正在沙发上睡觉。", "猫がソファで寝ている。"), False),
    ],
)
def test_a_corpus_of_words_is_told_from_one_of_sentences(tmp_path, pair, single_words):
    text = ParallelText.create(tmp_path, Languages("src", "tgt"))
    for path, line in zip(text.paths("train"), pair, strict=True):
        write_lines(path, [line] * 10)
    assert TextSize.of([text]).single_words == single_words


@pytest.mark.parametrize(("size", "subwords"), [(20_000, 800), (1_000_000, 6000), (25e6, 10_000), (1e9, 32_000)])
def test_the_vocabulary_grows_with_the_text(size, subwords):
    assert TextSize(size, single_words=False).subwords() == subwords
    assert TextSize(size, single_words=True).subwords() == 40


def test_auto_gives_the_model_that_the_chosen_numbers_give(experiment):
    keys = {"epochs": "auto", "effort": 0.4, "dropout": "auto", "subword_dropout": "auto", "weight_decay": "auto"}
    entry = TINY | {"max_steps": None, "pairs": 60}
    set_params({"tokenize.vocab_size": "auto", "batch.tokens": "auto", "models": {"m": entry | keys}, "ensembles": {}})
    for stage in (tokenize.main, batch.main, lambda: train.main("m")):
        stage()
    chosen, first = read_json(Path("logs/systems/m.json"))["chosen"], Path("models/m/model.safetensors").read_bytes()
    assert chosen["epochs"] == 24 and chosen["dropout"] == 0.12
    assert read_json(Path("models/m/config.json"))["architecture"]["dropout"] == 0.12
    assert chosen["tokenize.vocab_size"] == len(Vocabulary.load(Path("models/m")))

    numbers = {key: value for key, value in chosen.items() if "." not in key}
    set_params({"batch.tokens": chosen["batch.tokens"], "models": {"m": entry | numbers}})
    train.main("m")
    assert Path("models/m/model.safetensors").read_bytes() == first


def test_vocabularies_are_rows_of_one_report(experiment):
    own = {kind: TINY | {"tokenize": {"type": kind}} for kind in ("bpe", "unigram", "char")}
    set_params({"models": own, "ensembles": {}})
    for name in own:
        train.main(name)
        decode.main(name)
    report.main()
    pieces = {name: Vocabulary.load(Path("models", name)).pieces[260:] for name in own}
    assert pieces["bpe"] == Vocabulary.load(Path("data/tokens")).pieces[260:] != pieces["unigram"]
    assert {len(piece) for piece in pieces["char"]} == {1} < {len(piece) for piece in pieces["unigram"]}
    assert all(name in Path("reports/verdicts.json").read_text() for name in own)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ensembles": {"both": {"method": "linear", "members": ["a", "b"]}}}, "different vocabularies"),
        ({"students": {"c": {"init": "models/a", "tokenize": {"type": "char"}}}}, "keeps its vocabulary"),
        ({"models.b.tokenize": {"type": "words"}}, "models.b.tokenize.type"),
    ],
)
def test_a_vocabulary_that_cannot_work_stops_the_first_stage(experiment, changes, cause):
    set_params({"models": {"a": TINY, "b": TINY | {"tokenize": {"type": "char"}}}, "ensembles": {}})
    set_params(changes)
    with pytest.raises(NmtError, match=cause):
        check.main()
