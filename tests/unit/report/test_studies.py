"""What the studies say of made-up results: the words must follow the numbers, whichever way those point."""

import re

import pytest

from nmt.base.records import TrainingLog
from nmt.report.studies import decoding, modelling, page, training
from nmt.report.studies.evidence import Evidence, System
from nmt.report.studies.findings import Judge
from nmt.scoring.scores import Scorer
from tests.made_up import GERMAN, pairs, spoiled

SOURCES, REFERENCES = map(list, zip(*pairs(40, "studies"), strict=True))
SCORER = Scorer([REFERENCES], GERMAN)
GOOD, FAIR, UNSTEADY, HOPELESS = [0.1, 0.11, 0.12], [0.4, 0.41, 0.42], [0.05, 0.3, 0.6], [0.97, 0.98, 0.99]


def evidence(wrong, seconds=None):
    """`wrong` has, for each system, the share of wrong words in each of its runs."""
    counts = {
        system: [SCORER.count(spoiled(REFERENCES, share, seed)) for seed, share in enumerate(shares)]
        for system, shares in wrong.items()
    }
    models = list(dict.fromkeys(system.model for system in wrong))
    logs = {
        model: [TrainingLog(hardware="a CPU", seconds=(seconds or {}).get(model, 1), padding=0.1, points=[{"step": 9}])]
        for model in models
    }
    settings = {model: {"width": 8, "cell": model, "batch": {"sort": model == "lstm"}} for model in models}
    return Evidence(SOURCES, GERMAN, counts, settings, logs)


def conduct(study, *wrong, seconds=None):
    return study.conduct(Judge(evidence(dict(zip(study.systems, wrong, strict=True)), seconds), study.systems))


@pytest.mark.parametrize(
    ("lstm", "elman", "result", "answer"),
    [
        (GOOD, FAIR, "Held", "Yes"),
        (FAIR, GOOD, "Failed", "No, the opposite holds"),
        (GOOD, UNSTEADY, "Not shown", "Not shown"),
        (GOOD[:1], FAIR, "Unsettled", "Unsettled"),
    ],
)
def test_an_answer_follows_the_verdict_and_counts_the_seeds(lstm, elman, result, answer):
    outcome = conduct(modelling.CELLS_STUDY, lstm, elman)
    assert ([finding.result for finding in outcome.findings], outcome.answer) == ([result], answer)
    assert outcome.notes == [
        "`lstm` against `elman`: `cell` is lstm against elman; `batch.sort` is true against false."
    ]


def test_a_study_whose_bleu_is_too_low_is_judged_by_chrf():
    [finding] = conduct(modelling.CELLS_STUDY, [0.75, 0.76, 0.77], HOPELESS).findings
    assert finding.gap.endswith("chrF++")
    assert "BLEU" not in finding.sentence


def test_an_ensemble_is_held_to_the_mean_of_its_members_whose_luck_it_shares():
    outcome = conduct(modelling.ENSEMBLES_STUDY, [0.1], [0.7], UNSTEADY)
    assert ([finding.result for finding in outcome.findings], outcome.answer) == (["Held", "Failed"], "In part")


@pytest.mark.parametrize(("seconds", "wanted"), [(1, ["Held", "Unsettled"]), (3, ["Unsettled", "Failed"])])
def test_the_winner_of_a_race_must_not_have_had_more_time(seconds, wanted):
    times = {"minibatch": seconds, "online": 2, "batch": 2}
    outcome = conduct(training.REGIMES_STUDY, FAIR, HOPELESS, GOOD, seconds=times)
    assert [finding.result for finding in outcome.findings] == wanted


def test_an_answer_goes_against_a_claim_only_if_one_has_failed():
    outcome = conduct(training.REGIMES_STUDY, FAIR, HOPELESS, FAIR, seconds={"minibatch": 3})
    results = [finding.result for finding in outcome.findings]
    assert (results, outcome.answer) == (["Unsettled", "Not shown"], "Not shown")


def test_the_page_answers_every_question_and_quotes_no_sentence(tmp_path):
    wrong = dict.fromkeys(page.SYSTEMS, FAIR[:2]) | {System("attention"): GOOD[:2], decoding.SAMPLE: HOPELESS[:2]}
    page.write_studies(evidence(wrong), tmp_path)
    text = (tmp_path / "README.md").read_text(encoding="utf-8")

    answers = dict(re.findall(r"\| \d\. (.*?) \| \*\*(.*?)\*\*", text))
    assert list(answers) == [study.question for study in page.STUDIES]
    assert answers[decoding.SEARCH_STUDY.question] == "Yes"
    assert answers[decoding.LENGTH_STUDY.question] == "In part"
    assert answers[modelling.ENSEMBLES_STUDY.question] == "No, the opposite holds"
    assert answers[modelling.LAYERS_STUDY.question] == "Not shown"
    assert sorted(re.findall(r"\]\((\w+\.png)\)", text)) == sorted(path.name for path in tmp_path.glob("*.png"))
    assert not re.search("Pumpe|falsch", text)
