"""Counts how often a model's training pairs carry a number, a placeholder and so on over from source to target.

The counts are stored with the model. They decide what protection forces into its translations.
"""

from collections.abc import Mapping
from dataclasses import replace

from nmt.base.carry_over import CarryOverCounts
from nmt.base.sets import training_text
from nmt.base.text import Languages
from nmt.models.directions import Direction
from nmt.models.folder import Model
from nmt.translation.protection.markup.counting import count_carry_over


def count_by_direction(data: Mapping[str, Languages]) -> dict[Languages, CarryOverCounts]:
    """Returns the counts for each direction in which the training sets, given by their names, are read."""
    counts = {}
    for direction in dict.fromkeys(data.values()):
        texts = [training_text(name).read_as(direction) for name in data if data[name] == direction]
        counts[direction] = count_carry_over((pair for text in texts for pair in text.pairs("train")), direction)
    return counts


def with_carry_over(model: Model, counts: Mapping[Languages, CarryOverCounts]) -> Model:
    """Returns the model with these counts. A fine-tuned one keeps its earlier counts for what its new pairs lack."""

    def updated(direction: Direction) -> Direction:
        carry_over = direction.measured.carry_over | counts[direction.languages]
        return replace(direction, measured=direction.measured.model_copy(update={"carry_over": carry_over}))

    return replace(model, directions=list(map(updated, model.directions)))
