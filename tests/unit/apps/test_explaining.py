import json
import math
import re
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from nmt import Translator
from nmt.apps.explaining import wording
from nmt.apps.explaining.observing import explain
from nmt.apps.explaining.page import page
from nmt.apps.explaining.summary import summary
from nmt.apps.explaining.tree import NODE_HEIGHT, lay_out
from nmt.base.text import Languages
from nmt.search.settings import SearchOptions
from nmt.search.trace_recording import MOST_DROPPED
from nmt.translation.torch_engine import TorchEngine
from tests.support import CPU, EOS, SPECIAL, TableDecoder

X, Y, Z = 4, 5, 6
# Greedy search writes "xy", at 0.6 × 0.4. The most probable output is "y", at 0.4 × 0.9.
GARDEN_PATH = {(): {X: 0.6, Y: 0.4}, (X,): {Y: 0.4, Z: 0.35, X: 0.25}, (Y,): {EOS: 0.9, X: 0.1}}


class Letters:
    special, unprintable = SPECIAL, range(4)

    def __init__(self, letters):
        self.pieces = ["<pad>", "<unk>", "<s>", "</s>", *letters]

    def encode(self, lines):
        return [[X] for _ in lines]

    def encode_targets(self, lines):
        return [[self.pieces.index(letter) for letter in line] for line in lines]

    def decode(self, tokens):
        return "".join(self.pieces[token] for token in tokens)

    def unspellable(self, text, target=False):
        return "".join(set(text) - set(self.pieces)) if target else ""


class TableEngine(TorchEngine):
    """The real engine around a `TableDecoder`, which writes one of three letters at a time."""

    def __init__(self, decoder, letters="xyz"):
        self.decoder, self.vocab, self.device = decoder, Letters(letters), CPU
        self.members = [SimpleNamespace(alignment=lambda *_: None)]
        self.languages, self.fitted_alpha = Languages("en", "de"), 1.0
        self._length_counts, self._is_large = {1: {2: 5}}, False


def explained(decoder, reference=None, sentence="s", letters="xyz", **options):
    settings = SearchOptions(**{"protect": False, "max_length": 4} | options)
    return explain(TableEngine(decoder, letters), settings, sentence, reference)


def tokens_of(candidate):
    tokens = tuple(" xyz".index(letter) + EOS for letter in candidate.text)
    return (*tokens, EOS) if candidate.token == "</s>" else tokens


@pytest.mark.parametrize("beam", [1, 2, 5])
@pytest.mark.parametrize("seed", range(4))
def test_each_step_has_what_enumerating_all_extensions_gives(seed, beam):
    decoder = TableDecoder(seed)
    explanation = explained(decoder, beam=beam)
    [search] = explanation.searches
    beginnings, free, before = {(): 0.0}, beam, []
    for step in search.steps:
        allowed = {1: [X, Y, Z], 5: [EOS]}.get(step.step, [EOS, X, Y, Z])
        extended = {
            (*prefix, token): total + np.log(decoder.distribution((X,), prefix)[token])
            for prefix, total in beginnings.items()
            for token in allowed
        }
        ranked = sorted(extended, key=extended.get, reverse=True)
        assert [tokens_of(candidate) for candidate in step.kept] == ranked[:free]
        assert [tokens_of(candidate) for candidate in step.dropped] == ranked[free:][:MOST_DROPPED]
        for candidate in step.kept + step.dropped:
            *prefix, token = tokens = tokens_of(candidate)
            assert candidate.log_probability == pytest.approx(extended[tokens], abs=1e-5)
            assert candidate.probability == pytest.approx(decoder.distribution((X,), tuple(prefix))[token], abs=1e-6)
            assert candidate.score == (pytest.approx(extended[tokens] / step.step) if token == EOS else None)
            assert tokens_of(before[candidate.parent]) == tuple(prefix) if prefix else candidate.parent is None
        beginnings = {tokens: extended[tokens] for tokens in ranked[:free] if tokens[-1] != EOS}
        free -= len(step.kept) - len(beginnings)
        before = step.kept

    [([found], _)] = Translator(TableEngine(decoder)).search_quietly(["s"], protect=False, max_length=4, beam=beam)
    assert (explanation.translation, search.output.score) == (found.text, pytest.approx(found.score))


@pytest.mark.parametrize("length", ["none", "normalize", "prior"])
def test_search_errors_are_exactly_the_outputs_that_score_higher(length):
    table = {(): {X: 0.55, Y: 0.45}, (X,): {X: 0.5, Y: 0.3, Z: 0.2}, (Y,): {Z: 0.95, EOS: 0.05}}
    decoder, options = TableDecoder(table=table), {"length": length, "max_length": 2}
    [(everything, _)] = Translator(TableEngine(decoder)).search_quietly(
        ["s"], protect=False, beam=20, n_best=20, **options
    )
    ranked = [output.text for output in everything]
    found = ranked.index(explained(decoder, beam=1, **options).translation)
    assert 0 < found < len(ranked) - 1
    for rank, text in enumerate(ranked):
        if text:
            expected = "search" if rank < found else "none" if rank == found else "model"
            assert explained(decoder, text, beam=1, **options).error == expected


@pytest.mark.parametrize(
    ("reference", "beam", "error", "fate", "step"),
    [
        ("y", 1, "search", "dropped", 1),
        ("xz", 1, "model", "dropped", 2),
        ("zz", 1, "model", "dropped", 1),
        ("xy", 1, "none", "chosen", 3),
        ("y", 2, "none", "chosen", 2),
        ("xy", 2, "model", "open", 2),
    ],
)
def test_it_says_where_the_reference_left_the_beam(reference, beam, error, fate, step):
    explanation = explained(TableDecoder(table=GARDEN_PATH), reference, beam=beam, length="none")
    [search] = explanation.searches
    assert (explanation.error, search.reference.fate, search.reference.step) == (error, fate, step)
    truth = TableDecoder(table=GARDEN_PATH).log_probability([X], [" xyz".index(letter) + EOS for letter in reference])
    assert search.reference.output.score == pytest.approx(truth, abs=1e-4)
    assert wording.reference_fate(search) in " ".join(summary(explanation).split())


def test_it_says_when_the_length_rule_changes_the_choice():
    explanation = explained(TableDecoder(table=GARDEN_PATH), "y", beam=2, alpha=2.0)
    [search] = explanation.searches
    assert [(output.text, output.score) for output in search.ended] == [
        ("xy", pytest.approx(math.log(0.24) / 9)),
        ("y", pytest.approx(math.log(0.36) / 4)),
    ]
    assert (explanation.error, search.reference.fate) == ("model", "outscored")
    assert "output 2 would win" in wording.length_effect(search)


@pytest.mark.parametrize("reference", ["xxxxx", "q"])
def test_a_reference_that_no_search_can_write_is_no_search_error(reference):
    explanation = explained(TableDecoder(table=GARDEN_PATH), reference)
    assert explanation.error == "model"
    assert "no search could return" in wording.verdict(explanation)


def test_the_json_has_an_error_only_with_a_reference():
    plain = json.loads(json.dumps(explained(TableDecoder(), beam=9).as_json(), allow_nan=False))
    assert "error" not in plain
    assert [len(step["kept"]) for step in plain["steps"][:2]] == [3, 9]
    assert explained(TableDecoder(), plain["translation"], beam=9).as_json()["error"] == "none"


def test_the_trees_lines_lead_to_the_parents_and_do_not_cross():
    columns = lay_out(explained(TableDecoder(1), beam=5).searches[0].steps).columns
    for earlier, column in pairwise(columns):
        parents = {node.y + NODE_HEIGHT // 2: node.candidate.text for node in earlier if node.kept}
        for node in column:
            assert parents[node.parent_y] + node.candidate.token.replace("</s>", "") == node.candidate.text
        assert [node.parent_y for node in column] == sorted(node.parent_y for node in column)


def test_text_stays_text():
    letters, attack = ['"><i>', "<img>", "&amp;"], "<script>\x1b[2J"
    explanation = explained(TableDecoder(), attack, attack, letters)
    html = page(explanation)
    assert not re.search("<(script|img|i)>", html)
    assert "&lt;script&gt;" in html and "&amp;amp;" in html
    assert "\x1b" not in summary(explanation)
    assert wording.visible("▁a\u00a0") == "▁a<U+00A0>"


def test_the_tree_of_a_right_to_left_output_grows_leftwards():
    assert '<div class="scroll" dir="rtl"' in page(explained(TableDecoder(), letters="אבג"))
    assert '<div class="scroll" dir="rtl"' not in page(explained(TableDecoder()))
