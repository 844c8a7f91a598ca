"""Mixes several training sets, so that an epoch sees each as often as its weight says.

With a weight of 2, each epoch sees every pair of the set twice. With a weight of 0.5, each epoch sees half of the set,
and the next epoch the other half.

A set is sorted by length, and an epoch has `weight × size` *slots* that are spread evenly over it. For six pairs and a
weight of 0.5, the three slots hold the pairs 0, 2 and 4 in one epoch, and 1, 3 and 5 in the next. A slot thus always
holds pairs of about the same length, so the batches are planned once, over the slots, and suit every epoch.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from nmt.data.preparation.batching import Batches, BatchSettings, Ints, TokenPairs, plan_batches

LAST_OFFSET = 1 - 1e-6  # at this offset, each slot holds the last, and so the longest, of its pairs


@dataclass(frozen=True)
class Mixture:
    """Several training sets and their weights. With no `weights`, an epoch sees each pair once."""

    pairs: TokenPairs  # the sets, one after the other
    sizes: Sequence[int] = field(default_factory=list)  # the number of pairs in each set
    weights: Sequence[float] = field(default_factory=list)

    def in_epoch(self, epoch: int) -> TokenPairs:
        """Returns the pairs that fill the slots in this epoch. The batches from `plan` index into them."""
        return self._slots([epoch * weight % 1 for weight in self.weights])

    def plan(self, settings: BatchSettings, seed: int, limit: int | None = None) -> Batches:
        """Groups the slots into minibatches, with room for the longest pair that each slot may hold."""
        return plan_batches(self._slots([LAST_OFFSET] * len(self.weights)), settings, seed, limit)

    def _slots(self, offsets: list[float]) -> TokenPairs:
        """Returns the pair in each slot. A set's offset, from 0 to 1, moves each slot towards the next one."""
        if all(weight == 1 for weight in self.weights):
            return self.pairs
        rows = []
        for by_length, weight, offset in zip(self._by_length, self.weights, offsets, strict=True):
            slots = np.arange(np.ceil(weight * len(by_length)))
            ranks = ((slots + offset) / weight).astype(int)  # of each slot's pair, among those of the set
            rows.append(by_length.take(ranks, mode="clip"))
        return self.pairs.take(np.concatenate(rows))

    @cached_property
    def _by_length(self) -> list[Ints]:
        """For each set, the indices of its pairs from the shortest to the longest."""
        longer = np.maximum(self.pairs.source.lengths, self.pairs.target.lengths)
        bounds = pairwise(np.cumsum([0, *self.sizes]))
        return [start + np.argsort(longer[start:end], kind="stable") for start, end in bounds]
