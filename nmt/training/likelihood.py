"""The training loss: negative log-likelihood, summed over the target tokens that are not padding."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from nmt.models.interface import Network, shift_right
from nmt.preparation.batching import Ints, TokenPairs
from nmt.preparation.vocab import EOS, PAD, UNK

ROWS_AT_ONCE = 512  # their logits fit a CPU's cache


@dataclass(frozen=True)
class Batch:
    """Kept on the CPU, where looking at it does not wait for a GPU."""

    source: Tensor  # (batch, src_len)
    target: Tensor  # (batch, tgt_len)

    @classmethod
    def of(cls, pairs: TokenPairs, rows: Ints) -> "Batch":
        return cls(torch.from_numpy(pairs.source.padded(rows)), torch.from_numpy(pairs.target.padded(rows)))


class OutputLoss(torch.autograd.Function):
    """The output layer and label-smoothed cross-entropy in one, turning the softmax into the gradient in place."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, table: Tensor, gold: Tensor, smoothing: float) -> Tensor:
        """`hidden` (tokens, width), the fp32 `table` (vocab, width) and `gold` (tokens,) to the summed loss."""
        weight = table.to(hidden.dtype)
        loss, to_hidden, to_table = table.new_zeros(()), torch.empty_like(hidden), torch.zeros_like(table)
        rows = ROWS_AT_ONCE if hidden.is_cpu else len(hidden)
        for inputs, tokens, out in zip(
            hidden.split(rows), gold[:, None].split(rows), to_hidden.split(rows), strict=True
        ):
            errors = inputs @ weight.T
            gold_logits = errors.gather(1, tokens)
            torch.softmax(errors, -1, out=errors)
            gold_probs = errors.gather(1, tokens).float()
            loss += smoothing * gold_logits.sum(dtype=table.dtype) - gold_probs.clamp(min=1e-37).log().sum()
            errors.scatter_(1, tokens, (gold_probs - (1 - smoothing)).to(errors.dtype))
            torch.mm(errors, weight, out=out)
            to_table += errors.T @ inputs
        # Smoothing's share is the same for every token of the vocabulary, so it needs no pass over the logits.
        mean_row, hidden_sum = table.mean(0), hidden.sum(0, dtype=table.dtype)
        ctx.save_for_backward(
            to_hidden.sub_(smoothing * mean_row.to(hidden.dtype)), to_table.sub_(smoothing / len(table) * hidden_sum)
        )
        return loss - smoothing * hidden_sum @ mean_row

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, Tensor, None, None]:
        to_hidden, to_table = ctx.saved_tensors
        return to_hidden * scale, to_table * scale, None, None


class Objective(nn.Module):
    """From a batch to its summed loss. The network's weights stay in fp32, and it computes in `dtype`."""

    def __init__(self, network: Network, dtype: torch.dtype) -> None:
        super().__init__()
        self.network, self.dtype = network, dtype

    def hidden(self, source: Tensor, previous: Tensor) -> Tensor:
        """The network's forward pass. The casts are in the graph, so gradients arrive and accumulate in fp32."""
        cast = {name: weight.to(self.dtype) for name, weight in self.network.named_parameters() if name != "embedding"}
        return torch.func.functional_call(
            self.network, cast, (self.send(source), self.send(previous)), tie_weights=False
        )

    def send(self, tensor: Tensor) -> Tensor:
        device = self.network.embedding.device
        return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


class Likelihood(Objective):
    def __init__(
        self, network: Network, dtype: torch.dtype, smoothing: float = 0.0, token_dropout: float = 0.0
    ) -> None:
        super().__init__(network, dtype)
        self.smoothing, self.token_dropout = smoothing, token_dropout

    def forward(self, batch: Batch) -> Tensor:
        hidden = self.hidden(self._blank_out(batch.source), self._blank_out(shift_right(batch.target)))
        gold = batch.target.flatten()
        real = (gold != PAD).nonzero()[:, 0]
        hidden = hidden.flatten(0, 1).index_select(0, self.send(real))
        return OutputLoss.apply(hidden, self.network.embedding, self.send(gold[real]), self.smoothing)

    def _blank_out(self, tokens: Tensor) -> Tensor:
        """Token dropout: the network must manage without some of its inputs."""
        if not self.token_dropout:
            return tokens
        return tokens.masked_fill((torch.rand(tokens.shape) < self.token_dropout) & (tokens > EOS), UNK)
