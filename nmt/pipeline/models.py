"""One entry of `models` or `students` in params.yaml, merged with `train`, `batch` and its parent."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from nmt.backends.endpoint.settings import EndpointSettings
from nmt.backends.hub.record import is_hub_folder
from nmt.backends.hub.settings import HubSettings
from nmt.base import layout, params
from nmt.base.sets import CORPUS
from nmt.base.settings import AUTO, Seed, Settings, validate
from nmt.console.errors import NmtError
from nmt.data.preparation.batching import BatchSettings
from nmt.data.preparation.vocab_learning import TokenizeSettings
from nmt.models.config import read_config
from nmt.models.settings import Architecture, parse_architecture, same_shape
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.systems import TRAINED, section_of
from nmt.training import auto
from nmt.training.settings import TrainSettings

Weight = Annotated[float, Field(ge=0, le=1000)]
# For a Hub model these take the place of the keys of `train`, which suit training from nothing and would wreck it.
FINE_TUNING = {
    "optimizer": "adam",
    "learning_rate": AUTO,
    "weight_decay": 0.0,
    "snapshots": 0,
    "shared_spelling": False,
    "sampled_vocabulary": 1.0,
    "token_dropout": 0.0,
    "subword_dropout": 0.0,
    "joined_pairs": 0.0,
    "made_up_names": 0.0,
}


class Extras(Settings):
    """The keys of a model that are neither architecture nor `train`."""

    init: str | None = None
    seeds: Annotated[list[Seed], Field(min_length=1)] | None = None
    tokenize: dict[str, Any] = Field(default_factory=dict)
    batch: dict[str, Any] = Field(default_factory=dict)
    data: dict[str, Weight] = Field(default={CORPUS: 1.0})
    val: Annotated[list[str] | None, BeforeValidator(lambda val: [val] if isinstance(val, str) else val)] = None
    baseline: str | None = None  # the report's alone
    reverse: bool | None = None  # as the model that it starts from, unless given

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: list[int] | None) -> list[int] | None:
        if seeds and len(set(seeds)) < len(seeds):
            raise ValueError("a seed is listed twice")
        return seeds

    @field_validator("data")
    @classmethod
    def _something_to_learn_from(cls, data: dict[str, float]) -> dict[str, float]:
        if not any(data.values()):
            raise ValueError("give at least one set a weight above 0")
        return {name: weight for name, weight in data.items() if weight}


def read_model(name: str) -> ModelPlan:
    section = section_of(name, TRAINED)
    key = f"{section}.{name}"
    entry = dict(params.read(key, dict[str, Any]))
    served = _endpoint(entry, key)
    extras = validate(Extras, _take(entry, Extras), key)
    overrides = {"epochs": 0} if served else _take(entry, TrainSettings)

    init = Path(extras.init) if extras.init else None
    parent = _parent(key, init)
    automatic = {"dropout"} if parent and "dropout" in parent.auto and "dropout" not in entry else set()
    if entry.get("dropout") == AUTO and "hub" not in entry:
        entry["dropout"], automatic = 0.0, {"dropout"}
    architecture = served or _architecture(entry, key, init, parent)
    if taken := type(architecture).model_fields.keys() & {*TrainSettings.model_fields, *Extras.model_fields}:
        raise NmtError(f"{key}.arch: its setting {min(taken)} has the name of a key of every model. Rename it.")
    train, automatic_training = _without_auto(_training(overrides, key, architecture, init), key)
    batch = validate(BatchSettings, params.read("batch", BatchSettings).model_dump() | extras.batch, f"{key}.batch")
    seed = params.read("seed", Seed)
    plan = ModelPlan(
        name=name,
        folder=Path(section, name),
        architecture=architecture,
        init=init,
        parent=parent,
        reverse=bool(parent and parent.reverse) if extras.reverse is None else extras.reverse,
        states_direction=extras.reverse is not None,
        data=extras.data,
        val=extras.val or [],
        train=train,
        auto=frozenset(automatic | automatic_training if train.epochs else ()),
        tokenize=_own_vocabulary(extras.tokenize, key),
        batch=batch,
        own_batches=bool(extras.batch),
        batch_seed=seed,
        seeds=extras.seeds or [seed],
    )
    if train.regime == "online" and train.accumulate * train.processes > 1:
        raise NmtError(f"{key}: the online regime updates after each pair, so accumulate and processes must be 1")
    if train.select == "last" and train.patience:
        raise NmtError(f"{key}.select: with last there is no best to wait for, so patience must be 0")
    if plan.tokenize and not plan.from_scratch:
        raise NmtError(f"{key}.tokenize: a trained model keeps its vocabulary, so this cannot stand beside init or hub")
    if plan.from_scratch and train.objective == "risk":
        raise NmtError(f"{key}.objective: risk fine-tunes a trained model; name one in {key}.init or {key}.hub")
    if plan.from_scratch and not train.epochs:
        raise NmtError(f"{key}.epochs: 0 takes a trained model as it is; name one in {key}.init or {key}.hub")
    return plan


def _take(entry: dict[str, Any], kind: type[Settings]) -> dict[str, Any]:
    return {field: entry.pop(field) for field in kind.model_fields if field in entry}


def _endpoint(entry: dict[str, Any], key: str) -> EndpointSettings | None:
    if "endpoint" not in entry or "arch" in entry:
        return None
    if not key.startswith("models."):
        raise NmtError(f"{key}: a language model behind an endpoint learns nothing, so it belongs in models")
    own = {field: value for field, value in entry.items() if field not in ("data", "reverse", "baseline")}
    if of_training := own.keys() & {*Extras.model_fields, *TrainSettings.model_fields}:
        raise NmtError(f"{key}.{min(of_training)}: a language model behind an endpoint is not trained")
    return validate(EndpointSettings, own, key)


def _training(overrides: dict[str, Any], key: str, architecture: Settings, init: Path | None) -> dict[str, Any]:
    """`train`, made gentle for trained weights, and then the entry's own keys."""
    usual = params.read("train", dict[str, Any])
    shared, automatic = _without_auto(usual, "train")
    if isinstance(architecture, HubSettings):
        usual |= FINE_TUNING
    elif init:
        usual["weight_decay"] = 0.0
        if "learning_rate" not in automatic:
            optimizer = _without_auto(usual | overrides, key)[0].optimizer
            usual["learning_rate"] = min(shared.learning_rate, auto.GENTLE_RATES[optimizer])
    return usual | overrides


def _without_auto(values: dict[str, Any], key: str) -> tuple[TrainSettings, set[str]]:
    """The checked settings, with defaults where `auto` stood, and the keys where it did."""
    automatic = {name for name in auto.KEYS if name in TrainSettings.model_fields and values.get(name) == AUTO}
    return validate(TrainSettings, {name: values[name] for name in values if name not in automatic}, key), automatic


def _own_vocabulary(overrides: dict[str, Any], key: str) -> TokenizeSettings | None:
    if not overrides:
        return None
    shared = params.read("tokenize", TokenizeSettings)
    own: TokenizeSettings = validate(TokenizeSettings, shared.model_dump() | overrides, f"{key}.tokenize")
    return None if own == shared else own


def _parent(key: str, init: Path | None) -> ModelPlan | None:
    """The plan of the model that a student starts from, whose folder need not exist yet."""
    if not (key.startswith("students.") and init and init.parent == layout.MODELS):
        return None
    if init.name not in (models := params.section("models")):
        raise NmtError(f"{key}.init: {init.name} is not one of the models: {', '.join(models)}")
    return read_model(init.name)


def _architecture(
    entry: dict[str, Any], key: str, init: Path | None, parent: ModelPlan | None
) -> Architecture | HubSettings:
    if init is None:
        return validate(HubSettings, entry, key) if "hub" in entry else parse_architecture(entry, key)
    if "hub" in entry:
        raise NmtError(f"{key}: give init or hub, not both")
    if parent and isinstance(parent.architecture, EndpointSettings):
        raise NmtError(f"{key}.init: {init} is behind an endpoint, so it has no weights. It can teach, in synthetic.")
    try:
        start = parent.architecture if parent else None if is_hub_folder(init) else read_config(init).architecture
    except NmtError as error:
        raise NmtError(f"{key}.init: {error}") from None
    if not isinstance(start, Architecture):
        return validate(HubSettings, entry | {"hub": init.as_posix()}, key)
    if not same_shape(architecture := parse_architecture(start.model_dump() | entry, key), start):
        raise NmtError(f"{key}: with init, the architecture is that of {init}; only dropout may differ")
    return architecture
