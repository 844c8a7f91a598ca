"""How a Transformer knows where its tokens are."""

from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor

ROTARY_BASE = 200  # far below a language model's 10,000, as a sentence is short

# From queries, keys and values (batch, positions, 3, heads, size) to the same shape.
Turn = Callable[[Tensor], Tensor]


def sinusoids(first: int, count: int, width: int, device: torch.device) -> Tensor:
    """Position encodings (count, width): sines in the first half, cosines in the second."""
    angles = _angles(first, count, width, 10_000, device)
    return torch.cat([angles.sin(), angles.cos()], -1)


@lru_cache(maxsize=256)  # every batch of a search asks for the same positions
@torch.inference_mode(False)  # training may ask next
def rotation(first: int, count: int, width: int, heads: int, device: torch.device) -> Turn:
    """Rotary positions: pairs of numbers turn with their position, so a query's score for a key sees their distance."""
    angles = _angles(first, count, width // heads, ROTARY_BASE, device)
    angles = torch.stack([angles, angles, 0 * angles], 1)[:, :, None].repeat(1, 1, heads, 1)  # values stay as they are
    factors = torch.polar(torch.ones_like(angles), angles)

    def turn(vectors: Tensor) -> Tensor:
        pairs = vectors.to(torch.promote_types(vectors.dtype, torch.float32)).unflatten(-1, (-1, 2))
        return torch.view_as_real(torch.view_as_complex(pairs) * factors).flatten(-2).to(vectors.dtype)

    return turn


def no_turn(vectors: Tensor) -> Tensor:
    return vectors


def _angles(first: int, count: int, size: int, base: int, device: torch.device) -> Tensor:
    """(count, size / 2)."""
    rates = base ** (-torch.arange(0, size, 2, device=device) / size)
    return torch.arange(first, first + count, device=device)[:, None] * rates
