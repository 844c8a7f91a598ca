"""What must hold for every architecture."""

from copy import deepcopy
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from nmt.backends.hub.layers import HubAttention
from nmt.console.errors import NmtError
from nmt.models import fast_linear, hardware
from nmt.models.dropout import Dropout
from nmt.models.interface import shift_right
from nmt.models.positions import rotate
from nmt.models.rnn import RecurrentLayer
from nmt.models.settings import RnnSettings
from nmt.models.transformer import KeyValueCache, attend
from nmt.models.trial import try_architecture
from nmt.search.beam import beam_search
from nmt.search.greedy import greedy_search
from nmt.search.length import Normalize, no_correction
from nmt.training.likelihood import Likelihood
from tests.support import (
    ARCHITECTURES,
    BOS,
    CPU,
    PAD,
    SPECIAL,
    TOY_SIZE,
    batch_of,
    gradient,
    network,
    toy_problem,
)

SOURCES = [[5, 6, 7, 8, 9], [10], [11, 12, 13]]
TARGETS = [[14, 15], [16, 17, 18, 19, 5, 6], [7]]

every_architecture = pytest.mark.parametrize("name", ARCHITECTURES)


def loss_and_gradient(net, batch, dtype=torch.float32):
    loss = Likelihood(net, dtype, smoothing=0.1)(batch)
    loss.backward()
    return loss.detach(), gradient(net)


@every_architecture
def test_it_makes_none_of_the_classic_mistakes(name):
    try_architecture(ARCHITECTURES[name], name)


@every_architecture
def test_a_batch_is_the_sum_of_its_pairs(name):
    net = network(name)
    alone = [loss_and_gradient(net, batch_of([s], [t])) for s, t in zip(SOURCES, TARGETS, strict=True)]
    summed = tuple(map(sum, zip(*alone, strict=True)))
    torch.testing.assert_close(loss_and_gradient(net, batch_of(SOURCES, TARGETS)), summed, atol=1e-4, rtol=1e-4)


@every_architecture
def test_the_fused_loss_equals_cross_entropy(name, monkeypatch):
    monkeypatch.setattr("nmt.training.fused_loss.ROWS_PER_BLOCK", 5)
    net, batch = network(name), batch_of(SOURCES, TARGETS)
    logits = net(batch.source, shift_right(batch.target, SPECIAL)) @ net.embedding.T
    plain = nn.functional.cross_entropy(logits.mT, batch.target, ignore_index=PAD, reduction="sum", label_smoothing=0.1)
    plain.backward()
    expected = plain.detach(), gradient(net)
    torch.testing.assert_close(loss_and_gradient(net, batch), expected, atol=1e-4, rtol=1e-4)


@every_architecture
def test_bf16_is_close_to_fp32(name):
    net, batch = network(name), batch_of(SOURCES, TARGETS)
    loss, exact_gradient = loss_and_gradient(net, batch)
    rough_loss, rough_gradient = loss_and_gradient(net, batch, torch.bfloat16)
    assert float(rough_loss) == pytest.approx(float(loss), rel=0.02)
    assert torch.cosine_similarity(rough_gradient, exact_gradient, 0) > 0.99
    rough = deepcopy(net).bfloat16()
    steps = [model.step(torch.full((3, 1), BOS), model.start(batch.source))[0] for model in (net, rough)]
    torch.testing.assert_close(*steps, atol=0.2, rtol=0)


@pytest.mark.parametrize("masked", [False, True])
def test_the_attention_formula_and_the_fused_kernel_agree(masked):
    torch.manual_seed(0)
    queries, keys, values = torch.randn(2, 3, 4, 8), torch.randn(2, 3, 5, 8), torch.randn(2, 3, 5, 8)
    mask = torch.full((4, 5), -torch.inf).triu(1) if masked else None
    fused = attend(queries, keys, values, mask)
    torch.testing.assert_close(attend(queries.requires_grad_(), keys, values, mask), fused)


def test_without_the_fused_kernel_a_search_follows_a_changed_formula(monkeypatch):
    monkeypatch.setattr("nmt.models.transformer.FUSED_ATTENTION", False)
    monkeypatch.setattr("nmt.models.transformer.attention_weights", lambda *_: torch.eye(4))
    queries, keys, values = torch.randn(3, 2, 3, 4, 8, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(attend(queries, keys, values, None), values)


@pytest.mark.parametrize("training", [False, True])
def test_a_hub_model_keeps_the_standard_formula(monkeypatch, training):
    monkeypatch.setattr("nmt.models.transformer.FUSED_ATTENTION", False)
    monkeypatch.setattr("nmt.models.transformer.attention_weights", lambda *_: torch.eye(4))
    queries, keys, values = torch.randn(3, 2, 1, 4, 8, generator=torch.Generator().manual_seed(0))
    mask = torch.full((4, 4), -torch.inf).triu(1)
    attention = HubAttention(*(nn.Identity() for _ in range(5)), heads=1, scale=8**-0.5)
    found = attention(queries.requires_grad_(training), KeyValueCache(keys, values), mask)
    torch.testing.assert_close(found, nn.functional.scaled_dot_product_attention(queries, keys, values, mask)[:, 0])


def test_ctranslate2_refuses_a_transformer_whose_formula_may_be_changed(monkeypatch):
    own_spec = pytest.importorskip("nmt.backends.ctranslate2.own_spec").own_spec
    model = SimpleNamespace(architecture=ARCHITECTURES["transformer"], network=network("transformer"))
    own_spec(model)
    monkeypatch.setattr("nmt.models.transformer.FUSED_ATTENTION", False)
    with pytest.raises(NmtError, match="only the standard attention formula"):
        own_spec(model)


def test_with_rotary_positions_a_score_depends_on_the_distance_alone():
    parts = torch.randn(2, 8, generator=torch.Generator().manual_seed(0))
    queries, keys = (rotate(part.repeat(1, 1, 6, 1), 3)[0, 0] for part in parts)
    scores = queries @ keys.T
    torch.testing.assert_close(scores[1:, 1:], scores[:-1, :-1])
    torch.testing.assert_close(scores[0, 0], (parts[0] * parts[1]).sum())
    assert (scores[0].diff().abs() > 0.01).all()


@every_architecture
@pytest.mark.parametrize("rule", [no_correction, Normalize()])
def test_a_beam_of_one_is_greedy(name, rule):
    net, problem = network(name, vocab_size=TOY_SIZE), toy_problem([[4, 5, 6, 5], [6], [5, 5]], max_length=9)
    beam, greedy = beam_search(net, problem, rule, beam=1), greedy_search(net, problem)
    assert [found.tokens for [found] in beam] == [found.tokens for [found] in greedy]


@pytest.mark.parametrize("cell", ["elman", "gru", "lstm"])
def test_mirrored_rows_equal_a_packed_bidirectional_layer(cell):
    layer = RecurrentLayer(RnnSettings(cell=cell, width=8))
    packed = type(layer.rightward)(8, 4, batch_first=True, bidirectional=True)
    leftward = {f"{key}_reverse": value for key, value in layer.leftward.state_dict().items()}
    packed.load_state_dict(layer.rightward.state_dict() | leftward)
    inputs, lengths = torch.randn(3, 5, 8), torch.tensor([5, 3, 1])
    outputs, finals = packed(nn.utils.rnn.pack_padded_sequence(inputs, lengths, batch_first=True))
    finals = finals[0] if cell == "lstm" else finals
    states, first = layer(inputs, lengths)
    real = torch.arange(5) < lengths[:, None]
    torch.testing.assert_close(states[real], nn.utils.rnn.pad_packed_sequence(outputs, batch_first=True)[0][real])
    torch.testing.assert_close(first, layer.bridge(torch.cat(tuple(finals), -1)).tanh())


def test_dropout_zeroes_its_share_keeps_the_mean_and_varies():
    dropout, ones = Dropout(0.3), torch.ones(200, 500)
    dropped = dropout(ones)
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert not dropout(ones).equal(dropped)
    assert dropout.eval()(ones).equal(ones)


@pytest.mark.parametrize(
    ("instructions", "ceiling", "expected"),
    [(True, "ALL", torch.bfloat16), (True, "AVX2", torch.float32), (False, "ALL", torch.float32)],
)
def test_auto_precision_asks_the_hardware(instructions, ceiling, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": instructions})
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", ceiling)
    assert hardware.choose_dtype("auto", CPU) == expected
    assert hardware.choose_search_dtype("auto", CPU) == torch.float32
    assert hardware.choose_search_dtype("bf16", CPU) == torch.bfloat16


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this build of torch has no oneDNN")
@pytest.mark.parametrize("shape", [(1,), (31,), (64,), (13, 5), (3, 7, 9), (208,), (43, 5)])
@pytest.mark.parametrize("biased", [False, True])
def test_the_fast_linear_layer_is_the_plain_one(monkeypatch, shape, biased):
    monkeypatch.setattr(fast_linear, "HAS_AVX512", True)
    torch.manual_seed(0)
    inputs, layer = torch.randn(*shape, 200)[..., ::2], fast_linear.Linear(100, 1500, biased)
    expected = inputs.double() @ layer.weight.double().T + (layer.bias if biased else 0)
    with torch.inference_mode():
        found = layer(inputs)
    assert found.is_contiguous()  # a search masks it through a flat view
    torch.testing.assert_close(found, expected.float(), atol=1e-4, rtol=0)


def test_a_new_transformer_favours_the_tokens_of_its_source():
    net = network("rotary", 200)
    net.prepare_to_learn()
    log_probs, _ = net.step(torch.full((100, 1), BOS), net.start(torch.arange(100, 200)[:, None]))
    assert (log_probs[:, 0].argmax(-1) == torch.arange(100, 200)).float().mean() > 0.3  # by chance, 0.005


def test_the_fast_linear_layer_obeys_a_callers_autocast(monkeypatch):
    monkeypatch.setattr(fast_linear, "HAS_AVX512", True)
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
        assert fast_linear.Linear(100, 1500)(torch.randn(64, 100)).dtype == torch.bfloat16
