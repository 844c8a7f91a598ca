"""A linear layer that is faster in a search on a CPU. It computes what `nn.Linear` does, so you may skip this file.

For fp32 matrix products torch calls the library MKL, which does not use AVX-512 on AMD's CPUs. The library oneDNN does,
and takes half the time. Torch has two public ways to it. One copies the outputs and the other copies the weight, so
the first suits few rows and the second many.
"""

import torch
from torch import Tensor, nn

HAS_AVX512 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
FEWEST_MULTIPLICATIONS = 4_000_000  # for a smaller product, calling oneDNN costs more than it saves
IMAGES = 16  # torch gives oneDNN a 1 × 1 convolution only if its batch has at least this many


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Returns `inputs @ weight.T + bias`, as `nn.functional.linear` does."""
    if not _suits_onednn(inputs, weight):
        return nn.functional.linear(inputs, weight, bias)
    rows = inputs.reshape(-1, inputs.shape[-1])  # (rows, width)
    if len(rows) > 2 * rows.shape[1]:
        outputs = _as_convolution(rows, weight, bias)
    else:
        outputs = nn.functional.linear(rows.to_mkldnn(), weight, bias).to_dense()
    return outputs.view(*inputs.shape[:-1], -1)


class Linear(nn.Linear):
    """`nn.Linear`, computed by `linear`."""

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


def _suits_onednn(inputs: Tensor, weight: Tensor) -> bool:
    """Tells whether this is a large fp32 product, outside training, on a CPU with AVX-512."""
    if torch.is_grad_enabled() or not (HAS_AVX512 and inputs.is_cpu):
        return False
    is_large = inputs.numel() * weight.shape[0] >= FEWEST_MULTIPLICATIONS
    return is_large and inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


def _as_convolution(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Computes the layer as a 1 × 1 convolution, with each of `rows` (rows, width) as a pixel of `width` channels."""
    count, width = rows.shape
    missing = -count % IMAGES
    if missing:
        rows = nn.functional.pad(rows, (0, 0, 0, missing))
    images = rows.reshape(IMAGES, -1, 1, width).permute(0, 3, 1, 2)  # (IMAGES, width, pixels, 1), without a copy
    outputs = nn.functional.conv2d(images, weight[:, :, None, None], bias)  # (IMAGES, outputs, pixels, 1)
    return outputs.permute(0, 2, 3, 1).reshape(-1, len(weight))[:count]
