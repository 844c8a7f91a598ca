"""A plan changes when, and only when, its stage would give something else; and the report shows what was done."""

import re
import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from nmt import NmtError, Translator
from nmt.base.files import read_json, read_lines, write_lines
from nmt.pipeline.memories import decoding_in_full
from nmt.pipeline.own_files import plan_files
from stages import batch, decode, ensemble, plan, report, tokenize, train
from tests.support import contents, set_params


def planned(key):
    plan.main(key)
    return read_json(Path(f"data/plans/{key.replace('.', '/')}.json"))


@pytest.mark.parametrize(
    ("key", "change", "matters"),
    [
        ("models.plain", {"train.clip": 2.0}, True),
        ("models.plain", {"seed": 2}, True),
        ("models.plain", {"beam": 9, "decode.alpha": 2.0, "models.stacked.width": 8, "train.epochs": 9}, False),
        ("students.tuned", {"students.tuned.data.farm": 1}, True),
        ("students.tuned", {"models.attention.seeds": [1, 2]}, False),
    ],
)
def test_a_plan_changes_with_the_settings_that_matter_to_it(whole_copy, key, change, matters):
    set_params({"models.plain.epochs": 4})
    before = planned(key)
    set_params(change)
    assert (planned(key) != before) == matters


def test_a_model_with_batches_of_its_own_does_not_wait_on_the_shared_ones(experiment):
    set_params({"models.plain.batch": {"tokens": 256}})
    before = planned("models.plain"), planned("models.stacked")
    set_params({"batch.tokens": 1024})
    batch.main()
    assert (planned("models.plain") == before[0], planned("models.stacked") == before[1]) == (True, False)


def test_editing_one_systems_memory_changes_only_that_systems_plan(experiment):
    set_params({"decode.per_system": {"plain": {"memory": "memory.tsv"}}})
    plans = []
    for translation in ("Grunzochse", "Rind"):
        write_lines(Path("memory.tsv"), [f"Yak\t{translation}"])
        plans.append({system: decoding_in_full(system) for system in ("plain", "stacked")})
    before, after = plans
    assert [system for system in before if before[system] != after[system]] == ["plain"]


def test_a_plan_notices_an_edited_hub_folder(experiment, hub_folder):
    set_params({"models.far": {"hub": str(far := shutil.copytree(hub_folder("t5"), experiment.parent / "far"))}})
    before = planned("models.far")
    (far / "config.json").write_text((far / "config.json").read_text() + " ")
    assert planned("models.far") != before


@pytest.mark.parametrize(
    ("key", "looks"),
    [("decode.glossary", False), ("synthetic.taught.glossary", True)],
)
def test_a_file_is_looked_at_every_time_unless_its_plan_depends_on_it(empty_experiment, key, looks):
    write_lines(Path("data/glossary.csv"), ["source,target", "cat,miu"])
    set_params({"synthetic.taught": {"by": "plain", "text": "train"}, key: "data/glossary.csv"})
    assert plan_files() == looks


def test_only_a_model_on_the_hub_counts_as_untrained(experiment, hub_folder):
    for language, text in (("en", "a dog"), ("de", "ein hund")):  # what its small vocabulary can spell
        write_lines(Path(f"data/clean/train.{language}"), [text])
    as_it_is = {"hub": str(hub_folder("t5")), "prefix": "", "epochs": 0}
    tuning = {"init": "models/local", "max_steps": 1, "select": "last"}
    set_params({"models": {"local": as_it_is}, "students.tuned": tuning})
    for name in ("local", "tuned"):
        train.main(name)
    local, tuned = (read_json(Path(f"logs/systems/{name}.json")) for name in ("local", "tuned"))
    assert local["weights"] == [[tuned["parent"]]] != tuned["weights"]


@pytest.mark.parametrize("seeds", [[1, 2, 3], [3, 2, 1], [2]])
def test_a_new_list_of_seeds_trains_only_the_new_ones_and_gives_what_training_all_would(
    experiment, tmp_path, capsys, seeds
):
    set_params({"train.max_steps": 3, "models.plain.seeds": [1, 2]})
    train.main("plain")
    set_params({"models.plain.seeds": seeds})
    with chdir(shutil.copytree(".", tmp_path / "anew", ignore=shutil.ignore_patterns("models", ".resume"))):
        train.main("plain")
    capsys.readouterr()
    train.main("plain")
    assert set(re.findall(r"seed (\d): epoch", capsys.readouterr().err)) == set(map(str, seeds)) - {"1", "2"}
    for name in ("models", "snapshots", "logs/systems"):
        assert contents(Path(name)) == contents(tmp_path / "anew" / name)


def test_no_seed_is_kept_when_anything_else_changed(experiment, capsys):
    set_params({"train.max_steps": 3})
    train.main("plain")
    set_params({"models.plain.seeds": [1, 2], "tokenize.vocab_size": 290})
    tokenize.main()
    batch.main()
    train.main("plain")
    assert set(re.findall(r"seed (\d): epoch", capsys.readouterr().err)) == {"1", "2"}


def test_seeds_are_members(finished):
    members = ["attention/seed-1", "attention/seed-2"]
    set_params({"models.attention.seeds": [1, 2], "ensembles.seeds": {"method": "log-linear", "members": members}})
    set_params({"ensembles.late": {"method": "average", "members": members[1:], "last": 1}})
    train.main("attention")
    decode.main("attention")
    for name in ("seeds", "late"):
        ensemble.main(name)
    report.main()
    both = Translator.load("models/attention", "models/attention/seed-2", method="log-linear", precision="fp32")
    expected = both.translate(read_lines(Path("data/clean/test.en")))
    assert list(read_lines(Path("translations/seeds/test.txt"))) == expected
    second = list(read_lines(Path("translations/attention/seed-2/test.txt")))
    assert list(read_lines(Path("translations/late/test.txt"))) == second
    table, logs = pd.read_csv("reports/scores.csv", index_col=0), read_json(Path("logs/train/attention/seeds.json"))
    assert table.best_member["seeds"] == "attention"
    seconds = sum(log["seconds"] for log in logs["logs"].values())
    assert table.training_seconds["seeds"] == pytest.approx(seconds, abs=1e-3)


def test_the_report_shows_the_settings_that_made_its_translations(finished):
    made = read_json(Path("reports/run.json"))["params"]
    assert made["models"]["plain"].keys() == {"arch", "cell", "layers", "bidirectional", "attention", "width"}
    changes = {"beam": 10, "corpus.name": "django", "batch.tokens": 9, "models.plain.width": 8}
    set_params(changes | {"ensembles.linear.method": "log-linear"})
    decode.main("stacked")
    report.main()
    run = read_json(Path("reports/run.json"))
    shown = run["params"]
    assert (shown["beam"], shown["decode"]["per_system"]) == (5, {"stacked": {"beam": 10}})
    assert (shown["corpus"], shown["batch"]) == (made["corpus"], made["batch"])
    assert (shown["models"]["plain"]["width"], shown["ensembles"]["linear"]["method"]) == (32, "linear")
    assert [run["systems"][name]["decoding"]["beam"] for name in ("plain", "stacked")] == [5, 10]


def test_a_system_whose_sets_were_translated_differently_is_not_reported(whole_copy):
    set_params({"beam": 2})
    decode.main("plain", test="twice")
    with pytest.raises(NmtError, match=r"plain .* test and twice"):
        report.main()


def test_the_engine_that_ran_is_recorded(finished):
    set_params({"decode.engine": "ctranslate2"})
    for name in ("plain", "transformer"):
        decode.main(name)
    report.main()
    systems = read_json(Path("reports/run.json"))["systems"]
    assert [systems[name]["decoding"]["engine"] for name in ("plain", "transformer")] == ["torch", "ctranslate2"]


def test_a_reverse_model_gets_the_glossary_reversed(whole_copy):
    write_lines(Path("data/glossary.csv"), ["source,target", "catcat,miu"])
    decode.main("backward")
    pairs = zip(read_lines(Path("data/clean/test.de")), read_lines(Path("translations/backward/test.txt")), strict=True)
    outputs = [output for source, output in pairs if "miu" in source.split()]
    assert outputs and all("catcat" in output for output in outputs)
