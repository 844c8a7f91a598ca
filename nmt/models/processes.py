"""The processes that share one job: those that `torchrun` started, or just this one, which then needs no torch."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from more_itertools import chunked

from nmt.console.errors import NmtError
from nmt.models.settings import Device

if TYPE_CHECKING:
    import torch

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    size: int = 1
    exchange: Any = None  # torch.distributed, if there are several

    @property
    def leads(self) -> bool:
        """Only the leader writes."""
        return self.rank == 0

    def add_up(self, tensors: "list[torch.Tensor]") -> None:
        """Replace each tensor by its sum over the processes, in one exchange."""
        if self.size > 1:
            import torch

            self.exchange.all_reduce(flat := torch.cat([tensor.flatten() for tensor in tensors]))
            for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))

    def from_leader(self, work: Callable[[], T]) -> T:
        """Have the leader alone do `work`, and give everyone its result."""
        box: list[Any] = [work() if self.leads else None]
        if self.size > 1:
            self.exchange.broadcast_object_list(box)
        return box[0]

    def share(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
        """All must give the same items. Each works on its share, and all get each item with its result, in order."""
        for turn in chunked(items, self.size):
            results: list[Any] = [work(turn[self.rank]) if self.rank < len(turn) else None] * self.size
            if self.size > 1:
                self.exchange.all_gather_object(results, results[0])
            yield from zip(turn, results, strict=False)


def must_launch(processes: int) -> bool:
    return processes > 1 and not _under_torchrun()


def launch(processes: int, device: Device, arguments: list[str]) -> None:
    """Run `python -m <arguments>` in several processes on this machine, with the cores shared out and no GPU shared."""
    import torch
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.run import main as torchrun

    from nmt.models.hardware import choose_device

    if choose_device(device).type == "cuda":
        processes = min(processes, torch.cuda.device_count())
    os.environ["OMP_NUM_THREADS"] = str(max(1, torch.get_num_threads() // processes))
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    try:
        torchrun(["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={processes}", "-m", *arguments])
    except (ChildFailedError, SignalException):
        raise NmtError("A process failed or was stopped. `dvc repro` goes on from the last save, if any.") from None


@contextmanager
def join_processes(device: "torch.device | None" = None) -> Iterator[Processes]:
    """`device` holds the tensors that they will add up, if any."""
    if not _under_torchrun():
        yield Processes()
        return
    from torch import cuda, distributed

    if on_gpu := device is not None and device.type == "cuda":
        cuda.set_device(device)
    distributed.init_process_group("nccl" if on_gpu else "gloo")
    try:
        yield Processes(distributed.get_rank(), distributed.get_world_size(), distributed)
    except RuntimeError as error:
        if isinstance(error, distributed.DistError) or "gloo" in str(error):
            raise NmtError("Lost contact with another process.") from None
        raise
    finally:
        distributed.destroy_process_group()


def _under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ
