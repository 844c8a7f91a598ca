"""The rules that the report, `nmt compare` and `nmt verdict` share: which metrics vote, and what settles a verdict."""

import pytest

from nmt.base.records import LANGUAGE_MODEL, SystemRecord
from nmt.base.text import Languages
from nmt.scoring.metrics import Measured
from nmt.scoring.verdicts import (
    Contestant,
    Side,
    Steps,
    choose_metrics,
    judge,
    steps_to_settle,
    why_seeds_cannot_settle,
)


@pytest.mark.parametrize(
    ("asked", "bleu_scores", "voting"),
    [
        ("auto", [3, 10], ["bleu", "chrfpp", "comet"]),
        ("auto", [3, 9.9], ["chrfpp", "comet"]),
        ("chrf", [3], ["chrf", "bleu", "chrfpp", "comet"]),
        ("comet", [30], ["comet", "bleu", "chrfpp"]),
    ],
)
def test_the_ranking_metric_votes_first_and_a_low_bleu_not_at_all(asked, bleu_scores, voting):
    choice = choose_metrics(asked, bleu_scores, ["comet"])
    assert (choice.ranking, choice.voting) == (voting[0], voting)
    assert "bleu" in choice.tested


@pytest.mark.parametrize(
    ("bleu_score", "gaps", "word"),
    [
        (30, {"bleu": 1, "chrfpp": 0, "comet": 0}, "ahead"),
        (30, {"bleu": 0, "chrfpp": 1, "comet": 1}, "within noise"),
        (30, {"bleu": 1, "chrfpp": 1, "comet": -1}, "metrics disagree"),
        (30, {"bleu": 0, "chrfpp": 1, "comet": -1}, "metrics disagree"),
        (3, {"bleu": 1, "chrfpp": -1, "comet": 0}, "behind"),
    ],
)
def test_only_opposite_votes_make_the_metrics_disagree(bleu_score, gaps, word):
    def one_run(metric, score):
        return Side([Measured.as_mean(metric, [score] * 5)])

    sides = {metric: (one_run(metric, 0), one_run(metric, gap)) for metric, gap in gaps.items()}
    verdict = judge(choose_metrics("auto", [bleu_score], ["comet"]), sides)
    assert (verdict.word, verdict.needs_more_runs) == (word, word in ("ahead", "behind"))


def record(*runs, kind="model", **fields):
    fields.setdefault("seeds", list(range(4, 4 + len(runs))))
    return SystemRecord(kind=kind, languages=Languages("en", "de"), weights=[list(run) for run in runs], **fields)


def test_each_kind_of_system_gets_the_step_that_suits_it():
    opponent = record("z")
    contestants = [
        Contestant("models", "once", record("a"), opponent),
        Contestant("models", "thrice", record("b", "c", "h"), opponent),
        Contestant("models", "public", record(""), opponent),
        Contestant("models", "parent", record("e"), record("f", parent="e")),
        Contestant("models", "chat", record("g", kind=LANGUAGE_MODEL), opponent),
        Contestant("outside", "vendor", record(kind="outside", settings={"path": "outside/v"}), opponent),
    ]
    steps = steps_to_settle(contestants)
    assert steps.command == 'dvc exp run -S "++models.once.seeds=[4,5,6]"'
    for_chat, for_vendor = steps.by_hand
    assert "public: true" in for_chat and "outside/v/seed-2" in for_vendor
    assert steps_to_settle(contestants[1:4]) == Steps("", [])
    assert steps_to_settle(contestants[1:2], seeds=5).command == 'dvc exp run -S "++models.thrice.seeds=[4,5,6,7,8]"'


def test_no_seeds_settle_an_ensemble_or_a_model_that_is_taken_as_it_is():
    for section, system in (
        ("ensembles", record("ab", members=["m"])),
        ("models", record("a", settings={"epochs": 0})),
    ):
        assert "would not settle" in why_seeds_cannot_settle([Contestant(section, "name", system, record("z"))])


@pytest.mark.parametrize(
    ("opponent", "can"), [(record("a"), True), (record("c", parent="a"), True), (record("z"), False)]
)
def test_seeds_settle_a_tuned_model_only_against_its_parent_or_a_sibling(opponent, can):
    assert bool(why_seeds_cannot_settle([Contestant("students", "tuned", record("b", parent="a"), opponent)])) != can
