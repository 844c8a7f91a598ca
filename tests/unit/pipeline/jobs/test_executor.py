"""Jobs on this machine: who gets which cores, what reaches the user, and what is left after a failure."""

import multiprocessing
import os
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from nmt.console import progress
from nmt.console.errors import NmtError
from nmt.pipeline.jobs import local
from nmt.pipeline.jobs.executor import Executor, run_jobs
from nmt.pipeline.jobs.job import Job
from tests.sample_jobs import (
    chatter,
    command_that_lingers,
    crash,
    die,
    hold,
    linger,
    meet,
    refuse,
    start_of,
    wait_until,
    whereabouts,
)
from tests.support import ROOT

GIGABYTE = 2**30


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Says what the machine has."""

    def have(cores, memory=64 * GIGABYTE, gpus=()):
        monkeypatch.setattr(local, "usable_cores", lambda: cores)
        monkeypatch.setattr(psutil, "cpu_count", lambda logical: cores)
        monkeypatch.setattr(local, "usable_memory", lambda: memory)
        monkeypatch.setattr(local, "usable_gpus", lambda: list(gpus))

    monkeypatch.chdir(tmp_path)
    return have


def values_of(jobs):
    return {job.label: value for job, value in run_jobs(jobs, "Testing")}


def column(values, key):
    return [values[label][key] for label in sorted(values)]


def test_a_lone_job_runs_in_this_process_on_all_cores(machine):
    machine(cores=4)
    found = values_of([Job("a", whereabouts)])["a"]
    assert (found["process"], found["cores"]) == (os.getpid(), 4)
    assert os.environ["OMP_NUM_THREADS"] == "1"


def test_one_core_runs_the_jobs_in_this_process_and_the_longest_first(machine):
    machine(cores=1)
    values = values_of(Job(label, whereabouts, cost) for label, cost in {"a": 100, "b": 300, "c": 200}.items())
    assert list(values) == ["b", "c", "a"]
    assert set(column(values, "process")) == {os.getpid()}


def test_a_few_jobs_share_all_cores_and_the_longest_gets_most(machine):
    machine(cores=5)
    values = values_of([Job("a", partial(meet, 2), cost=1), Job("b", partial(meet, 2), cost=2)])
    assert column(values, "cores") == [2, 3]


def test_many_jobs_get_a_core_each_and_reuse_the_workers(machine):
    machine(cores=2)
    values = values_of(Job(label, whereabouts) for label in "abcde")
    assert column(values, "cores")[:4] == [1] * 4  # the last may find both free
    assert len(set(column(values, "process")) - {os.getpid()}) == 2
    assert not any(map(psutil.pid_exists, column(values, "process")))


def test_three_long_jobs_on_two_cores_run_at_once(machine):
    machine(cores=2)
    assert column(values_of(Job(label, partial(meet, 3), cost=100) for label in "abc"), "cores") == [1, 1, 1]


def test_jobs_that_do_not_fit_into_memory_together_take_turns_with_all_cores(machine):
    machine(cores=2, memory=4 * GIGABYTE)
    values = values_of(Job(label, partial(hold, "memory"), memory=2 * GIGABYTE) for label in "abc")
    assert column(values, "cores") == [2, 2, 2]


def test_each_gpu_has_one_job_at_a_time(machine):
    machine(cores=4, gpus=["3", "5"])
    values = values_of(Job(label, partial(hold, None), device="auto") for label in "abcd")
    assert set(column(values, "gpu")) == {"3", "5"}


def test_a_job_that_needs_the_whole_machine_waits_for_the_others(machine):
    machine(cores=2)
    values = values_of([Job("a", whereabouts, cost=9, alone=True), Job("b", whereabouts), Job("c", whereabouts)])
    assert list(values)[-1] == "a"
    assert (values["a"]["process"], values["a"]["cores"]) == (os.getpid(), 2)


def test_further_jobs_can_follow_from_outcomes(machine):
    machine(cores=2)
    outcomes = {}
    with Executor("Testing") as executor:
        assert executor.slots() == 2
        executor.submit(Job("asleep", partial(time.sleep, 0.3)))
        executor.submit(Job("busy", partial(pow, 3, 10**6, 7**9000)))
        for job, outcome in executor.outcomes():
            outcomes[job.label] = outcome
            if job.label == "busy":
                executor.submit(Job("further", partial(int.bit_length, outcome.value)))
    assert outcomes["further"].value == pow(3, 10**6, 7**9000).bit_length()
    assert outcomes["asleep"].seconds < outcomes["busy"].seconds  # these are seconds of CPU time


def test_a_deadline_cancels_what_is_left_and_more_can_follow(machine):
    machine(cores=2)
    with Executor("Testing") as executor:
        for label in "ab":
            executor.submit(Job(label, partial(linger, label)))
        assert list(executor.outcomes(until=time.time() + 0.1)) == []
        executor.submit(Job("c", whereabouts))
        assert [job.label for job, _ in executor.outcomes()] == ["c"]
        assert multiprocessing.active_children() == []


@pytest.mark.parametrize("cores", [1, 2])
def test_messages_warnings_and_one_line_of_progress_reach_the_user(machine, monkeypatch, capsys, cores):
    machine(cores)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", -1)
    with pytest.warns(UserWarning) as warned:
        values_of(Job(label, partial(chatter, label)) for label in "ab")
    assert sorted(str(warning.message) for warning in warned) == ["a is uneasy", "b is uneasy"]
    lines = capsys.readouterr().err.splitlines()
    assert {line for line in lines if not line.startswith("Testing: ")} == {"a says grüß dich", "b says grüß dich"}
    assert "Testing: 0 of 2 jobs finished, 12%" in lines  # a quarter of one job
    assert any(line.startswith("Testing: 1 of 2 jobs finished") and line.endswith(" s left") for line in lines)


def test_failed_and_killed_jobs_are_named_and_the_others_finish(machine):
    machine(cores=2)
    jobs = [Job("killed", die, cost=3), Job("refusing", refuse, cost=2), Job("a", whereabouts), Job("b", whereabouts)]
    finished = []
    with pytest.raises(NmtError) as failure:
        finished.extend(job.label for job, _ in run_jobs(jobs, "Testing"))
    assert sorted(finished) == ["a", "b"]
    killed, refusing = sorted(str(failure.value).splitlines())
    assert killed.startswith("killed: Its process was killed, perhaps for lack of memory.")
    assert refusing == "refusing: Lower the rate."


def test_a_fault_in_the_code_keeps_its_traceback(machine):
    machine(cores=2)
    with pytest.raises(RuntimeError, match=r"(?s)return 1 / 0.*ZeroDivisionError.*in the job crashing"):
        values_of([Job("crashing", crash), Job("a", whereabouts)])


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_its_command(tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    environment = os.environ | {"OMP_NUM_THREADS": "2", "PYTHONPATH": str(ROOT)}
    command = subprocess.Popen(command_that_lingers(), env=environment, stderr=subprocess.PIPE, start_new_session=True)
    workers = [psutil.Process(start_of(name)[0]) for name in "ab"]
    # A terminal sends Ctrl-C to all of a command's processes.
    (os.killpg if ending == signal.SIGINT else os.kill)(command.pid, ending)
    assert b"Traceback" not in command.communicate(timeout=60)[1]
    assert command.returncode != 0
    wait_until(lambda: not any(map(is_at_work, workers)))
    assert Path("a.cleaned").exists() == (ending == signal.SIGINT)


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
