import pytest

from nmt.pipeline.tuning.pruning import Pruner, best_by

LEADER = [(0.25, 10), (0.5, 20), (0.75, 28), (1, 30)]


def test_a_run_far_behind_is_stopped_but_not_at_its_first_steps():
    poor = [(0.25, 1), (0.5, 2), (0.75, 3), (1, 4)]
    assert Pruner("bleu", [LEADER]).stopped(poor) == poor[:2]
    assert Pruner("bleu", []).stopped(poor) is None


def test_a_run_that_is_a_little_behind_goes_on():
    assert Pruner("bleu", [LEADER]).stopped([(0.5, 19), (0.75, 27.9)]) is None


def test_a_finished_run_that_caught_up_late_spares_others_like_it():
    slow = [(0.25, 3), (0.5, 12)]
    late_riser = [(0.25, 2), (0.5, 8), (0.75, 18), (1, 27)]
    assert Pruner("bleu", [LEADER]).stopped(slow) == slow
    assert Pruner("bleu", [LEADER, late_riser]).stopped(slow) is None


def test_a_leader_that_was_lucky_halfway_does_not_stop_its_equals():
    assert Pruner("bleu", [[(0.5, 30), (1, 30)]]).stopped([(0.5, 29)]) is None


def test_a_run_near_its_end_is_finished():
    assert Pruner("bleu", [LEADER]).stopped([(0.9, 1), (1, 1)]) is None


def test_curves_are_read_between_their_validations_and_never_fall():
    assert best_by(LEADER, 0.625) == pytest.approx(24)
    assert best_by(LEADER, 0.125) == pytest.approx(5)
    assert best_by([(0, 40), (0.5, 35), (1, 38)], 0.75) == 40  # fine-tuning may keep the weights that it started from
