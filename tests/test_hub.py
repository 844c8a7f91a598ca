import pytest
import torch

from nmt.hub.model import open_hub
from nmt.hub.settings import HubSettings
from nmt.models.padding import pad
from nmt.search.forced import token_log_probabilities
from nmt.training.likelihood import Batch, Likelihood
from tests.hub_models import EN_DE, FAMILIES, SOURCES, TARGETS, Original, build

CPU = torch.device("cpu")
every_family = pytest.mark.parametrize("family", FAMILIES)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("hub")
    return lambda family: root / family if (root / family).exists() else build(family, root / family)


def opened(folder, languages=EN_DE, **keys):
    return open_hub(HubSettings(hub=str(folder), **keys), languages)


def batch_of(model):
    vocab = model.vocab
    return Batch(*(pad(rows, vocab.special, CPU) for rows in (vocab.encode(SOURCES), vocab.encode_targets(TARGETS))))


def stepwise_scores(model):
    return token_log_probabilities(
        model.network, model.vocab.encode(SOURCES), model.vocab.encode_targets(TARGETS), 8, CPU
    )


def assert_same_scores(model, original):
    for found, source, target in zip(stepwise_scores(model), SOURCES, TARGETS, strict=True):
        assert found == pytest.approx(original.scores(source, target), abs=2e-4)


def tune(model, steps=3):
    optimizer = torch.optim.Adam(model.network.trainable().values(), 0.01)
    for _ in range(steps):
        Likelihood(model.network.train(), torch.float32)(batch_of(model)).backward()
        assert all(weight.grad is not None for weight in model.network.trainable().values())
        optimizer.step()
        optimizer.zero_grad()
    model.network.eval()


@every_family
def test_scores_and_the_loss_equal_the_forward_pass_of_transformers(folders, family):
    model, original = opened(folders(family)), Original(family, folders(family))
    assert_same_scores(model, original)
    expected = -sum(sum(original.scores(*pair)) for pair in zip(SOURCES, TARGETS, strict=True))
    assert Likelihood(model.network, torch.float32)(batch_of(model)).item() == pytest.approx(expected, rel=1e-4)


@every_family
@pytest.mark.parametrize("lora", [None, 2])
def test_a_tuned_model_opens_in_plain_transformers_and_here(folders, family, lora, tmp_path):
    model = opened(folders(family), lora=lora)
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
