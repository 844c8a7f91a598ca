"""Verdicts: their rate of error in simulation, what counts as training, and `nmt verdict`."""

import json
import unicodedata
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sacrebleu

from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_lines
from nmt.base.records import SystemRecord
from nmt.report.loading import load_experiment
from nmt.report.results import Results
from nmt.report.wording import caveats, headline
from nmt.scoring import metrics, significance
from nmt.scoring.lineage import side
from nmt.scoring.metrics import Measured
from nmt.scoring.significance import Side, compare
from stages import decode, ensemble, outside, report, synthesize, testset, train
from tests.made_up import GERMAN, MadeUp, pairs, spoiled
from tests.support import set_params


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
    pool, better = [measured(each) for each in runs], [measured(each + 8 * (0.1 + of_training)) for each in runs[:20]]

    def verdicts(others, draws):
        for _ in range(draws):
            chosen = random.permutation(len(others))
            yield compare(
                Side([pool[at] for at in chosen[: counts[0]]]), Side([others[at] for at in chosen[-counts[1] :]])
            ).verdict

    assert sum(each != "within noise" for each in verdicts(pool, 800)) / 800 <= 0.07
    assert sum(each == "better" for each in verdicts(better, 50)) / 50 >= 0.8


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
    assert str(corrected).endswith(f"these seeds could show a gap of {corrected.interval:.4f})")


def test_with_only_the_sentences_luck_it_is_a_paired_t_test():
    before, change = np.random.default_rng(0).normal(size=(2, 400))
    found = compare(Side([measured(before)]), Side([measured(before + change + 0.5)]))
    assert (found.verdict, found.interval) == ("ahead", pytest.approx(1.966 * change.std(ddof=1) / 20, rel=0.06))
    lower = (Side([measured(each, lower_is_better=True)], trained=False) for each in (before, before + change + 0.5))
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
        (record(["a"]), record(["ab"], members=["a", "b"]), True),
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


@pytest.fixture
def made(tmp_path):
    with chdir(tmp_path):
        yield MadeUp()


def judged():
    results = Results(load_experiment())
    return headline(results), results.verdicts()["test"], results


def against(verdicts, role):
    rows = [each for each in verdicts["comparisons"] if (each["role"], each["metric"]) == (role, verdicts["metric"])]
    return {(each["system"], each["baseline"]): each["verdict"] for each in rows}


def test_one_run_a_side_is_only_ahead_and_seeds_settle_it(made):
    made.system("good", 0.1)
    made.system("bad", 0.5)
    said, verdicts, _ = judged()
    assert (verdicts["best"], against(verdicts, "highest")["bad", "good"]) == ("good", "behind")
    assert 'dvc exp run -S "++models.good.seeds=[1,2,3]" -S "++models.bad.seeds=[1,2,3]"' in said
    assert "better" not in said
    made.system("good", [0.1, 0.11, 0.12])
    made.system("bad", [0.5, 0.51, 0.52])
    assert "It is better than bad." in judged()[0]
    made.system("bad", [0.05, 0.3, 0.5])
    assert "within noise; these seeds could show a gap of" in judged()[0]


def test_a_table_of_equal_systems_corrects_for_every_pair(made):
    for name in "abcde":
        made.system(name, 0.3)
    [ranking, _] = judged()[2].rankings
    last = list(ranking.counts)[-2]
    alone = compare(ranking.side(ranking.leader, "bleu"), ranking.side(last, "bleu"))
    assert ranking.against_leader[last]["bleu"].p == pytest.approx(min(1, 10 * alone.p))


def write_output(name, lines):
    write_lines(layout.translation(name, "test"), lines)


def test_where_bleu_is_too_low_chrf_ranks_and_copying_never_wins(made):
    sources, references = zip(*made.sets["test"], strict=True)
    made.system("endings", 0)
    write_output("endings", [" ".join(f"{word}x" for word in line.split()) for line in references])
    said, verdicts, _ = judged()
    assert (verdicts["metric"], verdicts["best"]) == ("chrfpp", "endings")
    assert said.startswith("BLEU is too low")
    write_output("endings", ["x"] * len(sources))
    said, verdicts, results = judged()
    assert (verdicts["best"], list(results.table().index)) == (None, ["endings", "copy-source"])
    assert said.startswith("No system beats copying the source")


def test_a_reverse_system_must_beat_copying_too(tmp_path):
    with chdir(tmp_path):
        MadeUp([(source, f"{source} ja") for source, _ in pairs(60, 0)]).system("back", 0.5, reverse=True)
        said, _, results = judged()
    assert results.verdicts()["test.reversed"]["best"] is None
    assert "For de → en: No system beats copying the source" in said


def test_where_the_metrics_disagree_no_winner_is_named(made):
    references = [target.split() for _, target in made.sets["test"]]
    made.system("words", 0)
    made.system("letters", 0)
    write_output("words", [" ".join(words[:4] + ["q"] * len(words[4:])) for words in references])
    write_output("letters", [" ".join(word + "x" * (at % 2) for at, word in enumerate(each)) for each in references])
    said, verdicts, results = judged()
    assert (verdicts["metric"], verdicts["best"]) == ("bleu", None)
    assert results.table().verdict_vs_best["letters"] == "metrics disagree"
    assert "disagree" in said and "by chrF++ letters is ahead" in said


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
    set_params({"models.plain.epochs": 1, "models.plain.accumulate": 9, "synthetic.back.max_length": 1})
    set_params({"decode.per_system": {"plain": {"max_length": 2}}, "clean.filters": []})
    Path("outside/dictionary/tset.txt").touch()
    Path("data/tests/twice/notes.doc").touch()
    with pytest.warns(UserWarning):
        testset.main("twice")
        train.main("plain")
        decode.main("plain")
        decode.main("plain", data="farm", test="twice")
        synthesize.main("back")
        outside.main("dictionary")
    report.main()
    listed = Path("reports/README.md").read_text(encoding="utf-8").partition("## Warnings")[2].replace("\\", "")
    for warning in (
        "notes.doc: not a kind of file",
        "plain gets only",
        "plain, test: line",
        "back: line",
        "tset.txt is not scored",
    ):
        assert warning in listed


REFERENCES = [target for _, target in pairs(100, 0)]


@pytest.fixture
def verdict(nmt, tmp_path):
    def call(baseline, system, *flags):
        write_lines(tmp_path / "reference", REFERENCES)
        arguments = []
        for option, runs in (("--baseline", baseline), ("--system", system)):
            for seed, lines in enumerate(runs):
                write_lines(path := tmp_path / f"{option[2:]}{seed}", lines)
                arguments += [option, path]
        return nmt("verdict", tmp_path / "reference", *arguments, *flags)

    return call


def test_the_command_judges_anybodys_files(verdict):
    bad, good = ([spoiled(REFERENCES, share, seed) for seed in range(3)] for share in (0.4, 0.2))
    found = json.loads(verdict(bad, good, "--json", "--metric", "chrfpp").out)
    scores = [[sacrebleu.corpus_chrf(run, [REFERENCES], word_order=2).score for run in runs] for runs in (bad, good)]
    assert (found["metric"], found["verdict"]) == ("chrfpp", "better")
    assert found["difference"] == pytest.approx(np.mean(scores[1]) - np.mean(scores[0]), abs=1e-4)
    assert "behind" in (single := verdict(good[:1], bad).out) and "three seeds" in single
    assert json.loads(verdict(good[:1], bad[:1], "--json", "--same-weights").out)["verdict"] == "worse"
    assert json.loads(verdict(bad[:1] * 3, good, "--json").out)["verdict"] == "ahead"


def test_the_command_refuses_what_it_cannot_judge(verdict):
    for system, flags, message in (
        (REFERENCES[:-1], [], "has 99 lines"),
        (sorted(REFERENCES, key=len), [], "out of order"),
        (REFERENCES, ["--metric", "ter"], "--metric must be"),
    ):
        result = verdict([REFERENCES], [system], *flags)
        assert (result.code, result.out) == (1, "") and message in result.err


def test_a_copy_in_another_unicode_form_is_no_second_seed(verdict):
    bad, good = spoiled(REFERENCES, 0.4), [spoiled(REFERENCES, 0.2, seed) for seed in range(3)]
    copies = [[unicodedata.normalize("NFD", line) for line in bad], [line.replace("e", "e\u200b") for line in bad]]
    assert bad not in copies
    found = json.loads(verdict([bad, *copies], good, "--json").out)
    assert (found["verdict"], found["baseline_runs"], found["system_runs"]) == ("ahead", 1, 3)


def test_a_flag_takes_all_the_files_that_a_shell_pattern_gives(verdict, nmt, tmp_path, monkeypatch):
    expected = verdict(*([spoiled(REFERENCES, share, seed) for seed in range(2)] for share in (0.4, 0.2)), "--json").out
    monkeypatch.chdir(tmp_path)
    sides = "--baseline baseline0 baseline1 --system system0 system1"
    for line in (
        f"reference {sides} --json",
        f"--metric auto reference --json {sides}",
        f"{sides} --json reference",
        "--json --baseline baseline0 --baseline baseline1 --system system0 --system=system1 reference",
    ):
        assert nmt("verdict", *line.split()).out == expected
    printed = nmt("verdict", "reference", *sides.split()).out
    assert "2 runs of the baseline and 2 of the system against 1 reference" in printed
    assert "Name the references first" in nmt("verdict", *sides.split(), "reference").err
    assert "both as a reference" in nmt("verdict", "reference", *sides.split(), "reference").err
