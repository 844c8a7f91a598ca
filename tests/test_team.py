"""Training with two real processes."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import torch

from nmt.models.folder import read_weights
from nmt.preparation.batching import Batches
from stages import batch, train
from tests.support import run, set_params

TRAIN = [sys.executable, "-m", "stages.train"]
MODEL = {"arch": "transformer", "layers": 1, "width": 32, "feedforward": 64}


def test_two_processes_make_the_update_of_one_and_survive_a_kill(experiment):
    set_params({"batch.tokens": 512, "batch.sort": False})  # so the batches' token counts differ
    batch.main()
    assert len(Batches.open(Path("data/batches"))) % 2 == 1
    shared = MODEL | {"optimizer": "sgd", "learning_rate": 0.3, "epochs": 4, "validate_every": 4.0}
    set_params({"models.alone": shared | {"accumulate": 2}, "models.team": shared | {"processes": 2}})
    train.main("alone")

    with subprocess.Popen([*TRAIN, "team"], stderr=subprocess.PIPE, text=True) as job:
        while not list(Path(".resume").glob("team.*/seed-1/state.pt")):
            assert job.poll() is None, job.stderr.read()
            time.sleep(0.01)
        [follower] = (child for child in psutil.Process(job.pid).children() if child.environ().get("RANK") == "1")
        follower.kill()
        assert "Error: A training process failed" in job.stderr.read()
    assert job.returncode == 1
    assert not Path("models/team").exists()

    log = run(*TRAIN, "team").stderr
    assert log.count("going on from step") == log.count("team: epoch") == 1
    alone, team = (read_weights(Path("models", name, "model.safetensors")) for name in ("alone", "team"))
    torch.testing.assert_close(team, alone, atol=1e-4, rtol=0)
