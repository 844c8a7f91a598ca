"""Dropout that is fast on a CPU, and repeatable when several threads train side by side.

It does what `nn.Dropout` does: in training, it zeroes each number with probability `rate`, and divides the others by
1 - rate. But drawing a random number for each is slow on a CPU. So one long mask is drawn once, and each call takes
a window of it that starts at a random place.
"""

import threading
from functools import lru_cache

import torch
from torch import Tensor, nn

LEAST_MASK_SIZE = 2**22
_thread = threading.local()


def generator() -> torch.Generator:
    """Returns this thread's own random generator, so that threads do not disturb each other's draws."""
    if not hasattr(_thread, "generator"):
        _thread.generator = torch.Generator()
    return _thread.generator


class Dropout(nn.Module):
    """Zeroes a share `rate` of its input in training, and does nothing otherwise."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return values
        count = values.numel()
        next_power_of_two = 2 ** count.bit_length()  # so that few sizes of mask are ever made
        stored = _stored_mask(self.rate, max(LEAST_MASK_SIZE, 2 * next_power_of_two), values.dtype, values.device)
        start = int(torch.randint(len(stored) - count, (), generator=generator()))
        return values * stored[start : start + count].view(values.shape)


@lru_cache(maxsize=4)
def _stored_mask(rate: float, size: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Returns `size` numbers, each 0 with probability `rate` and otherwise 1 / (1 - rate)."""
    kept = torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(device, dtype)
