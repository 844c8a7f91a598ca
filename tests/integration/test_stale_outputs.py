"""Stages that are run by hand never lead to a report, or to any other output, that mixes old and new."""

import errno
import os
import re
import shutil
from pathlib import Path

import pytest

from nmt import NmtError
from nmt.base import layout
from nmt.base.files import read_json, read_lines, remove, write_lines
from nmt.base.plans import plan_file
from nmt.pipeline.current import require_current_results
from stages import batch, decode, download, ensemble, plan, report, testset, tokenize, train
from tests.support import contents, set_params

SHORT = {"models.plain.max_steps": 1}


def reverse_rows(path, header=0):
    lines = list(read_lines(path))
    write_lines(path, lines[:header] + lines[header:][::-1])


def retrain():
    set_params(SHORT)
    train.main("plain")


def change_the_vocabulary():
    set_params({"tokenize.vocab_size": 330})
    tokenize.main()


def change_the_vocabulary_and_batches():
    change_the_vocabulary()
    batch.main()


def edit_a_test_set():
    reverse_rows(next(Path("data/tests/twice").glob("*.tsv")), header=1)


def reorder_a_test_set():
    edit_a_test_set()
    testset.main("twice")


def take_another_corpus():
    set_params({"corpus.pairs": 1000})
    download.main()


def retrain_a_member():
    set_params({"models.transformer.max_steps": 1})
    train.main("transformer")


def run_out_of_disk_while_decoding():
    def fsync_until_full(descriptor):
        if layout.translation("plain", "val").read_bytes() != before:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = layout.translation("plain", "val").read_bytes()
    set_params({"decode.search": "sample"})
    with pytest.MonkeyPatch.context() as patch, pytest.raises((OSError, NmtError)):
        patch.setattr(os, "fsync", fsync_until_full)
        decode.main("plain")
    set_params({"decode.search": "beam"})


@pytest.mark.parametrize(
    ("change", "command"),
    [
        (retrain, "decode plain"),
        (change_the_vocabulary, "batch"),
        (change_the_vocabulary_and_batches, "train plain"),
        (edit_a_test_set, "testset twice"),
        (reorder_a_test_set, "outside dictionary"),
        (run_out_of_disk_while_decoding, "decode plain"),
        (take_another_corpus, "clean"),
        (retrain_a_member, "ensemble linear"),
        (lambda: reverse_rows(Path("data/mono.txt")), "synthesize back"),
        (lambda: reverse_rows(Path("outside/dictionary/twice.txt")), "outside dictionary"),
        (lambda: reverse_rows(layout.translation("stacked", "test")), "decode stacked"),
        (lambda: reverse_rows(layout.CLEAN / "test.de"), "clean"),
        (lambda: remove(plan_file(layout.STUDENTS / "tuned")), "train tuned"),
    ],
)
def test_the_report_stops_and_names_the_stage_to_run_again(whole_copy, change, command):
    before = contents(layout.REPORTS)
    change()
    with pytest.raises(NmtError, match=f"is out of date: .* Run `nmt {command}`"):
        report.main()
    assert contents(layout.REPORTS) == before


def test_following_the_advice_leads_to_current_results(whole_copy, nmt):
    set_params({"outside": {}})
    edit_a_test_set()
    commands = []
    while (result := nmt("report")).code:
        [command] = re.findall("Run `nmt (.*?)`", result.err)
        assert command not in commands and nmt(*command.split()).code == 0
        commands.append(command)
    assert commands[:2] == ["testset twice", "decode plain"]


def test_a_stage_refuses_batches_of_other_tokens_and_a_model_with_an_old_vocabulary(finished):
    change_the_vocabulary()
    with pytest.raises(NmtError, match=r"data/batches is out of date.*`nmt batch`"):
        train.main("stacked")
    batch.main()
    with pytest.raises(NmtError, match=r"models/plain is out of date.*`nmt train plain`"):
        decode.main("plain")
    with pytest.raises(NmtError, match=r"is out of date.*`nmt train"):
        ensemble.main("linear")


def test_the_report_shows_the_settings_that_were_given_by_hand(finished, nmt):
    for command in (
        "clean -S clean.max_words=99",
        "train plain -S train.max_steps=1",
        "decode plain --beam 2",
        "ensemble linear -S ensembles.linear.weights=[3,1]",
        "report",
    ):
        assert nmt(*command.split()).code == 0, command
    shown = read_json(Path("reports/run.json"))["params"]
    assert (shown["clean"]["max_words"], shown["ensembles"]["linear"]["weights"]) == (99, [3, 1])
    assert shown["models"]["plain"]["max_steps"] == 1 and "max_steps" not in shown["train"] | shown["models"]["stacked"]
    beams = [shown["decode"]["per_system"].get(name, shown)["beam"] for name in ("plain", "stacked")]
    assert beams == [2, 5]


def test_a_report_that_fails_leaves_the_last_one_whole(finished, monkeypatch):
    def fsync_until_full(descriptor):
        if os.fstat(descriptor).st_size > 20_000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    set_params({"report.metric": "chrf"})
    before = contents(layout.REPORTS)
    monkeypatch.setattr(os, "fsync", fsync_until_full)
    with pytest.raises(OSError, match=r"No space left.*'reports/"):
        report.main()
    assert contents(layout.REPORTS) == before


def trained_seeds(capsys, name):
    capsys.readouterr()
    train.main(name)
    return re.findall(r"seed (\d): epoch", capsys.readouterr().err)


def delete_as_dvc_does(name):
    for path in (layout.MODELS / name, plan_file(layout.MODELS / name), layout.SNAPSHOTS / name, Path("logs")):
        remove(path)


def test_work_is_shared_between_names_and_outlasts_an_edit_or_deletion_of_the_output(experiment, capsys):
    entry = {"arch": "rnn", "width": 16, "max_steps": 1, "seeds": [1, 2]}
    set_params({"models": {"first": entry, "second": entry}, "ensembles": {}})
    assert sorted(trained_seeds(capsys, "first")) == ["1", "2"]
    expected = contents(Path("models/first"))
    with Path("models/first/model.safetensors").open("r+b") as weights:
        weights.write(b"damage")
    set_params({"train.max_steps": 5, "report": {"metric": "chrf"}})  # the models override the first
    assert trained_seeds(capsys, "second") == []
    delete_as_dvc_does("first")
    assert trained_seeds(capsys, "first") == []
    assert contents(Path("models/first")) == contents(Path("models/second")) == expected


@pytest.mark.parametrize("damaged", [False, True])
def test_a_fresh_clone_trains_only_a_new_seed_unless_its_model_is_damaged(experiment, capsys, damaged):
    set_params(SHORT)
    train.main("plain")
    shutil.rmtree(layout.RESUME)
    if damaged:
        Path("models/plain/lengths.json").write_text("{}")
    set_params({"models.plain.seeds": [1, 2]})
    plan.main("models")
    delete_as_dvc_does("plain")
    assert sorted(trained_seeds(capsys, "plain")) == (["1", "2"] if damaged else ["2"])


def test_a_model_of_an_earlier_release_has_no_plan_and_still_translates_and_is_tuned(barely_trained, experiment):
    shutil.copytree(barely_trained / "models/attention", "pretrained/old")
    set_params({"models": {"kept": {"init": "pretrained/old", "epochs": 0}}, "ensembles": {}})
    train.main("kept")
    require_current_results()
    remove(plan_file(layout.MODELS / "kept"))
    decode.main("kept")
    assert len(list(read_lines(layout.translation("kept", "test")))) == 60
    assert not [path for path in Path("models/kept").iterdir() if b"pretrained/old" in path.read_bytes()]


def test_outputs_that_were_given_different_seeds_are_not_reported_under_one(finished, nmt):
    assert nmt("tokenize", "--seed", "2").code == 0  # the corpus is too small to be sampled, so no token changes
    with pytest.raises(NmtError, match=r"data/tokens .* another `seed` .* `nmt tokenize`"):
        report.main()
