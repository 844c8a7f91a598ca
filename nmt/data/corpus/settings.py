"""The settings that say where text comes from: `corpus`, and the entries of `data` and `tests` in params.yaml."""

from typing import Annotated, ClassVar, Literal, Self

import webencodings
from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from nmt.base.layout import HELD_OUT
from nmt.base.settings import Settings
from nmt.base.text import Languages

Code = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_@-]*$")]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]
Url = Annotated[str, Field(pattern=r"^https?://")]
UrlPart = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.+-]*$")]
Patterns = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]

FIXED_LANGUAGES = {"multi30k": ("cs", "de", "en", "fr"), "multi30k-tok": ("de", "en")}


class Remote(Settings):
    """One entry of `urls`: a file to download."""

    url: Url
    sha256: Sha256
    name: str | None = None  # the file name to read it by, where the URL has none


class Opus(Settings):
    """The keys of `opus`, which name a corpus of the OPUS collection."""

    corpus: UrlPart
    version: UrlPart
    sha256: Sha256 | None = None
    server: Url = "https://object.pouta.csc.fi"


class Splits(Settings):
    """The keys of `splits`: patterns for the files of each split, in the order in which they are tried."""

    skip: Patterns = Field(default_factory=list)
    test: Patterns = Field(default_factory=list)
    val: Patterns = Field(default_factory=list)
    train: Patterns = Field(default_factory=list)


class ReadingSettings(Settings):
    """The keys that tell a reader what the files do not say themselves."""

    encoding: str = "utf-8"
    columns: list[int | str] | None = None  # the source's, then each reference's: by position from 1, or by name
    header: NonNegativeInt | bool | None = None  # the line of a table's header; false for none, true for line 1
    msgid_language: Code | None = None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, label: str) -> str:
        if webencodings.lookup(label) is None:
            raise ValueError(f"{label!r} is no known encoding; try utf-8, windows-1252, utf-16le, shift_jis or gbk")
        return label

    @field_validator("columns")
    @classmethod
    def _distinct_columns(cls, columns: list[int | str] | None) -> list[int | str] | None:
        if columns is not None and not 2 <= len(set(columns)) == len(columns):
            raise ValueError("give the source's column, then a different one for each reference, such as [1, 2]")
        if any(isinstance(column, int) and column < 1 for column in columns or []):
            raise ValueError("positions count from 1")
        return columns


class TestSetSettings(ReadingSettings):
    """One entry of `tests`."""

    __test__ = False  # for pytest

    source: Code | None = None  # these two are the corpus's unless given
    target: Code | None = None
    path: str | None = None
    sacrebleu: str | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.sacrebleu is None):
            raise ValueError("give either `path` or `sacrebleu`")
        return self


class CorpusSettings(ReadingSettings):
    """The keys of `corpus`."""

    PREFIX: ClassVar = "corpus."  # of its keys, in messages

    name: Literal["homeassistant", "django", "multi30k", "multi30k-tok", "toy", "own", "opus"] = "homeassistant"
    source: Code = "en"
    target: Code = "de"
    path: str = "data/own"
    urls: list[Remote] = Field(default_factory=list)
    opus: Opus | None = None
    splits: Splits = Splits()
    held_out: Annotated[float, Field(gt=0, lt=0.5)] | Literal["auto"] = 0.05  # the share of a drawn split
    max_held_out: PositiveInt = 3000  # sources of a drawn split
    pairs: PositiveInt | None = None  # a sample of this many is for training; the others are spare

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.source.lower() == self.target.lower() and self.name != "own":
            raise ValueError(f"{self.PREFIX}source and {self.PREFIX}target must differ, as {self.name} is translations")
        if self.name == "opus" and self.opus is None:
            raise ValueError("`opus` must give a corpus and a version")
        available = FIXED_LANGUAGES.get(self.name)
        for side, code in (("source", self.source), ("target", self.target)):
            if available and code not in available:
                raise ValueError(f"{self.PREFIX}{side} is {code!r}, but {self.name} has only: {', '.join(available)}")
        return self

    @property
    def languages(self) -> Languages:
        return Languages(self.source, self.target, pretokenized=self.name == "multi30k-tok")

    @property
    def scored_splits(self) -> tuple[str, ...]:
        """The splits that it has beside the training pairs."""
        return HELD_OUT


class DataSettings(CorpusSettings):
    """One entry of `data`: a further corpus, which may be for training only."""

    PREFIX: ClassVar = ""

    training_only: bool = False

    @property
    def scored_splits(self) -> tuple[str, ...]:
        return () if self.training_only else HELD_OUT
