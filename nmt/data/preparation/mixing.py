"""Several training sets as one, each seen a given number of times in an epoch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from nmt.data.preparation.batching import Batches, BatchSettings, Ints, TokenPairs, plan_batches

ALMOST_ONE = 1 - 1e-6


@dataclass(frozen=True)
class Mixture:
    """`pairs` holds the sets one after the other. With no `weights`, each pair is seen once.

    An epoch has `weight × size` slots for each set, spread evenly over its pairs in order of length. From one epoch
    to the next the slots move on to their neighbours. So all pairs get their turn, and one plan of batches fits all.
    """

    pairs: TokenPairs
    sizes: Sequence[int] = field(default_factory=list)
    weights: Sequence[float] = field(default_factory=list)

    def in_epoch(self, epoch: int) -> TokenPairs:
        return self._slots([epoch * weight % 1 for weight in self.weights])

    def plan(self, settings: BatchSettings, seed: int, limit: int | None = None) -> Batches:
        """For the longest pair that each slot may hold."""
        return plan_batches(self._slots([ALMOST_ONE] * len(self.weights)), settings, seed, limit)

    def _slots(self, offsets: list[float]) -> TokenPairs:
        if all(weight == 1 for weight in self.weights):
            return self.pairs
        rows = [
            order.take(((np.arange(np.ceil(weight * len(order))) + offset) / weight).astype(int), mode="clip")
            for order, weight, offset in zip(self._by_length, self.weights, offsets, strict=True)
        ]
        return self.pairs.take(np.concatenate(rows))

    @cached_property
    def _by_length(self) -> list[Ints]:
        longer = np.maximum(self.pairs.source.lengths, self.pairs.target.lengths)
        bounds = pairwise(np.cumsum([0, *self.sizes]))
        return [start + np.argsort(longer[start:end], kind="stable") for start, end in bounds]
