"""Running independent pieces of work side by side, each on its own share of a CPU's cores.

Left alone, torch splits each small operation among all the cores, which wait for each other thousands of times a
second. That gains little, and beside any other busy program it is slower than one core.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self, TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")
# More threads would queue for the interpreter's lock. All get the same whole number of cores, so of 5 to 7 cores only 4
# are used, and of 8 each thread gets 2.
MOST_THREADS = 4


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
        self._pool = ThreadPoolExecutor(self.count, initializer=self._take_a_share)

    def __enter__(self) -> Self:
        self._take_a_share()
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        torch.set_num_threads(self._cores)

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Returns `work(item)` for each of `items`, in order. The results do not depend on which thread took which."""
        return list(self._pool.map(work, items) if self.count > 1 else map(work, items))

    def _take_a_share(self) -> None:
        """Limits the calling thread to its share of the cores."""
        torch.get_num_threads()  # a thread's first call takes on the default, which would undo the next line
        torch.set_num_threads(self._cores // self.count)
