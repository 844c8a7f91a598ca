"""All that a report is made from. It holds translations and records, and nothing of how a system works."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from nmt.base.records import DecodingLog, Origin, SystemRecord, TrainingLog
from nmt.base.text import Languages
from nmt.data.cleaning.tally import Tally
from nmt.report.records import Code, FurtherMetric
from nmt.report.wrong_language import Strayed
from nmt.translation.protection.markup.protection import Protection


@dataclass(frozen=True)
class System:
    record: SystemRecord
    training: TrainingLog | None = None
    training_seconds: float | None = None  # an ensemble's is the sum of its members'
    decoding: DecodingLog | None = None
    section: str = ""  # of params.yaml
    baselines: Sequence[str] = ()
    trained_elsewhere: bool = False  # wholly or in part, on text that is unknown here


@dataclass(frozen=True)
class Task:
    """One set in one direction, and what the systems of that direction made of it."""

    name: str
    split: str  # val or test
    languages: Languages
    written: Languages  # the set's own direction: the same, or the opposite
    files: list[str]
    checksum: str
    sources: list[str]
    references: list[list[str]]  # the lines of each reference
    outputs: dict[str, list[list[str]]]  # for each system that translated it, the lines of each seed
    seen: dict[str, set[int]] | None  # the rows with a twin in each training set; None if cleaned out, or unknown
    further: dict[str, dict[str, list[list[float]]]]  # by metric of `metrics` and system, each seed's numbers
    faults: dict[str, str]  # by system, why its output gets no verdict
    strayed: dict[str, Strayed]  # by system, its first seed's lines in the wrong language
    strayed_references: Strayed  # the same count, which shows how often the judge errs
    protection: Protection  # what a translation must keep
    closeness: dict[str, list[float]] = field(default_factory=dict)  # by memory, of each source to its closest there


@dataclass(frozen=True)
class Text:
    """The corpus or another set, for the data card."""

    name: str
    role: str  # in words
    checksum: str
    origin: Origin
    pairs: dict[str, int]  # in each split
    tallies: dict[str, Tally]  # of each split that was cleaned


@dataclass(frozen=True)
class Experiment:
    corpus_name: str
    languages: Languages
    systems: dict[str, System]
    tasks: list[Task]  # the corpus's test set, in the corpus's direction, comes first
    texts: list[Text]  # the corpus comes first
    metric: str  # that ranks, or auto
    further: dict[str, FurtherMetric]
    padding: dict[str, float]
    glossary_checksum: str | None
    params: dict[str, Any]
    code: Code
