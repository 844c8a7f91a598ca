"""A near match must not hide a changed word, nor pass for a sure translation.

The model here translates word for word, so what it knows, and what each output should be, can be read off its table.
"""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from nmt.data.preparation.tokenizer import SpecialTokens
from nmt.search.batched import BatchedSearch
from nmt.search.forced import token_log_probabilities
from nmt.search.lexicon import Lexicon
from nmt.search.request import Hypothesis, Request
from nmt.search.settings import SearchOptions
from nmt.translation.memory.copying import checks
from nmt.translation.memory.copying.checks import Candidate, Checker, GuidedSentence
from nmt.translation.memory.differences import repeats_match, without_each
from nmt.translation.memory.guide import MemoryGuide
from nmt.translation.memory.index import Match, NearMatches, similarity
from tests.scripted import scripted
from tests.support import CPU

KNOWN = {"old": "alte", "files": "Dateien", "are": "werden", "not": "nicht", "today": "heute"}
KNOWN |= {"deleted": "gelöscht", "saved": "gespeichert", "in": "in", "Rome": "Rome", "Oslo": "Oslo"}
KNOWN |= {"vouchers": "Dinge", "baskets": "Dinge"}  # only a memory has the right words for these
WORDS = ["<pad>", "<s>", "</s>", "<unk>", *dict.fromkeys([*KNOWN, *KNOWN.values(), "Gutscheine", "Körbe"])]
SPECIAL = SpecialTokens(pad=0, start=1, end=2, unknown=3)
LEXICON = Lexicon([f"▁{word}" for word in WORDS], range(4))


def encode(lines):
    return [[WORDS.index(word) for word in line.split()] for line in lines]


VOCAB = SimpleNamespace(
    encode=encode, encode_targets=encode, special=SPECIAL, decode=lambda ids: " ".join(WORDS[index] for index in ids)
)


class WordForWord:
    """It prefers the translation of the source word in its place, and then that of any other word of the source."""

    special = SPECIAL

    def start(self, source):
        table = torch.tensor([WORDS.index(KNOWN.get(word, "</s>")) for word in WORDS])
        return table[source], 0

    def step(self, tokens, state):
        wanted, place = state
        logits = torch.zeros(len(wanted), len(WORDS)).scatter(1, wanted, 4.0)
        logits[:, SPECIAL.end] = 1.0
        logits.scatter_(1, wanted[:, min(place, wanted.shape[1] - 1), None], 5.5)
        return logits.log_softmax(-1)[:, None].repeat(1, tokens.shape[1], 1), (wanted, place + 1)

    def reorder(self, state, origins, sentences=None):
        return state if sentences is None else (state[0][sentences], state[1])


def recalled(source, *pairs):
    return NearMatches([Match(*pair, similarity(source, pair[0])) for pair in pairs])


def search(source, memory=None, **options):
    options = SearchOptions(**{"alpha": 1.0} | options)
    method = BatchedSearch(WordForWord(), VOCAB, LEXICON, {}, CPU, options)
    return method([Request(encode([source])[0], guide=memory and MemoryGuide(memory))])[0]


def text_of(output):
    return VOCAB.decode(output.tokens)


def passes(source, output, memory):
    sentence = GuidedSentence(source, memory, search(source)[0])
    candidate = Candidate(sentence, Hypothesis(encode([output])[0], 0.0, 0.0), output)
    return Checker(WordForWord(), VOCAB, LEXICON, CPU).faithful([candidate]) == [candidate]


DELETED = "old vouchers are deleted today", "alte Gutscheine werden gelöscht heute"
NOT_DELETED = "old vouchers are not deleted today", "alte Gutscheine werden nicht gelöscht heute"
SAVED = "old vouchers are saved today", "alte Gutscheine werden gespeichert heute"
IN_ROME = "old vouchers are in Rome", "alte Gutscheine werden in Rome"
IN_OSLO = "old vouchers are in Oslo", "alte Gutscheine werden in Oslo"


@pytest.mark.parametrize(
    ("known", "wanted"), [(DELETED, NOT_DELETED), (NOT_DELETED, DELETED), (DELETED, SAVED), (IN_ROME, IN_OSLO)]
)
def test_an_edit_shows_and_the_memorys_term_is_still_used(known, wanted):
    source, expected = wanted
    assert text_of(search(source, recalled(source, known))[0]) == expected
    assert "Gutscheine" not in text_of(search(source)[0])


def test_without_the_checks_this_model_would_lose_a_negation(monkeypatch):
    monkeypatch.setattr(checks.Checker, "faithful", lambda _, candidates: list(candidates))
    found = text_of(search(NOT_DELETED[0], recalled(NOT_DELETED[0], DELETED))[0])
    assert found.startswith(DELETED[1])
    assert "nicht" not in found


@pytest.mark.parametrize("method", ["greedy", "beam", "exact", "mbr", "sample"])
def test_no_method_returns_the_matchs_translation_for_other_words(method):
    options = {"search": method, "budget": 20, "n_best": 3 if method in ("beam", "sample", "mbr") else 1}
    found = search(NOT_DELETED[0], recalled(NOT_DELETED[0], DELETED), **options)
    assert len(found) == options["n_best"]
    assert DELETED[1] not in map(text_of, found)


@pytest.mark.parametrize(
    ("source", "known", "output", "expected"),
    [
        (NOT_DELETED[0], DELETED, NOT_DELETED[1], True),
        # Each of these differs from the match's translation, but not where its source does.
        ("old files are not deleted today", DELETED, "alte Dateien werden gelöscht heute", False),
        ("old files are deleted today", NOT_DELETED, "alte Dateien werden nicht gelöscht heute", False),
        ("old files are saved today", DELETED, "alte Dateien werden gelöscht gespeichert heute", False),
        ("old files are in Oslo", IN_ROME, "alte Dateien werden in Oslo Rome", False),
        ("old files are in Oslo", IN_ROME, "alte Dateien werden in Oslo", True),
    ],
)
def test_one_change_in_an_output_does_not_pass_for_another(source, known, output, expected):
    assert passes(source, output, recalled(source, known)) == expected


def test_the_memory_judges_the_words_that_the_model_cannot_tell_apart():
    source = "old baskets are deleted today"
    others = [Match("vouchers", "Gutscheine", 0.0), Match("baskets", "Körbe", 0.0)]
    memory = replace(recalled(source, DELETED), others=others)
    assert passes(source, "alte Körbe werden gelöscht heute", memory)
    assert not passes(source, "Körbe Gutscheine werden gelöscht heute", memory)


@pytest.mark.parametrize(("method", "tokens_counted"), [("beam", True), ("greedy", False)])
def test_scores_are_the_models_own(method, tokens_counted):
    [found] = search(SAVED[0], recalled(SAVED[0], DELETED), search=method)
    [row] = token_log_probabilities(WordForWord(), encode([SAVED[0]]), [found.tokens], 1, CPU)
    assert found.log_probability == pytest.approx(sum(row))
    assert found.score == pytest.approx(sum(row) / len(row) if tokens_counted else sum(row))
    assert found.score < search(SAVED[0], search=method)[0].score


def test_a_sentence_from_the_memory_does_not_raise_the_score_of_its_line():
    translator, memory = scripted(), [("Good morning.", "Guten Morgen.")]
    [[alone], [beside]] = translator.search(["Shut it.", "Good morning. Shut it."], memory=memory)
    assert beside.text.startswith("Guten Morgen.")
    assert beside.score == alone.score < 0


@pytest.mark.parametrize(
    ("text", "known", "translation", "expected"),
    [
        ("不删除文件", ("删除文件", "Delete files"), "Delete files.", True),
        ("不删除文件", ("删除文件", "Delete files"), "Do not delete files", False),
        ("Не удалять файлы", ("Удалять файлы", "删除文件"), "删除文件", True),
        ("From phone to server", ("From server to phone", "Vom Server zum Telefon"), "Vom Server zum Telefon", True),
        ("DELETE FILES!", ("Delete files", "Dateien löschen"), "Dateien löschen!", False),
    ],
)
def test_a_repeated_match_is_known_in_any_script(text, known, translation, expected):
    assert repeats_match(text, translation, Match(*known, 0.8)) == expected


def test_each_place_of_a_word_is_left_out_in_turn():
    assert list(without_each("Not now, not ever", {"not"})) == ["now, not ever", "Not now, ever"]
