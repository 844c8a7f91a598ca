"""A search's matrix products on a CPU, whose number of rows changes with almost every step."""

import torch
from torch import Tensor, nn

ROW_STEP, FEW_ROWS_STEP = 32, 8
LEAST_FP32_PRODUCT = 4_000_000  # multiplications; with fewer, oneDNN's call costs more than it saves
WIDE_REGISTERS = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`nn.functional.linear`, with the rows rounded up, as oneDNN compiles and keeps a kernel for each shape.

    Torch gives it only bf16. For fp32 it takes MKL, which shuns AVX-512 on AMD's CPUs and so takes twice as long.
    """
    if torch.is_grad_enabled() or not (WIDE_REGISTERS and inputs.is_cpu):
        return nn.functional.linear(inputs, weight, bias)
    count, fp32 = inputs.shape[:-1].numel(), inputs.dtype == torch.float32
    if fp32 and (count < ROW_STEP or count * weight.numel() < LEAST_FP32_PRODUCT):
        return nn.functional.linear(inputs, weight, bias)
    rows = inputs.flatten(0, -2)
    if spare := -count % (ROW_STEP if count > ROW_STEP else FEW_ROWS_STEP):
        rows = nn.functional.pad(rows, (0, 0, 0, spare))
    if fp32:
        outputs = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    else:
        outputs = nn.functional.linear(rows, weight, bias)
    return outputs[:count].unflatten(0, inputs.shape[:-1])


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)
