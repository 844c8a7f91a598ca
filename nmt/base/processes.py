"""Lets several processes share one job, through `torch.distributed`. A job of one process needs no torch.

Either `torchrun` starts them, or `launch` in nmt/pipeline/launching.py.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from more_itertools import chunked

from nmt.console.errors import NmtError

if TYPE_CHECKING:
    import torch

T = TypeVar("T")
R = TypeVar("R")

MEETING_FILE = "NMT_MEETING_FILE"  # the variable by which `launch` tells its processes where to find each other
# A process without work waits while another translates its share, which can take a large model hours. One that dies
# is noticed at once, by its closed connection.
LONGEST_WAIT = timedelta(days=1)


@dataclass(frozen=True)
class Processes:
    """The group of processes that share a job, as one of them sees it. The one of rank 0 is the leader."""

    rank: int = 0
    size: int = 1
    exchange: Any = None  # torch.distributed, if there are several

    @property
    def leads(self) -> bool:
        """Tells whether this process is the leader, which alone writes files."""
        return self.rank == 0

    def add_up(self, tensors: "list[torch.Tensor]") -> None:
        """Replaces each tensor by its sum over the processes, in one exchange."""
        if self.size > 1:
            import torch

            self.exchange.all_reduce(flat := torch.cat([tensor.flatten() for tensor in tensors]))
            for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))

    def from_leader(self, work: Callable[[], T]) -> T:
        """Has the leader alone do `work`, and gives every process its result."""
        box: list[Any] = [work() if self.leads else None]
        if self.size > 1:
            self.exchange.broadcast_object_list(box)
        return box[0]

    def share(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
        """Shares out the work on the items, and yields every item with its result, in order, in every process.

        All processes must give the same items.
        """
        for turn in chunked(items, self.size):
            results: list[Any] = [work(turn[self.rank]) if self.rank < len(turn) else None] * self.size
            if self.size > 1:
                self.exchange.all_gather_object(results, results[0])
            yield from zip(turn, results, strict=False)


@contextmanager
def join_processes(device: "torch.device | None" = None) -> Iterator[Processes]:
    """Connects this process to the others of its job. `device` holds the tensors that they will add up, if any."""
    if not is_one_of_several():
        yield Processes()
        return
    from torch import cuda, distributed

    if on_gpu := device is not None and device.type == "cuda":
        cuda.set_device(device)
    rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    meeting_file = os.environ.get(MEETING_FILE)  # without one, torch reads torchrun's variables
    store = distributed.FileStore(meeting_file, size) if meeting_file else None  # type: ignore[attr-defined]
    distributed.init_process_group(
        "nccl" if on_gpu else "gloo", store=store, rank=rank, world_size=size, timeout=LONGEST_WAIT
    )
    try:
        yield Processes(rank, size, distributed)
    except RuntimeError as error:
        if isinstance(error, distributed.DistError) or "gloo" in str(error):
            raise NmtError("Lost contact with another process.") from None
        raise
    finally:
        distributed.destroy_process_group()


def is_one_of_several() -> bool:
    """Tells whether `launch` or `torchrun` started this process."""
    return MEETING_FILE in os.environ or "TORCHELASTIC_RUN_ID" in os.environ
