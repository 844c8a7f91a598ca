"""Copying from a memory's near matches, on a toy decoder that can be enumerated."""

from math import exp, log
from types import SimpleNamespace

import pytest
import torch

from nmt.search.beam import beam_search
from nmt.search.forced import forced_steps
from nmt.search.length import no_correction
from nmt.search.lexicon import Lexicon
from nmt.search.request import Request
from nmt.translation.memory.copying import decoder as copying
from nmt.translation.memory.copying.match_tokens import find_match_tokens
from nmt.translation.memory.guide import MemoryGuide
from nmt.translation.memory.index import Match, NearMatches
from tests.support import CPU, EOS, TOY_PIECES, A, B, TableDecoder, allowed_outputs, toy_problem

TOY = SimpleNamespace(
    encode=(encode := lambda lines: [[TOY_PIECES.index(each) for each in line.split()] for line in lines]),
    encode_targets=encode,
    special=TableDecoder.special,
    decode=lambda tokens: " ".join(TOY_PIECES[token] for token in tokens),
)
REQUESTS = [
    Request([A, B], guide=MemoryGuide(NearMatches([Match("a a", "b b a", 0.6), Match("b", "a", 0.5)]))),
    Request([B], guide=MemoryGuide(NearMatches([Match("b b", "a b", 0.7)]))),
]


def guided(requests, weights=copying.WEIGHTS):
    model = TableDecoder(3)
    sources, near = [request.tokens for request in requests], [request.guide.near for request in requests]
    return copying.CopyingDecoder(
        model, find_match_tokens(model, sources, near, TOY, Lexicon(TOY_PIECES, range(4)), CPU), weights
    )


def steps(request, output, weights=copying.WEIGHTS):
    source, target = (torch.tensor([[*tokens, EOS]]) for tokens in (request.tokens, output))
    return torch.cat(list(forced_steps(guided([request], weights), source, target)))


def test_the_odds_of_a_token_add_up_and_the_whole_is_a_distribution():
    weights = dict.fromkeys(copying.WEIGHTS, 0.0) | {"follows": log(3)}
    found, own = steps(REQUESTS[0], [B], weights)[1].exp(), TableDecoder(3).distribution((A, B), (B,))
    own[[A, B, EOS]] += 3 + 1, 1 + 3, 1 + 1  # `b b a` has an a and a b that follow b
    assert found.tolist() == pytest.approx(own / 11, abs=1e-6)


def test_pooled_odds_do_not_depend_on_the_order_in_which_a_device_adds_them():
    generator = torch.Generator().manual_seed(1)
    odds = torch.randn(2, 3, 500, generator=generator).mul(3).exp()
    slots, order = torch.randint(4, odds.shape, generator=generator), torch.randperm(500, generator=generator)
    pooled = copying.pool(odds, slots)
    assert copying.pool(odds[..., order], slots[..., order]).equal(pooled[..., order])
    assert float(pooled[0, 0, 0]) == pytest.approx(float(odds[0, 0][slots[0, 0] == slots[0, 0, 0]].sum()))


def test_a_wide_beam_over_a_batch_finds_what_enumeration_does_for_each_sentence():
    batch = toy_problem([each.tokens for each in REQUESTS], max_length=3)
    for request, [best] in zip(REQUESTS, beam_search(guided(REQUESTS), batch, no_correction, 40), strict=True):
        totals = {
            output: float(steps(request, output)[range(len(output) + 1), [*output, EOS]].sum())
            for output in allowed_outputs(3, False)
        }
        assert tuple(best.tokens) == max(totals, key=totals.get)
        assert exp(best.log_probability) == pytest.approx(exp(max(totals.values())), rel=1e-4)
