"""Training with two real processes."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import torch

from nmt.base.files import write_lines
from nmt.base.processes import MEETING_FILE
from nmt.data.preparation.batching import Batches
from nmt.models.folder import read_weights
from stages import batch, train
from tests.support import run, set_params

TRAIN = [sys.executable, "-m", "stages.train"]
MODEL = {"arch": "transformer", "layers": 1, "width": 32, "feedforward": 64}

# Prints the threads that a process gains by joining others, and those of them that are left once it has parted.
JOIN_AND_PART = """
import psutil, torch
from nmt.base.processes import join_processes

def threads():
    return {thread.id for thread in psutil.Process().threads()}

before = threads()
with join_processes() as processes:
    kept_for_ever = torch.distributed.group.WORLD  # as importing transformers does
    processes.add_up([torch.ones(3)])
    joined = threads() - before
print(processes.group() is None, len(joined), len(joined & threads()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_the_threads_that_exchange_tensors_end_before_python_does(tmp_path):
    member = {MEETING_FILE: str(tmp_path / "meeting"), "RANK": "0", "WORLD_SIZE": "1", "GLOO_SOCKET_IFNAME": "lo"}
    has_ended, gained, left = run(sys.executable, "-c", JOIN_AND_PART, env=member).stdout.split()
    assert has_ended == "True"
    assert int(left) < int(gained)  # the default group's stay, but were never given a tensor


def test_two_processes_make_the_update_of_one_and_survive_a_kill(experiment):
    set_params({"batch.tokens": 512, "batch.sort": False})  # so the batches' token counts differ
    batch.main()
    assert len(Batches.open(Path("data/batches"))) % 2 == 1
    shared = MODEL | {"optimizer": "sgd", "learning_rate": 0.3, "epochs": 4, "validate_every": 4.0}
    set_params({"models.alone": shared | {"accumulate": 2}, "models.team": shared | {"processes": 2}})
    train.main("alone")

    with subprocess.Popen([*TRAIN, "team"], stderr=subprocess.PIPE, text=True) as job:
        while not list(Path(".resume").glob("unfinished/*/state.pt")):
            assert job.poll() is None, job.stderr.read()
            time.sleep(0.01)
        [follower] = (child for child in psutil.Process(job.pid).children() if child.environ().get("RANK") == "1")
        follower.kill()
        assert "Error: team: A process failed" in job.stderr.read()
    assert job.returncode == 1
    assert not Path("models/team").exists()

    log = run(*TRAIN, "team").stderr
    assert log.count("going on from step") == log.count("team: epoch") == 1
    alone, team = (read_weights(Path("models", name, "model.safetensors")) for name in ("alone", "team"))
    torch.testing.assert_close(team, alone, atol=1e-4, rtol=0)


def test_the_processes_import_nothing_from_the_working_directory(experiment):
    write_lines(Path("torch.py"), ["raise SystemExit(7)"])
    set_params({"models.team": MODEL | {"processes": 2, "max_steps": 1}})
    run("nmt", "train", "team")
    assert Path("models/team/model.safetensors").exists()


def test_two_machines_make_the_update_of_one_and_only_the_first_writes(experiment, tmp_path):
    shared = MODEL | {"optimizer": "sgd", "learning_rate": 0.3, "max_steps": 10}
    set_params({"models.alone": shared | {"accumulate": 2}, "models.team": shared})
    second = shutil.copytree(experiment, tmp_path / "second")
    train.main("alone")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1"]
    local = os.environ | ({"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {})
    agents = [
        subprocess.Popen(
            [*torchrun, f"--master-port={port}", f"--node-rank={rank}", *TRAIN[1:], "team"], cwd=folder, env=local
        )
        for rank, folder in enumerate([experiment, second])
    ]
    assert [agent.wait(300) for agent in agents] == [0, 0]
    alone, team = (read_weights(Path("models", name, "model.safetensors")) for name in ("alone", "team"))
    torch.testing.assert_close(team, alone, atol=1e-4, rtol=0)
    assert not (second / "models").exists()
