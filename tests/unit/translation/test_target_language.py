"""A model of several targets is kept from writing the words of one in another."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from nmt import Translator
from nmt.base.text import Languages
from nmt.data.preparation.batching import TokenPairs
from nmt.data.preparation.vocab_learning import TokenizeSettings, learn_vocabulary
from nmt.models.directions import tagged
from nmt.models.folder import Model, build_network
from nmt.models.settings import parse_architecture
from nmt.pipeline.runs.languages import with_languages
from nmt.translation.torch_engine import TorchEngine

# Two made-up relatives under private labels, which no identifier knows. They share the word `kat`.
TEXT = {"big": ["kat zuzu 7"] * 40, "small": ["kat momo"] * 10}


@pytest.fixture(scope="module")
def vocab():
    return learn_vocabulary(["the cat sleeps", *TEXT["big"], *TEXT["small"]], TokenizeSettings(vocab_size=400), 1)


def measured_on(vocab, text, learned=()):
    """A model with random weights, measured as if it had been trained on these targets."""
    torch.manual_seed(1)
    architecture = parse_architecture({"arch": "transformer", "layers": 1, "width": 16, "feedforward": 16}, "model")
    directions = tagged([Languages("en", target) for target in text], vocab)
    model = Model(build_network(architecture, len(vocab)), architecture, vocab, directions, "origin")
    targets = [line for lines in text.values() for line in lines]
    pairs = TokenPairs.from_lists(vocab.encode(["the cat sleeps"] * len(targets)), vocab.encode(targets), vocab.special)
    places = np.arange(len(text)).repeat([len(lines) for lines in text.values()])
    return with_languages(model, replace(pairs, directions=places), learned)


def foreign_pieces(model):
    return [
        [model.vocab.pieces[token] for token in direction.measured.foreign_tokens] for direction in model.directions
    ]


def test_foreign_tokens_are_the_words_that_only_another_target_has(vocab):
    assert foreign_pieces(measured_on(vocab, TEXT)) == [["▁momo"], ["▁zuzu"]]


def test_a_word_too_rare_to_be_missed_is_not_foreign(vocab):
    text = {"big": ["kat zuzu"] + ["kat"] * 40, "small": ["kat"] * 10}
    assert foreign_pieces(measured_on(vocab, text)) == [[], []]


def test_one_target_or_two_varieties_of_one_language_have_none(vocab):
    assert foreign_pieces(measured_on(vocab, {"big": TEXT["big"]})) == [[]]
    assert foreign_pieces(measured_on(vocab, {"pt-BR": TEXT["big"], "pt-PT": TEXT["small"]})) == [[], []]


def test_fine_tuning_keeps_what_the_parent_knew_and_clears_what_it_sees(vocab):
    parent = measured_on(vocab, TEXT).directions
    assert foreign_pieces(measured_on(vocab, {"small": ["kat"]}, parent)) == [["▁zuzu"]]
    assert foreign_pieces(measured_on(vocab, {"small": ["zuzu"]}, parent)) == [[]]


def leaning_to_zuzu(vocab, lead):
    """A translator into `small` whose first word is `zuzu`, or `momo` with `lead` less log-probability."""
    engine = TorchEngine([measured_on(vocab, TEXT).only([Languages("en", "small")])], precision="fp32")

    def step(tokens, state):
        logits = torch.full((*tokens.shape, len(vocab)), -100.0)
        first = tokens == vocab.special.start
        logits[first, vocab.pieces.index("▁zuzu")] = 0
        logits[first, vocab.pieces.index("▁momo")] = -lead
        logits[~first, vocab.special.end] = 0
        return logits.log_softmax(-1), state

    engine.decoder.step = step
    return Translator(engine)


def best(translator, lines, **options):
    found = translator.search_quietly(lines, **options)
    return [(outputs[0].text, [note.kind for note in notes]) for outputs, notes in found]


@pytest.mark.parametrize("search", ["greedy", "beam", "sample", "exact", "mbr"])
def test_a_foreign_word_is_searched_away_unless_the_source_has_it(vocab, search):
    found = best(leaning_to_zuzu(vocab, 3), ["the cat", "the zuzu", "cat"], search=search, temperature=0.2)
    assert found == [("momo", []), ("zuzu", []), ("momo", [])]


def test_a_glossary_may_ask_for_a_foreign_word(vocab):
    assert best(leaning_to_zuzu(vocab, 3), ["the cat"], glossary=[("cat", "zuzu")]) == [("zuzu", [])]


def test_a_model_that_insists_is_found_out(vocab):
    assert best(leaning_to_zuzu(vocab, 20), ["the cat"]) == [("zuzu", ["wrong language"])]


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_a_saved_model_searches_again_on_either_engine(vocab, tmp_path, engine):
    model = measured_on(vocab, TEXT)
    model.save(tmp_path)
    options = {"protect": False, "max_length": 3}
    translator = Translator.load(tmp_path, target_language="small", precision="fp32", engine=engine)
    assert translator.engine.foreign_tokens == {vocab.pieces.index("▁zuzu")}
    [(first, _)] = best(translator, ["the cat"], **options)
    translator.engine.foreign_tokens = frozenset(range(len(vocab))) - {vocab.special.end, vocab.pieces.index("▁momo")}
    [(second, _)] = best(translator, ["the cat"], **options)
    assert "momo" not in first and "momo" in second
