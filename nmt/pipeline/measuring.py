"""What the stage of an entry of `metrics` scores, and reading its scores back."""

import json
from collections.abc import Iterator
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
    """Kept beside a metric's scores, as stages that are run by hand may leave them behind."""

    plan: Plan
    signature: str  # with a Hub model's commit

    @staticmethod
    def path(metric: str) -> Path:
        return layout.SCORES / metric / "made.json"


@dataclass(frozen=True)
class SentenceScores:
    signature: str
    lower_is_better: bool
    numbers: dict[tuple[str, str], list[list[float]]]  # by system and set, for each seed, a number for each line


def all_outputs() -> Outputs:
    return dict(_outputs())


def plan_metric(settings: MetricSettings, outputs: Outputs) -> Plan:
    """Python writes __pycache__ as the program runs."""
    paths = metric_files(settings).values()
    files = (file for path in paths for file in files_below(path) if "__pycache__" not in file.parts)
    texts = {"/".join(key): f"{stable_hash(json.dumps(seeds)):x}" for key, seeds in outputs.items()}
    return Plan.of(settings.model_dump(), files).with_settings(outputs=texts)


def load_scores(metric: str) -> SentenceScores:
    """Refuses those of other translations, references, settings or scripts."""
    settings, outputs, made = read_metric(metric), all_outputs(), MeasuredWith.read(MeasuredWith.path(metric))
    if made.plan != plan_metric(settings, outputs):
        raise NmtError(
            f"{layout.SCORES / metric} was made from other translations, or with other settings or files; "
            f"run `dvc repro` or `nmt measure {metric}`."
        )
    numbers = {key: read_json(layout.sentence_scores(metric, *key)) for key in outputs}
    return SentenceScores(made.signature, settings.lower_is_better, numbers)


def _outputs() -> Iterator[tuple[tuple[str, str], list[list[Line]]]]:
    records = {name: SystemRecord.read(layout.system_record(name)) for name in systems()}
    records[layout.COPY_SOURCE] = copying(all_sets())
    for held_out in all_sets():
        for name, record in records.items():
            if not (directed := held_out.read_by(record.directions)):
                continue
            sources, references = directed.sources(), directed.references()
            if seeds := outputs_of(name, record, held_out.name, sources):
                yield (name, held_out.name), [lines_of(sources, each, references) for each in seeds]
