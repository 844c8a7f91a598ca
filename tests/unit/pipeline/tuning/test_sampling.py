from itertools import product
from statistics import fmean

from nmt.pipeline.tuning.sampling import importances, propose
from nmt.pipeline.tuning.settings import Range


def search(space, loss, trials, seed=0, allowed=lambda _: True, start=()):
    tried = list(start)
    while len(tried) < trials and (values := propose(space, sorted(tried, key=loss), [], allowed, seed)):
        tried.append(values)
    return tried


def test_a_small_space_is_used_up_without_a_repeat_or_a_forbidden_point():
    space = {"cell": ["gru", "lstm"], "width": [16, 32, 64]}
    tried = search(space, lambda values: values["width"], 20, allowed=lambda values: values["width"] != 32)
    assert sorted(tuple(values.values()) for values in tried) == list(product(["gru", "lstm"], [16, 64]))


def test_a_round_follows_from_its_seed_and_has_no_twins():
    space = {"rate": Range(low=0.001, high=0.1, log=True), "layers": Range(low=2, high=8, step=2)}
    outside = {"rate": 0.5, "layers": 3}

    def one_round(seed):
        running = []
        for _ in range(4):
            running.append(propose(space, [outside], running, lambda _: True, seed))
        return running

    assert one_round(1) == one_round(1) != one_round(2)
    assert len({values["rate"] for values in one_round(1)}) == 4
    assert all(0.001 <= values["rate"] <= 0.1 and values["layers"] in (2, 4, 6, 8) for values in one_round(1))


def test_later_trials_gather_near_the_best_and_the_key_that_matters_is_found():
    space = {"matters": Range(low=0.0, high=1.0), "idle": Range(low=0.0, high=1.0)}

    def loss(values):
        return abs(values["matters"] - 0.9)

    tried = search(space, loss, 24)
    assert fmean(map(loss, tried[12:])) < 0.25  # random points would have 0.41
    shares = importances(space, sorted(tried, key=loss))
    assert shares["matters"] > shares["idle"]
    assert importances(space, tried[:3]) == {}
