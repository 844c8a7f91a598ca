"""The report's files that programs read: run.json, and the keys of metrics.json and scores.csv."""

from typing import Any

from pydantic import Field

from nmt.base import layout
from nmt.base.records import Record, SystemRecord
from nmt.base.text import Languages, ParallelText


def metric_key(set_name: str, metric: str) -> str:
    """The corpus's test set has the plain names."""
    return metric if set_name == "test" else f"{set_name}_{metric}"


class SetRecord(Record):
    files: list[str]  # the source's, then each reference's
    checksum: str
    sentences: int
    bleu_signature: str
    seen: int | None = None  # sentences with a twin in the training data, if they were not cleaned out of it


class Code(Record):
    version: str
    checksum: str  # of the `nmt` package as it ran
    commit: str | None  # the last one that changed the code
    edited: bool  # since that commit


class Run(Record):
    """What is needed to repeat a run, and to tell whether two runs can be compared."""

    corpus_checksum: str
    test_checksum: str
    languages: Languages
    bleu_signature: str
    chrf_signature: str
    hardware: list[str]
    versions: dict[str, str]
    params: dict[str, Any]
    # The first release wrote none of these.
    code: Code | None = None
    sets: dict[str, SetRecord] = Field(default_factory=dict)
    data_checksums: dict[str, str] = Field(default_factory=dict)  # of each further training set, and the glossary
    systems: dict[str, SystemRecord] = Field(default_factory=dict)

    def set_names(self) -> list[str]:
        return list(self.sets or ("test", "val"))

    def files(self, set_name: str) -> list[str]:
        if self.sets:
            return self.sets[set_name].files
        return [path.as_posix() for path in ParallelText(layout.CLEAN, self.languages).paths(set_name)]
