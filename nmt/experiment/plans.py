"""One entry of `models` or `students` in params.yaml, merged with `train`, `batch` and its parent."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from nmt.base import layout, params
from nmt.base.settings import Seed, Settings, validate
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.experiment.sets import CORPUS, training_text
from nmt.hub.record import is_hub_folder
from nmt.hub.settings import HubSettings
from nmt.models.config import read_config
from nmt.models.settings import Architecture, parse_architecture, same_shape
from nmt.preparation.batching import BatchSettings
from nmt.training.settings import TrainSettings

Weight = Annotated[float, Field(ge=0, le=1000)]
# For a Hub model these take the place of the keys of `train`, which suit training from nothing and would wreck it.
FINE_TUNING = {
    "optimizer": "adam",
    "learning_rate": 1e-4,
    "weight_decay": 0.0,
    "snapshots": 0,
    "token_dropout": 0.0,
    "made_up_names": 0.0,
}
LORA_RATE = 1e-3


class Extras(Settings):
    """The keys of a model that are neither architecture nor `train`."""

    init: str | None = None
    seeds: Annotated[list[Seed], Field(min_length=1)] | None = None
    batch: dict[str, Any] = Field(default_factory=dict)
    data: dict[str, Weight] = Field(default={CORPUS: 1.0})
    val: str = CORPUS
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


@dataclass(frozen=True)
class ModelPlan:
    """Everything that params.yaml says about one model."""

    name: str
    folder: Path
    architecture: Architecture | HubSettings
    init: Path | None
    reverse: bool
    data: dict[str, float]  # each training set's weight
    val: str
    train: TrainSettings
    batch: BatchSettings
    seeds: list[int]
    inherited: list[str]  # the sets that its parent in this experiment was trained on

    @property
    def uses_vocabulary(self) -> bool:
        """Whether it takes the experiment's, having none of its own."""
        return self.init is None and not isinstance(self.architecture, HubSettings)

    @property
    def trained_on(self) -> list[str]:
        return list(dict.fromkeys([*self.inherited, *(self.data if self.train.epochs else [])]))

    def languages(self, corpus: Languages) -> Languages:
        return corpus.reversed() if self.reverse else corpus

    def inputs(self) -> list[Path]:
        """All the files that training reads."""
        paths = [layout.CLEAN / "languages.json", *([self.init] if self.init else [])]
        if self.train.epochs:
            paths += [path for name in self.data for path in training_text(name).paths("train")]
            paths += training_text(self.val).all_paths("val")
        return [*paths, layout.TOKENS, layout.BATCHES] if self.uses_vocabulary else paths

    def settings(self) -> dict[str, Any]:
        """In full, as an entry that would give the same model."""
        extras = {
            "init": self.init and self.init.as_posix(),
            "reverse": self.reverse,
            "data": self.data,
            "val": self.val,
        }
        return self.architecture.model_dump() | extras | self.train.model_dump() | {"batch": self.batch.model_dump()}


def group_of(name: str) -> str:
    return "students" if name in params.section("students") else "models"


def model_folder(name: str) -> Path:
    return (layout.STUDENTS if group_of(name) == "students" else layout.MODELS) / name


def read_plan(name: str, group: str | None = None) -> ModelPlan:
    key = f"{group or group_of(name)}.{name}"
    entry = dict(params.read(key, dict[str, Any]))
    extras = validate(Extras, _take(entry, Extras), key)
    overrides = _take(entry, TrainSettings)

    init = Path(extras.init) if extras.init else None
    teacher = _teacher(key, init)
    architecture = _architecture(entry, key, init, teacher)
    usual = params.read("train", TrainSettings).model_dump()
    if isinstance(architecture, HubSettings):
        usual |= FINE_TUNING | ({"learning_rate": LORA_RATE} if architecture.lora else {})
    train = validate(TrainSettings, usual | overrides, key)
    batch = validate(BatchSettings, params.read("batch", BatchSettings).model_dump() | extras.batch, f"{key}.batch")
    plan = ModelPlan(
        name,
        model_folder(name),
        architecture,
        init,
        bool(teacher and teacher.reverse) if extras.reverse is None else extras.reverse,
        extras.data,
        extras.val,
        train,
        batch,
        extras.seeds or [params.read("seed", Seed)],
        teacher.trained_on if teacher else [],
    )
    if train.regime == "online" and train.accumulate * train.processes > 1:
        raise NmtError(f"{key}: the online regime updates after each pair, so accumulate and processes must be 1")
    if plan.uses_vocabulary and train.objective == "risk":
        raise NmtError(f"{key}.objective: risk fine-tunes a trained model; name one in {key}.init or {key}.hub")
    if plan.uses_vocabulary and not train.epochs:
        raise NmtError(f"{key}.epochs: 0 takes a trained model as it is; name one in {key}.init or {key}.hub")
    return plan


def _take(entry: dict[str, Any], kind: type[Settings]) -> dict[str, Any]:
    return {field: entry.pop(field) for field in kind.model_fields if field in entry}


def _teacher(key: str, init: Path | None) -> ModelPlan | None:
    """The plan of the model that a student starts from, whose folder need not exist yet."""
    if not (key.startswith("students.") and init and init.parent == layout.MODELS):
        return None
    if init.name not in (models := params.section("models")):
        raise NmtError(f"{key}.init: {init.name} is not one of the models: {', '.join(models)}")
    return read_plan(init.name, "models")


def _architecture(
    entry: dict[str, Any], key: str, init: Path | None, teacher: ModelPlan | None
) -> Architecture | HubSettings:
    if init is None:
        return validate(HubSettings, entry, key) if "hub" in entry else parse_architecture(entry, key)
    if "hub" in entry:
        raise NmtError(f"{key}: give init or hub, not both")
    try:
        parent = teacher.architecture if teacher else None if is_hub_folder(init) else read_config(init).architecture
    except NmtError as error:
        raise NmtError(f"{key}.init: {error}") from None
    if not isinstance(parent, Architecture):
        return validate(HubSettings, entry | {"hub": init.as_posix()}, key)
    if not same_shape(architecture := parse_architecture(parent.model_dump() | entry, key), parent):
        raise NmtError(f"{key}: with init, the architecture is that of {init}; only dropout may differ")
    return architecture
