"""Typed access to params.yaml. A stage reads only the keys that dvc.yaml declares for it."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from nmt.base.errors import NmtError

PARAMS = Path("params.yaml")

Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    """Base of every settings class: unknown keys and values of the wrong type are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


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


def load_all() -> dict[str, Any]:
    if not PARAMS.exists():
        raise NmtError("There is no params.yaml here. Run this in an experiment folder; `nmt init DIR` makes one.")
    try:
        return validate(dict[str, Any], YAML(typ="safe", pure=True).load(PARAMS), "params.yaml")
    except YAMLError as error:
        raise NmtError(f"params.yaml is not valid YAML: {error}") from None


def raw(key: str) -> Any:
    """The value under a dotted key, unchecked."""
    value: Any = load_all()
    for part in key.split("."):
        if not isinstance(value, dict) or part not in value:
            known = ", ".join(map(str, value)) if isinstance(value, dict) else "nothing"
            raise NmtError(f"params.yaml has no key {key}; in its place there is: {known}.")
        value = value[part]
    return value


def read(key: str, kind: Any) -> Any:
    return validate(kind, raw(key), key)
