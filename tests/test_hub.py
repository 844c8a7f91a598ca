import pytest
import torch

from nmt.search.forced import token_log_probabilities
from nmt.training.likelihood import Likelihood
from tests.hub_models import EN_DE, FAMILIES, SOURCES, TARGETS, Original, batch_of, opened, tune

CPU = torch.device("cpu")
every_family = pytest.mark.parametrize("family", FAMILIES)


def stepwise_scores(model):
    return token_log_probabilities(
        model.network, model.vocab.encode(SOURCES), model.vocab.encode_targets(TARGETS), 8, CPU
    )


def assert_same_scores(model, original):
    for found, source, target in zip(stepwise_scores(model), SOURCES, TARGETS, strict=True):
        assert found == pytest.approx(original.scores(source, target), abs=2e-4)


@every_family
def test_scores_and_the_loss_equal_the_forward_pass_of_transformers(hub_folder, family):
    model, original = opened(hub_folder(family)), Original(family, hub_folder(family))
    assert_same_scores(model, original)
    expected = -sum(sum(original.scores(*pair)) for pair in zip(SOURCES, TARGETS, strict=True))
    assert Likelihood(model.network, torch.float32)(batch_of(model)).item() == pytest.approx(expected, rel=1e-4)


@every_family
@pytest.mark.parametrize("lora", [None, 2])
def test_a_tuned_model_opens_in_plain_transformers_and_here(hub_folder, family, lora, tmp_path):
    model = opened(hub_folder(family), lora=lora)
    before = stepwise_scores(model)
    tune(model)
    assert sum(map(sum, stepwise_scores(model))) > sum(map(sum, before))
    assert all(("lora_" in name) == bool(lora) for name in model.network.trainable())
    model.length_counts = {3: {4: 5}}
    model.save(tmp_path)
    original = Original(family, tmp_path)
    assert_same_scores(model, original)
    again = opened(tmp_path, languages=None, lora=lora)
    assert_same_scores(again, original)
    assert (again.languages, again.length_counts, again.origin) == (EN_DE, {3: {4: 5}}, model.origin)
