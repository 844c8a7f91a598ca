"""Mistakes in the key `cluster`. tests/system/test_slurm.py has what needs a Slurm."""

import shutil
from pathlib import Path

import pytest

from nmt.console.errors import NmtError
from nmt.pipeline.checks import check_params
from nmt.pipeline.jobs.cluster import read_cluster
from tests.slurm import CLIENTS, STAND_INS
from tests.support import set_params


@pytest.mark.parametrize(
    ("cluster", "message"),
    [
        ({"partiton": "gpu"}, "cluster.partiton: unknown key"),
        ({"timeout_min": "2h"}, "cluster.timeout_min: .*integer"),
        ({"nodes": 2}, "cluster.nodes: Input should be 1"),
        ("gpu", "cluster: Input should be a valid dictionary"),
        ({"partition": "gpu"}, "cluster: this machine has no Slurm"),
    ],
)
def test_the_check_names_a_mistake(empty_experiment, monkeypatch, cluster, message):
    monkeypatch.setenv("PATH", str(empty_experiment))
    set_params({"cluster": cluster})
    with pytest.raises(NmtError, match=message):
        check_params()


def test_the_tests_find_no_real_slurm():
    assert {Path(shutil.which(name)).parent.name for name in CLIENTS} == {STAND_INS}


def test_null_means_this_machine(empty_experiment):
    set_params({"cluster": None})
    assert read_cluster() is None
    assert "transformer" in check_params()
