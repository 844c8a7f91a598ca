"""Dropout that reads a random window of one stored mask; drawing a mask per call is slow on a CPU."""

import threading
from functools import lru_cache

import torch
from torch import Tensor, nn

MASK_SIZE = 1 << 22
_thread = threading.local()


def generator() -> torch.Generator:
    """This thread's own source of noise, so that threads which train side by side do not disturb each other's."""
    return vars(_thread).setdefault("generator", torch.Generator())


@lru_cache(maxsize=4)
def _stored_mask(rate: float, size: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    kept = torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(device, dtype)


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor, residual: Tensor | None = None) -> Tensor:
        """`values` with some zeroed, plus `residual` if there is one."""
        if not (self.training and self.rate):
            return values if residual is None else residual + values
        count = values.numel()
        stored = _stored_mask(self.rate, max(MASK_SIZE, 2 << count.bit_length()), values.dtype, values.device)
        start = int(torch.randint(len(stored) - count, (), generator=generator()))
        mask = stored[start : start + count].view(values.shape)
        return values * mask if residual is None else torch.addcmul(residual, values, mask)
