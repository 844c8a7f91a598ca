"""Sharing out the work of one update among processes, and within each process among threads.

Every worker computes the gradient of some of the update's pairs, and the gradients are then added up. The result is
that of a single worker, but for rounding and the noise that is drawn. With one process and one thread, `backpropagate`
comes down to a loop over the minibatches.
"""

import math
from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn

from nmt.base.files import stable_hash
from nmt.base.processes import Processes
from nmt.data.preparation.batching import Ints, TokenPairs
from nmt.models.dropout import generator
from nmt.models.threads import Threads
from nmt.training.noise import Batch
from nmt.training.objective import Objective

# Computes a batch's loss with the given objective, calls `backward`, and returns the loss.
LossAndBackward = Callable[[Objective, Batch], Tensor]


class Workers:
    """The processes and threads of a run. Each thread has its own copy of the objective, with its own gradients."""

    def __init__(self, objective: Objective, processes: Processes, threads: Threads) -> None:
        self.processes, self.threads = processes, threads
        self.objectives = [objective, *(_copy_sharing_weights(objective) for _ in range(threads.count - 1))]
        self.weights_by_thread = [list(copy.network.trainable().values()) for copy in self.objectives]

    def backpropagate(self, work: LossAndBackward, pairs: TokenPairs, minibatches: list[Ints], seed: int) -> Tensor:
        """Has `work` done on all minibatches, leaves the summed gradient in the network, and returns the loss."""
        parts = self._parts(minibatches)
        zero = torch.zeros((), device=self.objectives[0].network.device)

        def run_thread(thread: int) -> Tensor:
            loss = zero
            for rows in parts[thread :: self.threads.count]:
                # A part's noise depends on its pairs and the update, and not on what ran before. Another number of
                # workers may cut a minibatch into other parts, which then get other noise.
                self._seed_noise(stable_hash(seed, int(rows[0])))
                loss = loss + work(self.objectives[thread], Batch.of(pairs, rows)).detach()
            return loss

        loss = torch.stack(self.threads.map(run_thread, range(self.threads.count))).sum()
        gradients = [_collect_gradient(*copies) for copies in zip(*self.weights_by_thread, strict=True)]
        self.processes.add_up([loss, *gradients])
        return loss

    def _parts(self, minibatches: list[Ints]) -> list[Ints]:
        """Returns this process's minibatches, split into enough parts to give each thread one."""
        own = minibatches[self.processes.rank :: self.processes.size]
        ways = math.ceil(self.threads.count / max(1, len(own)))
        # Rows are sorted by length. Dealt out in turn, they give parts of like shape, and so equal work.
        return [rows[first::ways] for rows in own for first in range(min(ways, len(rows)))]

    def _seed_noise(self, seed: int) -> None:
        generator().manual_seed(seed)
        if self.threads.count == 1:  # a network that draws on torch's global generator always trains in one thread
            torch.manual_seed(seed)


def _collect_gradient(weight: nn.Parameter, *copies: nn.Parameter) -> Tensor:
    """Moves the gradients of the other threads' `copies` into `weight`, always in one order, and returns the sum."""
    if weight.grad is None:  # a process may be left without a minibatch
        weight.grad = torch.zeros_like(weight)
    for copy in copies:
        if copy.grad is not None:
            weight.grad += copy.grad
            copy.grad = None
    return weight.grad


def _copy_sharing_weights(objective: Objective) -> Objective:
    """Returns a copy whose weights lie in the same memory, but which has gradients of its own."""
    return deepcopy(objective, {id(weight): nn.Parameter(weight.data) for weight in objective.parameters()})
