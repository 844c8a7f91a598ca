"""Checks padding, the decoder's input, the loss and the minibatch loop, against nmt/models and nmt/training."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import torch
from more_itertools import chunked
from torch import Tensor, nn

from nmt.lab.checks.mistakes import (
    CPU,
    SPECIAL,
    compare,
    is_close,
    require,
    require_gradient,
    require_shape,
    require_type,
)
from nmt.models.interface import Network, shift_right
from nmt.models.padding import pad
from nmt.models.rnn import Rnn
from nmt.models.settings import RnnSettings
from nmt.training.likelihood import Likelihood
from nmt.training.noise import Batch

VOCAB_SIZE = 12
PAIRS = [([7, 8], [5]), ([4], [7, 8, 9, 6]), ([9, 5, 6], [4, 11]), ([10, 4], [6, 6, 10]), ([5, 11, 7, 8], [9, 4])]
BATCH_SIZE = 2  # which leaves a last minibatch of one pair
LEARNING_RATE = 0.1


class WatchedNetwork(Rnn):
    """A tiny network that remembers the arguments of each call."""

    def __init__(self) -> None:
        super().__init__(RnnSettings(width=8, dropout=0.0), VOCAB_SIZE)
        self.calls: list[tuple[Tensor, Tensor]] = []

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        self.calls.append((source, previous))
        return super().forward(source, previous)


def check_pad_batch(pad_batch: Callable[..., Any]) -> None:
    sentences = [[5], [7, 8, 9], [4, 6]]
    given = deepcopy(sentences)
    found, expected = pad_batch(given), pad(sentences, SPECIAL, CPU)
    require_type(found, Tensor, "a tensor")
    require(
        given == sentences, "It changes the lists that it is given, so each epoch would add an END. Make new lists."
    )
    require((found == SPECIAL.end).any(), "END is missing. Without it, a model never learns where a sentence stops.")
    require(not (found == SPECIAL.start).any(), "START does not belong here. The next exercise adds it.")
    require_shape(found, "the batch", "batch, longest + 1", expected)
    require(
        found.dtype == torch.long, f"Token ids must be integers of the type torch.long, but these are {found.dtype}."
    )
    require(not (found[:, 0] == SPECIAL.pad).any(), "The padding comes before the words. It belongs after END.")
    require(
        not (found[:, -1] == SPECIAL.end).all(),
        "Every row ends in END. It belongs right after a sentence's last word, and only PAD may follow it.",
    )
    compare(found, expected, {}, f"{sentences} should give {expected.tolist()}, but gives {found.tolist()}.")


def check_shift_right(student_shift: Callable[..., Any]) -> None:
    target = _batch_of(PAIRS[:3]).target
    given = target.clone()
    found, expected = student_shift(given), shift_right(target, SPECIAL)
    require(given.equal(target), "It changes the target, which the loss still needs. Make a new tensor.")
    require_shape(found, "the decoder's input", "batch, tgt_len", expected)
    require(
        found.dtype == torch.long, f"Token ids must be integers of the type torch.long, but these are {found.dtype}."
    )
    require(
        not found[:, 1:].equal(target[:, 1:]),
        "The target is not shifted. The decoder would read the token that it must predict, and learn only to copy.",
    )
    require((found[:, 0] == SPECIAL.start).all(), "Each row must begin with START, from which the first word follows.")
    compare(found, expected, {}, f"{target.tolist()} should give {expected.tolist()}, but gives {found.tolist()}.")


def check_masked_loss(masked_loss: Callable[..., Any]) -> None:
    network, batch = WatchedNetwork(), _batch_of(PAIRS)
    log_probs = network.log_probabilities(network(batch.source, shift_right(batch.target, SPECIAL)))
    found, expected = masked_loss(log_probs.clone(), batch.target.clone()), _loss(network, batch)
    require_type(found, Tensor, "a tensor, from which backward() can start")
    require(found.dim() == 0, f"The loss should be a single number, but has the shape {tuple(found.shape)}.")

    losses = nn.functional.nll_loss(log_probs.mT, batch.target, reduction="none")  # (batch, tgt_len)
    is_token = batch.target != SPECIAL.pad
    masked = losses * is_token
    padding_counts = "Padding is counted in the loss, so the model would spend its effort on predicting PAD. Mask it."
    classic = {
        padding_counts: losses.mean(),
        f"{padding_counts} Then take the mean.": losses.sum(),
        "Padding is left out of the divisor, but still counted in the sum.": losses.sum() / is_token.sum(),
        "Padding is left out of the sum, but still counted in the divisor. Divide by the real tokens.": masked.mean(),
        "This is the sum. Divide by the number of real tokens, or a larger batch makes a larger step.": masked.sum(),
        "This is a mean over sentences. Divide by the number of real tokens.": masked.sum(1).mean(),
        "This is the mean of each sentence's mean, so a short sentence's tokens weigh more. Take one mean of all.": (
            masked.sum(1) / is_token.sum(1)
        ).mean(),
        "The sign is wrong. The loss is the negative log-probability, so that lower is better.": -expected,
        "END is left out. It must count, or the model never learns to stop.": (
            losses[is_token & (batch.target != SPECIAL.end)].mean()
        ),
        "The mask is the wrong way round: only the padding is counted.": losses[~is_token].mean(),
    }
    compare(found, expected, classic, f"The loss should be {expected.item():.4f} here, but is {found.item():.4f}.")
    require_gradient(found, "the loss")


def check_train_epoch(train_epoch: Callable[..., Any]) -> None:
    untrained = WatchedNetwork()
    network = deepcopy(untrained)
    optimizer = torch.optim.SGD(network.parameters(), LEARNING_RATE)
    had_gradient: list[bool] = []  # at each of the optimiser's steps
    optimizer.register_step_pre_hook(lambda *_: had_gradient.append(network.embedding.grad is not None))
    found = train_epoch(network, optimizer, deepcopy(PAIRS), BATCH_SIZE)

    batches = [_batch_of(pairs) for pairs in chunked(PAIRS, BATCH_SIZE)]
    _check_inputs(network.calls, batches)
    require(had_gradient, "The weights never move. Call optimizer.step().")
    require(
        len(had_gradient) == len(batches), "There must be one optimizer.step() for each minibatch, inside the loop."
    )
    require(
        any(had_gradient),
        "There is no gradient when the optimiser steps. Call loss.backward() first, with no zero_grad() in between.",
    )
    right_weights, losses = _train(untrained, batches, clears_gradient=True)
    no_zero_grad = "The gradients of earlier minibatches pile up. Call optimizer.zero_grad() for each minibatch."
    compare(
        nn.utils.parameters_to_vector(network.parameters()),
        right_weights,
        {no_zero_grad: _train(untrained, batches, clears_gradient=False)[0]},
        "The weights end up wrong. Take masked_loss of the log-probabilities and the target as it is, not shifted.",
    )
    require_type(found, float, "the mean loss as a float, which .item() gives")
    classic = {
        "It returns the last minibatch's loss, and not the mean of all.": losses[-1],
        "It returns the sum of the minibatches' losses, and not their mean.": sum(losses),
    }
    mean = sum(losses) / len(losses)
    compare(
        found, mean, classic, f"The weights are right, but the mean loss should be {mean:.4f}, and not {found:.4f}."
    )


def _check_inputs(calls: list[tuple[Tensor, Tensor]], batches: list[Batch]) -> None:
    """Checks that the network was called once on each minibatch, with the right source and decoder's input."""
    require(len(calls) != len(batches) - 1, "The last minibatch, which is smaller, is left out.")
    counts = f"{len(PAIRS)} pairs make {len(batches)} minibatches of up to {BATCH_SIZE}"
    require(len(calls) == len(batches), f"{counts}, but the model was called {len(calls)} times.")
    for (source, previous), batch in zip(calls, batches, strict=True):
        require(is_close(source, batch.source), "The model gets the wrong sources. Keep the pairs in the given order.")
        not_shifted = "The target is not shifted, so the decoder reads the token that it must predict. Use shift_right."
        otherwise = "The decoder's input must be the minibatch's padded targets, shifted right."
        compare(previous, shift_right(batch.target, SPECIAL), {not_shifted: batch.target}, otherwise)


def _train(untrained: Network, batches: list[Batch], clears_gradient: bool) -> tuple[Tensor, list[float]]:
    """Trains a copy of a network. Returns all its weights as one vector, and each minibatch's loss."""
    network, losses = deepcopy(untrained), []
    optimizer = torch.optim.SGD(network.parameters(), LEARNING_RATE)
    for batch in batches:
        if clears_gradient:
            optimizer.zero_grad()
        loss = _loss(network, batch)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return nn.utils.parameters_to_vector(network.parameters()), losses


def _batch_of(pairs: list[tuple[list[int], list[int]]]) -> Batch:
    sources, targets = zip(*pairs, strict=True)
    return Batch(pad(sources, SPECIAL, CPU), pad(targets, SPECIAL, CPU))


def _loss(network: Network, batch: Batch) -> Tensor:
    """Returns the loss that nmt trains with, for each target token, without any smoothing or noise."""
    return Likelihood(network, torch.float32)(batch) / (batch.target != SPECIAL.pad).sum()
