"""Which minibatches each update of a run learns from, and when the run validates and ends.

The schedule of the learning rate is in learning_rate.py.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from nmt.data.preparation.batching import Batches, Ints, TokenPairs
from nmt.data.preparation.mixing import Mixture
from nmt.training.settings import TrainSettings


@dataclass(frozen=True)
class Update:
    """The data of one update of the weights."""

    pairs: TokenPairs  # all pairs of this epoch
    minibatches: list[Ints]  # the rows of `pairs` in each; there is one, unless gradients are accumulated


class Schedule:
    """Divides a run's epochs into updates, according to the regime: minibatch, online or batch."""

    def __init__(self, batches: Batches, settings: TrainSettings, process_count: int) -> None:
        self.batches = batches.singly() if settings.regime == "online" else batches
        if settings.regime == "batch":
            self.batches_per_step = len(batches)
        else:
            # With fewer GPUs than `processes`, each takes more minibatches, so that the update stays the same.
            self.batches_per_step = settings.accumulate * max(settings.processes, process_count)
        self.steps_per_epoch = math.ceil(len(self.batches) / self.batches_per_step)
        self.steps = self.steps_per_epoch * settings.epochs
        if settings.max_steps:
            self.steps = min(self.steps, settings.max_steps)
        self.steps_between_validations = max(1, round(settings.validate_every * self.steps_per_epoch))

    def updates(self, data: Mixture, seed: int, first_step: int) -> Iterator[Update]:
        """Yields the updates from `first_step` to the end. Each epoch has its own order, which follows from `seed`."""
        for step in range(first_step, self.steps):
            epoch, step_in_epoch = divmod(step, self.steps_per_epoch)
            if step == first_step or step_in_epoch == 0:
                pairs, order = data.in_epoch(epoch), self.batches.shuffled(seed, epoch)
            first = step_in_epoch * self.batches_per_step
            yield Update(pairs, [self.batches[index] for index in order[first : first + self.batches_per_step]])

    def validates_after(self, steps_done: int) -> bool:
        return steps_done % self.steps_between_validations == 0 or steps_done == self.steps

    def ends_an_epoch(self, steps_done: int) -> bool:
        """Tells whether an epoch has just ended. The end of the run counts, even if `max_steps` cuts an epoch short."""
        return steps_done % self.steps_per_epoch == 0 or steps_done == self.steps
