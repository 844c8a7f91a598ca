"""Interpolating the distributions of several models, and tuning their weights."""

import numpy as np
import pytest
import torch

from nmt.models.padding import pad
from nmt.search.beam import beam_search
from nmt.search.ensembles.interpolation import MIXES, Interpolation
from nmt.search.ensembles.tuning import ValidationSet, tune_weights
from nmt.search.length import no_correction
from tests.support import (
    BOS,
    CPU,
    EOS,
    SPECIAL,
    TOY_SIZE,
    A,
    B,
    TableDecoder,
    allowed_outputs,
    toy_problem,
)

WEIGHTS = [0.5, 0.2, 0.3]
MEMBERS = [TableDecoder(seed) for seed in range(3)]


class Formula(TableDecoder):
    def __init__(self, method, members=MEMBERS, weights=WEIGHTS):
        self.method, self.members, self.weights = method, members, np.array(weights)

    def distribution(self, source, prefix):
        rows = np.array([member.distribution(source, prefix) for member in self.members])
        mixed = self.weights @ rows if self.method == "linear" else (rows ** self.weights[:, None]).prod(0)
        return mixed / mixed.sum()


@pytest.mark.parametrize("method", MIXES)
def test_interpolation_follows_its_formula_through_a_search(method):
    mixed, formula = Interpolation(MEMBERS, MIXES[method], torch.tensor(WEIGHTS)), Formula(method)
    first, _ = mixed.step(torch.tensor([[BOS]]), mixed.start(pad([[A]], SPECIAL, CPU)))
    np.testing.assert_allclose(first.exp()[0, 0], formula.distribution((A,), ()), atol=1e-6)
    [found] = beam_search(mixed, toy_problem([[A]], max_length=3), no_correction, beam=100, n_best=10)
    truth = sorted((formula.log_probability([A], output) for output in allowed_outputs(3, False)), reverse=True)
    assert [output.log_probability for output in found] == pytest.approx(truth[:10], abs=1e-4)


def test_linear_interpolation_does_not_underflow():
    mixed = MIXES["linear"]([torch.tensor([-500.0]), torch.tensor([-500.0])], torch.tensor([0.5, 0.5]))
    assert mixed.item() == pytest.approx(-500)


@pytest.mark.parametrize("method", MIXES)
def test_tuning_finds_the_weights_that_a_grid_does(method):
    members = [TableDecoder(table={(): {A: p, B: 0.9 - p, EOS: 0.1}}) for p in (0.8, 0.1)]
    targets = [[A]] * 7 + [[B]] * 3

    def likelihood(weight):
        return sum(Formula(method, members, [weight, 1 - weight]).log_probability([A], target) for target in targets)

    tuned = tune_weights(
        [ValidationSet(members, [[A]] * len(part), part) for part in (targets[:8], targets[8:])],
        MIXES[method],
        TOY_SIZE,
        CPU,
    )
    best = max(np.linspace(0, 1, 201), key=likelihood)
    assert tuned == pytest.approx([best, 1 - best], abs=0.01)
