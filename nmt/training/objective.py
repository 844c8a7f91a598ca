"""What the training objectives, likelihood and minimum risk, have in common."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nmt.models.directions import Frame
from nmt.models.framing import in_frames
from nmt.models.interface import Network


class Objective(nn.Module):
    """Turns a `Batch` into its summed loss. A subclass defines `forward(batch)`, and `objective_for` chooses it.

    The network's weights stay in fp32, and it computes in `dtype`. `frames` has one for each direction of the model.
    """

    def __init__(self, network: Network, dtype: torch.dtype, frames: Sequence[Frame] = ()) -> None:
        super().__init__()
        self.network, self.dtype, self.special = network, dtype, network.special
        self.frames = frames or [Frame()]

    def run_network(self, source: Tensor, previous: Tensor, directions: Sequence[int]) -> Tensor:
        """Returns the output layer's input (batch, tgt_len, width), given the true `previous` token at each position.

        `source` (batch, src_len) and `previous` (batch, tgt_len) are on the CPU, and get their `directions`' tags.
        """
        frames = [self.frames[direction] for direction in directions]
        framed_source, framed_previous = in_frames(self.network, frames, source, previous)
        hidden = self.network.forward_in(self.dtype, self.to_device(framed_source), self.to_device(framed_previous))
        return hidden[:, -previous.shape[1] :]

    def to_device(self, tensor: Tensor) -> Tensor:
        """Sends a tensor from the CPU to the network's device, without waiting for a GPU."""
        device = self.network.device
        return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor
