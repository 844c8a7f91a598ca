import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch

from nmt import NmtError, Translator
from nmt.base.files import read_json, read_lines
from nmt.ensembles.interpolation import MIXES, Interpolation
from nmt.ensembles.tuning import tune_weights
from nmt.models.folder import Model, read_weights
from nmt.models.padding import pad
from nmt.preparation.vocab import TokenizeSettings, learn_vocabulary
from nmt.search.beam import beam_search
from nmt.search.length import no_correction
from stages import ensemble
from tests.support import BOS, CPU, EOS, SPECIAL, TOY_SIZE, A, B, TableDecoder, allowed_outputs, set_params, toy_problem

WEIGHTS = [0.5, 0.2, 0.3]
MEMBERS = [TableDecoder(seed) for seed in range(3)]


class Formula(TableDecoder):
    def __init__(self, method, members=MEMBERS, weights=WEIGHTS):
        self.method, self.members, self.weights = method, members, np.array(weights)

    def distribution(self, source, prefix):
        each = np.array([member.distribution(source, prefix) for member in self.members])
        mixed = self.weights @ each if self.method == "linear" else (each ** self.weights[:, None]).prod(0)
        return mixed / mixed.sum()


@pytest.mark.parametrize("method", MIXES)
def test_interpolation_follows_its_formula_through_a_search(method):
    mixed, formula = Interpolation(MEMBERS, MIXES[method], torch.tensor(WEIGHTS)), Formula(method)
    first, _ = mixed.step(torch.tensor([[BOS]]), mixed.start(pad([[A]], SPECIAL, CPU)))
    np.testing.assert_allclose(first.exp()[0, 0], formula.distribution((A,), ()), atol=1e-6)
    [found] = beam_search(mixed, toy_problem([[A]], max_length=3), no_correction, beam=100, n_best=10)
    truth = sorted((formula.log_probability([A], output) for output in allowed_outputs(3, False)), reverse=True)
    assert [each.log_probability for each in found] == pytest.approx(truth[:10], abs=1e-4)


def test_linear_interpolation_does_not_underflow():
    mixed = MIXES["linear"]([torch.tensor([-500.0]), torch.tensor([-500.0])], torch.tensor([0.5, 0.5]))
    assert mixed.item() == pytest.approx(-500)


@pytest.mark.parametrize("method", MIXES)
def test_tuning_finds_the_weights_that_a_grid_does(method):
    members = [TableDecoder(table={(): {A: p, B: 0.9 - p, EOS: 0.1}}) for p in (0.8, 0.1)]
    targets = [[A]] * 7 + [[B]] * 3

    def likelihood(weight):
        return sum(Formula(method, members, [weight, 1 - weight]).log_probability([A], target) for target in targets)

    tuned = tune_weights(members, MIXES[method], [[A]] * 10, targets, TOY_SIZE, CPU)
    best = max(np.linspace(0, 1, 201), key=likelihood)
    assert tuned == pytest.approx([best, 1 - best], abs=0.01)


def test_the_stage_tunes_any_number_of_mixed_members(finished):
    set_params({"ensembles.linear.members": ["plain", "attention", "transformer"], "ensembles.linear.weights": "tune"})
    ensemble.main("linear")
    weights = read_json(finished / "ensembles/linear/ensemble.json")["weights"]
    assert sum(weights) == pytest.approx(1)
    assert weights[1] > 0.5  # attention is by far the best


@pytest.mark.parametrize("method", ["linear", "log-linear", "average"])
@pytest.mark.parametrize("name", ["attention", "transformer"])
def test_a_model_ensembled_with_itself_is_the_model(trained, name, method):
    folder, lines = trained / "models" / name, list(read_lines(trained / "data/clean/test.en"))
    alone = list(Translator.load(folder, precision="fp32").search(lines))
    twice = list(Translator.load(folder, folder, method=method, weights=[3, 1], precision="fp32").search(lines))
    assert [best.text for [best] in twice] == [best.text for [best] in alone]
    assert [best.score for [best] in twice] == pytest.approx([best.score for [best] in alone], abs=1e-4)


def test_vocabularies_of_one_size_are_told_apart_by_content(trained):
    one, other = (learn_vocabulary([text], TokenizeSettings(vocab_size=265), 0) for text in ("abab abc", "xyxy xyz"))
    assert len(one) == len(other)
    model = Model.load(trained / "models/attention")
    with pytest.raises(NmtError, match="different vocabularies"):
        Translator([replace(model, vocab=one), replace(model, vocab=other)])


def test_averaging_refuses_other_shapes_and_warns_of_other_origins(trained):
    model = Model.load(trained / "models/attention")
    with pytest.raises(NmtError, match="different shapes"):
        Translator([model, Model.load(trained / "models/stacked")], "average")
    with pytest.warns(UserWarning, match="Separately initialised"):
        Translator([model, replace(model, origin="another")], "average")
    with warnings.catch_warnings(action="error"):
        Translator([model, model], "average")


def test_an_average_is_an_ordinary_model_folder_of_mean_weights(trained):
    snapshots = [read_weights(path) for path in sorted((trained / "snapshots/transformer").glob("step-*"))[-3:]]
    assert not snapshots[0]["embedding"].equal(snapshots[1]["embedding"])
    network = Model.load(trained / "ensembles/averaged").network
    torch.testing.assert_close(network.state_dict(), {key: sum(s[key] for s in snapshots) / 3 for key in snapshots[0]})
    vocabulary_sized = [key for key, weight in network.state_dict().items() if len(weight) == len(network.embedding)]
    assert vocabulary_sized == ["embedding"]


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, float("nan")], [1, float("inf")]])
def test_impossible_weights_are_refused(trained, weights):
    with pytest.raises(NmtError, match="weights must be 2 numbers"):
        Translator.load([trained / "models/attention"] * 2, weights=weights)
