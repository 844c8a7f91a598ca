"""Puts nested settings under dotted keys, so that two sets of them can be compared key by key."""

import json
from collections.abc import Mapping
from typing import Any


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turns nested settings into dotted keys: {"train": {"epochs": 3}} into {"train.epochs": 3}."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def as_spelled(tree: Mapping[str, Any]) -> dict[str, str]:
    """Returns the settings by dotted key, each as text that is spelled as in params.yaml."""
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in flatten(tree).items()
    }
