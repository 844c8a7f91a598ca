"""Lets several processes share one run of training, through `torch.distributed`. One alone needs no torch.

All processes run the same code, and each has a number from 0, its *rank*. They work together in two ways: they
add up their gradients (`add_up`), and what must happen only once is done by the process of rank 0 (`from_leader`).
Each of these calls waits for all processes.

The processes are started by `torchrun`, or by `launch` in nmt/pipeline/launching.py.
"""

import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from nmt.console.errors import NmtError

if TYPE_CHECKING:
    import torch
    from torch.distributed import ProcessGroup

T = TypeVar("T")

MEETING_FILE = "NMT_MEETING_FILE"  # the variable by which `launch` tells its processes where to find each other
# The others wait while the leader validates, which can take a large model hours. One that dies is noticed at once, by
# its closed connection.
LONGEST_WAIT = timedelta(days=1)


@dataclass(frozen=True)
class Processes:
    """The group of processes that share a job, as one of them sees it. The one of rank 0 is the leader."""

    rank: int = 0
    size: int = 1  # the number of processes
    # Their connection, if there are several. The reference is weak, so that it ends with `join_processes`.
    group: "weakref.ref[ProcessGroup] | None" = None

    @property
    def leads(self) -> bool:
        """Tells whether this process is the leader, which alone writes files."""
        return self.rank == 0

    def add_up(self, tensors: "list[torch.Tensor]") -> None:
        """Replaces each tensor by its sum over the processes, in one exchange."""
        if self.group:
            import torch

            flat = torch.cat([tensor.flatten() for tensor in tensors])
            torch.distributed.all_reduce(flat, group=self.group())
            for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))

    def from_leader(self, work: Callable[[], T]) -> T:
        """Has the leader alone do `work`, and gives every process its result."""
        results: list[Any] = [work() if self.leads else None]
        if self.group:
            import torch

            # This overwrites each process's list with the leader's.
            torch.distributed.broadcast_object_list(results, src=0, group=self.group())
        return results[0]


@contextmanager
def join_processes(device: "torch.device | None" = None) -> Iterator[Processes]:
    """Connects this process to the others of its job. `device` holds the tensors that they will add up, if any."""
    if not is_one_of_several():
        yield Processes()
        return
    from torch import cuda, distributed

    on_gpu = device is not None and device.type == "cuda"
    if on_gpu:
        cuda.set_device(device)
    rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    meeting_file = os.environ.get(MEETING_FILE)  # without one, torch reads torchrun's variables
    store = distributed.FileStore(meeting_file, size) if meeting_file else None  # type: ignore[attr-defined]
    backend = "nccl" if on_gpu else "gloo"  # torch's libraries for exchanging tensors between GPUs, and between CPUs
    distributed.init_process_group(backend, store=store, rank=rank, world_size=size, timeout=LONGEST_WAIT)
    try:
        # A group's threads run until nothing refers to it, and one that is still at work when Python exits aborts the
        # process. Modules that transformers imports keep torch's default group for ever, so the work gets its own.
        yield Processes(rank, size, weakref.ref(distributed.new_group(timeout=LONGEST_WAIT)))
    except RuntimeError as error:
        if isinstance(error, distributed.DistError) or "gloo" in str(error):
            raise NmtError("Lost contact with another process.") from None
        raise
    finally:
        distributed.destroy_process_group()


def is_one_of_several() -> bool:
    """Tells whether `launch` or `torchrun` started this process."""
    return MEETING_FILE in os.environ or "TORCHELASTIC_RUN_ID" in os.environ
