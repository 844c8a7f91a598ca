"""Defines all that a report is made from: translations and records, and nothing of how a system works."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from nmt.base.records import DecodingLog, Origin, SystemRecord, TrainingLog
from nmt.base.text import Languages
from nmt.data.cleaning.tally import Tally
from nmt.report.records import Code, FurtherMetric
from nmt.report.wrong_language import WrongLanguageCount
from nmt.translation.protection.markup.protection import Protection


@dataclass(frozen=True)
class System:
    """Anything that has translations to score: a model, an ensemble, an outside system or the copy of the source."""

    record: SystemRecord
    training: TrainingLog | None = None  # of its first seed
    training_seconds: float | None = None  # an ensemble's is the sum of its members'
    decoding: DecodingLog | None = None
    section: str = ""  # of params.yaml
    baselines: Sequence[str] = ()  # the systems that it is tested against
    trials: int = 0  # of `nmt tune`, that chose its settings
    trained_elsewhere: bool = False  # wholly or in part, on text that is unknown here


@dataclass(frozen=True)
class Task:
    """One validation or test set in one direction, with the translations of the systems of that direction."""

    name: str
    split: str  # val or test
    languages: Languages  # the direction of translation
    written: Languages  # the set's own direction, which is the same or the opposite
    files: list[str]
    checksum: str
    sources: list[str]
    references: list[list[str]]  # the lines of each reference
    outputs: dict[str, list[list[str]]]  # for each system that translated it, the lines of each seed
    # By training set, the rows that it has too. None if such rows were cleaned out of training, or nothing was trained.
    seen: dict[str, set[int]] | None
    further: dict[str, dict[str, list[list[float]]]]  # by user's metric and system, each seed's score for each line
    faults: dict[str, str]  # by system, why its output gets no verdict
    wrong_language: dict[str, WrongLanguageCount]  # by system, for its first seed
    wrong_language_in_references: WrongLanguageCount  # which shows how often the language identifier errs
    protection: Protection  # what a translation must preserve
    closeness: dict[str, list[float]] = field(default_factory=dict)  # by memory, each source's best similarity there


@dataclass(frozen=True)
class Text:
    """The corpus, or a further training or test set, as the data card describes it."""

    name: str
    role: str  # corpus, further data, synthetic pairs or test set
    checksum: str
    origin: Origin
    pairs: dict[str, int]  # in each split
    tallies: dict[str, Tally]  # of each split that was cleaned


@dataclass(frozen=True)
class Experiment:
    """The whole input of a report."""

    corpus_name: str
    languages: Languages
    systems: dict[str, System]
    tasks: list[Task]  # the corpus's test set, in the corpus's direction, comes first
    texts: list[Text]  # the corpus comes first
    metric: str  # the one that ranks the systems, or auto
    further: dict[str, FurtherMetric]  # the metrics that the user added
    padding: dict[str, float]  # its share of the minibatches, with pairs sorted by length and unsorted
    glossary_checksum: str | None
    params: dict[str, Any]
    code: Code
