"""A network that is given bare sentences, and reads each inside its `Frame`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from nmt.models.directions import Frame
from nmt.models.interface import Network


class Framed:
    """A `Decoder` for one direction. No search, noise or length rule meets a tag, and no architecture needs to."""

    def __init__(self, network: Network, frame: Frame) -> None:
        self.network, self.frame = network, frame
        self.special = replace(network.special, start=frame.lead[-1]) if frame.lead else network.special

    def start(self, source: Tensor) -> Any:
        state = self.network.start(_sources(self.network, [self.frame] * len(source), source))
        for token in self.frame.lead[:-1]:
            _, state = self.network.advance(source.new_full((len(source), 1), token), state)
        return state

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        return self.network.step(tokens, state)

    def reorder(self, state: Any, origins: Tensor, sentences: Tensor | None = None) -> Any:
        return self.network.reorder(state, origins, sentences)

    def __call__(self, source: Tensor, previous: Tensor) -> Tensor:
        """As `Network.forward`."""
        return self.network(*self._inputs(source, previous))[:, -previous.shape[1] :]

    def alignment(self, source: Tensor, previous: Tensor) -> Tensor | None:
        """As `Network.alignment`, over the source alone."""
        if (weights := self.network.alignment(*self._inputs(source, previous))) is None:
            return None
        weights = weights[:, -previous.shape[1] :, len(self.frame.before) :][..., : source.shape[1]]
        weights = weights.float() * (source != self.special.pad)[:, None]
        return weights / weights.sum(-1, keepdim=True)

    def _inputs(self, source: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        return in_frames(self.network, [self.frame] * len(source), source, previous)


def in_frames(network: Network, frames: Sequence[Frame], source: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
    """The arguments of a full pass, with a frame for each row. Its last positions are those of the bare `previous`."""
    if frames[0].lead:  # a model's leads are all as long
        previous = torch.cat([previous.new_tensor([frame.lead for frame in frames]), previous[:, 1:]], 1)
    return _sources(network, frames, source), previous


def _sources(network: Network, frames: Sequence[Frame], source: Tensor) -> Tensor:
    """`source` (batch, src_len) holds each sentence, its end token, then padding."""
    if not any(frame.before or frame.after for frame in frames):
        return source
    pad, end = network.special.pad, network.special.end
    rows = [frame.around(row[: row.index(end)], end) for frame, row in zip(frames, source.tolist(), strict=True)]
    width = max(map(len, rows))
    return source.new_tensor([row + [pad] * (width - len(row)) for row in rows])
