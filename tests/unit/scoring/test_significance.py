"""The significance test: its rate of error in simulation, its limiting cases, and what counts as training."""

import numpy as np
import pytest

from nmt.base.records import SystemRecord
from nmt.scoring import metrics, significance
from nmt.scoring.metrics import Measured
from nmt.scoring.verdicts import Side, compare, side
from tests.made_up import GERMAN


def measured(numbers, **options):
    return Measured.as_mean("made-up", numbers, **options)


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(metrics, "RESAMPLES", 100)
    monkeypatch.setattr(
        significance, "_t_draws", lambda freedom, stream, draws=significance._t_draws: draws(freedom, stream)[:4000]
    )


@pytest.mark.parametrize("of_training", [0.0, 0.1, 1.0], ids=["no", "equal", "large"])
@pytest.mark.parametrize("counts", [(2, 2), (3, 3), (5, 5), (2, 6)], ids=str)
def test_one_recipe_is_seldom_called_better_than_itself_and_a_wide_gap_is_found(quick, counts, of_training):
    """A run's score is its seed's luck, and each sentence's difficulty and noise. The noise moves a mean by 0.1."""
    random = np.random.default_rng(0)
    difficulty = 3 * random.normal(size=100)
    runs = [difficulty + of_training * random.normal() + random.normal(size=100) for _ in range(200)]
    wide_gap = (8 if counts[0] == counts[1] else 16) * (0.1 + of_training)  # unequal sides are tested more cautiously
    pool, better = [measured(run) for run in runs], [measured(run + wide_gap) for run in runs[:20]]

    def verdicts(others, draws):
        for _ in range(draws):
            chosen = random.permutation(len(others))
            yield compare(
                Side([pool[at] for at in chosen[: counts[0]]]), Side([others[at] for at in chosen[-counts[1] :]])
            ).verdict

    assert sum(each != "within noise" for each in verdicts(pool, 800)) / 800 <= 0.07
    # With two seeds a side and no other luck, Welch's test itself finds this gap in only 71% of the draws.
    least_found = 0.6 if (counts, of_training) == ((2, 2), 1.0) else 0.8
    assert sum(each == "better" for each in verdicts(better, 50)) / 50 >= least_found


@pytest.mark.parametrize(("steady_seeds", "noisy_seeds", "ratio"), [(10, 2, 3), (3, 3, 20), (2, 2, 100)])
def test_steady_seeds_do_not_vouch_for_noisy_ones(quick, steady_seeds, noisy_seeds, ratio):
    """Two recipes are equally good, but one's scores spread more widely. Student's test errs in 11 to 19%."""
    random = np.random.default_rng(0)
    noisy, steady = ([measured([score] * 2) for score in random.normal(0, spread, 500)] for spread in (ratio, 1))

    def seeds(runs, count):
        return Side([runs[index] for index in random.choice(len(runs), count, replace=False)])

    false = [compare(seeds(steady, steady_seeds), seeds(noisy, noisy_seeds)).sign != 0 for _ in range(600)]
    assert np.mean(false) <= 0.08


def test_the_luck_of_the_sentences_still_counts_when_the_seeds_agree(quick):
    """Two recipes that are equal on average, but each better on sentences of its own."""
    random, false = np.random.default_rng(0), 0
    for _ in range(200):
        tastes = random.normal(size=(2, 50))
        sides = [Side([measured(taste + 0.01 * random.normal(size=50)) for _ in range(2)]) for taste in tastes]
        false += compare(*sides).sign != 0
    assert 2 <= false <= 16


def test_with_only_the_seeds_luck_it_is_students_t_test():
    baseline, system = (Side([measured([score] * 9) for score in scores]) for scores in ([1, 2, 3], [4, 5, 6]))
    found, error = compare(baseline, system), (2 / 3) ** 0.5
    assert (found.difference, found.verdict) == (3, "better")
    assert [found.interval, found.p] == pytest.approx([2.776 * error, 0.0213], rel=0.05)  # 4 degrees of freedom
    assert baseline.interval == pytest.approx(4.303 / 3**0.5, rel=0.02)
    corrected = compare(baseline, system, among=5)
    assert [corrected.interval, corrected.p] == pytest.approx([4.604 * error, 5 * found.p], rel=0.03)
    assert str(corrected).endswith(f"only a gap above {corrected.interval:.4f} would be detected)")


def test_with_only_the_sentences_luck_it_is_a_paired_t_test():
    before, change = np.random.default_rng(0).normal(size=(2, 400))
    found = compare(Side([measured(before)]), Side([measured(before + change + 0.5)]))
    assert (found.verdict, found.interval) == ("ahead", pytest.approx(1.966 * change.std(ddof=1) / 20, rel=0.06))
    lower = (
        Side([measured(each, lower_is_better=True)], has_training_luck=False)
        for each in (before, before + change + 0.5)
    )
    assert compare(*lower).verdict == "worse"
    assert compare(Side([measured([0])], False), Side([measured([1])], False)).verdict == "within noise"


def record(weights, **fields):
    return SystemRecord(kind="", languages=GERMAN, weights=[list(run) for run in weights], **fields)


@pytest.mark.parametrize(
    ("one", "other", "settled"),
    [
        (record(["a"]), record(["b"]), False),
        (record(["a", "b"]), record(["c"]), False),
        (record(["a", "b"]), record(["c", "d"]), True),
        (record(["a", "a"]), record(["c", "d"]), False),  # a model taken as it is, with two seeds
        (record(["a"]), record(["a"]), True),  # another beam
        (record(["a", "b"]), record(["ab"], members=["both"]), True),
        (record(["a"]), record(["ab"], members=["a", "b"]), False),  # that member may have been unlucky
        (record(["c"]), record(["ab"], members=["a", "b"]), False),
        (record(["a"]), record(["b"], parent="a"), False),
        (record(["a"]), record(["b", "c"], parent="a"), True),
        (record(["a", "d"]), record(["b", "c"], parent="a"), False),  # its parent's luck is in both of its seeds
        (record(["d", "e"], parent="f"), record(["b", "c"], parent="a"), False),
        (record(["d", "e"], parent="a"), record(["b", "c"], parent="a"), True),
        (record([""]), record(["ab"], members=["a", "b"]), False),
        (record([], seeds=[1, 2]), record(["b", "c"]), False),  # outside files, here with the same lines twice
        (record([""]), record([""]), True),  # public models
        (record([""]), record(["a"]), False),
        (record([]), record([]), False),  # unknown
    ],
)
def test_only_seeds_or_shared_weights_settle_a_verdict(one, other, settled):
    def runs(each):
        return [measured([1, 2])] * max(1, len(each.weights), len(each.seeds))

    assert compare(side(one, runs(one), other), side(other, runs(other), one)).settled == settled
