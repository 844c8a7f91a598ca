"""`nmt.Experiment`. test_lab.py takes it through a whole pipeline; these tests are of its edges."""

import psutil
import pytest

from nmt import Experiment, NmtError
from nmt.base.params import load_all
from nmt.cli.init import init
from nmt.pipeline.folders import experiment as module


@pytest.fixture
def experiment(tmp_path):
    init(tmp_path / "experiment", "smoke")
    return Experiment(tmp_path / "experiment")


def test_set_changes_one_key_and_keeps_the_comments(experiment):
    path = experiment.folder / "params.yaml"
    expected = load_all(path)
    experiment.set("beam", 10)
    experiment.set("models.plain", {"arch": "rnn", "seeds": (1, 2)})
    experiment.set("report.metric", "chrf")
    expected["models"]["plain"] = {"arch": "rnn", "seeds": [1, 2]}
    assert load_all(path) == expected | {"beam": 10, "report": {"metric": "chrf"}}
    assert "# outputs that beam search keeps open" in path.read_text(encoding="utf-8")

    before = path.read_bytes()
    for key, value in (("beam.width", 3), ("beam", object())):
        with pytest.raises(NmtError, match=f"Cannot set {key}"):
            experiment.set(key, value)
    assert path.read_bytes() == before


def test_what_is_missing_is_named(experiment, tmp_path):
    with pytest.raises(NmtError, match="not an experiment folder"):
        Experiment(tmp_path)
    with pytest.raises(NmtError, match="no report yet"):
        experiment.scores()
    (experiment.folder / ".nmt-trust/token").unlink()
    with pytest.raises(NmtError, match="nmt trust"):
        experiment.run()


def test_a_stages_failure_is_raised_with_its_message(experiment, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")  # as in a kernel whose environment was never activated
    experiment.set("train.epoch", 3)
    with pytest.raises(NmtError, match=r"^\S*train\.epoch\b"):
        experiment.run("check")


def test_an_interruption_stops_the_running_stage(experiment, monkeypatch):
    waiting = "import os, time; print('pid', os.getpid()); time.sleep(600)"
    (experiment.folder / "dvc.yaml").write_text(f'stages:\n  wait:\n    cmd: python -c "{waiting}"\n')
    stages = []

    def interrupt_once_it_runs(line, **_):
        if line.startswith("pid"):
            stages.append(psutil.Process(int(line.split()[1])))
            raise KeyboardInterrupt

    monkeypatch.setattr(module, "print", interrupt_once_it_runs, raising=False)
    with pytest.raises(KeyboardInterrupt):
        experiment.run()
    [stage] = stages
    assert not stage.is_running() or stage.status() == psutil.STATUS_ZOMBIE
