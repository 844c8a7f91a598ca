"""Reads `tune` in params.yaml, which says what `nmt tune` may try for a model.

    tune:
      transformer: {learning_rate: {low: 0.003, high: 0.03, log: true}, batch: {tokens: [512, 1024]}}

A *space* has a range or a list of values for some keys of the model's entry. A key inside another is written with a
dot, as `batch.tokens`.
"""

from typing import Any, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from nmt.base import params
from nmt.base.settings import Settings, validate
from nmt.console.errors import NmtError
from nmt.pipeline.models import read_model
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.runs.trained_plan import TrainedPlan
from nmt.pipeline.systems import TRAINED, section_of

# With another value of one of these, a trial would have another task, or the same settings.
FIXED_KEYS = ("seeds", "val", "reverse", "init", "baseline")


class Range(Settings):
    """The numbers from `low` to `high`. They are whole numbers if `low` is an int."""

    low: int | float
    high: int | float
    log: bool = False  # whether 1 to 10 is as likely as 10 to 100
    step: PositiveInt | PositiveFloat | None = None

    @model_validator(mode="after")
    def _can_be_drawn_from(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be below high")
        if self.log and (self.low <= 0 or self.step):
            raise ValueError("with log, low must be above 0 and there is no step")
        return self


Dimension = Range | list[Any]
Space = dict[str, Dimension]
Values = dict[str, Any]  # a point of a space: a value for each of its keys


def check_tune() -> None:
    """Checks every entry of `tune`."""
    for name in params.section("tune"):
        read_space(name)


def read_space(name: str) -> Space:
    """Returns the checked space that `tune` gives for a model. It is empty if `tune` does not name the model."""
    if name not in params.section("tune"):
        return {}
    key = f"tune.{name}"
    try:
        plan = read_tunable(name)
    except NmtError as error:
        raise NmtError(f"{key}: {error}") from None
    given = _dimensions(params.read(key, dict[str, Any]))
    if not given:
        raise NmtError(f"{key}: name at least one setting, or remove the entry to search the usual ones")
    present = values_of(plan)
    space = {inner: _read_dimension(value, f"{key}.{inner}", present.get(inner)) for inner, value in given.items()}
    for inner, dimension in space.items():
        if inner in FIXED_KEYS:
            raise NmtError(f"{key}.{inner}: this cannot be tuned")
        for value in [dimension.low, dimension.high] if isinstance(dimension, Range) else dimension:
            try:
                plan_with(name, {inner: value})
            except NmtError as error:
                raise NmtError(f"{key}.{inner}: {value} cannot be tried. {error}") from None
    return space


def read_tunable(name: str) -> TrainedPlan:
    """Returns the plan of a model or student, and stops if nothing of it is trained here."""
    plan = read_model(name)
    if not isinstance(plan, TrainedPlan):
        raise NmtError(f"{name} is {plan.description}, so there is no training to tune.")
    if not plan.train.epochs:
        raise NmtError(f"{name} has `epochs: 0`, so there is no training to tune.")
    return plan


def plan_with(name: str, changes: Values) -> TrainedPlan:
    """Returns the plan that a model would have with these values in its entry."""
    with params.replaced_by(params_with(name, changes)):
        return read_tunable(name)


def params_with(name: str, changes: Values) -> dict[str, Any]:
    """Returns the content of params.yaml with these values in a model's entry."""
    content = params.load_all()
    for key, value in changes.items():
        content = _with_value(content, [section_of(name, TRAINED), name, *key.split(".")], value)
    return content


def values_of(plan: ModelPlan) -> Values:
    """Returns a model's settings by their dotted keys. Those of its `auto` keys hold their defaults."""
    tokenize = plan.tokenize.model_dump() if plan.tokenize else params.section("tokenize")
    inner = {"batch": plan.batch.model_dump(), "tokenize": tokenize, "data": plan.data}
    dotted = {f"{outer}.{key}": value for outer, values in inner.items() for key, value in values.items()}
    return plan.architecture.model_dump(mode="json") | plan.train.model_dump() | dotted


def are_numbers(values: list[Any]) -> bool:
    """Tells whether these values have an order, in which neighbours should score alike."""
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def _with_value(mapping: Any, path: list[str], value: Any) -> Any:
    """Returns a mapping with a value set. All that leads to it is copied, as two entries may be one YAML object."""
    if not path:
        return value
    present = mapping if isinstance(mapping, dict) else {}
    return present | {path[0]: _with_value(present.get(path[0]), path[1:], value)}


def _dimensions(entry: dict[str, Any]) -> dict[str, Any]:
    """Returns what an entry of `tune` gives for each dotted key."""
    found: dict[str, Any] = {}
    for key, value in entry.items():
        if isinstance(value, dict) and value and value.keys().isdisjoint(Range.model_fields):
            found |= {f"{key}.{inner}": dimension for inner, dimension in _dimensions(value).items()}
        else:
            found[key] = value
    return found


def _read_dimension(given: Any, key: str, present: Any) -> Dimension:
    """Returns a checked range or list, for a setting whose value is now `present`."""
    if isinstance(given, list) and given:
        distinct = [value for index, value in enumerate(given) if value not in given[:index]]
        return sorted(distinct) if are_numbers(distinct) else distinct
    if not isinstance(given, dict):
        raise NmtError(f"{key}: give a list of values, or a range such as {{low: 0.1, high: 0.3}}, not {given!r}")
    numbers: Range = validate(Range, given, key)
    # `weight_decay: {low: 0, high: 1}` means more than those two values.
    if isinstance(present, float) or any(isinstance(number, float) for _, number in numbers):
        return numbers.model_copy(update={"low": float(numbers.low), "high": float(numbers.high)})
    return numbers
