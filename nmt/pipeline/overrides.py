"""Changing params.yaml for one run of a stage, as `-S KEY=VALUE` and its short forms ask. The file stays as it is."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nmt.base import params
from nmt.base.settings import validate
from nmt.console.errors import NmtError

Params = dict[str, Any]  # all of params.yaml


def params_with(overrides: Sequence[str]) -> Params:
    """Returns params.yaml with the overrides applied by DVC's own code, so that their syntax is the same.

    Unlike DVC, it needs no `+` before a key that the file leaves out, as an unknown key is refused later.
    """
    unchanged = params.load_all()
    if not overrides:
        return unchanged
    from dvc.exceptions import DvcException
    from dvc.utils.hydra import apply_overrides, to_hydra_overrides
    from hydra.errors import HydraException
    from omegaconf.errors import OmegaConfBaseException

    with TemporaryDirectory(prefix="nmt-") as scratch:
        copy = Path(shutil.copyfile(params.PARAMS, Path(scratch, params.PARAMS)))
        for given in overrides:
            override = given.removeprefix(f"{params.PARAMS}:")
            try:
                [parsed] = to_hydra_overrides([override])
                if parsed.is_sweep_override():
                    raise NmtError(f"-S {given}: a stage takes one value. Write a list as [1,2], or sweep with DVC.")
                apply_overrides(copy, [override if override.startswith(("+", "~")) else f"++{override}"])
            except (DvcException, HydraException, OmegaConfBaseException, ValueError) as error:
                reason = str(error.__cause__ or error).partition("\n")[0]
                raise NmtError(f"-S {given}: {reason}. Write KEY=VALUE, such as train.epochs=3.") from None
        return params.load_all(copy)


def set_beam(settings: Params, beam: int) -> None:
    """Sets `beam`, also for the systems and synthetic sets that have one of their own."""
    settings["beam"] = beam
    for own in _entries(settings, "decode.per_system"):
        own.pop("beam", None)
    for entry in _entries(settings, "synthetic"):
        entry["beam"] = beam


def set_seed(settings: Params, seed: int) -> None:
    """Sets `seed`."""
    settings["seed"] = seed


def set_training_seed(settings: Params, seed: int) -> None:
    """Sets `seed`, also for the models that list seeds of their own."""
    set_seed(settings, seed)
    for entry in [*_entries(settings, "models"), *_entries(settings, "students")]:
        entry.pop("seeds", None)


def _entries(settings: Params, key: str) -> list[Params]:
    """Returns the entries under a dotted key, for the caller to change. It stops if they are not mappings."""
    section, parts = settings, key.split(".")
    for depth, part in enumerate(parts, 1):
        section = section.get(part, {})
        validate(dict[Any, Any], section, ".".join(parts[:depth]))
    validate(dict[Any, dict[Any, Any]], section, key)
    return list(section.values())
