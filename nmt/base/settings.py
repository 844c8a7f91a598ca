"""Checks settings against their types, with errors that name the key at fault."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, WrapValidator
from pydantic_core import PydanticCustomError

from nmt.console.errors import NmtError

Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(ge=0, lt=1)]
AUTO = "auto"  # as a setting's value: it is worked out from the corpus


def _number_or_auto(value: object, validate_union: Callable[[object], Any]) -> Any:
    """Gives one message about the number, where pydantic would give one for each half of the union."""
    try:
        return validate_union(value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
        raise PydanticCustomError("number_or_auto", "{problem}, or auto", {"problem": problem}) from None


OrAuto = WrapValidator(_number_or_auto)  # annotates the union of a number's type and Literal["auto"]


class Settings(BaseModel):
    """The base of every settings class. Unknown keys and values of the wrong type are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)


def validate(kind: Any, value: object, key: str = "") -> Any:
    """Returns `value` as a `kind`, or raises an error that names each faulty key. `key` is where the value stands."""
    try:
        return TypeAdapter(kind).validate_python(value, strict=True)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            name = ".".join(str(part) for part in (key, *problem["loc"]) if part != "")
            if problem["type"] == "extra_forbidden":
                problems.append(f"{name}: unknown key")
            elif problem["type"] in ("value_error", "missing"):
                problems.append(f"{name}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": "))
            else:
                problems.append(f"{name}: {problem['msg']}, not {problem['input']!r}")
        raise NmtError("; ".join(dict.fromkeys(problems))) from None
