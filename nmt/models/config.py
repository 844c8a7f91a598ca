"""A model folder's config.json. docs/model-format.md describes the format."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from nmt.base.errors import NmtError
from nmt.base.files import read_json
from nmt.base.settings import Settings
from nmt.base.text import Languages
from nmt.models.settings import Architecture
from nmt.preparation.vocab import VOCAB_FILE

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
LENGTHS_FILE = "lengths.json"
FILES = (CONFIG_FILE, WEIGHTS_FILE, VOCAB_FILE, LENGTHS_FILE)


class Config(Settings):
    format_version: Literal[1] = 1
    architecture: Annotated[Architecture, Field(discriminator="arch")]
    languages: Languages
    vocab_sha256: str
    origin: str  # equal for models that descend from the same random initial weights


def damaged(path: Path) -> NmtError:
    return NmtError(f"{path} is truncated or damaged. Copy the model folder again.")


def read_config(folder: Path) -> Config:
    """The config of a folder that holds all of a model's files."""
    path = folder / CONFIG_FILE
    if not folder.is_dir():
        raise NmtError(f"The model folder {folder} is missing.")
    try:
        # The version comes first: a newer format may well have other files.
        if path.exists() and (version := read_json(path)["format_version"]) > FORMAT_VERSION:
            raise NmtError(
                f"{folder} is in a newer format (version {version}; this release reads up to {FORMAT_VERSION}). "
                "Upgrade nmt."
            )
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise NmtError(f"{folder} is not a whole model folder: missing {', '.join(missing)}.")
        return Config.model_validate_json(path.read_bytes())
    except (ValueError, KeyError, TypeError, ValidationError):
        raise damaged(path) from None
