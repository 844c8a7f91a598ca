"""The training loop: its regimes, updates, threads, order of batches and choice of weights."""

import csv

import numpy as np
import pytest
import torch

from nmt.base.text import Languages, ParallelText
from nmt.data.preparation.batching import Batches
from nmt.data.preparation.mixing import Mixture
from nmt.training.likelihood import Likelihood
from nmt.training.validation import sample_rows
from tests.support import (
    ARCHITECTURES,
    batch_of,
    gradient,
    network,
)
from tests.trainers import SOURCES, TARGETS, scored, trainer_for, update_of, weights_of


def test_one_process_can_stand_in_for_two(tmp_path):
    trainers = [trainer_for("lstm", tmp_path / key, **{key: 2}) for key in ("processes", "accumulate")]
    assert [trainer.run("lstm").step for trainer in trainers] == [8, 8]  # four epochs of three batches, in twos
    assert weights_of(trainers[0].network).equal(weights_of(trainers[1].network))


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_batch_regime_steps_once_along_the_sum_over_its_pairs(name, tmp_path):
    net = network(name)
    for source, target in zip(SOURCES, TARGETS, strict=True):
        Likelihood(net, torch.float32, 0.1)(batch_of([source], [target])).backward()
    trainer = trainer_for(name, tmp_path, regime="batch", epochs=1, optimizer="sgd", learning_rate=0.5, clip=1e9)
    assert trainer.run("").step == 1
    torch.testing.assert_close(weights_of(trainer.network), weights_of(net) - 0.5 * gradient(net) / 46)


def test_accumulating_2_and_40_tokens_equals_one_batch(tmp_path):
    trainer = trainer_for("transformer", tmp_path)
    trainer.compute_gradient(update_of(trainer, [0], [1]), 0)
    apart = gradient(trainer.network)
    trainer.compute_gradient(update_of(trainer, [0, 1]), 0)
    torch.testing.assert_close(apart, gradient(trainer.network))


@pytest.fixture
def cores():
    yield torch.set_num_threads
    torch.set_num_threads(1)


@pytest.mark.parametrize("name", ["lstm", "transformer"])
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_the_number_of_cores_does_not_change_one_bit_of_the_weights(name, precision, tmp_path, cores, monkeypatch):
    monkeypatch.setattr("nmt.training.schedule.LEAST_PART_TOKENS", 1)  # as many parts as a batch has rows

    def trained(count):
        cores(count)
        batches, settings = Batches(np.tile(np.arange(3), 7), np.arange(0, 22, 7)), {"precision": precision}
        trainer = trainer_for(name, tmp_path / str(count), batches=batches, epochs=3, token_dropout=0.3, **settings)
        assert len(trainer.schedule.parts) == 21
        losses = [loss["train_loss"] for loss in trainer.run("").losses]
        assert (trainer.threads.count, torch.get_num_threads()) == (count, count)
        return weights_of(trainer.network), torch.tensor(losses)

    alone = trained(1)
    for count in (2, 3, 8):
        torch.testing.assert_close(trained(count), alone, atol=0, rtol=0)


def test_the_curves_grow_while_the_model_trains(tmp_path):
    seen = []

    def column(file, key):
        with (tmp_path / "curves" / file).open(newline="") as table:
            return [float(row[key]) for row in csv.DictReader(table)]

    def validation(*_):
        seen.append((column("train_loss.csv", "step"), column("val_chrfpp.csv", "val_chrfpp")))
        return scored(1, 2, 10 * len(seen))

    trainer = trainer_for("lstm", tmp_path, validation, epochs=3)
    trainer.curves = tmp_path / "curves"
    history = trainer.run("")
    assert seen == [([3], []), ([3, 6], [10]), ([3, 6, 9], [10, 20])]
    assert column("train_loss.csv", "train_loss") == pytest.approx([point["train_loss"] for point in history.points])


@pytest.mark.parametrize(
    ("select", "patience", "kept", "end"),
    [("chrfpp", 2, 2, 4), ("bleu", 2, 1, 3), ("loss", 2, 3, 5), ("last", 0, 6, 6)],
)
def test_select_chooses_the_weights_and_patience_follows_it(tmp_path, select, patience, kept, end):
    seen, scores = [], iter([(5, 9, 1), (4, 1, 9), (1, 2, 2), (2, 3, 3), (3, 4, 4), (6, 0, 0)])

    def validation(net, _):
        seen.append(net.copy_weights())
        return scored(*next(scores))

    trainer = trainer_for("lstm", tmp_path, validation, epochs=6, patience=patience, select=select)
    assert trainer.run("").step == 3 * end
    torch.testing.assert_close(trainer.network.state_dict(), seen[kept - 1], atol=0, rtol=0)
    assert (trainer.log().kept_step, trainer.log().kept_by) == (3 * kept, select)
    assert len(trainer.snapshots()) == 5


def test_validation_draws_from_the_whole_set(tmp_path):
    text = ParallelText.create(tmp_path, Languages("en", "de"))
    text.write("val", ((str(number), f"{number}.") for number in range(8000)))
    rows = sample_rows(text)
    assert len(set(rows)) == 2000 and all(target == f"{source}." for source, target in rows)
    assert np.bincount([int(source) // 2000 for source, _ in rows]) == pytest.approx([500] * 4, abs=70)


def test_a_step_is_clipped_and_decays_only_matrices(tmp_path):
    trainer = trainer_for("transformer", tmp_path, optimizer="sgd", learning_rate=0.1, weight_decay=0.5, clip=2.0)
    weights = list(trainer.network.parameters())
    size = sum(weight.numel() for weight in weights)
    expected = [weight.detach() * (0.95 if weight.ndim > 1 else 1) - 0.1 * 2.0 / size**0.5 for weight in weights]
    for weight in weights:
        weight.grad = torch.ones_like(weight)
    trainer.optimizer.step(0, 1)
    torch.testing.assert_close([weight.detach() for weight in weights], expected)


def test_each_epoch_has_its_own_order_and_its_own_share_of_a_set(tmp_path, monkeypatch):
    trainer, seen = trainer_for("elman", tmp_path, epochs=6), []
    trainer.schedule.data = Mixture(trainer.schedule.data.pairs.take(np.array([0, 1, 2] * 2)), [2, 4], [0.5, 0.5])
    compute_gradient = trainer.compute_gradient

    def watched(update, seed):
        [[slot]] = update.parts
        seen.append((int(slot), int(update.pairs.target.lengths[slot])))
        return compute_gradient(update, seed)

    monkeypatch.setattr(trainer, "compute_gradient", watched)
    trainer.run("elman")
    assert len({tuple(slot for slot, _ in seen[start : start + 3]) for start in range(0, 18, 3)}) > 1
    assert [length for slot, length in seen if slot == 0] == [2, 40] * 3


def test_each_update_draws_its_own_noise(tmp_path):
    trainer = trainer_for("transformer", tmp_path, token_dropout=0.3)
    first, again, other = (trainer.compute_gradient(update_of(trainer, [0, 1, 2]), seed)[0] for seed in (1, 1, 2))
    assert first == again != other


def test_pairs_are_joined_only_after_the_first_quarter_of_a_run(tmp_path):
    one_batch = Batches(np.tile(np.arange(2), 2), np.array([0, 4]))  # so each update has two parts of two pairs
    trainer, rows = trainer_for("elman", tmp_path, batches=one_batch, epochs=8, joined_pairs=0.999), []
    trainer.network.register_forward_pre_hook(lambda _, inputs: rows.append(len(inputs[0])))
    trainer.run("")
    assert rows == [2] * 4 + [1] * 12
