"""Jobs on a real Slurm, which these tests start on this machine."""

import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path

import pytest

from nmt.cli.tune import tune
from nmt.console.errors import NmtError
from nmt.pipeline.jobs.cluster import check_cluster
from nmt.pipeline.jobs.executor import Executor, run_jobs
from nmt.pipeline.jobs.job import Job
from nmt.pipeline.tuning.result import TuningResult, result_file
from nmt.training.trainer import Trainer
from stages import train
from tests.sample_jobs import chatter, command_that_lingers, die, linger, refuse, start_of, wait_until, whereabouts
from tests.slurm import ask, running_slurm
from tests.support import ROOT, contents, set_params


@pytest.fixture(scope="module", autouse=True)
def slurm():
    with running_slurm():
        yield


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Writes the key `cluster`, in a folder with a space in its name."""
    (folder := tmp_path / "my experiment").mkdir()
    monkeypatch.chdir(folder)
    return lambda settings: Path("params.yaml").write_text(f"cluster: {settings}\n")


def outcomes_while(meddle, jobs):
    """Returns the outcome of each job by its label, while another thread calls `meddle`."""
    with ThreadPoolExecutor() as beside, Executor("Testing") as executor:
        meddling = beside.submit(meddle)
        for job in jobs:
            executor.submit(job)
        outcomes = {job.label: outcome for job, outcome in executor.outcomes()}
    meddling.result()
    return outcomes


def test_jobs_get_their_cores_and_reach_the_user_and_failed_ones_show_their_logs(cluster, capsys):
    cluster("{slurm_partition: all, cpus_per_task: 2}")
    jobs = [Job("a", whereabouts), Job("b", partial(chatter, "b")), Job("refusing", refuse), Job("killed", die)]
    values = {}
    with pytest.warns(UserWarning, match="b is uneasy"), pytest.raises(NmtError) as failure:
        values.update((job.label, value) for job, value in run_jobs(jobs, "Testing"))
    assert values["a"]["slurm_job"] and values["a"]["cores"] == 2
    assert values["b"] == "b" and "b says grüß dich\n" in capsys.readouterr().err
    failure.match(r"refusing: Lower the rate.\nIts log, .*, ends:\n    about to refuse")
    failure.match(r"killed: It ended without a result \(Slurm: FAILED\).\nIts log, .*, ends:\n    last words")
    assert any("last words" in log.read_text() for log in Path(".resume/slurm").glob("*/*.out"))


def test_a_run_that_is_out_of_time_goes_on_from_its_save_to_the_bytes_of_a_local_run(experiment, tmp_path, capsys):
    def call_time():
        wait_until(lambda: list(experiment.glob(".resume/unfinished/*/state.pt")))
        ask("scancel", "--me", "--signal=USR2")  # as Slurm does when time is nearly up

    set_params({"models.transformer.epochs": 10})
    with chdir(shutil.copytree(experiment, tmp_path / "local")):
        train.main("transformer")
    set_params({"cluster": {"cpus_per_task": 2}})
    with ThreadPoolExecutor() as beside:
        calling = beside.submit(call_time)
        train.main("transformer")
    calling.result()
    messages = capsys.readouterr().err
    assert "transformer: out of time, so it is submitted again" in messages and "going on from step" in messages
    for folder in ("models", "snapshots", "logs/systems"):  # with the plan, which `cluster` must not change
        assert contents(Path(folder)) == contents(tmp_path / "local" / folder)


def test_a_search_for_settings_gives_the_scores_of_a_local_one(experiment, tmp_path, monkeypatch):
    def search():
        tune("tiny", trials=2)
        result = TuningResult.read(result_file("tiny"))
        return [(trial.settings, trial.curve) for trial in result.trials], result.verdict, result.best

    tiny = {"arch": "rnn", "width": 16, "max_steps": 20, "learning_rate": 0.001, "snapshots": 0}
    set_params({"models": {"tiny": tiny}, "ensembles": {}, "tune": {"tiny": {"learning_rate": [0.001, 0.02]}}})
    with chdir(shutil.copytree(experiment, tmp_path / "local")):
        local = search()
    set_params({"cluster": {"cpus_per_task": 1}})
    monkeypatch.setattr(Trainer, "run", None)  # so that a trial fails if it trains in this process
    assert search() == local
    assert local[1] is not None


def test_a_job_that_is_pre_empted_is_submitted_again(cluster, capsys):
    def pre_empt():
        start_of("a")
        ask("sbatch", "--partition=urgent", "--cpus-per-task=8", "--wrap=true")

    cluster("{}")
    assert outcomes_while(pre_empt, [Job("a", partial(linger, "a"))])["a"].value == "went on"
    assert "a: interrupted by Slurm (PREEMPTED), so it is submitted again" in capsys.readouterr().err
    assert list(Path(".resume/slurm").iterdir()) == []


def test_a_job_that_is_cancelled_or_out_of_time_too_often_is_given_up(cluster):
    def meddle():
        ask("scancel", "--signal=USR2", start_of("slow")[1])  # as Slurm does when time is nearly up
        ask("scancel", start_of("unwanted")[1])

    cluster("{max_num_timeout: 0}")
    outcomes = outcomes_while(meddle, [Job(name, partial(linger, name)) for name in ("slow", "unwanted")])
    assert str(outcomes["slow"].error).startswith("It ran out of time too often. Raise cluster.timeout_min")
    assert str(outcomes["unwanted"].error).startswith("It ended without a result (Slurm: CANCELLED).")


def test_ctrl_c_cancels_the_running_and_the_waiting_jobs(cluster):
    cluster("{array_parallelism: 1}")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = subprocess.Popen(command_that_lingers(), env=environment, stderr=subprocess.PIPE, text=True)
    start_of("a")
    command.send_signal(signal.SIGINT)
    messages = command.communicate(timeout=60)[1]
    assert command.returncode != 0 and "cancelled" in messages and "Traceback" not in messages
    wait_until(lambda: not ask("squeue", "--noheader"), seconds=20)
    assert not Path("b.started").exists()


def test_the_check_asks_slurm_and_submits_nothing(cluster):
    known_jobs = ask("squeue", "--noheader", "--states=all", "--format=%i")
    cluster("{partition: all, timeout_min: 120}")
    check_cluster()
    assert set(ask("squeue", "--noheader", "--states=all", "--format=%i").split()) <= set(known_jobs.split())
    cluster("{partition: gpu}")
    with pytest.raises(NmtError, match=r"(?s)cluster: Slurm does not take the job.*invalid partition"):
        check_cluster()
