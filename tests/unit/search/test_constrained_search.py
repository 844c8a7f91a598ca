"""Constrained search against enumeration. What is allowed is decided here by regular expressions on the text."""

import re
from functools import cache
from itertools import product

import numpy as np
import pytest
import torch

from nmt.base.files import stable_hash
from nmt.search.beam import beam_search
from nmt.search.constrained.constraints import Constraint, Constraints
from nmt.search.exact import exact_search
from nmt.search.greedy import greedy_search
from nmt.search.length import Normalize
from nmt.search.lexicon import Lexicon
from nmt.search.masks import MaskedDecoder
from nmt.search.sampling import Sampler, sample
from nmt.search.source_batch import Rules, SourceBatch
from tests.support import CPU, EOS, SPECIAL, TOY_PIECES, TableDecoder

X, Y = Constraint(("{x}",)), Constraint(("{y}",))
BRACES = ["a", "▁{", "x", "y}", "}a", "{", "}", "{x}"]
# The pieces, the constraints, the length limit, and the texts that they allow.
CASES = {
    "none invented": (BRACES, [], 3, r"[axy ]+"),
    "any order": (BRACES, [X, Y], 4, r"_\{x\}_\{y\}_|_\{y\}_\{x\}_"),
    "twice": (BRACES, [X, X], 4, r"_\{x\}_\{x\}_"),
    "in order": (BRACES, [Y, Constraint(("{x}",), after=frozenset({0}))], 4, r"_\{y\}_\{x\}_"),
    "nested": (
        ["a", "[", "]", "[{", "{x}", "y}", "][", "{y}"],
        [
            Constraint(("[",)),
            Constraint(("{y}",), within=0),
            Constraint(("]",), after=frozenset({1}), within=0, closes=True),
            X,
        ],
        5,
        r"_\[_\{y\}_\]_\{x\}_|_\{x\}_\[_\{y\}_\]_",
    ),
}


class Random(TableDecoder):
    def __init__(self, pieces, seed=0, table=None):
        super().__init__(seed, table)
        self.pieces = [*TOY_PIECES[:4], *pieces]

    @cache  # noqa: B019
    def distribution(self, source, prefix):
        if self.table is not None:
            row = self.table.get(self.text(prefix), self.table["else"])
            return np.array([row.get(piece, 1e-6) for piece in self.pieces])
        return np.random.default_rng(stable_hash(self.seed, prefix)).dirichlet([1.0] * len(self.pieces))

    def text(self, tokens):
        return "".join(self.pieces[token] for token in tokens).replace("▁", " ")

    def batch(self, items, limit, no_repeats=False):
        rules = Rules(SPECIAL, Lexicon(self.pieces, range(4)), max_length=limit)
        constraints = [] if items is None else [Constraints(items, "{}")]
        return SourceBatch([[4]], rules, CPU, constraints, no_repeats=[0] if no_repeats else [])

    def allowed(self, pattern, limit):
        outputs = (output for n in range(limit) for output in product(range(4, len(self.pieces)), repeat=n + 1))
        return [output for output in outputs if re.fullmatch(pattern.replace("_", "[axy ]*"), self.text(output))]


def searches(decoder, batch):
    yield from greedy_search(decoder, batch)
    yield from sample(decoder, batch, Sampler(1, temperature=3.0), 50)
    yield from sample(decoder, batch, Sampler(1, top_k=1), 1)
    for beam in (1, 2, 5):
        yield from beam_search(decoder, batch, Normalize(), beam, beam)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", CASES)
def test_a_wide_beam_lists_exactly_the_allowed_outputs_and_exact_search_finds_the_best(name, seed):
    pieces, items, limit, pattern = CASES[name]
    decoder = Random(pieces, seed)
    scores = {
        output: decoder.log_probability([4], output) / (len(output) + 1) for output in decoder.allowed(pattern, limit)
    }
    truth, batch = sorted(scores, key=scores.get, reverse=True), decoder.batch(items, limit)
    [wide] = beam_search(decoder, batch, Normalize(), 1000, 1000)
    assert 5 < len(truth) < 1000
    assert {tuple(hypothesis.tokens): hypothesis.score for hypothesis in wide} == pytest.approx(scores, abs=1e-4)
    [[best]] = exact_search(decoder, batch, Normalize(), 1, 10_000)
    assert (tuple(best.tokens), best.finished) == (truth[0], True)
    for found in searches(decoder, batch):
        assert found
        for hypothesis in found:
            assert hypothesis.log_probability / (len(hypothesis.tokens) + 1) == pytest.approx(
                scores[tuple(hypothesis.tokens)], abs=1e-4
            )


@pytest.mark.parametrize("limit", [1, 7, 12])
@pytest.mark.parametrize("seed", range(3))
def test_numbers_stay_whole_and_apart_even_if_the_limit_is_too_short(seed, limit):
    decoder = Random(["a", "1", "5", "15", "▁1", ".", ",", ".5", "▁"], seed)
    batch = decoder.batch([Constraint(("1",)), Constraint(("15",)), Constraint(("1.5", "1,5"))], limit)
    for found in searches(decoder, batch):
        assert found
        for hypothesis in found:
            assert sorted(re.findall(r"1[.,]5|\d+", decoder.text(hypothesis.tokens).replace(",", "."))) == [
                "1",
                "1.5",
                "15",
            ]


@pytest.mark.parametrize("items", [None, [X, X, X]])
def test_a_second_search_repeats_nothing_but_what_a_constraint_needs(items):
    decoder = Random(BRACES, table={"else": {"a": 0.9, "x": 0.09, "{x}": 0.009, "</s>": 1e-4}})
    assert "aaa" in decoder.text(greedy_search(decoder, decoder.batch(items, 12))[0][0].tokens)
    for found in searches(decoder, decoder.batch(items, 12, no_repeats=True)):
        for hypothesis in found:
            pieces = "".join(chr(ord("A") + token) for token in hypothesis.tokens)
            assert not re.search("EE|EGEG", pieces)  # a, and a x
            assert not items or decoder.text(hypothesis.tokens).count("{x}") == 3


@pytest.mark.parametrize("seed", range(12))
def test_every_search_gives_a_sentence_the_same_in_any_company(seed):
    decoder, rules = Random(BRACES, seed), Random(BRACES).batch(None, 7).rules
    constraints = [Constraints(items, "{}") for items in ([X], [Y, X], [X, X, Y], [])]
    looped = range(seed % 3, 6, 3)
    together = SourceBatch([[4]] * 6, rules, CPU, constraints, no_repeats=looped)  # the last two have no constraints
    alone = [
        SourceBatch([[4]], rules, CPU, constraints[index : index + 1], no_repeats=[0] if index in looped else [])
        for index in range(6)
    ]
    for search in (
        lambda batch: greedy_search(decoder, batch),
        lambda batch: sample(decoder, batch, Sampler(1), 3),
        lambda batch: beam_search(decoder, batch, Normalize(), 5, 5),
        lambda batch: exact_search(decoder, batch, Normalize(), 1, 20),
    ):
        assert search(together) == [search(batch)[0] for batch in alone]


def test_one_token_may_end_one_constraint_and_begin_the_next():
    table = {"": {"▁{": 1.0}, " {": {"x": 1.0}, " {x": {"}{": 1.0}, " {x}{": {"y}": 1.0}, "else": {"</s>": 1.0}}
    decoder = Random([*BRACES, "}{"], table=table)
    assert greedy_search(decoder, decoder.batch([Y, X], 9))[0][0].tokens == [5, 6, 12, 7]


def test_a_constraint_that_cannot_be_spelled_gives_no_finite_score():
    decoder = Random(BRACES)
    found = searches(decoder, decoder.batch([Constraint(("{z}",))], 4))
    assert {hypothesis.score for outputs in found for hypothesis in outputs} == {-np.inf}


def test_a_model_that_wants_to_end_writes_what_is_left_and_does_not_babble():
    table = {"": {"a": 1.0}, "a": {"</s>": 0.9, "x": 0.1}, "a{x}": {"</s>": 1.0}, "else": {"x": 0.99, "</s>": 0.001}}
    table["a"]["{x}"] = 0.01
    decoder = Random(BRACES, table=table)
    batch = decoder.batch([X], 30)
    for [found] in (*greedy_search(decoder, batch), *beam_search(decoder, batch, Normalize(), 1)):
        assert decoder.text(found.tokens) == "a{x}"


def test_a_beam_keeps_a_place_for_an_unlikely_start_of_a_constraint():
    table = {"": {"a": 0.5, "x": 0.4, "{x}": 0.1}, "{x}": {"</s>": 1.0}, "else": {"a": 0.5, "x": 0.5}}
    decoder = Random(BRACES, table=table)
    [[found]] = beam_search(decoder, decoder.batch([X], 6), Normalize(), 2)
    assert decoder.text(found.tokens) == "{x}"


def test_a_beam_that_wants_to_end_gives_its_places_to_others():
    table = {"": {"a": 1.0}, "a": {"</s>": 0.6, "x": 0.39, "{x}": 0.001, "▁{": 1e-4}, "a{x}": {"</s>": 1.0}}
    decoder = Random(BRACES, table=table | {"else": {"x": 1.0}})
    batch = decoder.batch([X], 9)
    masked = MaskedDecoder(decoder, batch)
    _, state = masked.step(batch.start_tokens(), masked.start(batch.source))
    log_probs, state = masked.step(torch.tensor([[4, 6]]), masked.reorder(state, torch.tensor([[0, 0]])))  # "a", "x"
    _, origins, tokens = state.guidance.allocate(log_probs, torch.tensor([[0.0, -5.0]]), torch.tensor([2]))
    assert (origins.tolist(), decoder.text(tokens[0].tolist())) == ([[0, 1]], "{x}x")


@pytest.mark.parametrize("items", [None, [X]])
def test_bytes_make_whole_printable_characters(items):
    raw = "ß\x9b\ufffd\u200b好🙂".encode()
    decoder = Random(["a", "{x}", "\x1b[", "\xa0", *(f"<0x{byte:02X}>" for byte in sorted(set(raw)))])
    texts = set()
    for found in searches(decoder, decoder.batch(items, 7)):
        for hypothesis in found:
            pieces = [decoder.pieces[token] for token in hypothesis.tokens]
            texts.add(b"".join(bytes.fromhex(p[3:5]) if p[0] == "<" else p.encode() for p in pieces).decode())
            assert EOS not in hypothesis.tokens
    assert any("ß" in text for text in texts)
    assert all(text.strip() and not set(text) & set("\x1b\x9b\ufffd\u200b") for text in texts)
