"""The verdicts of a report: which systems meet, and when a difference counts."""

import json
import re
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_lines
from nmt.report.answer import closing_words
from nmt.report.loading import load_experiment
from nmt.report.notices import caveats
from nmt.report.results import Results
from nmt.scoring.verdicts import compare
from stages import decode, ensemble, outside, report, synthesize, testset, train
from tests.made_up import MadeUp, pairs
from tests.support import set_params


@pytest.fixture
def made(tmp_path):
    with chdir(tmp_path):
        yield MadeUp()


def judged():
    results = Results(load_experiment())
    return closing_words(results), results.verdicts()["test"], results


def against(verdicts, role):
    rows = [each for each in verdicts["comparisons"] if (each["role"], each["metric"]) == (role, verdicts["metric"])]
    return {(each["system"], each["baseline"]): each["verdict"] for each in rows}


def test_the_answer_opens_with_a_direction_that_has_systems(made):
    made.system("backward", 0.1, reverse=True)
    assert closing_words(Results(load_experiment())).startswith("For de → en: backward has the highest score")


def test_a_single_sentence_is_not_called_sentences(tmp_path):
    with chdir(tmp_path):
        MadeUp(test=pairs(1, "test")).system("good", 0.0)
        assert re.search(r"on 1 test sentence\b", judged()[0])


def test_one_run_a_side_is_only_ahead_and_seeds_settle_it(made):
    made.system("good", 0.1)
    made.system("bad", 0.5)
    said, verdicts, _ = judged()
    assert (verdicts["best"], against(verdicts, "highest")["bad", "good"]) == ("good", "behind")
    assert 'dvc exp run -S "++models.good.seeds=[1,2,3]" -S "++models.bad.seeds=[1,2,3]"' in said
    assert "it is ahead by more than the luck of the sentences (p < 0.001)" in said and "Yes." not in said
    made.system("good", [0.1, 0.11, 0.12])
    made.system("bad", [0.5, 0.51, 0.52])
    assert "Yes. It is better than bad," in judged()[0] and "dvc exp run" not in judged()[0]
    made.system("bad", [0.05, 0.3, 0.5])
    said = judged()[0]
    assert "within noise" in said and "with this many seeds, only a gap above" in said
    assert '-S "++models.good.seeds=[1,2,3,4,5]" -S "++models.bad.seeds=[1,2,3,4,5]"' in said


def test_an_ensemble_of_seeds_meets_their_mean_and_no_run_is_advised(made):
    made.system("model", [0.3, 0.4, 0.9])
    made.system("other", 0.6)
    made.system("joined", 0.1, "ensembles", members=["model/seed-1", "model/seed-2"])
    made.system("mixed", 0.2, "ensembles", members=["model/seed-1", "other"])
    said, verdicts, results = judged()
    row, model = results.table().loc["joined"], results.table().loc["model"]
    assert row.difference_vs_member == pytest.approx(row.bleu - (model.bleu_seed_1 + model.bleu_seed_2) / 2)
    # One member among several may have been unlucky in its training.
    assert against(verdicts, "baseline") == {("joined", "model"): "better", ("mixed", "model"): "ahead"}
    assert against(verdicts, "highest")["model", "joined"] == "worse"
    assert "dvc exp run" not in said


def test_a_pair_has_one_verdict_and_one_p_wherever_it_is_shown(made, capsys):
    made.params["report"] = {"baseline": "second"}
    for name, wrong in {"first": 0.26, "second": 0.33, "third": 0.5, "fourth": 0.6, "fifth": 0.7}.items():
        made.system(name, wrong)
    report.main()
    rows = [row for row in read_json(Path("reports/verdicts.json"))["test"]["comparisons"] if row["metric"] == "bleu"]
    as_baseline, in_ranking = (row for row in rows if {row["system"], row["baseline"]} == {"first", "second"})
    p = as_baseline["p"]
    assert 0.001 < p == in_ranking["p"] < 1 and as_baseline["difference"] == -in_ranking["difference"]
    table = pd.read_csv("reports/scores.csv", index_col=0)
    assert table.p_value_vs_baseline["first"] == table.p_value_vs_best["second"] == p
    assert f"(p = {p:.3f})" in capsys.readouterr().err
    for name, times in {"README.md": 3, "index.html": 3, "tables/test.tex": 1}.items():
        assert Path("reports", name).read_text(encoding="utf-8").count(f"{p:.3f}") >= times


def test_two_seeds_that_beat_copying_are_not_within_noise_of_it(made):
    made.system("model", [0.1, 0.5])
    said, verdicts, _ = judged()
    assert (verdicts["best"], against(verdicts, "highest")) == ("model", {("copy-source", "model"): "behind"})
    assert "over copying the source" in said and "Training was not repeated" not in said


def test_an_exact_tie_is_no_lead(made):
    made.system("one", 0)
    made.system("other", 0)
    assert "By how much? Not at all: it ties with other." in judged()[0]


def test_a_leader_that_trails_the_seeds_it_was_made_from_is_not_said_to_lead_them(made):
    made.system("model", [0.29, 0.29, 0.9])
    made.system("joined", 0.3, "ensembles", members=["model/seed-1", "model/seed-2"])
    said, _, results = judged()
    gap = results.table().difference_vs_member["joined"]
    assert gap < 0
    assert f"Not at all: it trails model by {-gap:.2f} BLEU, counting only seeds 1, 2 of model." in said


def test_a_sweep_prints_validation_scores_and_a_plain_run_the_readmes_answer(made, capsys, monkeypatch):
    made.system("good", 0.1)
    made.system("bad", 0.5)
    report.main()
    scores, said = read_json(Path("reports/metrics.json"))["good"], capsys.readouterr().err
    headline = f"good has the highest score: {scores['bleu']:.2f} BLEU on 60 test sentences."
    assert said.startswith(headline) and f"**{headline}**" == list(read_lines(Path("reports/README.md")))[2]
    monkeypatch.setenv("DVC_EXP_NAME", "wide")
    monkeypatch.setattr("nmt.report.build.write_report", lambda *_: None)
    report.main()
    said = capsys.readouterr().err
    assert f"{scores['val_bleu']:.2f} BLEU on 40 validation sentences" in said and f"{scores['bleu']:.2f}" not in said


def test_a_table_of_equal_systems_corrects_for_every_pair(made):
    for name in "abcde":
        made.system(name, 0.3)
    [ranking, _] = judged()[2].rankings
    last = list(ranking.counts)[-2]
    alone = compare(ranking.side(ranking.leader, "bleu"), ranking.side(last, "bleu"))
    assert ranking.against_leader[last].main.p == pytest.approx(min(1, 10 * alone.p), abs=0.001)


def write_output(name, lines):
    write_lines(layout.translation(name, "test"), lines)


def test_where_bleu_is_too_low_chrf_ranks_and_copying_never_wins(made):
    sources, references = zip(*made.sets["test"], strict=True)
    made.system("endings", 0)
    write_output("endings", [" ".join(f"{word}x" for word in line.split()) for line in references])
    said, verdicts, _ = judged()
    assert (verdicts["metric"], verdicts["best"]) == ("chrfpp", "endings")
    assert "BLEU is too low" in said
    write_output("endings", ["x"] * len(sources))
    said, verdicts, results = judged()
    assert (verdicts["best"], list(results.table().index)) == (None, ["endings", "copy-source"])
    assert said.startswith("No system beats copying the source")


def test_a_reverse_system_must_beat_copying_too(tmp_path):
    with chdir(tmp_path):
        MadeUp([(source, f"{source} ja") for source, _ in pairs(60, 0)]).system("back", 0.5, reverse=True)
        said, _, results = judged()
    assert results.verdicts()["test.reversed"]["best"] is None
    assert "For de → en: No system" in said


def test_where_the_metrics_disagree_no_winner_is_named(made):
    references = [target.split() for _, target in made.sets["test"]]
    made.system("words", 0)
    made.system("letters", 0)
    write_output("words", [" ".join(words[:4] + ["q"] * len(words[4:])) for words in references])
    write_output("letters", [" ".join(word + "x" * (at % 2) for at, word in enumerate(each)) for each in references])
    said, verdicts, results = judged()
    assert (verdicts["metric"], verdicts["best"]) == ("bleu", None)
    assert results.table().verdict_vs_best["letters"] == "metrics disagree"
    assert "disagree" in said and "letters beats it by chrF++" in said


def test_shifted_outside_output_gets_a_score_but_no_verdict(made):
    made.system("ours", 0.6)
    made.system("vendor", 0, "outside")
    lines = list(read_lines(layout.translation("vendor", "test")))
    write_output("vendor", lines[:45] + lines[46:] + [""])
    _, verdicts, results = judged()
    assert results.metrics()["vendor"]["bleu"] > results.metrics()["ours"]["bleu"]
    assert verdicts["best"] == "ours" and "vendor" not in json.dumps(verdicts)
    assert ["vendor seems to be shifted" in each for each in caveats(results)] == [True]


def test_each_system_meets_its_baseline_and_the_very_runs_that_it_came_from(finished):
    pair = {"method": "linear", "members": ["plain/seed-2"]}
    changes = {"models.plain.seeds": [1, 2], "models.plain.max_steps": 60, "models.stacked.baseline": "attention"}
    changes |= {"students.same": {"init": "models/plain", "epochs": 0}, "ensembles": {"second": pair}}
    set_params(changes | {"report.baseline": "transformer"})
    for name in ("plain", "same"):
        train.main(name)
        decode.main(name)
    ensemble.main("second")
    report.main()
    verdicts = read_json(Path("reports/verdicts.json"))["test"]
    assert against(verdicts, "baseline").keys() == {
        *((name, "transformer") for name in ("plain", "attention", "same", "second")),
        *[("stacked", "attention"), ("same", "plain"), ("second", "plain")],
    }
    table = pd.read_csv("reports/scores.csv", index_col=0)
    assert table.chrfpp_seed_1["plain"] != table.chrfpp_seed_2["plain"]
    assert (table.difference_vs_baseline["same"], table.difference_vs_member["second"]) == (0, 0)


def test_the_warnings_of_the_stages_reach_the_report(whole_copy):
    set_params({"models.plain.epochs": 1, "models.plain.accumulate": 9, "synthetic.back.max_length": 8})
    set_params({"decode.per_system": {"plain": {"max_length": 2}}})
    set_params({"students.tuned.max_steps": 1})
    Path("outside/dictionary/tset.txt").touch()
    Path("data/tests/twice/notes.doc").touch()
    with pytest.warns(UserWarning):
        testset.main("twice")
        train.main("plain")
        decode.main("plain")
        decode.main("plain", data="farm", test="twice")
        synthesize.main("back")
        outside.main("dictionary")
        train.main("tuned")  # as its data has changed
        decode.main("tuned")
    report.main()
    listed = Path("reports/README.md").read_text(encoding="utf-8").partition("## Warnings")[2].replace("`", "")
    for warning in (
        "notes.doc: not a kind of file",
        "plain gets only",
        "plain, test: line",
        "back: line",
        "tset.txt is not scored",
    ):
        assert warning in listed
