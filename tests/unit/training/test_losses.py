"""The likelihood and minimum-risk objectives, against cross-entropy and enumeration."""

import pytest
import torch
from sacrebleu import BLEU

from nmt.base.text import Languages
from nmt.models.directions import Direction
from nmt.models.dropout import generator
from nmt.models.folder import Model
from nmt.models.padding import pad
from nmt.search.forced import token_log_probabilities
from nmt.training.fused_loss import fused_label_smoothed_loss
from nmt.training.likelihood import Likelihood, label_smoothed_loss, sample_vocabulary
from nmt.training.risk import Risk
from tests.support import (
    ARCHITECTURES,
    BOS,
    CPU,
    SPECIAL,
    TOY_SIZE,
    A,
    B,
    allowed_outputs,
    batch_of,
    gradient,
    network,
)
from tests.trainers import SOURCES, TARGETS


def test_a_sample_of_the_vocabulary_holds_the_batch_and_counts_each_token_once_on_average():
    generator().manual_seed(0)
    counted, needed = torch.zeros(500), torch.tensor([7, 3, 499, 7])
    for _ in range(600):
        tokens, weights = sample_vocabulary(needed, 500, 0.2)
        assert len(tokens) == 128 and tokens.diff().min() > 0
        counted[tokens] += weights / 600
    assert counted[needed] == pytest.approx(1, abs=1e-4)
    assert counted == pytest.approx(1, abs=0.3) and counted.sum() == pytest.approx(500, abs=0.1)


def test_the_sampled_loss_estimates_the_whole_one():
    net, batch = network("transformer", 2000), batch_of(SOURCES, TARGETS)
    generator().manual_seed(0)
    whole, sampled = Likelihood(net, torch.float32), Likelihood(net, torch.float32, sampled=0.2)
    (loss := whole(batch)).backward()
    expected = gradient(net)
    (estimate := sum(sampled(batch) for _ in range(40)) / 40).backward()
    assert estimate.item() == pytest.approx(loss.item(), rel=0.005) and estimate != loss
    assert (gradient(net) - expected).norm() < 0.05 * expected.norm()


@pytest.mark.parametrize("our_loss", [label_smoothed_loss, fused_label_smoothed_loss])
def test_the_plain_and_the_fused_loss_are_torchs_cross_entropy(our_loss):
    torch.manual_seed(0)
    hidden, table, bias = (torch.randn(shape, requires_grad=True) for shape in ((5, 4), (9, 4), (9,)))
    gold = torch.tensor([0, 3, 8, 3, 1])
    plain = torch.nn.functional.cross_entropy(hidden @ table.T + bias, gold, reduction="sum", label_smoothing=0.2)
    ours = our_loss(hidden, table, bias, gold, 0.2)
    torch.testing.assert_close(
        *((loss, torch.autograd.grad(3 * loss, [hidden, table, bias])) for loss in (ours, plain))
    )


class Words:
    @staticmethod
    def decode(tokens):
        return " ".join(map(str, tokens))


@pytest.mark.parametrize("sharpness", [1.0, 0.3])
def test_the_risk_gradient_equals_enumeration(sharpness):
    """Σ q(E) (cost(E) − risk) · sharpness · ∇ log P(E), with each log P from stepwise decoding."""
    net, source, reference = network("transformer", TOY_SIZE), [A, B], [B, A, B]
    outputs = list(allowed_outputs(3, False))
    totals = torch.tensor([sum(row) for row in token_log_probabilities(net, [source] * len(outputs), outputs, 99, CPU)])
    bleu, shares = BLEU(effective_order=True), (sharpness * totals).softmax(0)
    costs = [1 - bleu.sentence_score(Words.decode(each), [Words.decode(reference)]).score / 100 for each in outputs]
    expected_risk = shares @ torch.tensor(costs)
    for output, share, cost in zip(outputs, shares, costs, strict=True):
        state, previous, total = net.start(pad([source], SPECIAL, CPU)), BOS, 0
        for token in pad([output], SPECIAL, CPU)[0].tolist():
            log_probs, state = net.step(torch.tensor([[previous]]), state)
            total, previous = total + log_probs[0, 0, token], token
        (share * (cost - expected_risk) * sharpness * total).backward()
    expected = gradient(net)

    model = Model(net, ARCHITECTURES["transformer"], Words, [Direction(Languages("en", "de"))], "")
    risk = Risk(model, torch.float32, 8, sharpness).risk(batch_of([source], [reference]), [outputs])
    risk.backward()
    assert expected.norm() > 0.01
    torch.testing.assert_close((risk, gradient(net)), (expected_risk, expected), atol=1e-5, rtol=1e-3)
