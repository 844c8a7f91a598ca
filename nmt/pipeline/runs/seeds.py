"""A model is one run for each of its seeds. Finished runs wait in the work folder until all are there."""

import csv
import io
import shutil
from dataclasses import dataclass
from pathlib import Path

from nmt.base import layout
from nmt.base.files import atomic_folder, write_text
from nmt.base.records import SeedLogs, SystemRecord, TrainingLog
from nmt.pipeline.runs.plan import ModelPlan, weights_checksum

PLOTS = {"loss.csv": ("step", "train_loss", "val_loss"), "bleu.csv": ("step", "val_bleu")}


@dataclass(frozen=True)
class FinishedRun:
    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model"

    @property
    def snapshots(self) -> Path:
        return self.folder / "snapshots"

    @property
    def record(self) -> Path:
        return self.folder / "system.json"

    @property
    def log(self) -> Path:
        return self.folder / "log.json"


def finished(work: Path, seed: int) -> FinishedRun:
    return FinishedRun(work / f"finished-{seed}")


def assemble(plan: ModelPlan, work: Path) -> None:
    """Write the model's folder, snapshots and logs from its finished runs."""
    runs = {seed: finished(work, seed) for seed in plan.seeds}
    layout.seed_logs(plan.name).unlink(missing_ok=True)  # it vouches for the rest, so it goes first and comes last
    with atomic_folder(plan.folder) as models, atomic_folder(layout.SNAPSHOTS / plan.name) as snapshots:
        for seed, run in runs.items():
            _copy_run(run.model, layout.for_seed(models, plan.seeds, seed))
            _copy_run(run.snapshots, layout.for_seed(snapshots, plan.seeds, seed))
    first = runs[plan.seeds[0]]
    logs, start = {seed: TrainingLog.read(run.log) for seed, run in runs.items()}, plan.start()
    weights = [weights_checksum(run.model) if plan.train.epochs else start for run in runs.values()]
    known = {
        "seeds": plan.seeds,
        "weights": [[each] if each else [] for each in weights],
        "parent": start if plan.train.epochs else "",
        "warnings": list(dict.fromkeys(warning for log in logs.values() for warning in log.warnings)),
    }
    SystemRecord.read(first.record).model_copy(update=known).write(layout.system_record(plan.name))
    (log := TrainingLog.read(first.log)).write(layout.training_log(plan.name))
    for name, columns in PLOTS.items():
        writer = csv.DictWriter(table := io.StringIO(), columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(log.points)
        write_text(layout.TRAIN_LOGS / plan.name / name, table.getvalue())
    SeedLogs(job=work.name, logs=logs).write(layout.seed_logs(plan.name))


def set_aside(plan: ModelPlan, work: Path) -> None:
    """The reverse, before DVC deletes the model: if only its list of seeds has changed, its runs are finished ones."""
    snapshots, record = layout.SNAPSHOTS / plan.name, layout.system_record(plan.name)
    if not all(path.exists() for path in (layout.seed_logs(plan.name), record, plan.folder, snapshots)):
        return
    made = SeedLogs.read(layout.seed_logs(plan.name))
    if made.job != work.name or (seeds := list(made.logs)) == plan.seeds:
        return
    for seed in made.logs.keys() & plan.seeds:
        with atomic_folder(finished(work, seed).folder) as folder:
            run = FinishedRun(folder)
            _copy_run(layout.for_seed(plan.folder, seeds, seed), run.model)
            _copy_run(layout.for_seed(snapshots, seeds, seed), run.snapshots)
            shutil.copyfile(record, run.record)
            made.logs[seed].write(run.log)


def _copy_run(source: Path, target: Path) -> None:
    ignored = shutil.ignore_patterns("seed-*")
    shutil.copytree(source, target, ignore=ignored, copy_function=shutil.copyfile, dirs_exist_ok=True)
