"""Parameter averaging makes one ordinary model, each of whose weights is the mean of the members' weights.

It translates as fast as a single model. But it works only for members that began with the same weights, such as the
last snapshots of one run: in two independent runs, the same weight has come to mean different things.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from torch import Tensor

from nmt.base.carry_over import best_informed
from nmt.console.errors import NmtError
from nmt.models.directions import Direction, Frame
from nmt.models.folder import Model, read_weights
from nmt.models.interface import Weights
from nmt.search.ensembles.interpolation import check_compatible


def average(models: Sequence[Model], shares: Sequence[float]) -> Model:
    """Returns the mean of `models`, weighted by `shares`. Tied weights are one parameter, so they stay tied."""
    shared = check_compatible(models)
    first = models[0].only(shared)
    if not all(model.shape() == first.shape() for model in models):
        raise NmtError(
            "Models of different shapes cannot be averaged; interpolate them instead (linear or log-linear)."
        )
    if any(model.origin != first.origin for model in models):
        raise NmtError(
            "These models do not descend from the same initial weights, so their average would not translate; "
            "interpolate them instead (linear or log-linear)."
        )
    if any(_frames(model.only(shared)) != _frames(first) for model in models):
        raise NmtError(
            "These models have different tags or prefixes, so their average would not translate; "
            "interpolate them instead (linear or log-linear)."
        )
    first = replace(first, directions=[_with_joint_counts(direction, models) for direction in first.directions])
    return _with_mean(first, [model.network.copy_weights() for model in models], shares)


def average_snapshots(model: Model, folder: Path, last: int) -> Model:
    """Returns the mean of the `last` snapshots of the run that made `model`."""
    paths = sorted(folder.glob("step-*.safetensors"))
    if len(paths) < last:
        raise NmtError(
            f"last is {last}, but {folder} holds only {len(paths)} snapshots; a run keeps at most one for each step."
        )
    snapshots = [read_weights(path) for path in paths[-last:]]
    if snapshots[0].keys() != model.network.stored().keys():
        raise NmtError(
            f"The snapshots in {folder} do not hold the model's weights, so they cannot be averaged. "
            "With lora, they hold only its adapters."
        )
    return _with_mean(model, snapshots, [1 / last] * last)


def _with_joint_counts(direction: Direction, models: Sequence[Model]) -> Direction:
    """Gives the average what the best informed member learned of which markup a translation keeps."""
    counts = best_informed(model.only([direction.languages]).direction.measured.carry_over for model in models)
    return replace(direction, measured=direction.measured.model_copy(update={"carry_over": counts}))


def _frames(model: Model) -> list[Frame]:
    return [direction.frame for direction in model.directions]


def _mean(weights: Sequence[Tensor], shares: Sequence[float]) -> Tensor:
    """Returns the weighted mean of one tensor from each member, summed in double precision."""
    total = weights[0].double() * shares[0]
    for weight, share in zip(weights[1:], shares[1:], strict=True):
        total.add_(weight, alpha=share)
    return total.to(weights[0].dtype)


def _with_mean(model: Model, members: Sequence[Weights], shares: Sequence[float]) -> Model:
    """Returns a copy of `model` whose weights are the weighted mean of the `members`."""
    network = deepcopy(model.network)
    network.set_weights({name: _mean([member[name] for member in members], shares) for name in members[0]})
    return replace(model, network=network)
