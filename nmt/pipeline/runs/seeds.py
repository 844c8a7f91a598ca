"""Keeps the finished run of each seed in the work folder, and puts the model together once all are there.

So a job that is stopped after two of three seeds goes on with the third, and adding a seed trains only that one.
"""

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
    """The paths of the files that one seed's run leaves in the work folder."""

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


def finished_run(work: Path, seed: int) -> FinishedRun:
    return FinishedRun(work / f"finished-{seed}")


def assemble(plan: ModelPlan, work: Path) -> None:
    """Writes the model's folder, snapshots and logs from its finished runs."""
    runs = {seed: finished_run(work, seed) for seed in plan.seeds}
    layout.seed_logs(plan.name).unlink(missing_ok=True)  # it marks the rest as whole, so it is written last
    with atomic_folder(plan.folder) as models, atomic_folder(layout.SNAPSHOTS / plan.name) as snapshots:
        for seed, run in runs.items():
            _copy_run(run.model, layout.for_seed(models, plan.seeds, seed))
            _copy_run(run.snapshots, layout.for_seed(snapshots, plan.seeds, seed))
    first = runs[plan.seeds[0]]
    logs, start = {seed: TrainingLog.read(run.log) for seed, run in runs.items()}, plan.start_checksum()
    weights = [weights_checksum(run.model) if plan.train.epochs else start for run in runs.values()]
    known = {
        "seeds": plan.seeds,
        "weights": [[checksum] if checksum else [] for checksum in weights],
        "parent": start if plan.train.epochs else "",
        "warnings": list(dict.fromkeys(warning for log in logs.values() for warning in log.warnings)),
    }
    SystemRecord.read(first.record).model_copy(update=known).write(layout.system_record(plan.name))
    first_log = logs[plan.seeds[0]]
    first_log.write(layout.training_log(plan.name))
    _write_plots(first_log, layout.TRAIN_LOGS / plan.name)
    SeedLogs(job=work.name, logs=logs).write(layout.seed_logs(plan.name))


def set_aside(plan: ModelPlan, work: Path) -> None:
    """Copies a model's runs back into the work folder, if only its list of seeds has changed.

    It must be called before DVC deletes the model. The seeds that stay in the list are then not trained again.
    """
    snapshots, record = layout.SNAPSHOTS / plan.name, layout.system_record(plan.name)
    if not all(path.exists() for path in (layout.seed_logs(plan.name), record, plan.folder, snapshots)):
        return
    made = SeedLogs.read(layout.seed_logs(plan.name))
    seeds = list(made.logs)
    if made.job != work.name or seeds == plan.seeds:
        return
    for seed in made.logs.keys() & plan.seeds:
        with atomic_folder(finished_run(work, seed).folder) as folder:
            run = FinishedRun(folder)
            _copy_run(layout.for_seed(plan.folder, seeds, seed), run.model)
            _copy_run(layout.for_seed(snapshots, seeds, seed), run.snapshots)
            shutil.copyfile(record, run.record)
            made.logs[seed].write(run.log)


def _write_plots(log: TrainingLog, folder: Path) -> None:
    """Writes the learning curves as tables, for `dvc plots`."""
    for name, columns in PLOTS.items():
        table = io.StringIO()
        writer = csv.DictWriter(table, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(log.points)
        write_text(folder / name, table.getvalue())


def _copy_run(source: Path, target: Path) -> None:
    """Copies one run's files, without the folders of further seeds that lie among them."""
    ignored = shutil.ignore_patterns("seed-*")
    shutil.copytree(source, target, ignore=ignored, copy_function=shutil.copyfile, dirs_exist_ok=True)
