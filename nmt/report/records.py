"""Defines the parts of the report that programs read: run.json, and the keys of metrics.json and scores.csv.

`compare/old_releases.py` converts the files of earlier releases to this form.
"""

from typing import Any, Self

from pydantic import ConfigDict, Field

from nmt.base.checksums import code_checksum
from nmt.base.records import Record, SystemRecord
from nmt.base.text import Languages
from nmt.console.version import VERSION
from nmt.scoring.metrics import BUILT_IN_METRICS


def metric_key(set_name: str, metric: str) -> str:
    """Returns the key of a score: `val_bleu` on the set `val`, but just `bleu` on the corpus's test set."""
    return metric if set_name == "test" else f"{set_name}_{metric}"


class SetRecord(Record):
    """Says which sentences of a validation or test set were scored, and how."""

    languages: Languages  # as it is written
    files: list[str]  # the source's, then each reference's
    checksum: str | None  # None if it was not recorded
    sentences: int  # 0 if it was not recorded
    bleu_signature: str
    seen: int | None = None  # how many sentences the training data has too, if they were not cleaned out of it
    metric: str = "bleu"  # the one that ranks the systems
    left_out: list[int] = Field(default_factory=list)  # rows, from 0, that were seen in training or have no reference
    left_out_reversed: list[int] = Field(default_factory=list)  # the same, for systems of the opposite direction


class FurtherMetric(Record):
    """Describes a metric that the user added under `metrics` in params.yaml."""

    description: str
    lower_is_better: bool


class Code(Record):
    """Identifies the code that made a report."""

    version: str
    checksum: str  # of the folders nmt and stages; a commit would not survive a rebase

    @classmethod
    def running(cls) -> Self:
        return cls(version=VERSION, checksum=code_checksum("nmt", "stages"))


class RunRecord(Record):
    """Holds run.json: what is needed to repeat an experiment, and to tell whether two reports can be compared."""

    model_config = ConfigDict(extra="allow")  # for the `<name>_signature` of any metric added to `BUILT_IN_METRICS`

    corpus_checksum: str
    languages: Languages  # the corpus's
    bleu_signature: str
    chrf_signature: str
    chrfpp_signature: str = ""
    metrics: dict[str, FurtherMetric] = Field(default_factory=dict)
    hardware: list[str]
    versions: dict[str, str]
    params: dict[str, Any]
    code: Code
    sets: dict[str, SetRecord]
    data_checksums: dict[str, str] = Field(default_factory=dict)  # of each further training set, and the glossary
    systems: dict[str, SystemRecord]

    @property
    def other_signatures(self) -> dict[str, str]:
        """The signatures of the built-in metrics other than BLEU, by title. BLEU's is recorded for each set."""
        return {
            metric.title: getattr(self, f"{name}_signature", "")
            for name, metric in BUILT_IN_METRICS.items()
            if name != "bleu"
        }
