"""Sharing out the work of one update among processes, and within each process among threads.

An update comes in *parts*: see schedule.py. Every worker computes the gradients of some parts, and those are added
up. The parts, their noise and the order of the sum follow from the data alone, so any number of threads gives the very
same weights. With one thread, `backpropagate` comes down to a loop over the parts.
"""

from collections.abc import Callable
from copy import deepcopy

import torch
from more_itertools import chunked
from torch import Tensor, nn

from nmt.base.files import stable_hash
from nmt.base.processes import Processes
from nmt.data.preparation.batching import Ints
from nmt.models.dropout import generator
from nmt.models.threads import Threads
from nmt.training.noise import Batch
from nmt.training.objective import Objective
from nmt.training.schedule import Update

# Computes a batch's loss with the given objective, calls `backward`, and returns the loss.
LossAndBackward = Callable[[Objective, Batch], Tensor]


class Workers:
    """The processes and threads of a run. Each thread has its own copy of the objective, with its own gradients."""

    def __init__(self, objective: Objective, processes: Processes, threads: Threads) -> None:
        self.processes, self.threads = processes, threads
        self.objectives = [objective, *(_copy_sharing_weights(objective) for _ in range(threads.count - 1))]
        self.weights_by_thread = [list(copy.network.trainable().values()) for copy in self.objectives]

    def backpropagate(self, work: LossAndBackward, update: Update, seed: int) -> Tensor:
        """Has `work` done on all parts, leaves the summed gradient in the network, and returns the loss."""

        def run_part(assignment: tuple[Objective, Ints]) -> Tensor:
            objective, rows = assignment
            self._seed_noise(stable_hash(seed, int(rows[0])))  # so the noise does not depend on what ran before
            return work(objective, Batch.of(update.pairs, rows, update.is_early)).detach()

        loss = torch.zeros((), device=self.objectives[0].network.device)
        own_parts = update.parts[self.processes.rank :: self.processes.size]
        # In each round, every thread takes one part. Both sums then grow part by part, as they would in one thread.
        for parts in chunked(own_parts, self.threads.count):
            loss = sum(self.threads.map(run_part, list(zip(self.objectives, parts, strict=False))), loss)
            for copies in zip(*self.weights_by_thread, strict=True):
                _collect_gradient(*copies)
        gradients = [_gradient_or_zero(weight) for weight in self.weights_by_thread[0]]
        self.processes.add_up([loss, *gradients])
        return loss

    def _seed_noise(self, seed: int) -> None:
        generator().manual_seed(seed)
        if self.threads.count == 1:  # a network that draws on torch's global generator always trains in one thread
            torch.manual_seed(seed)


def _collect_gradient(weight: nn.Parameter, *copies: nn.Parameter) -> None:
    """Moves the gradients of the other threads' `copies` into that of `weight`, in the threads' order."""
    for copy in copies:
        if copy.grad is not None:
            _gradient_or_zero(weight).add_(copy.grad)
            copy.grad = None


def _gradient_or_zero(weight: nn.Parameter) -> Tensor:
    """Returns the gradient of `weight`. It is zero if no part used the weight, or if this process had no part."""
    if weight.grad is None:
        weight.grad = torch.zeros_like(weight)
    return weight.grad


def _copy_sharing_weights(objective: Objective) -> Objective:
    """Returns a copy whose weights lie in the same memory, but which has gradients of its own."""
    return deepcopy(objective, {id(weight): nn.Parameter(weight.data) for weight in objective.parameters()})
