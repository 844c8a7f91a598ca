"""The one run of a language model: nothing is trained, and its folder gets its settings and its examples."""

from collections.abc import Iterator
from pathlib import Path

from nmt.backends.endpoint.consent import remember
from nmt.backends.endpoint.settings import EndpointRecord, EndpointSettings
from nmt.base.files import atomic_folder, write_json, write_lines
from nmt.base.held_out import index_of
from nmt.base.records import LANGUAGE_MODEL, SystemRecord, TrainingLog
from nmt.base.resume import working_in
from nmt.base.sets import all_sets, training_text
from nmt.base.text import Languages
from nmt.models.config import ENDPOINT_FILE, checksums
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.runs.seeds import FinishedRun, assemble, finished


def describe_endpoint(plan: ModelPlan, settings: EndpointSettings) -> None:
    remember(settings)
    with working_in(work := plan.work_folder(plan.of_each_seed())):
        _finish(plan, settings, work)
        assemble(plan, work)


def _finish(plan: ModelPlan, settings: EndpointSettings, work: Path) -> None:
    record = EndpointRecord(settings=settings, directions=plan.course.directions, sha256={})
    with atomic_folder(finished(work, plan.seeds[0]).folder) as folder:
        run = FinishedRun(folder)
        for direction in record.directions if settings.examples else []:
            write_lines(run.model / record.examples_file(direction), _examples(plan, direction))
        record = record.model_copy(update={"sha256": checksums(run.model.glob("*"))})
        write_json(run.model / ENDPOINT_FILE, record.model_dump(mode="json"))
        write_lines(run.snapshots / "index.txt", [])  # DVC warns of an empty folder
        SystemRecord.of(LANGUAGE_MODEL, record.directions, settings=plan.settings()).write(run.record)
        TrainingLog(hardware="", seconds=0, padding=0, points=[]).write(run.log)


def _examples(plan: ModelPlan, direction: Languages) -> Iterator[str]:
    """Cleaning leaves the twins of an entry of `tests` in the training pairs, so they are taken out here."""
    held_out = index_of(all_sets(), by_sentence=True)
    for name in plan.example_sets:
        if plan.course.data[name] == direction:
            for pair in training_text(name).read_as(direction).pairs("train"):
                if not held_out.is_leaked_by(pair, direction):
                    yield "\t".join(pair)
