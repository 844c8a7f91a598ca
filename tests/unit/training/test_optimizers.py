"""The optimisers and the learning-rate schedule, against torch's own and against their formulas."""

from typing import get_args

import numpy as np
import pytest
import torch

from nmt.models.threads import Threads
from nmt.training import auto
from nmt.training.learning_rate import rate_factor
from nmt.training.optimizers import NEWTON_SCHULZ, Muon, Optimizer, SpelledAdam, orthogonalize
from nmt.training.settings import TrainSettings
from nmt.training.spelling import Spelling
from tests.support import (
    CPU,
    network,
)
from tests.trainers import PIECES, trainer_for, weights_of


@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 1.0), ("adam", 0.02), ("muon", 0.02)])
def test_each_optimiser_lowers_the_loss(optimizer, rate, tmp_path):
    points = trainer_for("lstm", tmp_path, optimizer=optimizer, learning_rate=rate, epochs=15).run("").points
    assert points[-1]["train_loss"] < points[0]["train_loss"] / 2


def test_an_optimiser_without_a_rule_does_not_train_with_another():
    settings = TrainSettings().model_copy(update={"optimizer": "lion"})
    with pytest.raises(AssertionError, match="lion"):
        Optimizer(network("lstm"), settings, torch.float32, Threads(CPU))


def test_each_optimiser_has_its_default_rates():
    names = set(get_args(TrainSettings.model_fields["optimizer"].annotation))
    assert names == set(auto.RATES) == set(auto.GENTLE_RATES)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_orthogonalising_approaches_the_polar_factor(dtype):
    matrices = torch.randn(2, 16, 48, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1, 16)[:, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalize(matrices.to(dtype)).float() - left @ right, 2).max() < 0.4


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muon_moves_like_torchs_own(shape, monkeypatch):
    """With torch's own coefficients, only its bf16 rounding is left as a difference."""
    monkeypatch.setattr("nmt.training.optimizers.NEWTON_SCHULZ", [(3.4445, -4.7750, 2.0315)] * 5)
    torch.manual_seed(0)
    start = torch.randn(shape) / 10
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    muon, torchs = Muon([ours], torch.float32), torch.optim.Muon([theirs], 0.1, 0, 0.9, adjust_lr_fn="match_rms_adamw")
    for drawn in torch.randn(3, *shape):
        ours.grad, theirs.grad = drawn.clone(), drawn.clone()
        with torch.no_grad():
            muon.move(0.1)
        torchs.step()
    assert (ours - theirs).norm() < 0.02 * (theirs - start).norm()


def test_adam_with_decay_moves_like_torchs_adamw(tmp_path):
    trainer, twin = trainer_for("lstm", tmp_path, optimizer="adam", weight_decay=0.3, clip=1e9), network("lstm")
    groups = [{"params": [each], "weight_decay": 0.3 * (each.ndim > 1)} for each in twin.parameters()]
    theirs = torch.optim.AdamW(groups, trainer.settings.learning_rate, betas=(0.9, 0.98))
    for _ in range(3):
        for own, other in zip(trainer.network.parameters(), twin.parameters(), strict=True):
            own.grad = torch.randn_like(own)
            other.grad = own.grad.clone()
        trainer.optimizer.step(0, 1)
        theirs.step()
    torch.testing.assert_close(weights_of(trainer.network), weights_of(twin))


def test_shared_spelling_is_adam_on_a_sum_of_own_and_shared_vectors():
    torch.manual_seed(0)
    spelling, start, goal = Spelling(PIECES, CPU), torch.randn(len(PIECES), 4), torch.randn(len(PIECES), 4)
    matrix = spelling.to_tokens(torch.eye(spelling.features))
    ours, own, shared = map(torch.nn.Parameter, (start.clone(), start.clone(), torch.zeros(spelling.features, 4)))
    rule, theirs = SpelledAdam(ours, spelling), torch.optim.Adam([own, shared], 0.1, betas=(0.9, 0.98))
    for _ in range(4):
        theirs.zero_grad()
        ((own + matrix @ shared - goal) ** 2).sum().backward()
        theirs.step()
        with torch.no_grad():
            ours.grad = 2 * (ours - goal)
            rule.move(0.1)
    torch.testing.assert_close(ours, own + matrix @ shared)


def test_tokens_start_the_more_alike_the_more_spelling_they_share():
    torch.manual_seed(0)
    Spelling(PIECES, CPU).relate(embedding := torch.randn(len(PIECES), 5000))
    likeness = dict(
        zip(PIECES, torch.cosine_similarity(embedding[PIECES.index("▁Haus")], embedding).tolist(), strict=True)
    )
    assert likeness["▁haus"] > likeness["▁Maus"] > 0.2
    assert [likeness[each] for each in (",", "<0x41>", "</s>")] == pytest.approx([0] * 3, abs=0.05)
    assert embedding.std(1) == pytest.approx(1, abs=0.05)


def test_newton_schulz_is_its_polynomial_of_the_singular_values():
    matrix = torch.randn(16, 48, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    left, values, right = torch.linalg.svd(matrix / matrix.norm(), full_matrices=False)
    for a, b, c in NEWTON_SCHULZ:
        values = a * values + b * values**3 + c * values**5
    torch.testing.assert_close(orthogonalize(matrix[None])[0], left * values @ right)


def test_the_rate_rises_then_falls_and_is_never_zero():
    factors = [rate_factor(step, 100) for step in range(100)]
    assert factors[:8] == pytest.approx(np.arange(1, 9) / 8)
    assert factors[7:] == pytest.approx(np.arange(93, 0, -1) / 93)
    assert rate_factor(0, 1) == 1
