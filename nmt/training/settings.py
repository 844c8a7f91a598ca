"""`train` in params.yaml, and one entry of `models` merged with it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from nmt.base.errors import NmtError
from nmt.base.settings import Seed, Settings, Share, validate
from nmt.experiment import params
from nmt.models.config import read_config
from nmt.models.settings import Architecture, Device, Precision, parse_architecture, same_shape
from nmt.preparation.batching import BatchSettings


class TrainSettings(Settings):
    regime: Literal["minibatch", "online", "batch"] = "minibatch"
    epochs: PositiveInt = 4
    max_steps: PositiveInt | None = None
    pairs: PositiveInt | None = None
    accumulate: PositiveInt = 1
    optimizer: Literal["muon", "adam", "sgd"] = "muon"
    learning_rate: PositiveFloat = 0.005
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat = 1.0
    label_smoothing: Share = 0.1
    token_dropout: Share = 0.0
    objective: Literal["likelihood", "risk"] = "likelihood"
    risk_samples: Annotated[int, Field(ge=2)] = 8
    risk_sharpness: PositiveFloat = 0.05
    validate_every: PositiveFloat = 1.0
    patience: NonNegativeInt = 0
    snapshots: NonNegativeInt = 5
    device: Device = "auto"
    precision: Precision = "auto"
    processes: PositiveInt = 1


class Extras(Settings):
    """The keys of a model that are neither architecture nor `train`."""

    init: str | None = None
    seeds: Annotated[list[Seed], Field(min_length=1)] | None = None
    batch: dict[str, Any] = Field(default_factory=dict)

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: list[int] | None) -> list[int] | None:
        if seeds and len(set(seeds)) < len(seeds):
            raise ValueError("a seed is listed twice")
        return seeds


@dataclass(frozen=True)
class ModelPlan:
    """Everything that params.yaml says about one model."""

    name: str
    architecture: Architecture
    train: TrainSettings
    batch: BatchSettings
    own_batches: bool  # whether it needs other batches than the `batch` stage made
    seeds: list[int]
    init: Path | None


def check_name(key: str, name: object) -> None:
    """A system's name becomes a folder and a word in a command."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII)):
        raise NmtError(f"{key}.{name}: a name starts with a letter and holds only letters, digits, - and _")


def read_extras(key: str) -> Extras:
    entry: dict[str, Any] = params.read(key, dict[str, Any])
    return validate(Extras, {field: entry[field] for field in entry.keys() & Extras.model_fields}, key)


def read_seeds(key: str) -> list[int]:
    return read_extras(key).seeds or [params.read("seed", Seed)]


def read_plan(name: str, group: str = "models") -> ModelPlan:
    extras = read_extras(key := f"{group}.{name}")
    entry = {field: value for field, value in params.raw(key).items() if field not in Extras.model_fields}
    overrides = {field: entry.pop(field) for field in entry.keys() & TrainSettings.model_fields}
    train = validate(TrainSettings, params.read("train", TrainSettings).model_dump() | overrides, key)
    batch = validate(BatchSettings, params.read("batch", BatchSettings).model_dump() | extras.batch, f"{key}.batch")
    if train.regime == "online" and train.accumulate * train.processes > 1:
        raise NmtError(f"{key}: the online regime updates after each pair, so accumulate and processes must be 1")
    if extras.init is None:
        if train.objective == "risk":
            raise NmtError(f"{key}.objective: risk fine-tunes a trained model; name one in {key}.init")
        architecture = parse_architecture(entry, key)
    else:
        try:
            parent = read_config(Path(extras.init)).architecture
        except NmtError as error:
            raise NmtError(f"{key}.init: {error}") from None
        architecture = parse_architecture(parent.model_dump() | entry, key)
        if not same_shape(architecture, parent):
            raise NmtError(f"{key}: with init, the architecture is that of {extras.init}; only dropout may differ")
    own_batches = bool(extras.batch or extras.init or train.pairs)
    return ModelPlan(
        name, architecture, train, batch, own_batches, read_seeds(key), Path(extras.init) if extras.init else None
    )
