"""The options of decoding: `decode`, `beam` and `seed` in params.yaml, and `Translator`'s keywords."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, Self, runtime_checkable

from pydantic import (
    AfterValidator,
    Field,
    InstanceOf,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from nmt.base.settings import OrAuto, Seed, Settings
from nmt.base.text import Pair, normalize
from nmt.models.settings import Device, Precision
from nmt.search.length import LENGTH_RULES
from nmt.search.methods import METHODS

# The allowed values are the names in the two tables. A type checker cannot read a table, so it sees strings.
if TYPE_CHECKING:
    Search = str
    Length = str
else:
    Search = Literal[*METHODS]
    Length = Literal[*LENGTH_RULES]
EngineName = Literal["torch", "ctranslate2"]
DecodePrecision = Literal[Precision, "int8"]
Paths = Annotated[int, Field(ge=1, le=1000)]  # a number of outputs for one sentence


def _compiles(pattern: str) -> str:
    """Returns `pattern` if it is a valid regular expression."""
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


def _are_pairs(rows: Any) -> bool:
    def is_pair(row: Any) -> bool:
        return isinstance(row, list | tuple) and len(row) == 2 and all(isinstance(side, str) for side in row)

    return isinstance(rows, list) and all(map(is_pair, rows))


class SearchSettings(Settings):
    """Says how a translation is chosen. params.yaml and `Translator` share these settings."""

    search: Search = "beam"
    length: Length = "normalize"
    alpha: Annotated[NonNegativeFloat | Literal["auto"], OrAuto] = "auto"  # as fitted when the model was trained
    max_length: Annotated[int, Field(ge=1, le=2000)] | None = None
    temperature: Annotated[float, Field(ge=1e-6)] = 1.0
    top_k: NonNegativeInt = 0
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    samples: Paths = 32
    budget: PositiveInt = 5000
    batch_size: PositiveInt = 128
    protect: bool = True
    patterns: list[Annotated[str, AfterValidator(_compiles)]] = Field(default=[], strict=False)
    glossary: str | Path | None = None
    split: bool | None = None  # into sentences; unless given, with `protect` and as the training pairs suggest

    def alpha_for(self, fitted: float) -> float:
        """Returns the alpha to use with a model whose training fitted the value `fitted`."""
        return fitted if self.alpha == "auto" else self.alpha


class EngineSettings(Settings):
    """Says where and how a model is run."""

    device: Device = "auto"
    precision: DecodePrecision = "auto"
    engine: EngineName = "torch"

    @model_validator(mode="after")
    def _engine_has_the_precision(self) -> Self:
        if self.precision == "int8" and self.engine == "torch":
            raise ValueError("precision int8 needs the engine ctranslate2")
        return self


class DecodeSettings(EngineSettings, SearchSettings):
    """Holds the section `decode` of params.yaml."""

    memory: str | None = None  # a set's name, or a path


@runtime_checkable
class OpenMemory(Protocol):
    """Recognises what `Translator.open_memory` returns, so that checking the options imports no memory."""

    def translations(self, text: str) -> list[str]: ...


class SearchOptions(SearchSettings):
    """Holds all options of one call to translate, which are the keywords of `Translator`'s methods."""

    glossary: str | Path | list[Pair] | None = None  # type: ignore[assignment]  # pairs are in the model's direction
    memory: str | Path | list[Pair] | InstanceOf[OpenMemory] | None = None
    beam: Paths = 5
    n_best: Paths = 1
    seed: Seed = 1

    @property
    def search_width(self) -> int:
        """How many outputs of each sentence the search method follows at once."""
        setting = METHODS[self.search].width
        return getattr(self, setting) if setting else 1

    @field_validator("glossary", mode="before")
    @classmethod
    def _file_or_pairs(cls, glossary: Any) -> Any:
        if isinstance(glossary, str | Path | None):
            return glossary
        if not _are_pairs(glossary):
            raise ValueError("must be a path, or a list of (term, translation) pairs")
        pairs = [(normalize(term), normalize(translation)) for term, translation in glossary]  # as a file's are read
        return [(term, translation) for term, translation in pairs if term and translation]

    @field_validator("memory", mode="before")
    @classmethod
    def _file_pairs_or_memory(cls, memory: Any) -> Any:
        if isinstance(memory, str | Path | OpenMemory | None):
            return memory
        if not _are_pairs(memory):
            raise ValueError("must be a path, a list of (source, translation) pairs, or what open_memory gave")
        return list(map(tuple, memory))

    @model_validator(mode="after")
    def _enough_outputs_to_list(self) -> Self:
        listing = [name for name, method in METHODS.items() if "n_best" in method.arguments]
        if self.search in listing:
            most, advice = self.search_width, f"raise {METHODS[self.search].width}"
        else:
            most, advice = 1, f"use {', '.join(listing[:-1])} or {listing[-1]}"
        if self.n_best > most:
            raise ValueError(f"n_best is {self.n_best}, but {self.search} search gives at most {most} here; {advice}")
        return self
