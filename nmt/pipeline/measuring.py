"""Collecting the translations that an entry of `metrics` scores, and reading its scores back for the report."""

import json
from dataclasses import dataclass
from pathlib import Path

from nmt.base import layout
from nmt.base.files import read_json, stable_hash
from nmt.base.plans import Plan, files_below
from nmt.base.records import Record, SystemRecord
from nmt.base.sets import all_sets
from nmt.console.errors import NmtError
from nmt.pipeline.metrics import metric_files, read_metric
from nmt.pipeline.outputs import copying, outputs_of
from nmt.pipeline.systems import systems
from nmt.scoring.sentence_metrics.measuring import Line, lines_of
from nmt.scoring.sentence_metrics.settings import MetricSettings

Outputs = dict[tuple[str, str], list[list[Line]]]  # by system and set, the lines of each seed


class MeasuredWith(Record):
    """What a metric's scores were made from.

    It is stored beside them, so that the report can refuse scores that a stage run by hand has made stale.
    """

    plan: Plan
    signature: str  # describes the metric, with the commit of any Hub model

    @staticmethod
    def path(metric: str) -> Path:
        return layout.SCORES / metric / "made.json"


@dataclass(frozen=True)
class SentenceScores:
    """One metric's score for every translated line."""

    signature: str
    lower_is_better: bool
    numbers: dict[tuple[str, str], list[list[float]]]  # by system and set, for each seed, a number for each line


def plan_metric(settings: MetricSettings, outputs: Outputs) -> Plan:
    """Returns the plan of a metric's stage: its settings, its files, and a hash of each translation."""
    paths = metric_files(settings).values()
    # A metric's Python program writes __pycache__ as it runs, which must not change the plan.
    files = (file for path in paths for file in files_below(path) if "__pycache__" not in file.parts)
    texts = {"/".join(key): f"{stable_hash(json.dumps(seeds)):x}" for key, seeds in outputs.items()}
    return Plan.of(settings.model_dump(), files).with_settings(outputs=texts)


def load_scores(metric: str) -> SentenceScores:
    """Returns a metric's stored scores.

    It stops if they were made from other translations, references, settings or scripts.
    """
    settings, outputs = read_metric(metric), all_outputs()
    made = MeasuredWith.read(MeasuredWith.path(metric))
    if made.plan != plan_metric(settings, outputs):
        raise NmtError(
            f"{layout.SCORES / metric} was made from other translations, or with other settings or files; "
            f"run `dvc repro` or `nmt measure {metric}`."
        )
    numbers = {key: read_json(layout.sentence_scores(metric, *key)) for key in outputs}
    return SentenceScores(made.signature, settings.lower_is_better, numbers)


def all_outputs() -> Outputs:
    """Returns every system's translations of every set, with their sources and references."""
    records = {name: SystemRecord.read(layout.system_record(name)) for name in systems()}
    records[layout.COPY_SOURCE] = copying(all_sets())
    outputs: Outputs = {}
    for held_out in all_sets():
        for name, record in records.items():
            directed = held_out.read_by(record.directions)
            if not directed:
                continue
            sources, references = directed.sources(), directed.references()
            if seeds := outputs_of(name, record, held_out.name, sources):
                outputs[name, held_out.name] = [lines_of(sources, translations, references) for translations in seeds]
    return outputs
