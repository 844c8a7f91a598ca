"""Parameter averaging: several sets of weights become one ordinary model."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import torch

from nmt.base.errors import NmtError
from nmt.ensembles.interpolation import check_compatible
from nmt.models.folder import Model, read_weights
from nmt.models.interface import Weights
from nmt.models.settings import same_shape


def average(models: Sequence[Model], shares: Sequence[float]) -> Model:
    """The weighted mean. A network has one embedding for all three uses, so tied weights stay tied."""
    check_compatible(models)
    first = models[0]
    if not all(same_shape(model.architecture, first.architecture) for model in models):
        raise NmtError(
            "Models of different shapes cannot be averaged; interpolate them instead (linear or log-linear)."
        )
    if any(model.origin != first.origin for model in models):
        warnings.warn("Separately initialised models do not average well; interpolate them instead.", stacklevel=2)
    return _with_mean(first, [model.network.copy_weights() for model in models], shares)


def average_snapshots(model: Model, folder: Path, last: int) -> Model:
    """The mean of the `last` snapshots of the run that made `model`."""
    paths = sorted(folder.glob("step-*.safetensors"))
    if len(paths) < last:
        raise NmtError(
            f"last is {last}, but {folder} holds only {len(paths)} snapshots; a run keeps at most one for each step."
        )
    return _with_mean(model, [read_weights(path) for path in paths[-last:]], [1 / last] * last)


def _with_mean(model: Model, members: Sequence[Weights], shares: Sequence[float]) -> Model:
    network = deepcopy(model.network)
    factors = torch.tensor(shares, dtype=torch.float64)
    network.set_weights(
        {name: torch.stack([each[name] for each in members], -1).double() @ factors for name in members[0]}
    )
    return replace(model, network=network)
