"""Collecting the translations that an entry of `metrics` scores, and reading its scores back for the report."""

import json
from dataclasses import dataclass

from nmt.base import layout
from nmt.base.files import read_json, stable_hash
from nmt.base.plans import Plan, out_of_date, require_current
from nmt.base.sets import all_sets
from nmt.pipeline.metrics import metric_files, read_metric
from nmt.pipeline.outputs import copying, outputs_of
from nmt.pipeline.revisions import pin_metric
from nmt.pipeline.systems import record_of, systems
from nmt.scoring.sentence_metrics.measuring import Line, lines_of
from nmt.scoring.sentence_metrics.settings import MetricSettings

# The code that the stage `measure` depends on in dvc.yaml.
CODE = ("stages/measure.py", "nmt/base", "nmt/models", "nmt/scoring/sentence_metrics", "nmt/backends/hub")

Outputs = dict[tuple[str, str], list[list[Line]]]  # by system and set, the lines of each seed


@dataclass(frozen=True)
class SentenceScores:
    """One metric's score for every translated line."""

    signature: str
    lower_is_better: bool
    numbers: dict[tuple[str, str], list[list[float]]]  # by system and set, for each seed, a number for each line


def plan_scoring(settings: MetricSettings) -> Plan:
    """Returns all that the score of one line depends on. Known scores are kept for as long as this stays the same."""
    return Plan.of(pin_metric(settings).model_dump(exclude={"lower_is_better"}), metric_files(settings).values(), CODE)


def plan_metric(metric: str, outputs: Outputs) -> Plan:
    """Returns the plan of a metric's stage, which adds a hash of each translation."""
    settings = read_metric(metric)
    plan = plan_scoring(settings).from_keys(f"metrics.{metric}")
    return plan.with_settings(
        signature=pin_metric(settings).describe(),  # with the commit of any Hub model
        lower_is_better=settings.lower_is_better,
        outputs=_hashes(outputs),
    )


def load_scores(metric: str) -> SentenceScores:
    """Returns a metric's stored scores. It stops if they were made from other translations, references or scripts."""
    folder, command, outputs = layout.SCORES / metric, f"measure {metric}", all_outputs()
    require_current({folder: command})
    made = Plan.beside(folder).settings
    if not _hashes(outputs).items() <= made["outputs"].items():
        raise out_of_date(folder, "it was made from other translations or references", command)
    numbers = {key: read_json(layout.sentence_scores(metric, *key)) for key in outputs}
    return SentenceScores(made["signature"], made["lower_is_better"], numbers)


def _hashes(outputs: Outputs) -> dict[str, str]:
    return {"/".join(key): f"{stable_hash(json.dumps(seeds)):x}" for key, seeds in outputs.items()}


def all_outputs() -> Outputs:
    """Returns every system's translations of every set, with their sources and references."""
    records = {name: record_of(name) for name in systems()}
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
