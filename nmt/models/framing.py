"""Putting a direction's `Frame`, such as a language tag, around the sentences that a network reads.

Searches, noise and length rules then deal in bare sentences, and no architecture needs to know of tags.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from nmt.models.directions import Frame
from nmt.models.interface import Network


class Framed:
    """A `Decoder` that takes bare sentences, and gives them to its network inside one direction's frame."""

    def __init__(self, network: Network, frame: Frame) -> None:
        self.network, self.frame = network, frame
        self.special = replace(network.special, start=frame.lead[-1]) if frame.lead else network.special

    def start(self, source: Tensor) -> Any:
        """Reads the source and all of the lead but its last token, which a search feeds as its start token."""
        state = self.network.start(_framed_sources(self.network, [self.frame] * len(source), source))
        for token in self.frame.lead[:-1]:
            _, state = self.network.advance(source.new_full((len(source), 1), token), state)
        return state

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        return self.network.step(tokens, state)

    def reorder(self, state: Any, origins: Tensor, sentences: Tensor | None = None) -> Any:
        return self.network.reorder(state, origins, sentences)

    def __call__(self, source: Tensor, previous: Tensor) -> Tensor:
        """Returns what `Network.forward` does, at the positions of the bare `previous`."""
        return self.network(*self._inputs(source, previous))[:, -previous.shape[1] :]

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor | None:
        """Returns what `Network.alignment` does, without the frame's positions and with each row summing to 1."""
        weights = self.network.alignment(*self._inputs(source, previous))
        if weights is None:
            return None
        first = len(self.frame.before)
        weights = weights[:, -previous.shape[1] :, first : first + source.shape[1]]  # (batch, tgt_len, src_len)
        weights = weights.float() * (source != self.special.pad)[:, None]
        return weights / weights.sum(-1, keepdim=True)

    def _inputs(self, source: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        return in_frames(self.network, [self.frame] * len(source), source, previous)


def in_frames(network: Network, frames: Sequence[Frame], source: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
    """Returns `source` and `previous` with a frame put around each row, as the arguments of `Network.forward`.

    The lead replaces the start token, so the last positions of the result are those of the bare `previous`.
    """
    if frames[0].lead:  # all leads of a model have the same length
        previous = torch.cat([previous.new_tensor([frame.lead for frame in frames]), previous[:, 1:]], 1)
    return _framed_sources(network, frames, source), previous


def _framed_sources(network: Network, frames: Sequence[Frame], source: Tensor) -> Tensor:
    """Returns `source` (batch, src_len) with each row inside its frame, and padded anew."""
    if not any(frame.before or frame.after for frame in frames):
        return source
    pad, end = network.special.pad, network.special.end
    rows = [frame.around(row[: row.index(end)], end) for frame, row in zip(frames, source.tolist(), strict=True)]
    width = max(map(len, rows))
    return source.new_tensor([row + [pad] * (width - len(row)) for row in rows])
