"""Which pairs each update of a run learns from, and when the run validates and ends.

On a CPU, each minibatch is cut into *parts*, which the cores share. It is the parts that are shuffled, and not whole
minibatches. A sorted minibatch holds sentences of one length, so an update from it alone would pull the model towards
that kind of text, such as labels of two words. Parts from different minibatches mix the lengths, and add no padding.

The schedule of the learning rate is in learning_rate.py.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nmt.data.preparation.batching import Batches, Ints, TokenPairs
from nmt.data.preparation.mixing import Mixture
from nmt.training.settings import TrainSettings

# Each part costs some time of its own, so an update is cut in more than two only if every part keeps this many tokens.
LEAST_PART_TOKENS = 1000
MOST_PARTS = 8
EARLY_SHARE, MOST_EARLY_STEPS = 0.25, 400  # the limit is for long runs, and those that `patience` ends


@dataclass(frozen=True)
class Update:
    """The data of one update of the weights."""

    pairs: TokenPairs  # all pairs of this epoch
    parts: list[Ints]  # the rows of `pairs` in each; their gradients are added up
    is_early: bool = False  # whether it is one of the run's first updates


class Schedule:
    """Divides a run's epochs into updates, according to the regime: minibatch, online or batch."""

    def __init__(
        self, data: Mixture, batches: Batches, settings: TrainSettings, process_count: int, in_parts: bool
    ) -> None:
        self.data, self.batches = data, batches.singly() if settings.regime == "online" else batches
        if settings.regime == "batch":
            batches_per_step = len(batches)
        else:
            # With fewer GPUs than `processes`, each takes more minibatches, so that the update stays the same.
            batches_per_step = settings.accumulate * max(settings.processes, process_count)
        self.steps_per_epoch = math.ceil(len(self.batches) / batches_per_step)
        self.steps = self.steps_per_epoch * settings.epochs
        if settings.max_steps:
            self.steps = min(self.steps, settings.max_steps)
        self.steps_between_validations = max(1, round(settings.validate_every * self.steps_per_epoch))

        self.parts = self.batches
        if in_parts:
            parts_per_step = count_parts(self.batches.count_tokens(data.in_epoch(0)) / self.steps_per_epoch)
            self.parts = self.batches.cut(math.ceil(parts_per_step / batches_per_step))

    def updates(self, seed: int, first_step: int) -> Iterator[Update]:
        """Yields the updates from `first_step` to the end. Each epoch has its own order, which follows from `seed`."""
        for step in range(first_step, self.steps):
            epoch, step_in_epoch = divmod(step, self.steps_per_epoch)
            if step == first_step or step_in_epoch == 0:
                pairs = self.data.in_epoch(epoch)
                parts_by_step = np.array_split(self.parts.shuffled(seed, epoch), self.steps_per_epoch)
            parts = [self.parts[index] for index in parts_by_step[step_in_epoch]]
            yield Update(pairs, parts, is_early=step < min(EARLY_SHARE * self.steps, MOST_EARLY_STEPS))

    def validates_after(self, steps_done: int) -> bool:
        return steps_done % self.steps_between_validations == 0 or steps_done == self.steps

    def ends_an_epoch(self, steps_done: int) -> bool:
        """Tells whether an epoch has just ended. The end of the run counts, even if `max_steps` cuts an epoch short."""
        return steps_done % self.steps_per_epoch == 0 or steps_done == self.steps


def count_parts(tokens: float) -> int:
    """Returns the number of parts for an update of this many tokens: 2, 4 or 8, which cores can share evenly."""
    parts = 2
    while parts < MOST_PARTS and tokens >= 2 * parts * LEAST_PART_TOKENS:
        parts *= 2
    return parts
