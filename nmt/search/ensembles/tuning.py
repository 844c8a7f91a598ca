"""Tuning finds the interpolation weights under which the validation set is most probable.

The members' predictions do not depend on the weights. So each member scores the references once, and L-BFGS then
minimises the mix's cross-entropy on those stored predictions. The weights are a softmax of free parameters, which keeps
them positive and their sum at one.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from nmt.models.interface import Decoder
from nmt.models.padding import by_length, pad
from nmt.models.threads import one_core
from nmt.search.ensembles.interpolation import Mix, linear
from nmt.search.forced import Rows, forced_steps

MAX_STORED = 40_000_000  # log-probabilities; past this, evenly spaced pairs stand for the set
BATCH_SIZE = 128


class ValidationSet(NamedTuple):
    """Holds the validation pairs of one direction, and the members as decoders for that direction."""

    members: Sequence[Decoder]
    sources: Rows
    targets: Rows


class Predictions(NamedTuple):
    """Holds what the members predict at one target position of a batch."""

    log_probs: list[Tensor]  # for each member, (rows, columns)
    reference: Tensor  # (rows, 1): the column of the reference's token


@one_core()  # with more, the last digits of the weights would depend on their number
def tune_weights(sets: Sequence[ValidationSet], mix: Mix, vocab_size: int, device: torch.device) -> list[float]:
    """Returns a weight for each member."""
    # A linear mix needs no renormalising, so only the reference token's column has to be stored.
    reference_only = mix is linear
    member_count = len(sets[0].members)
    sets = _thinned(sets, stored_per_token=member_count * (1 if reference_only else vocab_size))
    stored = [predictions for pairs in sets for predictions in _predict(pairs, reference_only, device)]

    token_count = sum(len(predictions.reference) for predictions in stored)
    logits = torch.zeros(member_count, device=device, requires_grad=True)
    optimizer = torch.optim.LBFGS([logits], max_iter=20, tolerance_change=1e-6, line_search_fn="strong_wolfe")

    def cross_entropy() -> float:
        """Returns the loss per token, and leaves its gradient in `logits`."""
        optimizer.zero_grad()
        total = 0.0
        for log_probs, reference in stored:
            copies = [member.clone() for member in log_probs]  # a mix overwrites what it is given
            part = -mix(copies, logits.softmax(0)).gather(1, reference).sum() / token_count
            part.backward()  # part by part, so that only one part's graph is in memory
            total += part.item()
        return total

    optimizer.step(cross_entropy)
    return logits.softmax(0).tolist()


def _thinned(sets: Sequence[ValidationSet], stored_per_token: int) -> Sequence[ValidationSet]:
    """Returns the sets, cut down to every n-th pair if their predictions would exceed `MAX_STORED`."""
    lengths = [len(target) + 1 for pairs in sets for target in pairs.targets]
    stride = math.ceil(sum(lengths) * stored_per_token / MAX_STORED)
    if stride <= 1:
        return sets
    thinned = [ValidationSet(members, sources[::stride], targets[::stride]) for members, sources, targets in sets]
    warnings.warn(
        f"To bound memory, the weights are tuned on {sum(len(pairs.sources) for pairs in thinned):,} evenly spaced "
        f"pairs of the {len(lengths):,} in the validation set.",
        stacklevel=3,
    )
    return thinned


def _predict(pairs: ValidationSet, reference_only: bool, device: torch.device) -> Iterator[Predictions]:
    """Yields the members' predictions at each position of each batch, without the padding."""
    special = pairs.members[0].special
    for batch in by_length(pairs.targets, BATCH_SIZE):
        source = pad([pairs.sources[index] for index in batch], special, device)
        target = pad([pairs.targets[index] for index in batch], special, device)  # (batch, tgt_len)
        member_steps = [forced_steps(member, source, target) for member in pairs.members]
        for tokens, *member_log_probs in zip(target.T, *member_steps, strict=True):
            real = tokens != special.pad
            log_probs, reference = [member[real] for member in member_log_probs], tokens[real, None]
            if reference_only:
                log_probs = [member.gather(1, reference) for member in log_probs]
                reference = torch.zeros_like(reference)
            yield Predictions(log_probs, reference)
