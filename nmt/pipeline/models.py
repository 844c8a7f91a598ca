"""Reading one entry of `models` or `students` in params.yaml.

An entry mixes three groups of keys: overrides of `train`, the keys that any model may have, and those of its
architecture. In `{arch: rnn, width: 128, epochs: 3, seeds: [1, 2]}`, `epochs` is of the first group, `seeds` of the
second, and the rest of the third. `read_model` sorts them, fills in the shared settings, and returns a `ModelPlan`.
"""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from nmt.base import layout, params
from nmt.base.sets import CORPUS
from nmt.base.settings import AUTO, Seed, Settings, validate
from nmt.console.errors import NmtError
from nmt.data.preparation.batching import BatchSettings
from nmt.data.preparation.vocab_learning import TokenizeSettings
from nmt.pipeline.runs.plan import Entry, ModelPlan
from nmt.pipeline.runs.trained_plan import read_training
from nmt.pipeline.systems import TRAINED, section_of
from nmt.training.settings import TrainSettings
from nmt.translation.kinds.table import OWN, kind_of_entry, kind_of_name

Weight = Annotated[float, Field(ge=0, le=1000)]


class CommonSettings(Settings):
    """The keys that any model may have, other than those of `train`."""

    init: str | None = None  # the folder of a trained model to start from
    seeds: Annotated[list[Seed], Field(min_length=1)] | None = None
    tokenize: dict[str, Any] = Field(default_factory=dict)
    batch: dict[str, Any] = Field(default_factory=dict)
    data: dict[str, Weight] = Field(default={CORPUS: 1.0})
    val: Annotated[list[str] | None, BeforeValidator(lambda val: [val] if isinstance(val, str) else val)] = None
    baseline: str | None = None  # only the report reads it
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
    """Reads and checks one entry, and returns the plan of its kind of model."""
    section = section_of(name, TRAINED)
    key = f"{section}.{name}"
    own_keys = dict(params.read(key, dict[str, Any]))
    given_common, overrides = _pop_fields(own_keys, CommonSettings), _pop_fields(own_keys, TrainSettings)
    common = validate(CommonSettings, given_common, key)
    init = Path(common.init) if common.init else None
    parent = _parent(key, init)
    entry = Entry(key, given_common | overrides, own_keys, init, parent)
    kind = _plan_class(entry)

    # Dropout belongs to the architecture, but the corpus may decide it. A student inherits `auto` from its parent.
    automatic = {"dropout"} if parent and "dropout" in parent.auto and "dropout" not in own_keys else set()
    if own_keys.get("dropout") == AUTO and kind.allows_auto_dropout:
        own_keys["dropout"], automatic = 0.0, {"dropout"}
    architecture = kind.read_architecture(entry)
    if taken := type(architecture).model_fields.keys() & {*TrainSettings.model_fields, *CommonSettings.model_fields}:
        raise NmtError(f"{key}.arch: its setting {min(taken)} has the name of a key of every model. Rename it.")

    shared = params.read("train", dict[str, Any])
    read_training(shared, "train")  # so that a mistake there is reported under its own key
    train, automatic_training = read_training(kind.training_keys(entry, shared, overrides), key)
    batch = validate(BatchSettings, params.read("batch", BatchSettings).model_dump() | common.batch, f"{key}.batch")
    seed = params.read("seed", Seed)
    plan = kind(
        name=name,
        folder=Path(section, name),
        architecture=architecture,
        init=init,
        parent=parent,
        reverse=bool(parent and parent.reverse) if common.reverse is None else common.reverse,
        states_direction=common.reverse is not None,
        data=common.data,
        val=common.val or [],
        train=train,
        auto=frozenset(automatic | automatic_training if train.epochs else ()),
        tokenize=_own_vocabulary(common.tokenize, key),
        batch=batch,
        own_batches=bool(common.batch),
        batch_seed=seed,
        seeds=common.seeds or [seed],
    )
    _check_combinations(plan)
    return plan


def _check_combinations(plan: ModelPlan) -> None:
    """Stops at settings that are each valid, but contradict one another."""
    key, train = plan.key, plan.train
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


def _pop_fields(entry: dict[str, Any], settings: type[Settings]) -> dict[str, Any]:
    """Removes from an entry the keys that are fields of `settings`, and returns them."""
    return {field: entry.pop(field) for field in settings.model_fields if field in entry}


def _plan_class(entry: Entry) -> type[ModelPlan]:
    """Looks up an entry's kind of model. If its keys name no other kind, it is of the kind of its `init`."""
    kind = kind_of_entry(entry.own_keys)
    if kind is OWN and entry.parent:
        return type(entry.parent)
    if kind is OWN and entry.init:
        kind = kind_of_name(entry.init)
    return resolve_name(kind.plan)


def _own_vocabulary(overrides: dict[str, Any], key: str) -> TokenizeSettings | None:
    """Returns the settings of a model's own vocabulary, or None if it uses the shared one."""
    if not overrides:
        return None
    shared = params.read("tokenize", TokenizeSettings)
    own: TokenizeSettings = validate(TokenizeSettings, shared.model_dump() | overrides, f"{key}.tokenize")
    return None if own == shared else own


def _parent(key: str, init: Path | None) -> ModelPlan | None:
    """Returns the plan of the model that a student starts from, whose folder need not exist yet."""
    if not (key.startswith("students.") and init and init.parent == layout.MODELS):
        return None
    models = params.section("models")
    if init.name not in models:
        raise NmtError(f"{key}.init: {init.name} is not one of the models: {', '.join(models)}")
    return read_model(init.name)
