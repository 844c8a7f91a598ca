"""A linear layer that is faster in a search on a CPU. It computes what `nn.Linear` does, so you may skip this file.

For fp32 matrix products torch calls the library MKL, which does not use AVX-512 on AMD's CPUs. The library oneDNN does,
and takes half the time. Torch calls it for convolutions, and a convolution with a 1 × 1 kernel is a linear layer.
"""

import torch
from torch import Tensor, nn

HAS_AVX512 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
# For a smaller product, calling oneDNN costs more than it saves.
FEWEST_ROWS = 32
FEWEST_MULTIPLICATIONS = 4_000_000
IMAGES = 16  # torch gives oneDNN such a convolution only if its batch has at least this many


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Returns `inputs @ weight.T + bias`, as `nn.functional.linear` does."""
    if HAS_AVX512 and not torch.is_grad_enabled() and inputs.is_cpu and inputs.dtype == torch.float32:
        rows = inputs.shape[:-1].numel()
        if rows >= FEWEST_ROWS and rows * weight.numel() >= FEWEST_MULTIPLICATIONS:
            return _as_convolution(inputs.reshape(rows, -1), weight, bias).unflatten(0, inputs.shape[:-1])
    return nn.functional.linear(inputs, weight, bias)


def _as_convolution(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Maps `inputs` (rows, in) to (rows, out), with each row as a pixel and its numbers as that pixel's channels."""
    rows, width = inputs.shape
    missing_rows = -rows % IMAGES
    if missing_rows:
        inputs = nn.functional.pad(inputs, (0, 0, 0, missing_rows))
    images = inputs.reshape(IMAGES, -1, 1, width).permute(0, 3, 1, 2)  # (IMAGES, in, pixels, 1), without a copy
    outputs = nn.functional.conv2d(images, weight[:, :, None, None], bias)  # (IMAGES, out, pixels, 1)
    return outputs.permute(0, 2, 3, 1).reshape(-1, len(weight))[:rows]


class Linear(nn.Linear):
    """`nn.Linear`, computed by `linear`."""

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)
