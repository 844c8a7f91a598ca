"""The rule behind `auto`, against values worked out by hand from the formulas that the manual prints."""

import pytest

from nmt.base.settings import validate
from nmt.console.errors import NmtError
from nmt.data.preparation.batching import BatchSettings
from nmt.training.auto import KEYS, RATES, Workload, choose, rate_for_hub_model
from nmt.training.settings import TrainSettings


def chosen(tokens, keys=KEYS, fine_tuning=False, **given):
    return choose(keys, TrainSettings(**given), Workload(tokens, tokens // 1000, fine_tuning, 0.016))


@pytest.mark.parametrize(("tokens", "epochs"), [(6_000, 60), (100_000, 30), (375_000, 8), (75_000_000, 4)])
def test_a_run_reads_three_million_tokens_within_4_to_60_epochs(tokens, epochs):
    assert chosen(tokens)["epochs"] == epochs


@pytest.mark.parametrize(("tokens", "epochs"), [(6_000, 10), (100_000, 3), (75_000_000, 1)])
def test_fine_tuning_reads_a_tenth_of_that(tokens, epochs):
    assert chosen(tokens, fine_tuning=True)["epochs"] == epochs


@pytest.mark.parametrize("optimizer", RATES)
def test_no_optimiser_decays_the_weights_by_over_a_hundredth_in_one_update(optimizer):
    assert chosen(6_000, optimizer=optimizer)["weight_decay"] * RATES[optimizer] < 0.01


def test_effort_multiplies_the_epochs_but_leaves_one():
    assert chosen(100_000, effort=2.0)["epochs"] == 60
    assert chosen(75_000_000, effort=0.01)["epochs"] == 1


@pytest.mark.parametrize(("epochs", "dropout"), [(1, 0.0), (8, 0.0), (20, 0.1), (48, 0.2), (500, 0.2)])
def test_regularisation_follows_the_epochs_that_were_given(epochs, dropout):
    assert chosen(100_000, ["dropout"], epochs=epochs) == {"dropout": dropout}


def test_a_run_that_max_steps_cuts_short_is_regularised_for_the_epochs_that_it_gets():
    assert chosen(100_000, ["dropout", "validate_every"], epochs=100, max_steps=2000) == {
        "dropout": 0.1,
        "validate_every": 4.0,
    }


@pytest.mark.parametrize(("tokens", "size"), [(100, 512), (50_000, 1024), (375_000, 2048), (75_000_000, 8192)])
def test_batches_grow_with_the_root_of_the_corpus(tokens, size):
    assert BatchSettings(tokens="auto").tokens_for(tokens) == size
    assert BatchSettings(tokens=300).tokens_for(tokens) == 300


@pytest.mark.parametrize("value", ["automatic", 0, 1.5])
def test_a_wrong_size_gets_one_message_that_names_auto(value):
    with pytest.raises(NmtError, match=r"^batch\.tokens: [^;]*, or auto, not [^;]*$"):
        validate(BatchSettings, {"tokens": value}, "batch")


@pytest.mark.parametrize(
    ("size", "lora", "rate"), [(0.02, False, 1e-4), (0.02, True, 1e-3), (0.7, False, 1e-3), (0.7, True, 3e-3)]
)
def test_a_hub_model_with_larger_weights_gets_a_higher_rate(size, lora, rate):
    assert rate_for_hub_model(size, lora) == pytest.approx(rate)
