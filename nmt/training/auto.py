"""The rule behind `auto` in `train`: settings that follow from the amount of training text. It needs no torch.

A small model needs to read about the same amount of text whatever the corpus. So a run reads 3 million tokens, in no
fewer than 4 epochs and no more than 60, and a small corpus is read many times. The more often it is read, the sooner a
model learns it by heart, so regularisation grows with the epochs. docs/settings.md prints this rule.

For example, 10,000 pairs of 15 tokens make 150,000 tokens, and so get 3,000,000 / 150,000 = 20 epochs. On a logarithmic
scale, 20 lies halfway from 8 to 48 epochs, so dropout lies halfway from 0 to 0.2, at 0.1. A corpus of a million tokens
gets the least, 4 epochs, and no dropout.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

from nmt.training.settings import TrainSettings


@dataclass(frozen=True)
class Budget:
    """How many tokens a run reads, unless that would take too few epochs or too many."""

    tokens: int
    fewest_epochs: int
    most_epochs: int

    def epochs(self, tokens_per_epoch: float, effort: float) -> int:
        usual = min(max(self.tokens / tokens_per_epoch, self.fewest_epochs), self.most_epochs)
        return max(1, round(usual * effort))


LEARNING = Budget(tokens=3_000_000, fewest_epochs=4, most_epochs=60)
FINE_TUNING = Budget(tokens=300_000, fewest_epochs=1, most_epochs=10)  # for weights that know the languages already

# Each key's value at up to 8 epochs and at 48 or more. Between those, it grows with the logarithm of the epochs.
REGULARISATION = {
    "dropout": (0.0, 0.2),
    "token_dropout": (0.05, 0.08),
    "subword_dropout": (0.0, 0.2),
    "label_smoothing": (0.1, 0.2),
    "weight_decay": (0.15, 0.35),
}
FEW_EPOCHS, MANY_EPOCHS = 8, 48
VALIDATIONS = 6  # in a run of more epochs than this

RATES = {"muon": 0.016, "adam": 0.002, "sgd": 1.0}  # from random weights
GENTLE_RATES = {"muon": 0.001, "adam": 0.001, "sgd": 0.1}  # from one of our own trained models
LARGE_WEIGHTS = 0.4  # the standard deviation above which a Hub model's weights are as large as T5's

KEYS = ("epochs", "learning_rate", "validate_every", *REGULARISATION)  # those that may be `auto`


@dataclass(frozen=True)
class Workload:
    """What the rule knows of a run."""

    tokens_per_epoch: float  # counting the longer side of each pair
    batches_per_epoch: int
    fine_tuning: bool
    learning_rate: float  # that suits its optimiser and the weights that it starts from


def choose(keys: Collection[str], given: TrainSettings, workload: Workload) -> dict[str, float]:
    """Returns a value for each of `keys`. Any other setting is as `given`, and the choice takes it into account."""
    budget = FINE_TUNING if workload.fine_tuning else LEARNING
    epochs = budget.epochs(workload.tokens_per_epoch, given.effort) if "epochs" in keys else given.epochs
    passes: float = epochs
    if given.max_steps and given.regime == "minibatch":
        passes = min(epochs, given.max_steps * given.accumulate * given.processes / workload.batches_per_epoch)
    strength = min(max(math.log(passes / FEW_EPOCHS, MANY_EPOCHS / FEW_EPOCHS), 0), 1)
    values = {
        "epochs": epochs,
        "learning_rate": workload.learning_rate,
        "validate_every": min(float(math.ceil(passes / VALIDATIONS)), passes / 2),  # a curve needs two points
        **{key: round(weak + strength * (strong - weak), 2) for key, (weak, strong) in REGULARISATION.items()},
    }
    if given.optimizer == "sgd":
        values["weight_decay"] = 0.0  # decay is multiplied by the rate, and at SGD's it would wipe the weights out
    return {key: value for key, value in values.items() if key in keys}


def rate_for_hub_model(weight_size: float, lora: bool) -> float:
    """Adam's rate for a Hub model whose matrices have entries of about `weight_size`.

    Adam moves each weight by about the rate, whatever its size. T5's weights are ten times as large as most models',
    so at their rate it would hardly change.
    """
    if weight_size > LARGE_WEIGHTS:
        return 3e-3 if lora else 1e-3
    return 1e-3 if lora else 1e-4
