"""Kills, full disks, NaN and two commands at once."""

import errno
import os
import re
import shutil
import signal
from contextlib import chdir
from pathlib import Path

import pytest
import torch
import typer

from nmt.base.files import atomic_folder, read_json, write_text
from nmt.console.errors import NmtError
from nmt.training.likelihood import Likelihood
from nmt.training.optimizers import Optimizer
from stages import check, train
from tests.support import contents, run, set_params

# Dies in its third save, with the new state written in half. Every step saves, so this is mid-epoch.
KILLED_WHILE_SAVING = """
import os, pathlib, signal
import nmt.training.checkpoints, stages.train
nmt.training.checkpoints.SECONDS_BETWEEN_SAVES = 0
write, saves = pathlib.Path.write_bytes, []
def write_or_die(path, content):
    if "state.pt" in path.name and (saves.append(path) or len(saves) == 3):
        write(path, content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)
    return write(path, content)
pathlib.Path.write_bytes = write_or_die
stages.train.main("transformer")
"""
KILLED_WHILE_WRITING = """
import os, pathlib, sys
from nmt.base.files import atomic
from nmt.console.entry import run_command
def main(signal: int):
    with atomic(pathlib.Path("out")) as scratch:
        scratch.write_text("half")
        os.kill(os.getpid(), signal)
run_command(main)
"""


def outcome(name, tier="models"):
    """All that a run leaves, apart from its timings."""
    logs = {path: content for path, content in contents(Path("logs/train", name)).items() if path.suffix == ".csv"}
    assert logs
    return contents(Path(tier, name)), contents(Path("snapshots", name)), logs


def unbroken(name, tmp_path, tier="models"):
    with chdir(shutil.copytree(".", tmp_path / "unbroken")):
        train.main(name)
        return outcome(name, tier)


def fail_at(step, error, monkeypatch):
    """Make training raise once, when it comes to this step."""
    update = Optimizer.step

    def fail(optimizer, number, total):
        if number == step:
            monkeypatch.setattr(Optimizer, "step", update)
            raise error
        update(optimizer, number, total)

    monkeypatch.setattr(Optimizer, "step", fail)


def test_sigkill_during_a_save_changes_no_byte(experiment, tmp_path):
    set_params({"train.epochs": 2, "train.validate_every": 0.5, "train.token_dropout": 0.1})
    expected = unbroken("transformer", tmp_path)
    assert run("python", "-c", KILLED_WHILE_SAVING, check=False).returncode == -signal.SIGKILL
    assert "going on from step 2 " in run("python", "-m", "stages.train", "transformer").stderr
    assert outcome("transformer") == expected
    assert not list(Path(".resume").rglob("*.pt*"))


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_ctrl_c_says_how_to_go_on_and_early_stopping_resumes(experiment, tmp_path, monkeypatch, capsys, optimizer):
    settings = {"optimizer": optimizer, "epochs": 30, "patience": 2, "validate_every": 0.2, "learning_rate": 0.05}
    set_params({f"train.{key}": value for key, value in settings.items()})
    expected = unbroken("attention", tmp_path)
    assert "stopping early" in capsys.readouterr().err
    last = read_json(tmp_path / "unbroken/logs/train/attention/run.json")["points"][-1]["step"]
    monkeypatch.setattr("nmt.training.checkpoints.SECONDS_BETWEEN_SAVES", 0)
    fail_at(last - 2, KeyboardInterrupt, monkeypatch)
    with pytest.raises(typer.Exit):
        train.main("attention")
    assert "`dvc repro`" in capsys.readouterr().err
    train.main("attention")
    assert f"going on from step {last - 2} " in capsys.readouterr().err
    assert outcome("attention") == expected


@pytest.mark.parametrize("change", ["nothing", "setting", "data"])
def test_only_the_same_run_is_resumed(experiment, monkeypatch, capsys, change):
    interrupted(monkeypatch)
    if change == "setting":
        set_params({"train.weight_decay": 0.05})
    if change == "data":
        write_text(Path("data/clean/val.de"), Path("data/clean/val.de").read_text().upper())
    train.main("plain")
    assert ("going on" in capsys.readouterr().err) == (change == "nothing")
    assert len(list(Path(".resume").rglob("*.pt"))) == (change != "nothing")  # the other run's, in case it is taken up


def test_a_full_disk_is_named_and_keeps_the_last_save(experiment, monkeypatch, capsys):
    def fsync_until_full(_):
        if list(Path(".resume").rglob("state.pt")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(NmtError, match=r"No space left.*\.(pt|csv)'"):
        patch.setattr(os, "fsync", fsync_until_full)
        train.main("plain")
    assert not list(Path().rglob("*.partial"))
    train.main("plain")
    assert "going on" in capsys.readouterr().err


def test_a_nan_loss_is_named_and_keeps_the_last_good_save(experiment, monkeypatch):
    forward = Likelihood.forward

    def nan_once_saved(objective, batch):
        return forward(objective, batch) * (torch.nan if list(Path(".resume").rglob("state.pt")) else 1)

    monkeypatch.setattr(Likelihood, "forward", nan_once_saved)
    with pytest.raises(NmtError, match=r"NaN.*train\.learning_rate"):
        train.main("plain")
    [save] = Path(".resume").rglob("state.pt")
    assert all(weight.isfinite().all() for weight in torch.load(save)["network"].values())
    assert not Path("models/plain").exists()


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    write_text(tmp_path / "out/old", "old")
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "out") as folder:
        write_text(folder / "new", "new")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {Path("out/old"): b"old"}
    with atomic_folder(tmp_path / "out") as folder:
        write_text(folder / "new", "new")
    assert contents(tmp_path) == {Path("out/new"): b"new"}


def interrupted(monkeypatch):
    set_params({"train.epochs": 2})
    fail_at(40, KeyboardInterrupt, monkeypatch)
    with pytest.raises(typer.Exit):
        train.main("plain")


def test_a_model_that_is_commented_out_keeps_its_save(experiment, monkeypatch, capsys):
    interrupted(monkeypatch)
    whole = Path("params.yaml").read_text()
    set_params({"models": {"other": {"arch": "rnn"}}, "ensembles": {}})
    check.main()
    Path("params.yaml").write_text(whole)
    train.main("plain")
    assert "going on" in capsys.readouterr().err


def test_a_save_goes_on_with_another_number_of_threads_and_the_log_has_both(experiment, monkeypatch):
    interrupted(monkeypatch)
    log = run("python", "-c", "import torch, stages.train; torch.set_num_threads(2); stages.train.main('plain')").stderr
    assert "going on from step" in log and "will differ" not in log
    assert re.search("1 thread.*, then .*2 threads", read_json(Path("logs/train/plain/run.json"))["hardware"])


def test_a_save_outlives_a_run_with_other_settings_that_is_stopped(experiment, monkeypatch, capsys):
    interrupted(monkeypatch)
    set_params({"models.plain.clip": 2.0})
    interrupted(monkeypatch)
    assert "going on" not in capsys.readouterr().err
    set_params({"models.plain.clip": 1.0})
    train.main("plain")
    assert "going on" in capsys.readouterr().err


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_command_leaves_no_partial_file_for_good(tmp_path, number):
    result = run("python", "-c", KILLED_WHILE_WRITING, int(number), cwd=tmp_path, check=False)
    assert result.returncode in (128 + number, -number)
    assert len(list(tmp_path.iterdir())) == (number == signal.SIGKILL)
    write_text(tmp_path / "out", "whole")
    assert contents(tmp_path) == {Path("out"): b"whole"}


def test_init_on_a_full_disk_says_so_and_can_be_tried_again(nmt, tmp_path, monkeypatch):
    def fsync_until_full(_):
        if (tmp_path / "new/stages").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync_until_full)
        result = nmt("init", tmp_path / "new")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "No space left" in result.err
    assert nmt("init", tmp_path / "new").code == 0


def test_a_recipe_is_written_as_utf_8_in_any_locale(tmp_path):
    ascii_locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    run("python", "-m", "nmt", "init", tmp_path, "--recipe", "smoke", env=ascii_locale)
    assert "rows × longest" in (tmp_path / "params.yaml").read_text(encoding="utf-8")


def test_starting_weights_still_compete_after_a_stop(experiment, tmp_path, monkeypatch, capsys):
    harmful = {"init": "models/plain", "learning_rate": 0.5, "max_steps": 6, "validate_every": 0.1, "select": "loss"}
    set_params({"train.max_steps": 20, "students.tuned": harmful})
    train.main("plain")
    monkeypatch.setattr("nmt.training.checkpoints.SECONDS_BETWEEN_SAVES", 0)
    with pytest.warns(UserWarning, match="kept the starting weights"):
        expected = unbroken("tuned", tmp_path, "students")
        fail_at(4, KeyboardInterrupt, monkeypatch)
        with pytest.raises(typer.Exit):
            train.main("tuned")
        train.main("tuned")
    assert "going on from step 4 " in capsys.readouterr().err
    assert outcome("tuned", "students") == expected
