"""The processes that train one model together: those that `torchrun` started, or just this one."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from nmt.console.errors import NmtError

T = TypeVar("T")


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader writes."""
        return self.rank == 0

    def add_up(self, tensors: list[Tensor]) -> None:
        """Replace each tensor by its sum over the processes, in one exchange."""
        if self.size > 1:
            distributed.all_reduce(flat := torch.cat([tensor.flatten() for tensor in tensors]))
            for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))

    def from_leader(self, work: Callable[[], T]) -> T:
        """Have the leader alone do `work`, and give everyone its result."""
        box: list[Any] = [work() if self.leads else None]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]


def under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def launch(processes: int, device: torch.device, arguments: list[str]) -> None:
    """Run `python -m <arguments>` in several processes on this machine, with the cores shared out and no GPU shared."""
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.run import main as torchrun

    if device.type == "cuda":
        processes = min(processes, torch.cuda.device_count())
    os.environ["OMP_NUM_THREADS"] = str(max(1, torch.get_num_threads() // processes))
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    try:
        torchrun(["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={processes}", "-m", *arguments])
    except (ChildFailedError, SignalException):
        raise NmtError("A training process failed or was stopped. `dvc repro` goes on from the last save.") from None


@contextmanager
def join_processes(device: torch.device) -> Iterator[Processes]:
    if not under_torchrun():
        yield Processes()
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Processes(distributed.get_rank(), distributed.get_world_size())
    except RuntimeError as error:
        if isinstance(error, distributed.DistError) or "gloo" in str(error):
            raise NmtError("Lost contact with another training process.") from None
        raise
    finally:
        distributed.destroy_process_group()
