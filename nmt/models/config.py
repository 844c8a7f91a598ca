"""Reading and checking a model folder's config.json, without torch. docs/developers/model-format.md has the format."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, SerializeAsAny, TypeAdapter, model_validator

from nmt.base.carry_over import CarryOverCounts
from nmt.base.files import read_json
from nmt.base.settings import Settings
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.preparation.source_text import SourceText
from nmt.data.preparation.vocab import VOCAB_FILE
from nmt.models.architectures import FOLDER, user_files
from nmt.models.settings import BUILT_IN, Architecture, parse_architecture

FORMAT_VERSION = 4
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
LENGTHS_FILE = "lengths.json"
ENDPOINT_FILE = "endpoint.json"  # a language model's folder has it in place of all these
FILES = (CONFIG_FILE, WEIGHTS_FILE, VOCAB_FILE, LENGTHS_FILE)

# `counts[source_length][target_length]` is the number of training pairs with these lengths.
LengthCounts = dict[NonNegativeInt, dict[NonNegativeInt, PositiveInt]]


class Probe(Settings):
    """The log-probabilities that probe.py finds for its test pairs, by the full pass and step by step."""

    full: Annotated[list[float], Field(min_length=20, max_length=20)]
    stepwise: Annotated[list[float], Field(min_length=20, max_length=20)]


class Measured(Settings):
    """What training measured in one direction, for use in translating. The defaults mean that nothing is known."""

    carry_over: CarryOverCounts = Field(default_factory=dict)
    sources: SourceText | None = None  # what the model can read
    alpha: NonNegativeFloat = 1.0  # the exponent of length normalisation that did best on the validation set
    foreign_tokens: list[NonNegativeInt] = Field(default_factory=list)  # those that only its other targets have


class Config(Settings):
    """The contents of config.json."""

    format_version: Literal[1, 2, 3, 4] = 4
    architecture: SerializeAsAny[Architecture]
    languages: Languages  # the first of its `directions`
    further_languages: list[Languages] = Field(default_factory=list)
    tags: dict[str, list[NonNegativeInt]] = Field(default_factory=dict)  # by target, the tokens before each source
    origin: str  # equal for models that descend from the same random initial weights
    sha256: dict[str, str]  # of each other file; in format 1, of the vocabulary alone
    # Of a user's architecture, so that the folder changes when that does. Loading checks the probe instead.
    code_sha256: str | None = None
    probe: Probe | None = None  # since format 3
    measured: list[Measured] = Field(default_factory=list)  # for each of its `directions`, since format 4

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if set(self.sha256) != ({VOCAB_FILE} if self.format_version == 1 else set(FILES) - {CONFIG_FILE}):
            raise ValueError("sha256 must name each other file")
        if self.format_version >= 3 and not self.probe:
            raise ValueError("the probe is missing")
        if (self.measured or self.format_version >= 4) and len(self.measured) != len(self.directions):
            raise ValueError("each direction needs an entry in measured")
        if (self.tags or len(self.targets) > 1) and set(self.tags) != self.targets:
            raise ValueError("each target needs a tag")
        return self

    @property
    def directions(self) -> list[Languages]:
        return [self.languages, *self.further_languages]

    @property
    def targets(self) -> set[str]:
        return {direction.target for direction in self.directions}


def damaged(path: Path) -> NmtError:
    """Returns the error for a file of a model folder that cannot be read."""
    return NmtError(f"{path} is truncated or damaged. Copy the model folder again.")


def other_code(model: Path, arch: str, evidence: str) -> NmtError:
    """Returns the error for a model that the present code would not compute as the code that trained it did."""
    code = (
        "nmt/models/ and nmt/data/preparation/"
        if arch in BUILT_IN
        else user_files().get(arch, f"architectures/{arch}.py")
    )
    return NmtError(
        f"The code here differs from the code that trained {model}: {evidence}. Use the model in the experiment folder "
        f"that made it, or restore {code} as it was then, or train it again (`dvc repro`)."
    )


def checksums(paths: Iterable[Path]) -> dict[str, str]:
    """Returns each file's SHA-256, by the file's name."""
    found = {}
    for path in sorted(paths):
        with path.open("rb") as stream:
            found[path.name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return found


def verify(folder: Path, sha256: dict[str, str]) -> None:
    """Raises an error unless each file that `sha256` names is in the folder and has that checksum."""
    if missing := [name for name in sha256 if not (folder / name).is_file()]:
        raise _incomplete(folder, missing)
    for name, found in checksums(folder / name for name in sha256).items():
        if found != sha256.get(name):
            raise damaged(folder / name)


def check_version(path: Path, newest: int) -> None:
    """Raises an error if the JSON file is in a later format than `newest`."""
    version = read_json(path)["format_version"]
    if version > newest:
        raise NmtError(
            f"{path.parent} is in a newer format (version {version}; this release reads up to {newest}). Upgrade nmt."
        )


def read_config(folder: Path) -> Config:
    """Returns a model folder's config, in any format so far. An error says why, if the folder holds no whole model."""
    path = folder / CONFIG_FILE
    if not folder.is_dir():
        raise NmtError(f"The model folder {folder} is missing.")
    if (folder / ENDPOINT_FILE).exists():
        raise NmtError(f"{folder} is a language model behind an endpoint, which has no weights here.")
    try:
        if path.exists():  # the version comes first: a newer format may well have other files
            check_version(path, FORMAT_VERSION)
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise _incomplete(folder, missing)
        fields = read_json(path)
        if fields["format_version"] == 1:
            fields["sha256"] = {VOCAB_FILE: fields.pop("vocab_sha256")}
        values = fields["architecture"]
        # The architecture's own keys come afterwards: a fault in them means other code, and not a damaged file.
        config = Config.model_validate_json(json.dumps(fields | {"architecture": {"arch": values["arch"]}}))
    except (ValueError, KeyError, TypeError):
        raise damaged(path) from None
    if (arch := config.architecture.arch) not in BUILT_IN | user_files():
        raise other_code(folder, arch, f"there is no architecture {arch!r} in {FOLDER}")
    try:
        return config.model_copy(update={"architecture": parse_architecture(values, "architecture")})
    except NmtError as error:
        raise other_code(folder, arch, str(error).rstrip(".")) from None


def read_lengths(folder: Path, directions: int) -> list[LengthCounts]:
    """Returns the length counts of each of the model's `directions`."""
    try:
        stored = read_json(folder / LENGTHS_FILE)  # a list only if there are several
        counts = TypeAdapter(list[LengthCounts]).validate_python(stored if directions > 1 else [stored])
    except ValueError:
        raise damaged(folder / LENGTHS_FILE) from None
    if len(counts) != directions:
        raise damaged(folder / LENGTHS_FILE)
    return counts


def _incomplete(folder: Path, missing: list[str]) -> NmtError:
    return NmtError(f"{folder} is not a whole model folder: missing {', '.join(missing)}.")
