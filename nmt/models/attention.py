"""Scaled dot-product attention, and the keys and values that it keeps while a search goes on."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from nmt.models.interface import follow

FLOATS_PER_REGISTER = 16
MOST_FUSED = 32  # sentences
MOST_MASKED_BEAMS = 24
SPARE_STEPS = 6  # a growing `Memory` is copied once in this many steps
# Not cuDNN's, which makes a plan for each new shape; a run has over a thousand.
GPU_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def widened(vectors: Tensor) -> Tensor:
    """For a CPU to attend in fp32. In bf16, such small products are no faster, and each new shape is compiled."""
    return vectors.to(torch.promote_types(vectors.dtype, torch.float32)) if vectors.is_cpu else vectors


def attention_weights(scores: Tensor, bias: Tensor, scale: float = 1.0) -> Tensor:
    """The softmax of `scale` × `scores` + `bias`, both (..., queries, keys).

    A CPU's softmax is several times slower in bf16, or over fewer keys than fill a vector register.
    """
    keys, wide = scores.shape[-1], torch.promote_types(scores.dtype, torch.float32)
    logits = torch.add(bias.to(wide), scores.to(wide), alpha=scale)
    if keys < FLOATS_PER_REGISTER:
        logits = nn.functional.pad(logits, (0, FLOATS_PER_REGISTER - keys), value=-torch.inf)
    return logits.softmax(-1)[..., :keys].to(scores.dtype)


@dataclass(frozen=True)
class Memory:
    """Keys and values, each (batch, heads, length, size)."""

    keys: Tensor
    values: Tensor
    # A longer memory that this is the start of, if any. The first `then` takes it, so a second cannot overwrite.
    room: list["Memory"] = field(default_factory=list)

    @property
    def length(self) -> int:
        return self.keys.shape[2]

    def attend(self, queries: Tensor, bias: Tensor, scale: float) -> Tensor:
        """From `queries` (batch, heads, queries, size); `bias` broadcasts to (batch, heads, queries, length)."""
        # A CPU's fused kernel saves calls, but costs more for each sentence, and several times more in bf16.
        if queries.is_cpu and (len(queries) > MOST_FUSED or queries.dtype != torch.float32 or queries.requires_grad):
            return self.weights(queries, bias, scale) @ self.values
        with nullcontext() if queries.is_cpu else sdpa_kernel(GPU_KERNELS):
            return nn.functional.scaled_dot_product_attention(queries, self.keys, self.values, bias, scale=scale)

    def weights(self, queries: Tensor, bias: Tensor, scale: float) -> Tensor:
        return attention_weights(queries @ self.keys.mT, bias, scale)

    def contiguous(self) -> "Memory":
        return Memory(self.keys.contiguous(), self.values.contiguous())

    def then(self, later: "Memory") -> "Memory":
        end = self.length + later.length
        room = self.room.pop() if self.room and not self.keys.requires_grad else self
        if room.length < end:
            shape = *self.keys.shape[:2], self.length + SPARE_STEPS * later.length, self.keys.shape[3]
            room = Memory(self.keys.new_empty(shape), self.values.new_empty(shape))
            room._write(0, self)
        room._write(self.length, later)
        return room._start(end)

    def keep(self, sentences: Tensor | None) -> "Memory":
        if sentences is None:
            return self
        [whole] = self.room or [self]
        kept = Memory(whole.keys.index_select(0, sentences), whole.values.index_select(0, sentences))
        return kept._start(self.length)

    def _write(self, place: int, part: "Memory") -> None:
        self.keys.narrow(2, place, part.length).copy_(part.keys)
        self.values.narrow(2, place, part.length).copy_(part.values)

    def _start(self, length: int) -> "Memory":
        return Memory(self.keys.narrow(2, 0, length), self.values.narrow(2, 0, length), [self])


# From queries (batch, heads, queries, size), keys and values, and a scale, to the mixed values.
Attend = Callable[[Tensor, Memory, float], Tensor]


@dataclass(frozen=True)
class Lineage:
    """The keys of all of a sentence's beams pile up in one `Memory` that is never reordered. This says whose they are.

    A few beams attend to the whole pile, with the others' keys masked. That grows with the square of the beams,
    so many beams gather their own keys instead.
    """

    places: Tensor  # (sentences, beams, positions): where in the pile each ancestor is
    pile: int = 0
    bias: Tensor | None = None  # (heads, positions): what the newest queries add to their scores

    @classmethod
    def empty(cls, sentences: int, device: torch.device) -> "Lineage":
        return cls(torch.empty(sentences, 1, 0, dtype=torch.long, device=device))

    @property
    def position(self) -> int:
        return self.places.shape[2]

    def grown(self, bias: Tensor | None = None) -> "Lineage":
        """After each beam has put one more key on the pile."""
        sentences, beams, _ = self.places.shape
        newest = torch.arange(self.pile, self.pile + beams, device=self.places.device)
        return Lineage(torch.cat([self.places, newest[:, None].expand(sentences, -1, 1)], 2), self.pile + beams, bias)

    def reorder(self, origins: Tensor, sentences: Tensor | None) -> "Lineage":
        return Lineage(follow(self.places, origins, sentences), self.pile)

    def attend(self, queries: Tensor, pile: Memory, scale: float) -> Tensor:
        """Each beam's query (sentences, heads, beams, size) to its ancestors."""
        sentences, heads, beams, size = queries.shape
        if beams <= MOST_MASKED_BEAMS:
            return pile.attend(queries, self._mask if queries.is_cpu else self._mask.to(queries.dtype), scale)
        places = self.places.flatten(1)[:, None] + self.pile * torch.arange(
            sentences * heads, device=queries.device
        ).view(sentences, heads, 1)
        keys, values = (
            nn.functional.embedding(places, each.flatten(0, 2)).view(sentences, heads, beams, -1, size)
            for each in (pile.keys, pile.values)
        )
        bias = queries.new_zeros(()) if self.bias is None else self.bias[:, None]
        weights = attention_weights((keys * queries[..., None, :]).sum(-1), bias, scale)
        return (weights[..., None] * values).sum(-2)

    @cached_property
    def _mask(self) -> Tensor:
        """(sentences, 1 or heads, beams, pile)."""
        hidden = torch.full((*self.places.shape[:2], self.pile), -torch.inf, device=self.places.device)
        if self.bias is None:
            return hidden.scatter_(2, self.places, 0)[:, None]
        places, bias = torch.broadcast_tensors(self.places[:, None], self.bias[:, None])
        return hidden[:, None].to(bias.dtype).repeat(1, len(self.bias), 1, 1).scatter_(3, places, bias)
