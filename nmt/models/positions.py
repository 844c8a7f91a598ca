"""Two ways of telling a Transformer where its tokens are: sinusoidal encodings and rotary positions.

Both give each pair of a vector's numbers an angle that grows with the position, each pair at its own rate. Sinusoidal
encodings add the angles' sines and cosines to the embedding (Vaswani et al. 2017). Rotary positions rotate the pairs of
each query and key by the angles, so that their dot product depends only on the distance between them (Su et al. 2021).
"""

from functools import lru_cache

import torch
from torch import Tensor

SINUSOID_BASE = 10_000
ROTARY_BASE = 200  # far below a language model's 10,000, as a sentence is short


def sinusoids(first: int, count: int, width: int, device: torch.device) -> Tensor:
    """Returns the encodings (count, width) of `count` positions from `first` on: sines, then cosines."""
    angles = _angles(first, count, width, SINUSOID_BASE, device)
    return torch.cat([angles.sin(), angles.cos()], -1)


def rotate(vectors: Tensor, first: int) -> Tensor:
    """Applies rotary positions to queries or keys (batch, heads, length, head_size) at the positions from `first` on.

    A pair (x, y) is taken as the complex number x + iy. Multiplying that by cos θ + i sin θ rotates it by θ.
    """
    length, head_size = vectors.shape[-2:]
    precise = vectors.to(torch.promote_types(vectors.dtype, torch.float32))  # there are no complex numbers in bf16
    pairs = torch.view_as_complex(precise.unflatten(-1, (-1, 2)))  # (batch, heads, length, head_size / 2)
    rotated = pairs * _rotations(first, length, head_size, vectors.device)
    return torch.view_as_real(rotated).flatten(-2).to(vectors.dtype)


@lru_cache(maxsize=256)  # every layer, and every batch of a search, asks for the same positions
@torch.inference_mode(False)  # training may use a tensor that a search has left in the cache
def _rotations(first: int, count: int, head_size: int, device: torch.device) -> Tensor:
    """Returns cos θ + i sin θ for each position and pair: (count, head_size / 2)."""
    angles = _angles(first, count, head_size, ROTARY_BASE, device)
    return torch.polar(torch.ones_like(angles), angles)


def _angles(first: int, count: int, size: int, base: int, device: torch.device) -> Tensor:
    """Returns θ = position / base ** (2i / size) for each position and pair i: (count, size / 2)."""
    rates = base ** (-torch.arange(0, size, 2, device=device) / size)
    return torch.arange(first, first + count, device=device)[:, None] * rates
