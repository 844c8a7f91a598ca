"""Which pairs each update learns from."""

import numpy as np
import pytest

from nmt.data.preparation.batching import BatchSettings, TokenPairs, plan_batches
from nmt.data.preparation.mixing import Mixture
from nmt.training.schedule import Schedule
from nmt.training.settings import TrainSettings
from tests.support import SPECIAL

LENGTHS = np.random.default_rng(0).integers(1, 40, 600)
PAIRS = TokenPairs.from_lists(*[[[5] * length for length in LENGTHS]] * 2, SPECIAL)


def schedule_for(tokens, in_parts=True, **settings):
    batches = plan_batches(PAIRS, BatchSettings(tokens=tokens), seed=1)
    return Schedule(Mixture(PAIRS), batches, TrainSettings(epochs=2, **settings), 1, in_parts)


@pytest.mark.parametrize("tokens", [1, 45, 400, 5000, 100_000])  # the first gives each pair a minibatch of its own
@pytest.mark.parametrize("accumulate", [1, 3])
def test_parts_change_neither_the_number_of_updates_nor_what_an_epoch_sees(tokens, accumulate):
    schedule, whole = (schedule_for(tokens, in_parts, accumulate=accumulate) for in_parts in (True, False))
    updates = list(schedule.updates(seed=1, first_step=0))
    assert len(updates) == whole.steps
    assert all(update.parts and all(map(len, update.parts)) for update in updates)
    for epoch in (updates[: whole.steps_per_epoch], updates[whole.steps_per_epoch :]):
        assert sorted(row for update in epoch for part in update.parts for row in part) == list(range(len(LENGTHS)))


def test_an_update_mixes_lengths_while_each_of_its_parts_stays_sorted():
    updates = list(schedule_for(400).updates(seed=1, first_step=0))
    assert {len(update.parts) for update in updates} == {2}
    assert np.mean([np.ptp(LENGTHS[part]) for update in updates for part in update.parts]) < 1
    assert np.mean([np.ptp(LENGTHS[np.concatenate(update.parts)]) for update in updates]) > 8


def test_a_resumed_run_gets_the_updates_that_are_left():
    def rows_from(step):
        return [np.concatenate(update.parts).tolist() for update in schedule_for(400).updates(1, step)]

    assert rows_from(7) == rows_from(0)[7:]


def test_a_long_run_is_early_for_only_400_updates():
    schedule = schedule_for(1)
    schedule.steps = 2000
    assert [update.is_early for update in schedule.updates(1, 0)] == [True] * 400 + [False] * 1600
