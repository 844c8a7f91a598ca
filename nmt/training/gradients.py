"""The gradient of one update, with its batches shared out among processes and then among threads."""

import math
from copy import deepcopy

import torch
from torch import Tensor, nn

from nmt.base.files import stable_hash
from nmt.base.processes import Processes
from nmt.data.preparation.batching import Ints, TokenPairs
from nmt.models.dropout import generator
from nmt.models.threads import Threads
from nmt.training.likelihood import Objective
from nmt.training.noise import Batch


class Gradients:
    def __init__(self, objective: Objective, processes: Processes, threads: Threads) -> None:
        self.processes, self.threads = processes, threads
        self.objectives = [objective, *(_sharing_weights(objective) for _ in range(threads.count - 1))]
        self.weights = [list(each.network.trainable().values()) for each in self.objectives]

    def add_up(self, pairs: TokenPairs, batches: list[Ints], seed: int) -> tuple[Tensor, int]:
        """Leave in the network the gradient of the loss per target token. Returns the summed loss and the tokens."""
        tokens = sum(int(pairs.target.lengths[rows].sum()) for rows in batches)
        mine, count = batches[self.processes.rank :: self.processes.size], self.threads.count
        # Dealt out in turn, a sorted batch's parts are alike in shape: as much work each, and fewer kernels in bf16.
        ways = math.ceil(count / max(1, len(mine)))
        parts = [rows[first::ways] for rows in mine for first in range(min(ways, len(rows)))]
        zero = torch.zeros((), device=self.objectives[0].network.device)

        def work(thread: int) -> Tensor:
            total = zero
            for rows in parts[thread::count]:
                # Noise depends on the pairs and the update, not on who got them or what ran before.
                generator().manual_seed(noise := stable_hash(seed, int(rows[0])))
                if count == 1:  # the only way that a network which draws on torch's generator trains
                    torch.manual_seed(noise)
                loss = self.objectives[thread](Batch.of(pairs, rows))
                (loss / tokens).backward()
                total = total + loss.detach()
            return total

        loss = torch.stack(self.threads.map(work, range(count))).sum()
        gradients = [_gather(*copies) for copies in zip(*self.weights, strict=True)]
        self.processes.add_up([loss, *gradients])
        return loss, tokens


def _gather(weight: nn.Parameter, *copies: nn.Parameter) -> Tensor:
    """Always in the same order, so that the sum is always the same."""
    if weight.grad is None:  # a process may be left without a batch
        weight.grad = torch.zeros_like(weight)
    for copy in copies:
        if copy.grad is not None:
            weight.grad += copy.grad
            copy.grad = None
    return weight.grad


def _sharing_weights(objective: Objective) -> Objective:
    """A copy with the same weights, in the same memory, and gradients of its own."""
    return deepcopy(objective, {id(weight): nn.Parameter(weight.data) for weight in objective.parameters()})
