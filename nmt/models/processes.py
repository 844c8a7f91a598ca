"""The processes that share one job: those that `launch` or `torchrun` started, or just this one, without torch."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from more_itertools import chunked

from nmt.console.errors import NmtError
from nmt.models.settings import Device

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
    return processes > 1 and not _is_one_of_several()


def launch(processes: int, device: Device, arguments: list[str]) -> None:
    """Run `python -m <arguments>` in several processes on this machine, with the cores shared out and no GPU shared.

    They find each other through a file. `torchrun` would need libuv for that, which PyTorch lacks on Windows.
    """
    import torch

    from nmt.models.hardware import choose_device

    if choose_device(device).type == "cuda":
        processes = min(processes, torch.cuda.device_count())
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    with TemporaryDirectory(prefix="nmt-") as scratch, ThreadPoolExecutor(processes) as waiting, ExitStack() as stack:
        shared = {
            MEETING_FILE: str(Path(scratch, "meeting")),
            "WORLD_SIZE": str(processes),
            "OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // processes)),
            # With -P, they import the code that this process runs, whatever lies in the working directory.
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        endings = []
        for rank in map(str, range(processes)):
            environment = loopback | os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank}
            process = subprocess.Popen([sys.executable, "-P", "-m", *arguments], env=environment)
            stack.callback(process.kill)  # once one has failed, the others may wait for it for ever
            endings.append(waiting.submit(process.wait))
        if any(ending.result() for ending in as_completed(endings)):
            raise NmtError("A process failed or was stopped. `dvc repro` goes on from the last save, if any.")


@contextmanager
def join_processes(device: "torch.device | None" = None) -> Iterator[Processes]:
    """`device` holds the tensors that they will add up, if any."""
    if not _is_one_of_several():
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


def _is_one_of_several() -> bool:
    """Tells whether `launch` or `torchrun` started this process."""
    return MEETING_FILE in os.environ or "TORCHELASTIC_RUN_ID" in os.environ
