"""Interpolation weights that maximise the likelihood of the validation set."""

import math
import warnings
from collections.abc import Sequence

import torch
from torch import Tensor

from nmt.ensembles.interpolation import Mix, linear
from nmt.models.interface import Decoder
from nmt.models.padding import by_length, pad
from nmt.search.forced import Rows, forced_steps

MAX_STORED = 40_000_000  # log-probabilities; past this, evenly spaced pairs stand for the set


def tune_weights(
    members: Sequence[Decoder], mix: Mix, sources: Rows, targets: Rows, vocab_size: int, device: torch.device
) -> list[float]:
    # A linear mix needs no renormalising, so the reference token's column is all that it has to keep.
    gold_only = mix is linear
    stored = sum(len(target) + 1 for target in targets) * len(members) * (1 if gold_only else vocab_size)
    stride = math.ceil(stored / MAX_STORED)
    if stride > 1:
        warnings.warn(
            f"To bound memory, the weights are tuned on {len(sources[::stride]):,} evenly spaced pairs "
            f"of the {len(sources):,} in the validation set.",
            stacklevel=2,
        )
    sources, targets = sources[::stride], targets[::stride]

    # For each step, each member's log-probabilities (rows, columns), and the gold column.
    special = members[0].special
    steps: list[tuple[list[Tensor], Tensor]] = []
    for batch in by_length(targets, 128):
        source, target = (pad([side[index] for index in batch], special, device) for side in (sources, targets))
        for gold, *log_probs in zip(
            target.T, *(forced_steps(member, source, target) for member in members), strict=True
        ):
            log_probs, gold = [each[gold != special.pad] for each in log_probs], gold[gold != special.pad, None]
            steps.append(([each.gather(1, gold) for each in log_probs], gold * 0) if gold_only else (log_probs, gold))

    tokens = sum(len(gold) for _, gold in steps)
    logits = torch.zeros(len(members), device=device, requires_grad=True)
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
