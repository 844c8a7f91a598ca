"""Typed access to params.yaml. A stage reads only the keys that dvc.yaml declares for it."""

from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from nmt.base import layout
from nmt.base.files import write_json
from nmt.base.settings import validate
from nmt.console.errors import NmtError

PARAMS = Path("params.yaml")


def load_all(path: Path = PARAMS) -> dict[str, Any]:
    if not path.exists():
        raise NmtError("There is no params.yaml here. Run this in an experiment folder; `nmt init DIR` makes one.")
    try:
        return deepcopy(_parse(path.read_bytes()))
    except YAMLError as error:
        raise NmtError(f"params.yaml is not valid YAML: {error}") from None


@lru_cache(maxsize=1)
def _parse(content: bytes) -> dict[str, Any]:
    return validate(dict[str, Any], YAML(typ="safe", pure=True).load(content), "params.yaml")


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


def section(key: str) -> dict[str, Any]:
    """The entries of a key such as `tests`, unchecked. It may be left out."""
    return validate(dict[Any, Any], load_all().get(key, {}), key)


def note_used(key: str) -> None:
    """For the report, which shows what made its results even if params.yaml has changed since."""
    write_json(layout.USED_PARAMS / f"{key}.json", raw(key))
