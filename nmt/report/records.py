"""The report's files that programs read: run.json, and the keys of metrics.json and scores.csv."""

import json
from typing import Any, Self

from pydantic import Field

from nmt.base import layout
from nmt.base.files import checksum
from nmt.base.records import Record, SystemRecord
from nmt.base.text import Languages, ParallelText
from nmt.console.version import VERSION


def metric_key(set_name: str, metric: str) -> str:
    """The corpus's test set has the plain names."""
    return metric if set_name == "test" else f"{set_name}_{metric}"


class SetRecord(Record):
    languages: Languages  # as it is written
    files: list[str]  # the source's, then each reference's
    checksum: str | None  # the first release took none of val
    sentences: int
    bleu_signature: str
    seen: int | None = None  # sentences with a twin in the training data, if they were not cleaned out of it
    metric: str = "bleu"  # that ranks it
    left_out: list[int] = Field(default_factory=list)  # rows from 0 that are seen, or have no reference
    left_out_reversed: list[int] = Field(default_factory=list)


class FurtherMetric(Record):
    description: str
    lower_is_better: bool


class Code(Record):
    version: str
    checksum: str  # of the folders nmt and stages; a commit would not survive a rebase

    @classmethod
    def running(cls) -> Self:
        return cls(version=VERSION, checksum=checksum(layout.PACKAGE, layout.PACKAGE.parent / "stages"))


class Run(Record):
    """What is needed to repeat a run, and to tell whether two runs can be compared."""

    corpus_checksum: str
    languages: Languages  # the corpus's
    bleu_signature: str
    chrf_signature: str
    chrfpp_signature: str = ""
    metrics: dict[str, FurtherMetric] = Field(default_factory=dict)
    hardware: list[str]
    versions: dict[str, str]
    params: dict[str, Any]
    code: Code | None  # the first release named none
    sets: dict[str, SetRecord]
    data_checksums: dict[str, str] = Field(default_factory=dict)  # of each further training set, and the glossary
    systems: dict[str, SystemRecord]


def parse_run(content: bytes) -> Run:
    """A run.json of any release. The first knew only the corpus's sets, and its systems only by their parameters."""
    fields = json.loads(content)
    if "sets" not in fields:
        languages = Languages(**fields["languages"])
        fields["code"] = None
        fields["sets"] = {
            split: {
                "files": [path.as_posix() for path in ParallelText(layout.CLEAN, languages).paths(split)],
                "checksum": fields["test_checksum"] if split == "test" else None,
                "sentences": 0,
                "bleu_signature": fields["bleu_signature"],
            }
            for split in ("test", "val")
        }
        fields["systems"] = {
            name: SystemRecord(kind="model", languages=languages, seeds=entry.get("seeds", []))
            for name, entry in fields["params"]["models"].items()
        }
    for each in fields["sets"].values():  # in both releases, all had the corpus's
        each.setdefault("languages", fields["languages"])
    return Run.model_validate(fields)
