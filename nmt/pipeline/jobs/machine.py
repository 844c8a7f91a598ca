"""Finds out how many cores, how much memory and which GPUs this process may use.

A container or a batch system may allow far less than the machine has. Linux keeps such limits in *control groups*.
"""

import math
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import psutil

CONTROL_GROUPS = Path("/sys/fs/cgroup")
OWN_GROUPS = Path("/proc/self/cgroup")


def usable_cores() -> int:
    """Returns the number of cores that this process may use. The user can lower it with OMP_NUM_THREADS."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        limits.append(int(asked))
    for group in _control_groups("cpu"):
        # The group may compute for `quota` microseconds in each `period`.
        match _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period]:
                limits.append(math.ceil(quota / period))
    return max(1, min(limits))


def usable_memory() -> int:
    """Returns the bytes of memory that are free for jobs."""
    limits = [psutil.virtual_memory().available]
    for group in _control_groups("memory"):
        for limit in _numbers(group / "memory.max", group / "memory.limit_in_bytes"):
            limits.append(limit - psutil.Process().memory_info().rss)
    return min(limits)


def usable_gpus() -> list[str]:
    """Returns the GPUs that torch can use, by their names in CUDA_VISIBLE_DEVICES."""
    if not any(map(shutil.which, ("nvidia-smi", "rocm-smi", "amd-smi"))):
        return []  # there is no driver, which spares the seconds that torch takes to import
    import torch

    from nmt.models.hardware import choose_device

    count = torch.cuda.device_count() if choose_device("auto").type == "cuda" else 0
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(number) for number in range(count)]


def _control_groups(resource: str) -> Iterator[Path]:
    """Yields the folders of the groups that may limit a resource: this process's own, and those that hold it."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        _, resources, path = line.split(":", 2)
        if not resources or resource in resources.split(","):  # version 2 has one group for all resources
            own = Path(path.lstrip("/"))
            yield from (CONTROL_GROUPS / resources / group for group in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """Returns the numbers in those of the files that exist. `max` and -1, which mean no limit, are left out."""
    words = [word for file in files if os.access(file, os.R_OK) for word in file.read_text().split()]
    return [int(word) for word in words if word.isdecimal()]
