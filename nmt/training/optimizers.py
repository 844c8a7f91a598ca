"""Muon, Adam and SGD behind one object, with the learning-rate schedule."""

from collections import defaultdict
from typing import Any

import torch
from more_itertools import distribute
from torch import Tensor, nn

from nmt.models.interface import Network
from nmt.models.threads import Threads
from nmt.training.settings import TrainSettings

MOMENTUM = 0.95
# Three steps, the first bold and the last gentle, do the work of four with the usual fixed coefficients.
NEWTON_SCHULZ = [(6.9, -18.0, 12.6), (3.3, -2.6, 0.56), (2.3, -1.7, 0.42)]


def rate_factor(step: int, total: int) -> float:
    """The share of the peak rate for update `step` (from 0): a short warm-up, then a straight line to zero."""
    warmup = max(1, min(150, round(0.08 * total)))
    return min((step + 1) / warmup, (total - step) / max(1, total - warmup + 1))


def orthogonalize(matrices: Tensor) -> Tensor:
    """Move the singular values of each of (count, rows, columns) towards 1, by Newton-Schulz steps; rows ≤ columns."""
    matrices = matrices / torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for a, b, c in NEWTON_SCHULZ:
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        matrices = polynomial @ matrices
    return matrices


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised. Unlike `torch.optim.Muon`, it handles all matrices of one shape
    in one call and computes in the given `dtype`, so a CPU without bf16 instructions stays fast.
    """

    def __init__(self, matrices: list[nn.Parameter], lr: float, weight_decay: float, dtype: torch.dtype) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in by_shape.values()], {"lr": lr, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = group["params"]
            rows, columns = matrices[0].shape
            updates = matrices[0].new_empty((len(matrices), rows, columns), dtype=self.dtype)
            for matrix, update in zip(matrices, updates, strict=True):
                if not (state := self.state[matrix]):
                    state["momentum"] = torch.zeros_like(matrix)
                update.copy_(matrix.grad.lerp_(state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM))
            updates = orthogonalize(updates.mT).mT if rows > columns else orthogonalize(updates)
            # This scale gives an update the size of Adam's, so that one learning rate serves both.
            scale = 0.2 * max(rows, columns) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).add_(update, alpha=-group["lr"] * scale)


class Optimizer:
    """Each thread moves its own share of the weights."""

    def __init__(self, network: Network, settings: TrainSettings, dtype: torch.dtype, threads: Threads) -> None:
        self.settings, self.threads, self.weights = settings, threads, list(network.trainable().values())
        rate, decay = settings.learning_rate, settings.weight_decay
        # Muon is for the hidden matrices: not for tables with a row for each token or position.
        tables = {network.output_layer()[0], *(each.weight for each in network.modules() if type(each) is nn.Embedding)}
        matrices = [
            each for each in self.weights if settings.optimizer == "muon" and each.ndim == 2 and each not in tables
        ]
        rest = [each for each in self.weights if not any(each is matrix for matrix in matrices)]
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in rest if weight.ndim > 1], "weight_decay": decay},
            {"params": [weight for weight in rest if weight.ndim <= 1], "weight_decay": 0.0},
        ]
        shares = map(list, distribute(threads.count, sorted(matrices, key=lambda matrix: matrix.shape)))
        self.parts: list[torch.optim.Optimizer] = [
            *(Muon(share, rate, decay, dtype) for share in shares if share),
            torch.optim.SGD(groups, rate)
            if settings.optimizer == "sgd"
            else torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True),
        ]

    def step(self, step: int, total: int) -> None:
        """Clip the accumulated gradient, move the weights, and clear the gradient."""

        def move(part: torch.optim.Optimizer) -> None:
            for group in part.param_groups:
                group["lr"] = self.settings.learning_rate * rate_factor(step, total)
            part.step()
            part.zero_grad()

        nn.utils.clip_grad_norm_(self.weights, self.settings.clip, foreach=True)
        self.threads.map(move, self.parts)

    def state_dict(self) -> list[dict[str, Tensor]]:
        """By weight and not by part, so that a save fits any number of threads."""
        states = {weight: state for part in self.parts for weight, state in part.state.items()}
        return [states.get(weight, {}) for weight in self.weights]

    def load_state_dict(self, states: list[dict[str, Tensor]]) -> None:
        owners = {weight: part for part in self.parts for group in part.param_groups for weight in group["params"]}
        for weight, state in zip(self.weights, states, strict=True):
            owners[weight].state[weight] = {key: value.to(weight.device) for key, value in state.items()}
