"""A model folder's config.json. docs/developers/model-format.md describes the format."""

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

LengthCounts = dict[NonNegativeInt, dict[NonNegativeInt, PositiveInt]]  # source length: target length: pairs


class Probe(Settings):
    """The log-probabilities that probe.py finds, by each pass."""

    full: Annotated[list[float], Field(min_length=20, max_length=20)]
    stepwise: Annotated[list[float], Field(min_length=20, max_length=20)]


class Measured(Settings):
    """What training found out about one direction, for translating to go by. The defaults say that nothing is known."""

    carry_over: CarryOverCounts = Field(default_factory=dict)
    sources: SourceText | None = None  # what the model can read
    alpha: NonNegativeFloat = 1.0  # the exponent of length normalisation that did best on the validation set
    foreign_tokens: list[NonNegativeInt] = Field(default_factory=list)  # those that only its other targets have


class Config(Settings):
    format_version: Literal[1, 2, 3, 4] = 4
    architecture: SerializeAsAny[Architecture]
    languages: Languages  # the first of its `directions`
    further_languages: list[Languages] = Field(default_factory=list)
    tags: dict[str, list[NonNegativeInt]] = Field(default_factory=dict)  # by target, the tokens before each source
    origin: str  # equal for models that descend from the same random initial weights
    sha256: dict[str, str]  # of each other file; in format 1, of the vocabulary alone
    code_sha256: str | None = None  # of a user's architecture: the folder changes with it. Loading goes by the probe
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
        return {each.target for each in self.directions}


def damaged(path: Path) -> NmtError:
    return NmtError(f"{path} is truncated or damaged. Copy the model folder again.")


def other_code(model: Path, arch: str, sign: str) -> NmtError:
    code = (
        "nmt/models/ and nmt/data/preparation/"
        if arch in BUILT_IN
        else user_files().get(arch, f"architectures/{arch}.py")
    )
    return NmtError(
        f"The code here differs from the code that trained {model}: {sign}. Use the model in the experiment folder "
        f"that made it, or restore {code} as it was then, or train it again (`dvc repro`)."
    )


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


def check_version(path: Path, newest: int) -> None:
    if (version := read_json(path)["format_version"]) > newest:
        raise NmtError(
            f"{path.parent} is in a newer format (version {version}; this release reads up to {newest}). Upgrade nmt."
        )


def read_config(folder: Path) -> Config:
    """The config of a folder that holds all of a model's files."""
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
    """Those of each direction. With one, the file holds no list."""
    try:
        found = read_json(folder / LENGTHS_FILE)
        each = TypeAdapter(list[LengthCounts]).validate_python(found if directions > 1 else [found])
    except ValueError:
        each = []
    if len(each) != directions:
        raise damaged(folder / LENGTHS_FILE)
    return each


def _incomplete(folder: Path, missing: list[str]) -> NmtError:
    return NmtError(f"{folder} is not a whole model folder: missing {', '.join(missing)}.")
