"""A model folder's config.json. docs/model-format.md describes the format."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from pydantic import NonNegativeInt, PositiveInt, SerializeAsAny, TypeAdapter, model_validator

from nmt.base.files import read_json
from nmt.base.settings import Settings
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.models.settings import Architecture, parse_architecture
from nmt.preparation.vocab import VOCAB_FILE

FORMAT_VERSION = 2
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
LENGTHS_FILE = "lengths.json"
FILES = (CONFIG_FILE, WEIGHTS_FILE, VOCAB_FILE, LENGTHS_FILE)

LengthCounts = dict[NonNegativeInt, dict[NonNegativeInt, PositiveInt]]  # source length: target length: pairs


class Config(Settings):
    format_version: Literal[1, 2] = 2
    architecture: SerializeAsAny[Architecture]
    languages: Languages
    origin: str  # equal for models that descend from the same random initial weights
    sha256: dict[str, str]  # of each other file; in format 1, of the vocabulary alone

    @model_validator(mode="after")
    def _every_file_has_a_checksum(self) -> Self:
        if set(self.sha256) != ({VOCAB_FILE} if self.format_version == 1 else set(FILES) - {CONFIG_FILE}):
            raise ValueError("sha256 must name each other file")
        return self


def damaged(path: Path) -> NmtError:
    return NmtError(f"{path} is truncated or damaged. Copy the model folder again.")


def checksums(paths: Iterable[Path]) -> dict[str, str]:
    """Each file's SHA-256, by its name."""
    found = {}
    for path in sorted(paths):
        with path.open("rb") as stream:
            found[path.name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return found


def verify(folder: Path, sha256: dict[str, str]) -> None:
    if missing := [name for name in sha256 if not (folder / name).is_file()]:
        raise _incomplete(folder, missing)
    for name, found in checksums(folder / name for name in sha256).items():
        if found != sha256.get(name):
            raise damaged(folder / name)


def check_version(path: Path) -> None:
    if (version := read_json(path)["format_version"]) > FORMAT_VERSION:
        raise NmtError(
            f"{path.parent} is in a newer format (version {version}; this release reads up to {FORMAT_VERSION}). "
            "Upgrade nmt."
        )


def read_config(folder: Path) -> Config:
    """The config of a folder that holds all of a model's files."""
    path = folder / CONFIG_FILE
    if not folder.is_dir():
        raise NmtError(f"The model folder {folder} is missing.")
    try:
        if path.exists():  # the version comes first: a newer format may well have other files
            check_version(path)
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise _incomplete(folder, missing)
        fields = read_json(path)
        if fields["format_version"] == 1:
            fields["sha256"] = {VOCAB_FILE: fields.pop("vocab_sha256")}
        values = fields["architecture"]
        config = Config.model_validate_json(json.dumps(fields | {"architecture": {"arch": values["arch"]}}))
    except (ValueError, KeyError, TypeError):
        raise damaged(path) from None
    return config.model_copy(update={"architecture": parse_architecture(values, "architecture")})


def read_lengths(folder: Path) -> LengthCounts:
    try:
        return TypeAdapter(LengthCounts).validate_json((folder / LENGTHS_FILE).read_bytes())
    except ValueError:
        raise damaged(folder / LENGTHS_FILE) from None


def _incomplete(folder: Path, missing: list[str]) -> NmtError:
    return NmtError(f"{folder} is not a whole model folder: missing {', '.join(missing)}.")
