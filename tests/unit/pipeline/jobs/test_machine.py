"""The limits of a container or a batch system, in the files of both versions of Linux's control groups."""

import os

import pytest

from nmt.base.files import write_text
from nmt.pipeline.jobs import machine

LIMIT = 3 * 2**30
VERSION_2 = {
    "own": "0::/batch/job\n",
    "batch/cpu.max": "250000 100000\n",
    "batch/job/cpu.max": "max 100000\n",
    "batch/memory.max": "max\n",
    "batch/job/memory.max": f"{LIMIT}\n",
}
# A container sees its own group as the root, whatever its path is on the host.
VERSION_1 = {
    "own": "4:memory:/docker/1f\n3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n0::/\n",
    "cpu,cpuacct/cpu.cfs_quota_us": "300000\n",
    "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
    "memory/memory.limit_in_bytes": f"{LIMIT}\n",
}
UNLIMITED = VERSION_1 | {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """Gives the process eight cores and 64 GB, under control groups with these files."""

    def lay_out(files):
        for name, text in files.items():
            write_text(tmp_path / name, text)

    monkeypatch.setattr(machine, "CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    memory = machine.psutil.virtual_memory()._replace(available=64 * 2**30)
    monkeypatch.setattr(machine.psutil, "virtual_memory", lambda: memory)
    monkeypatch.delenv("OMP_NUM_THREADS")
    return lay_out


@pytest.mark.parametrize(("files", "cores"), [(VERSION_2, 3), (VERSION_1, 3), (UNLIMITED, 8), ({}, 8)])
def test_cores_are_limited_by_any_group_that_holds_the_process(groups, files, cores):
    groups(files)
    assert machine.usable_cores() == cores


@pytest.mark.parametrize(("asked", "cores"), [("2", 2), ("64", 8), ("", 8), ("0", 1)])
def test_the_user_can_ask_for_fewer_cores(groups, monkeypatch, asked, cores):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert machine.usable_cores() == cores


@pytest.mark.parametrize("files", [VERSION_2, VERSION_1])
def test_memory_is_what_the_group_allows_beside_this_process(groups, files):
    assert machine.usable_memory() == 64 * 2**30
    groups(files)
    assert machine.usable_memory() == pytest.approx(LIMIT - machine.psutil.Process().memory_info().rss, abs=2**24)
