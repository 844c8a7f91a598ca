"""The space that is searched when `tune` in params.yaml gives none: a few steps to each side of the present settings.

Those include what `auto` chose for the corpus, so the space fits a small corpus and a large one. With a learning rate
of 0.016, for example, it has the rates 0.008, 0.011, 0.016, 0.022 and 0.032. docs/tuning.md lists all the steps.

A longer run of a larger model nearly always scores a little more, which nobody needs a search to learn. So a trial may
cost at most about twice what the present settings do.
"""

import math
from collections.abc import Iterable
from typing import Any

from nmt.base import layout
from nmt.data.preparation.vocab import RESERVED, Vocabulary
from nmt.data.preparation.vocab_learning import learn_from_experiment
from nmt.pipeline.runs.trained_plan import TrainedPlan
from nmt.pipeline.tuning.settings import Values

MOST_COST = 2.0  # times that of the present settings
# A run's time grows roughly with these powers of its settings. This is an estimate, and no measurement, so that a busy
# machine tries the same settings as a quiet one.
COST_EXPONENTS = {"epochs": 1.0, "width": 1.3, "layers": 0.5, "batch.tokens": -0.3}
WIDTH_MULTIPLE = 16  # which suits four or eight heads
HIGHEST_SHARE = 0.6


def default_space(plan: TrainedPlan, start: Values) -> dict[str, list[Any]]:
    """Returns the values to try for each key that applies to a model, whose present settings are `start`."""
    space: dict[str, list[Any]] = {}

    def scale(key: str, *factors: float, multiple: int = 1) -> None:
        if isinstance(value := start.get(key), int):
            space[key] = [multiple * max(1, round(value * factor / multiple)) for factor in factors]
        elif isinstance(value, float):
            space[key] = [float(f"{value * factor:.2g}") for factor in factors]

    def shift(key: str, steps: Iterable[float], lowest: float = 0.0, highest: float = math.inf) -> None:
        if isinstance(value := start.get(key), int | float):
            space[key] = [min(max(round(value + step, 2), lowest), highest) for step in steps]

    if plan.from_scratch:
        scale("learning_rate", 0.5, 0.7, 1.4, 2)
    else:  # the right rate depends on how far the new text is from the old, which `auto` does not know
        scale("learning_rate", 0.25, 0.5, 2, 4, 8)
    shift("dropout", (-0.1, -0.05, 0.05, 0.1), highest=HIGHEST_SHARE)
    if plan.from_scratch:
        shift("token_dropout", (-0.05, 0.05), highest=HIGHEST_SHARE)
        scale("weight_decay", 0.5, 2)
        scale("width", 0.75, 1.25, 1.5, multiple=WIDTH_MULTIPLE)
        shift("layers", (-1, 1), lowest=1)
    else:
        scale("lora", 0.5, 2)
        if plan.train.objective == "likelihood":
            shift("label_smoothing", (-0.1, 0.1), highest=HIGHEST_SHARE)
    if not plan.train.max_steps:  # which would fix the length of a run
        scale("epochs", 0.7, 1.4, 2)
        if plan.train.regime == "minibatch":
            scale("batch.tokens", 0.5, 2)
    if plan.from_scratch:
        space["tokenize.vocab_size"] = _vocabulary_sizes(plan)
    return {key: sorted({start[key], *values}) for key, values in space.items()}


def _vocabulary_sizes(plan: TrainedPlan) -> list[int]:
    """Returns the sizes with half and with twice the tokens of several characters. Each character keeps its own."""
    vocab = learn_from_experiment(plan.tokenize, plan.batch_seed) if plan.tokenize else Vocabulary.load(layout.TOKENS)
    subwords = sum(len(piece) > 1 for piece in vocab.pieces[RESERVED:])
    return [len(vocab) - subwords // 2, len(vocab) + subwords] if subwords else []


def relative_cost(values: Values, start: Values) -> float:
    """Estimates how many times as long a run takes with these values as with those of the start."""
    changed = [key for key in COST_EXPONENTS if _is_size(values.get(key)) and _is_size(start.get(key))]
    return math.prod(float(values[key] / start[key]) ** COST_EXPONENTS[key] for key in changed)


def _is_size(value: object) -> bool:
    return isinstance(value, int) and value > 0
