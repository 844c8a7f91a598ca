"""Counts how often a model's training pairs carry a number, a placeholder and so on over from source to target.

The counts are stored with the model. They decide what protection forces into its translations.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from nmt.base.carry_over import CarryOverCounts
from nmt.base.files import read_json, write_json
from nmt.base.sets import training_text
from nmt.base.text import Languages, ParallelText
from nmt.models.directions import Direction
from nmt.models.folder import Model
from nmt.pipeline.runs.shared_work import made_once
from nmt.translation.protection.markup.counting import count_carry_over

COUNTS = "counts.json"


def count_by_direction(data: Mapping[str, Languages]) -> dict[Languages, CarryOverCounts]:
    """Returns the counts for each direction in which the training sets, given by their names, are read."""
    counts = {}
    for direction in dict.fromkeys(data.values()):
        texts = [training_text(name).read_as(direction) for name in data if data[name] == direction]
        files = [path for text in texts for path in text.paths("train")]
        folder = made_once(partial(_write_counts, texts, direction), {"carry_over": direction}, files)
        counts[direction] = {kind: (carried, total) for kind, (carried, total) in read_json(folder / COUNTS).items()}
    return counts


def _write_counts(texts: list[ParallelText], direction: Languages, folder: Path) -> None:
    pairs = (pair for text in texts for pair in text.pairs("train"))
    write_json(folder / COUNTS, count_carry_over(pairs, direction))


def with_carry_over(model: Model, counts: Mapping[Languages, CarryOverCounts]) -> Model:
    """Returns the model with these counts. A fine-tuned one keeps its earlier counts for what its new pairs lack."""

    def updated(direction: Direction) -> Direction:
        carry_over = direction.measured.carry_over | counts[direction.languages]
        return replace(direction, measured=direction.measured.model_copy(update={"carry_over": carry_over}))

    return replace(model, directions=list(map(updated, model.directions)))
