"""A linear layer that is faster in a search on a CPU. It computes what `nn.Linear` does, so you may skip this file.

For fp32 matrix products torch calls the library MKL, which does not use AVX-512 on AMD's CPUs. The library oneDNN does,
and takes less than half the time. This calls it by the operator that `torch.compile` writes into its code for a CPU.
"""

import torch
from torch import Tensor, nn

HAS_AVX512 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
FEWEST_MULTIPLICATIONS = 2_000_000  # for a smaller product, calling oneDNN costs more than it saves


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Returns `inputs @ weight.T + bias`, as `nn.functional.linear` does."""
    if not _suits_onednn(inputs, weight):
        return nn.functional.linear(inputs, weight, bias)
    rows = inputs.reshape(-1, inputs.shape[-1])  # (rows, width)
    count = len(rows)
    if missing := _rounded_up(count) - count:
        rows = nn.functional.pad(rows, (0, 0, 0, missing))
    outputs = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")  # "none" is the activation
    return outputs[:count].view(*inputs.shape[:-1], -1)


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


def _rounded_up(rows: int) -> int:
    """Rounds a number of rows up by at most an eighth, so that few shapes occur. oneDNN compiles a kernel for each."""
    step = 2 ** max(rows.bit_length() - 4, 0)
    return rows + -rows % step
