"""A faster way to compute `label_smoothed_loss` of likelihood.py. Read that first; nothing here changes the result.

The logits (tokens, vocab) are training's largest tensor, and automatic differentiation would make several more of that
size. But the gradient is known in closed form. With smoothing ε and V tokens in the vocabulary:

    loss         = -log softmax(logits)[gold] + ε · (logits[gold] - mean(logits))
    ∂loss/∂logits = softmax(logits) - (1 - ε) · one_hot(gold) - ε / V

So a block of logits is turned into its softmax and then into its gradient in place, and is passed back through the
output layer at once. The terms mean(logits) and ε / V are linear, and need no pass over the logits at all.
"""

from typing import Any

import torch
from torch import Tensor, nn

ROWS_PER_BLOCK = 512  # so that a block's logits fit a CPU's cache
ROW_STEP = 32  # the rows are filled up to a multiple of this, as a CPU compiles a bf16 kernel for each new shape
FILLER = -1  # the gold token of such a row, whose `hidden` is all zeros


def fused_label_smoothed_loss(
    hidden: Tensor, weight: Tensor, bias: Tensor | None, gold: Tensor, smoothing: float
) -> Tensor:
    """Returns what `label_smoothed_loss` does. It computes in the dtype of `hidden`; `weight` and `bias` are fp32."""
    missing_rows = -len(gold) % ROW_STEP
    hidden = nn.functional.pad(hidden, (0, 0, 0, missing_rows))
    gold = nn.functional.pad(gold, (0, missing_rows), value=FILLER)
    return _FusedLoss.apply(hidden, weight, bias, gold, smoothing)


class _FusedLoss(torch.autograd.Function):
    """Computes the gradients already in the forward pass, so that no logits have to be kept."""

    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor | None, gold: Tensor, smoothing: float
    ) -> Tensor:
        cast_weight = weight.to(hidden.dtype)
        cast_bias = None if bias is None else bias.to(hidden.dtype)
        is_real = (gold != FILLER)[:, None]  # (tokens, 1)
        gold = gold.clamp(min=0)[:, None]  # (tokens, 1)

        loss = weight.new_zeros(())
        hidden_gradient = torch.empty_like(hidden)
        weight_gradient = torch.zeros_like(weight) if ctx.needs_input_grad[1] else None
        bias_gradient = weight.new_zeros(len(weight)) if ctx.needs_input_grad[2] else None
        block_size = ROWS_PER_BLOCK if hidden.is_cpu else len(hidden)
        for first in range(0, len(hidden), block_size):
            rows = slice(first, first + block_size)
            logits = nn.functional.linear(hidden[rows], cast_weight, cast_bias)  # (rows, vocab)
            gold_logits = logits.gather(1, gold[rows]).float()
            probs = torch.softmax(logits, -1, out=logits)
            gold_probs = probs.gather(1, gold[rows]).float()
            loss += ((smoothing * gold_logits - gold_probs.clamp(min=1e-37).log()) * is_real[rows]).sum()

            logit_gradient = probs.scatter_(1, gold[rows], (gold_probs - (1 - smoothing)).to(probs.dtype))
            torch.mm(logit_gradient, cast_weight, out=hidden_gradient[rows])
            if weight_gradient is not None:
                weight_gradient += logit_gradient.T @ hidden[rows]
            if bias_gradient is not None:
                bias_gradient += (logit_gradient * is_real[rows]).sum(0, dtype=weight.dtype)

        # The term -ε · mean(logits), summed over the tokens, and its gradients.
        mean_weight, hidden_sum, token_count = weight.mean(0), hidden.sum(0, dtype=weight.dtype), is_real.sum()
        mean_logit_sum = hidden_sum @ mean_weight + (0 if bias is None else token_count * bias.mean())
        hidden_gradient -= smoothing * mean_weight.to(hidden.dtype)
        if weight_gradient is not None:
            weight_gradient -= smoothing / len(weight) * hidden_sum
        if bias_gradient is not None:
            bias_gradient -= smoothing / len(weight) * token_count
        ctx.gradients = hidden_gradient, weight_gradient, bias_gradient
        return loss - smoothing * mean_logit_sum

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        scaled = [None if gradient is None else gradient.mul_(scale) for gradient in ctx.gradients]
        return *scaled, None, None  # `gold` and `smoothing` have none
