"""Sharing out the work of one update among processes, and within each process among threads.

The update's minibatches are cut into *parts*. Every worker computes the gradients of some parts, and those are added
up. The parts, their noise and the order of the sum follow from the data alone, so any number of threads gives the very
same weights. With one thread, `backpropagate` comes down to a loop over the parts.
"""

import math
from collections.abc import Callable
from copy import deepcopy

import torch
from more_itertools import chunked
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

# Each part costs some time of its own, so an update is cut in more than two only if every part keeps this many tokens.
LEAST_PART_TOKENS = 1000
MOST_PARTS = 8  # these two decide the order of the sums and the noise, so a change to them changes the weights


class Workers:
    """The processes and threads of a run. Each thread has its own copy of the objective, with its own gradients."""

    def __init__(self, objective: Objective, processes: Processes, threads: Threads, cuts_batches: bool) -> None:
        self.processes, self.threads, self.cuts_batches = processes, threads, cuts_batches
        self.objectives = [objective, *(_copy_sharing_weights(objective) for _ in range(threads.count - 1))]
        self.weights_by_thread = [list(copy.network.trainable().values()) for copy in self.objectives]

    def backpropagate(self, work: LossAndBackward, pairs: TokenPairs, minibatches: list[Ints], seed: int) -> Tensor:
        """Has `work` done on all minibatches, leaves the summed gradient in the network, and returns the loss."""

        def run_part(assignment: tuple[Objective, Ints]) -> Tensor:
            objective, rows = assignment
            self._seed_noise(stable_hash(seed, int(rows[0])))  # so the noise does not depend on what ran before
            return work(objective, Batch.of(pairs, rows)).detach()

        loss = torch.zeros((), device=self.objectives[0].network.device)
        # In each round, every thread takes one part. Both sums then grow part by part, as they would in one thread.
        for parts in chunked(self._parts(pairs, minibatches), self.threads.count):
            loss = sum(self.threads.map(run_part, list(zip(self.objectives, parts, strict=False))), loss)
            for copies in zip(*self.weights_by_thread, strict=True):
                _collect_gradient(*copies)
        gradients = [_gradient_or_zero(weight) for weight in self.weights_by_thread[0]]
        self.processes.add_up([loss, *gradients])
        return loss

    def _parts(self, pairs: TokenPairs, minibatches: list[Ints]) -> list[Ints]:
        """Returns this process's minibatches, cut into parts that threads can share."""
        own = minibatches[self.processes.rank :: self.processes.size]
        if not (own and self.cuts_batches):
            return own
        # All minibatches count, so that the parts, and with them the noise, do not depend on the number of processes.
        tokens = sum(pairs.take(rows).count_tokens() for rows in minibatches)
        ways = math.ceil(count_parts(tokens) / len(minibatches))
        # Rows are sorted by length. Dealt out in turn, they give parts of like shape, and so equal work.
        return [rows[first::ways] for rows in own for first in range(min(ways, len(rows)))]

    def _seed_noise(self, seed: int) -> None:
        generator().manual_seed(seed)
        if self.threads.count == 1:  # a network that draws on torch's global generator always trains in one thread
            torch.manual_seed(seed)


def count_parts(tokens: int) -> int:
    """Returns the number of parts for an update of this many tokens: 2, 4 or 8, which cores can share evenly."""
    parts = 2
    while parts < MOST_PARTS and tokens >= 2 * parts * LEAST_PART_TOKENS:
        parts *= 2
    return parts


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
