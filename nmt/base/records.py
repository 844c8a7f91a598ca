"""The records that one stage writes for a later one, as typed JSON files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from nmt.base.carry_over import CarryOverCounts
from nmt.base.files import write_json
from nmt.base.text import Languages
from nmt.console.errors import NmtError

LANGUAGE_MODEL = "language model"  # the kind of a system behind an endpoint


class Record(BaseModel):
    """The base of every record: an immutable object that is checked when it is read from its JSON file."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except (FileNotFoundError, UnicodeDecodeError, ValidationError):
            raise NmtError(f"{path} is missing, damaged or out of date; `dvc repro` makes it.") from None

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump(mode="json"))


class SourceFile(Record):
    """Describes one of the files that a corpus was read from."""

    path: str
    split: str
    columns: str  # what was taken from it, in words
    pairs: int
    end: int = 0  # the rows that its split had when it was read to the end


class Origin(Record):
    """Says where a folder of raw text came from."""

    files: list[SourceFile] = Field(default_factory=list)
    drawn: list[str] = Field(default_factory=list)  # splits with no file of their own, taken from the training pairs
    warnings: list[str] = Field(default_factory=list)  # that reading it gave


class Usage(Record):
    """Counts the requests and tokens of a language model's translation of a text, stored replies included."""

    lines: int
    failed: int  # lines that have no translation
    requests: int
    tokens_in: int | None  # if the server says
    tokens_out: int | None


class SystemRecord(Record):
    """Describes a system to the report, be it a model, an ensemble or an outside system."""

    kind: str  # a label for people: model, log-linear, outside
    languages: Languages  # the first of its `directions`
    further_languages: list[Languages] = Field(default_factory=list)
    settings: dict[str, Any] = Field(default_factory=dict)  # in full: with defaults, and tuned weights
    chosen: dict[str, int | float] = Field(default_factory=dict)  # the values that were worked out for `auto`
    members: list[str] = Field(default_factory=list)  # the systems that it combines
    seeds: list[int] = Field(default_factory=list)  # the first is the one in translations/<system>/<set>.txt
    trained_on: list[str] = Field(default_factory=list)  # names of training sets, those of its parents included
    # For each seed, the checksums of the trained weights that it uses: none for a Hub model as it is. Empty if unknown.
    weights: list[list[str]] = Field(default_factory=list)
    parent: str = ""  # the checksum of the weights that its training started from
    warnings: list[str] = Field(default_factory=list)  # that making it gave
    faults: dict[str, str] = Field(default_factory=dict)  # by set, why its output gets no verdict
    untranslated: dict[str, list[int]] = Field(default_factory=dict)  # by set, rows from 0 that an outside one lacks
    decoding: dict[str, Any] = Field(default_factory=dict)  # the settings and the engine that made its translations
    usage: dict[str, Usage] = Field(default_factory=dict)  # a language model's, by set

    @property
    def directions(self) -> list[Languages]:
        return [self.languages, *self.further_languages]

    @property
    def weights_unknown(self) -> bool:
        """Whether nothing is known of the weights of its runs, as of an outside system's: `weights` is `[]`."""
        return not self.weights

    @property
    def uses_trained_weights(self) -> bool:
        """Whether it is known to use weights that were trained here, as in `[["3f9a"]]`.

        The copy of the source, and a public model as it is, are known to use none: `weights` is `[[]]`.
        """
        return any(self.weights)

    @classmethod
    def of(cls, kind: str, directions: Sequence[Languages], **fields: Any) -> Self:
        return cls(kind=kind, languages=directions[0], further_languages=list(directions[1:]), **fields)


class TrainingLog(Record):
    """The learning curves of one run of training, and which of its weights were kept."""

    hardware: str
    seconds: float  # spent on updates
    padding: float
    points: list[dict[str, int | float]]  # one for each validation; at step 0, of trained weights that it started from
    losses: list[dict[str, int | float]] = Field(default_factory=list)  # the mean training loss of every few updates
    kept_step: int | None = None  # that of the saved weights
    kept_by: str | None = None  # `select`
    chosen: dict[str, int | float] = Field(default_factory=dict)  # the values that were worked out for `auto`
    carry_over: dict[str, CarryOverCounts] = Field(default_factory=dict)  # of its own training pairs, by direction
    label: str = ""  # what the warnings call the run
    warnings: list[str] = Field(default_factory=list)

    def relabelled(self, label: str) -> Self:
        """Returns the log for another name, as a run may have been trained for another entry with the same plan."""
        old = f"{self.label} "
        warnings = [f"{label} {text.removeprefix(old)}" if text.startswith(old) else text for text in self.warnings]
        return self.model_copy(update={"label": label, "warnings": warnings})


def point_key(score: str, direction: Languages) -> str:
    """Returns the key of one direction's score in `TrainingLog.points`. The score's plain name holds the mean."""
    return f"{score} {direction}"


class SeedLogs(Record):
    """The training logs of all of a model's seeds."""

    logs: dict[int, TrainingLog]


class AttentionMap(Record):
    """Shows where a model looked in one sentence: `weights` has a row for each target token."""

    source: list[str]
    target: list[str]
    weights: list[list[float]]


class DecodingLog(Record):
    """The size and speed of a system, and examples of its attention. They are taken on test sets only."""

    parameters: int | None = None  # unknown of a language model
    sentences_per_second: float | None = None
    hardware: str = ""
    attention: list[AttentionMap] = Field(default_factory=list)
