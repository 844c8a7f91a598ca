"""Every search against enumeration, on a vocabulary of three tokens."""

import math
from collections import Counter

import numpy as np
import pytest
import torch
from sacrebleu import CHRF

from nmt.console.errors import NmtError
from nmt.data.preparation.vocab import Vocabulary
from nmt.search.beam import beam_search
from nmt.search.exact import exact_search
from nmt.search.forced import token_log_probabilities
from nmt.search.greedy import greedy_search
from nmt.search.length import Normalize, Prior, no_correction
from nmt.search.mbr import chrf_matrix, rank_by_consensus
from nmt.search.request import Hypothesis
from nmt.search.sampling import Sampler, sample
from nmt.search.top_k import GroupedScores
from tests.support import (
    ARCHITECTURES,
    CPU,
    EOS,
    SPACE,
    TOY_SIZE,
    A,
    B,
    TableDecoder,
    allowed_outputs,
    network,
    toy_problem,
)

SOURCES = [[A], [B, A], [A, A, B]]
COUNTS = {1: {1: 5, 3: 20}, 2: {4: 40}}


def prior_formula(length, source_length):
    mean = source_length * (5 + 3 * 20 + 4 * 40) / (25 + 2 * 40)
    row = COUNTS.get(source_length, {})
    poisson = mean**length * math.exp(-mean) / math.factorial(length)
    return math.log((row.get(length, 0) + 10 * poisson) / (sum(row.values()) + 10))


# Each rule beside its formula, from a log-probability, a length and the source's length.
RULES = {
    "none": (no_correction, lambda total, length, source: total),
    "normalize": (Normalize(), lambda total, length, source: total / (length + 1)),
    "alpha": (Normalize(1.5), lambda total, length, source: total / (length + 1) ** 1.5),
    "prior": (Prior(COUNTS, CPU), lambda total, length, source: total + prior_formula(length, source)),
}


def ranked(decoder, source, formula, max_length=4, allow_empty=False):
    scores = {
        output: formula(decoder.log_probability(source, output), len(output), len(source))
        for output in allowed_outputs(max_length, allow_empty)
    }
    return sorted(scores.items(), key=lambda item: -item[1])


def assert_same(found, expected):
    assert [tuple(hypothesis.tokens) for hypothesis in found] == [output for output, _ in expected]
    assert [hypothesis.score for hypothesis in found] == pytest.approx([score for _, score in expected], abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", RULES)
def test_exact_search_and_a_wide_beam_find_the_true_best(name, seed):
    (rule, formula), decoder = RULES[name], TableDecoder(seed)
    batch = toy_problem(SOURCES, allow_empty=name == "none")
    wide = beam_search(decoder, batch, rule, beam=200, n_best=5)
    exact = exact_search(decoder, batch, rule, beam=1, budget=1000)
    for source, n_best, proven in zip(SOURCES, wide, exact, strict=True):
        truth = ranked(decoder, source, formula, allow_empty=name == "none")
        assert_same(n_best, truth[:5])
        assert_same(proven, truth[:1])
        assert proven[0].finished


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_real_networks_agree_with_enumeration(name):
    net, outputs = network(name, TOY_SIZE), list(allowed_outputs(4, False))
    rows = token_log_probabilities(net, [[A, B]] * len(outputs), outputs, 64, CPU)
    best = list(outputs[np.argmax([np.mean(row) for row in rows])])
    batch = toy_problem([[A, B]])
    assert beam_search(net, batch, Normalize(), 200)[0][0].tokens == best
    assert exact_search(net, batch, Normalize(), 1, 1000)[0][0].tokens == best


def test_exact_search_says_when_its_budget_ran_out():
    decoder, batch = TableDecoder(), toy_problem([[A]], max_length=8)
    [[found]] = exact_search(decoder, batch, Normalize(), beam=1, budget=2)
    assert found.finished is False
    assert found.score >= beam_search(decoder, batch, Normalize(), 1)[0][0].score


@pytest.mark.parametrize("name", RULES)
def test_the_best_output_does_not_depend_on_n_best(name):
    for seed in range(8):
        decoder, batch = TableDecoder(seed), toy_problem(SOURCES, max_length=7)
        one, five = (beam_search(decoder, batch, RULES[name][0], 5, n_best) for n_best in (1, 5))
        assert [found[0] for found in one] == [found[0] for found in five]


@pytest.mark.parametrize("n_best", [1, 5])
def test_a_longer_path_wins_under_normalisation(n_best):
    table = {(): {A: 0.7, B: 0.3}, (A,): {EOS: 0.9, A: 0.1}} | {(B,) * n: {B: 1.0} for n in range(1, 6)}
    decoder, batch = TableDecoder(table=table), toy_problem([[A]], max_length=8)
    assert beam_search(decoder, batch, no_correction, 5, n_best)[0][0].tokens == [A]
    assert beam_search(decoder, batch, Normalize(), 5, n_best)[0][0].tokens == [B] * 6


@pytest.mark.parametrize("seed", range(6))
def test_a_length_limit_of_two_still_gives_five_ranked_outputs(seed):
    decoder = TableDecoder(seed)
    [found] = beam_search(decoder, toy_problem([[A]], max_length=2), Normalize(), beam=5, n_best=5)
    truth = dict(ranked(decoder, [A], RULES["normalize"][1], max_length=2))
    assert len({tuple(hypothesis.tokens) for hypothesis in found}) == 5
    assert [hypothesis.score for hypothesis in found] == pytest.approx(
        sorted((truth[tuple(f.tokens)] for f in found), reverse=True)
    )


def test_the_end_token_is_masked_at_first_unless_empty_output_is_allowed():
    decoder = TableDecoder(table={(): {EOS: 0.8, SPACE: 0.15, A: 0.05}, (SPACE,): {EOS: 0.9, B: 0.1}})
    assert greedy_search(decoder, toy_problem([[A]], allow_empty=True))[0][0].tokens == []
    assert greedy_search(decoder, toy_problem([[A]]))[0][0].tokens == [SPACE, B]


def test_sample_frequencies_match_the_probabilities():
    table = {(): {A: 0.5, B: 0.3, EOS: 0.2}, (A,): {A: 0.1, B: 0.5, EOS: 0.4}, (B,): {A: 0.7, EOS: 0.3}}
    decoder = TableDecoder(table=table)
    [samples] = sample(decoder, toy_problem([[A]], allow_empty=True), Sampler(seed=1), 10_000)
    counts = Counter(tuple(drawn.tokens) for drawn in samples)
    for output in allowed_outputs(2, True):
        assert counts[output] / 10_000 == pytest.approx(math.exp(decoder.log_probability([A], output)), abs=0.015)
    assert samples[0].log_probability == pytest.approx(decoder.log_probability([A], samples[0].tokens))


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"temperature": 0.5}, [0.01, 0.25, 0.0225, 0.0625]),
        ({"top_k": 2}, [0, 0.5, 0, 0.25]),
        ({"top_p": 0.8}, [0, 0.5, 0.15, 0.25]),
        ({"top_p": 0.01}, [0, 1, 0, 0]),
        ({"top_k": 3, "top_p": 0.8}, [0, 0.5, 0, 0.25]),
    ],
)
def test_temperature_top_k_and_top_p(options, weights):
    found = Sampler(0, **options).probabilities(torch.tensor([0.1, 0.5, 0.15, 0.25]).log())
    assert (found / found.sum()).tolist() == pytest.approx(np.divide(weights, sum(weights)), abs=1e-6)


def test_samples_depend_on_the_seed_and_not_on_the_batch():
    def draw(seed, sources):
        return [
            [hypothesis.tokens for hypothesis in found]
            for found in sample(TableDecoder(), toy_problem(sources, None), Sampler(seed), 9)
        ]

    assert draw(1, SOURCES) == [draw(1, [source])[0] for source in SOURCES]
    assert draw(1, SOURCES) != draw(2, SOURCES)


@pytest.mark.parametrize("source_length", [1, 2, 30])
def test_the_prior_is_a_distribution_for_seen_and_unseen_lengths(source_length):
    scores = Prior(COUNTS, CPU)(torch.zeros(()), torch.arange(300), torch.tensor(source_length))
    assert scores.isfinite().all()
    assert scores.exp().sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("vocab_size", "count"), [(7, 5), (64, 1), (65, 9), (333, 12)])
def test_grouped_top_k_equals_plain_top_k(vocab_size, count):
    torch.manual_seed(0)
    log_probs, totals = torch.randn(4, 3, vocab_size), torch.randn(4, 3)
    values, places = (log_probs + totals[..., None]).flatten(1).topk(count)
    expected = values, places // vocab_size, places % vocab_size
    torch.testing.assert_close(GroupedScores(log_probs).best_extensions(totals, count), expected)
    torch.testing.assert_close(GroupedScores(log_probs).best_of_each_beam(), tuple(log_probs.max(-1)))


def test_nan_scores_are_an_error():
    net = network("lstm", TOY_SIZE)
    net.embedding.data[B] = torch.nan
    with pytest.raises(NmtError, match="NaN"):
        greedy_search(net, toy_problem(SOURCES))


def test_the_utility_is_sacrebleus_chrf():
    texts = ["la miu vidat", "la vau vidat la la", "a", "", "好，吗？ aaaa aaaa"]
    expected = [[CHRF().sentence_score(text, [other]).score for other in texts] for text in texts]
    np.testing.assert_allclose(chrf_matrix(texts), expected, atol=1e-6)


def test_minimum_bayes_risk_chooses_the_consensus(prepared):
    vocab = Vocabulary.load(prepared / "data/tokens")
    texts = ["kvak", "la miu rubo vidat", "la miu eta vidat", "la miu eta amat", "un miu eta vidat"]
    found = rank_by_consensus([Hypothesis(tokens, 0, 0) for tokens in vocab.encode(texts)], vocab)
    expected = sorted(texts, key=lambda text: -sum(CHRF().sentence_score(text, [other]).score for other in texts))
    assert [vocab.decode(hypothesis.tokens) for hypothesis in found] == expected
