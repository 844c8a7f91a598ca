"""The training loss: negative log-likelihood, summed over the target tokens that are not padding."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from nmt.models.directions import Frame
from nmt.models.dropout import generator
from nmt.models.framing import in_frames
from nmt.models.interface import Network, shift_right
from nmt.training.noise import Batch, Noise, blank_out

ROWS_AT_ONCE = 512  # their logits fit a CPU's cache
ROW_STEP = 32  # rows come in multiples of this, as bf16 compiles and keeps a kernel for each shape
TOKEN_STEP = 128  # the same, for a sample of the vocabulary


class OutputLoss(torch.autograd.Function):
    """The output layer and label-smoothed cross-entropy in one, turning the softmax into the gradient in place."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, table: Tensor, bias: Tensor | None, gold: Tensor, smoothing: float) -> Tensor:
        """`hidden` (tokens, width), the fp32 `table` (vocab, width), `bias` (vocab,) and `gold` (tokens,) to the sum.

        A gold token of -1 marks a row of zeros that only rounds the shape off.
        """
        weight, offset = table.to(hidden.dtype), None if bias is None else bias.to(hidden.dtype)
        loss, to_hidden = table.new_zeros(()), torch.empty_like(hidden)
        to_table = torch.zeros_like(table) if ctx.needs_input_grad[1] else None
        to_bias = table.new_zeros(len(table)) if bias is not None and bias.requires_grad else None
        rows = ROWS_AT_ONCE if hidden.is_cpu else len(hidden)
        real = (gold >= 0)[:, None]
        for inputs, tokens, counted, out in zip(
            *(each.split(rows) for each in (hidden, gold.clamp(min=0)[:, None], real, to_hidden)), strict=True
        ):
            errors = nn.functional.linear(inputs, weight, offset)
            gold_logits = errors.gather(1, tokens).float()
            torch.softmax(errors, -1, out=errors)
            gold_probs = errors.gather(1, tokens).float()
            loss += ((smoothing * gold_logits - gold_probs.clamp(min=1e-37).log()) * counted).sum()
            errors.scatter_(1, tokens, (gold_probs - (1 - smoothing)).to(errors.dtype))
            torch.mm(errors, weight, out=out)
            if to_table is not None:
                to_table += errors.T @ inputs
            if to_bias is not None:
                to_bias += (errors * counted).sum(0, dtype=table.dtype)
        # Smoothing's share is the same for every token of the vocabulary, so it needs no pass over the logits.
        mean_row, hidden_sum, count = table.mean(0), hidden.sum(0, dtype=table.dtype), real.sum()
        ctx.gradients = (
            to_hidden.sub_(smoothing * mean_row.to(hidden.dtype)),
            None if to_table is None else to_table.sub_(smoothing / len(table) * hidden_sum),
            None if to_bias is None else to_bias.sub_(smoothing / len(table) * count),
        )
        return loss - smoothing * (hidden_sum @ mean_row + (0 if bias is None else count * bias.mean()))

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if gradient is None else gradient.mul_(scale) for gradient in ctx.gradients), None, None


class Objective(nn.Module):
    """From a batch to its summed loss. The network's weights stay in fp32, and it computes in `dtype`."""

    def __init__(self, network: Network, dtype: torch.dtype, frames: Sequence[Frame] = ()) -> None:
        """`frames` has one for each of the model's directions."""
        super().__init__()
        self.network, self.dtype, self.special, self.frames = network, dtype, network.special, frames or [Frame()]

    def hidden(self, source: Tensor, previous: Tensor, directions: Sequence[int]) -> Tensor:
        inputs = in_frames(self.network, [self.frames[place] for place in directions], source, previous)
        return self.network.forward_in(self.dtype, *map(self.send, inputs))[:, -previous.shape[1] :]

    def send(self, tensor: Tensor) -> Tensor:
        device = self.network.device
        return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


class Likelihood(Objective):
    def __init__(
        self,
        network: Network,
        dtype: torch.dtype,
        smoothing: float = 0.0,
        token_dropout: float = 0.0,
        noise: Sequence[Noise] = (),
        frames: Sequence[Frame] = (),
        sampled: float = 1.0,
    ) -> None:
        super().__init__(network, dtype, frames)
        self.smoothing, self.token_dropout, self.noise, self.sampled = smoothing, token_dropout, noise, sampled

    def forward(self, batch: Batch) -> Tensor:
        for change in self.noise:
            batch = change(batch)
        source, target = (blank_out(side, self.token_dropout, self.special) for side in (batch.source, batch.target))
        hidden, gold = self.hidden(source, shift_right(target, self.special), batch.directions), batch.target.flatten()
        real = (gold != self.special.pad).nonzero()[:, 0]
        spare = -len(real) % ROW_STEP
        hidden = nn.functional.pad(hidden.flatten(0, 1).index_select(0, self.send(real)), (0, 0, 0, spare))
        gold, (table, bias) = gold[real], self.network.output_layer()
        if self.sampled < 1:
            tokens, weights = sample_vocabulary(torch.cat([gold, batch.source.flatten()]), len(table), self.sampled)
            gold, tokens, offsets = torch.searchsorted(tokens, gold), self.send(tokens), self.send(weights.log())
            table, bias = table.index_select(0, tokens), offsets if bias is None else offsets + bias[tokens]
        gold = nn.functional.pad(gold, (0, spare), value=-1)
        return OutputLoss.apply(hidden, table, bias, self.send(gold), self.smoothing)


def sample_vocabulary(needed: Tensor, size: int, share: float) -> tuple[Tensor, Tensor]:
    """The `needed` tokens and at least `share` of the others, in order, and how many tokens each stands for.

    So weighted, a sum over the sample is an unbiased estimate of the sum over the vocabulary.
    """
    weights = torch.zeros(size).index_fill_(0, needed, 1)
    others = (weights == 0).nonzero()[:, 0]
    count = math.ceil(share * len(others))
    count += -(size - len(others) + count) % TOKEN_STEP
    drawn = others[torch.randperm(len(others), generator=generator())[:count]]
    weights[drawn] = len(others) / max(1, len(drawn))
    tokens = weights.nonzero()[:, 0]
    return tokens, weights[tokens]
