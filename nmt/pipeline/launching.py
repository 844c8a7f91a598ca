"""Starts work in several processes on this machine, as `torchrun` would. nmt/base/processes.py joins them."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from nmt.base.processes import MEETING_FILE
from nmt.console.entry import run_command
from nmt.console.errors import NmtError
from nmt.models.settings import Device


def launch(processes: int, device: Device, work: Callable[[], None]) -> None:
    """Calls a picklable function in each of several processes, with the cores shared out and no GPU shared.

    They find each other through a file. `torchrun` would need libuv for that, which PyTorch lacks on Windows.
    """
    import torch

    from nmt.models.hardware import choose_device

    if choose_device(device).type == "cuda":
        processes = min(processes, torch.cuda.device_count())
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    with TemporaryDirectory(prefix="nmt-") as scratch, ThreadPoolExecutor(processes) as waiting, ExitStack() as stack:
        (pickled_work := Path(scratch, "work")).write_bytes(pickle.dumps(work))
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
            command = [sys.executable, "-P", "-m", __name__, str(pickled_work)]
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, env=environment))
            stack.callback(process.kill)  # once one has failed, the others may wait for it for ever
            endings.append(waiting.submit(process.wait))
        if any(ending.result() for ending in as_completed(endings)):
            raise NmtError("A process failed or was stopped. `dvc repro` goes on from the last save, if any.")


def _call(pickled_work: Path) -> None:
    """Does the work. This is the main function of each process."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    pickle.loads(pickled_work.read_bytes())()


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # the parent writes nothing, so this returns once it has ended, even if killed
    os._exit(1)


if __name__ == "__main__":
    run_command(_call, training=True)
