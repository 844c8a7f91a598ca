"""Interpolation weights that maximise the likelihood of the validation set."""

import math
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from nmt.models.interface import Decoder
from nmt.models.padding import by_length, pad
from nmt.search.ensembles.interpolation import Mix, linear
from nmt.search.forced import Rows, forced_steps

MAX_STORED = 40_000_000  # log-probabilities; past this, evenly spaced pairs stand for the set


class Lesson(NamedTuple):
    """The members in one direction, and its validation pairs."""

    members: Sequence[Decoder]
    sources: Rows
    targets: Rows


def tune_weights(lessons: Sequence[Lesson], mix: Mix, vocab_size: int, device: torch.device) -> list[float]:
    # A linear mix needs no renormalising, so the reference token's column is all that it has to keep.
    gold_only, count = mix is linear, len(lessons[0].members)
    lengths = [len(target) + 1 for each in lessons for target in each.targets]
    stride = math.ceil(sum(lengths) * count * (1 if gold_only else vocab_size) / MAX_STORED)
    lessons = [Lesson(each.members, each.sources[::stride], each.targets[::stride]) for each in lessons]
    if stride > 1:
        warnings.warn(
            f"To bound memory, the weights are tuned on {sum(len(each.sources) for each in lessons):,} evenly spaced "
            f"pairs of the {len(lengths):,} in the validation set.",
            stacklevel=2,
        )
    steps = [step for lesson in lessons for step in _steps(lesson, gold_only, device)]

    tokens = sum(len(gold) for _, gold in steps)
    logits = torch.zeros(count, device=device, requires_grad=True)
    optimizer = torch.optim.LBFGS([logits], max_iter=20, tolerance_change=1e-6, line_search_fn="strong_wolfe")

    def loss() -> float:
        optimizer.zero_grad()
        total = 0.0
        for log_probs, gold in steps:
            part = -mix(log_probs, logits.softmax(0)).gather(1, gold).sum() / tokens
            part.backward()
            total += part.item()
        return total

    optimizer.step(loss)
    return logits.softmax(0).tolist()


def _steps(lesson: Lesson, gold_only: bool, device: torch.device) -> Iterator[tuple[list[Tensor], Tensor]]:
    """For each step, each member's log-probabilities (rows, columns), and the gold column."""
    members, sides = lesson.members, (lesson.sources, lesson.targets)
    special = members[0].special
    for batch in by_length(lesson.targets, 128):
        source, target = (pad([side[index] for index in batch], special, device) for side in sides)
        for gold, *log_probs in zip(target.T, *(forced_steps(each, source, target) for each in members), strict=True):
            log_probs, gold = [each[gold != special.pad] for each in log_probs], gold[gold != special.pad, None]
            yield ([each.gather(1, gold) for each in log_probs], gold * 0) if gold_only else (log_probs, gold)
