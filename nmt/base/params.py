"""Reads params.yaml, and checks each value against its type.

A stage may read only the keys that dvc.yaml declares for it, or DVC would not rerun it when they change.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from nmt.base.settings import validate
from nmt.console.errors import NmtError

PARAMS = Path("params.yaml")
REPLACEMENT = "NMT_PARAMS"  # the variable that holds what `replaced_by` was given


def load_all(path: Path = PARAMS) -> dict[str, Any]:
    """Returns all of params.yaml, unchecked, as a copy that the caller may change."""
    if path == PARAMS and REPLACEMENT in os.environ:
        return dict(json.loads(os.environ[REPLACEMENT]))
    if not path.exists():
        raise NmtError("There is no params.yaml here. Run this in an experiment folder; `nmt init DIR` makes one.")
    try:
        return deepcopy(_parse(path.read_bytes()))
    except YAMLError as error:
        raise NmtError(f"params.yaml is not valid YAML: {error}") from None


def deciding_results() -> dict[str, Any]:
    """Returns params.yaml without `cluster`, which says where work runs, and `tune`, which only `nmt tune` reads."""
    return {key: value for key, value in load_all().items() if key not in ("cluster", "tune")}


@contextmanager
def replaced_by(settings: dict[str, Any]) -> Iterator[None]:
    """Makes `settings` stand for the content of params.yaml inside the block.

    They are kept in the environment, so that they reach the processes and cluster jobs that the block starts.
    """
    before = os.environ.get(REPLACEMENT)
    os.environ[REPLACEMENT] = json.dumps(settings, default=str)
    try:
        yield
    finally:
        if before is None:
            del os.environ[REPLACEMENT]
        else:
            os.environ[REPLACEMENT] = before


@lru_cache(maxsize=1)
def _parse(content: bytes) -> dict[str, Any]:
    return validate(dict[str, Any], YAML(typ="safe", pure=True).load(content), "params.yaml")


def raw(key: str) -> Any:
    """Returns the value under a dotted key such as `train.epochs`, unchecked."""
    value: Any = load_all()
    for part in key.split("."):
        if not isinstance(value, dict) or part not in value:
            known = ", ".join(map(str, value)) if isinstance(value, dict) else "nothing"
            raise NmtError(f"params.yaml has no key {key}; in its place there is: {known}.")
        value = value[part]
    return value


def read(key: str, kind: Any) -> Any:
    """Returns the value under a dotted key as a `kind`, which is a type or a settings class."""
    return validate(kind, raw(key), key)


def section(key: str) -> dict[str, Any]:
    """Returns the entries of an optional key such as `tests`, unchecked. There are none if it is left out."""
    return validate(dict[Any, Any], load_all().get(key, {}), key)


def values(*keys: str) -> dict[str, Any]:
    """Returns the value under each dotted key, unchecked. It is None where the key is left out."""
    found = {}
    for key in keys:
        try:
            found[key] = raw(key)
        except NmtError:
            found[key] = None
    return found
