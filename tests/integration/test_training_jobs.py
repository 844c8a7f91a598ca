"""Seeds as jobs: side by side, across models, and with their data prepared once."""

import os
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from nmt.base.files import read_json, read_lines, write_lines
from nmt.console.errors import NmtError
from nmt.pipeline.jobs import local
from nmt.pipeline.runs import carry_over, training_data
from nmt.pipeline.runs.kinds import own
from nmt.training.trainer import Trainer
from stages import train
from tests.support import contents, set_params

TINY = {"arch": "transformer", "layers": 1, "width": 16, "feedforward": 16, "max_steps": 3}

pytestmark = pytest.mark.filterwarnings("ignore:.*gained nothing")


def count_calls(monkeypatch, module, name):
    """Returns a list that grows with each call of a function."""
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


def test_seeds_in_workers_give_the_bytes_of_seeds_in_turn(experiment, tmp_path, monkeypatch):
    """One model has a vocabulary of its own, which its seeds both ask for at once, and one is of the user's own."""
    letters = TINY | {"seeds": [1, 2], "tokenize": {"type": "char"}}
    set_params({"models": {"letters": letters, "own": {"arch": "primer", "width": 16, "max_steps": 3}}})
    with chdir(shutil.copytree(experiment, tmp_path / "in-turn")):
        train.main(all_models=True)
    monkeypatch.setattr(local, "usable_cores", lambda: 2)
    in_this_process = count_calls(monkeypatch, Trainer, "run")
    train.main(all_models=True)
    assert in_this_process == []
    assert contents(Path("models")) == contents(tmp_path / "in-turn/models")


def test_all_trains_what_is_left_and_says_what_a_student_waits_for(experiment, monkeypatch, capsys):
    students = {
        "tuned": {"init": "models/b", "max_steps": 1},
        "taught": {"init": "models/b", "data": {"back": 1}},
    }
    synthetic = {"back": {"by": ["a"], "text": "train"}}
    set_params({"models": {"a": TINY, "b": TINY | {"seeds": [2, 3]}}, "students": students, "synthetic": synthetic})
    train.main("a")
    runs = count_calls(monkeypatch, Trainer, "run")
    train.main(all_models=True)
    assert [label for _, label, *_ in runs] == ["b, seed 2", "b, seed 3", "tuned"]
    assert Path("students/tuned/model.safetensors").exists() and not Path("students/taught").exists()
    messages = capsys.readouterr().err
    assert "a: already trained" in messages
    assert "taught is not trained yet" in messages and "Run `nmt synthesize back`" in messages


def test_a_model_that_fails_leaves_the_others_whole(experiment):
    set_params({"models": {"wild": TINY | {"learning_rate": 1e30, "max_steps": 9}, "tame": TINY}})
    with pytest.raises(NmtError, match=r"^wild: The loss became NaN"):
        train.main(all_models=True)
    assert sorted(os.listdir("models")) == ["tame", "tame.plan.json"]  # noqa: PTH208


@pytest.mark.parametrize("arguments", [{}, {"model": "plain", "all_models": True}])
def test_the_command_needs_a_name_or_all(arguments):
    with pytest.raises(NmtError, match="either the name of a model or --all"):
        train.main(**arguments)


def test_runs_share_their_data_until_it_changes_and_build_one_network_each(experiment, monkeypatch):
    model = TINY | {"tokenize": {"type": "char"}, "dropout": "auto", "max_steps": 1}
    set_params({"models": {"a": model | {"seeds": [1, 2]}, "b": model | {"width": 8}}})
    steps = [(own, "learn_from_experiment"), (training_data, "write_tokens"), (carry_over, "count_carry_over")]
    calls = [count_calls(monkeypatch, *step) for step in [*steps, (own.OwnPlan, "_from_random_weights")]]
    train.main(all_models=True)
    assert list(map(len, calls)) == [1, 1, 1, 3]
    Path("data/clean.plan.json").unlink(missing_ok=True)
    write_lines(Path("data/clean/train.de"), [line.upper() for line in read_lines(Path("data/clean/train.de"))])
    train.main("b")
    assert list(map(len, calls)) == [2, 2, 2, 4]


def test_each_seed_has_curves_while_it_trains_and_once_it_is_reused(experiment, monkeypatch):
    def curves():
        return {path: text for path, text in contents(Path("logs/train/a")).items() if path.suffix == ".csv"}

    set_params({"models": {"a": TINY | {"seeds": [1, 2]}}})
    with monkeypatch.context() as patch:
        patch.setattr("nmt.pipeline.training_jobs.assemble", lambda _: None)
        train.main("a")
    grown = curves()
    assert len(grown) == 8
    set_params({"models.a.seeds": [2]})
    train.main("a")
    assert curves() == {Path(path.name): text for path, text in grown.items() if path.parent == Path("seeds/2")}
    last = read_json(Path("logs/train/a/run.json"))["points"][-1]
    assert list(read_lines(Path("logs/train/a/val_chrfpp.csv")))[-1] == f"3,{last['epoch']},{last['val_chrfpp']}"
