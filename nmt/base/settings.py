"""The base of every settings class, and errors that name the offending key."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from nmt.console.errors import NmtError

Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    """Base of every settings class: unknown keys and values of the wrong type are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)


def validate(kind: Any, value: object, key: str = "") -> Any:
    """`value` as a `kind`, or an error that names each offending key below `key`."""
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
