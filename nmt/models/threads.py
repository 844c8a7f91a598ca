"""Running independent pieces of work side by side, each on one core of a CPU.

Left alone, torch splits each operation among all the cores. They then add numbers up in an order that depends on how
many they are, so another machine would give another result. They also wait for each other thousands of times a second,
which beside any busy program is slower than one core. Here the work is cut into the same pieces on every machine, and
the cores decide only how many pieces run at once.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self, TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")
MOST_THREADS = 8  # more would queue for the interpreter's lock


@contextmanager
def one_core() -> Iterator[None]:
    """Makes torch use a single core for a while."""
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(cores)


class Threads:
    """A context in which `map` runs its calls side by side. On a GPU, or with one core, it runs them in turn."""

    def __init__(self, device: torch.device, most: int = MOST_THREADS) -> None:
        self._cores = torch.get_num_threads()
        self.count = min(self._cores, most) if device.type == "cpu" else 1
        self._pool = ThreadPoolExecutor(self.count, initializer=_keep_to_one_core)

    def __enter__(self) -> Self:
        _keep_to_one_core()
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        torch.set_num_threads(self._cores)

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Returns `work(item)` for each of `items`, in order. The results do not depend on which thread took which."""
        return list(self._pool.map(work, items) if self.count > 1 else map(work, items))


def _keep_to_one_core() -> None:
    """Limits the calling thread to one core."""
    torch.get_num_threads()  # a thread's first call takes on the default, which would undo the next line
    torch.set_num_threads(1)
