"""Moves a model's seeds between the store of finished jobs and the model's own folders.

Each seed is a job. So a command that is stopped after two of three seeds goes on with the third, adding a seed trains
only that one, and a model that was trained by hand or under another name is not trained again.
"""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from nmt.base import layout, store
from nmt.base.files import atomic_folder, remove, write_lines
from nmt.base.plans import Plan, plans_in
from nmt.base.records import SeedLogs, SystemRecord, TrainingLog
from nmt.console.errors import NmtError
from nmt.pipeline.runs.plan import ModelPlan, weights_checksum
from nmt.training.curves import write_curves

FURTHER_CURVES = "seeds"  # beside the curves of the first seed, this has a folder for each other one


@dataclass(frozen=True)
class FinishedRun:
    """The paths of the files that one seed's run leaves in the store."""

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


def curves_folder(plan: ModelPlan, seed: int) -> Path:
    """Returns the folder in which a seed's learning curves grow while it trains."""
    folder = layout.TRAIN_LOGS / plan.name
    return folder if seed == plan.seeds[0] else folder / FURTHER_CURVES / str(seed)


def seeds_to_train(plan: ModelPlan) -> list[int]:
    """Returns the seeds of a model that have no finished run. It stops if what they would read is out of date."""
    plan.in_full.require_current_inputs()
    keep_trained_seeds(plan)
    return [seed for seed in plan.seeds if not store.finished(plan.run_plan(seed))]


def keep_trained_seeds(plan: ModelPlan) -> None:
    """Copies into the store each run that this model needs, and that only a trained model's folder still has.

    That is so after `dvc pull`, or when the store has dropped the run. Call it before DVC deletes the folder.
    """
    for folder, made in plans_in(layout.MODELS, layout.STUDENTS).items():
        for seed in plan.seeds:
            wanted = plan.run_plan(seed)
            has_run = seed in made.settings["seeds"] and made.with_settings(seeds=[seed]).key == wanted.key
            if has_run and not store.finished(wanted) and not made.damage():
                with suppress(NmtError), store.keeping(wanted) as result:  # a run that has lost its log is not kept
                    _take_run(folder, made, seed, FinishedRun(result))


def assemble(plan: ModelPlan) -> None:
    """Writes a model's folder, snapshots, logs and plan from its finished runs."""
    runs = {seed: _finished_run(plan, seed) for seed in plan.seeds}
    logs = {seed: TrainingLog.read(run.log).relabelled(plan.label(seed)) for seed, run in runs.items()}
    first_log = logs[plan.seeds[0]]
    start = plan.start_checksum()
    weights = [weights_checksum(run.model) if plan.train.epochs else start for run in runs.values()]
    of_all_seeds = {
        "seeds": plan.seeds,
        "chosen": first_log.chosen,
        "weights": [[checksum] if checksum else [] for checksum in weights],
        "parent": start if plan.train.epochs else "",
        "warnings": list(dict.fromkeys(warning for log in logs.values() for warning in log.warnings)),
    }
    record = SystemRecord.read(runs[plan.seeds[0]].record).model_copy(update=of_all_seeds)

    snapshots, record_file = layout.SNAPSHOTS / plan.name, layout.system_record(plan.name)
    with FileLock(layout.RESUME / f"{plan.name}.lock"):  # two commands must not each write half of one model
        with atomic_folder(plan.folder) as new_model, atomic_folder(snapshots) as new_snapshots:
            for seed, run in runs.items():
                _copy_run(run.model, layout.for_seed(new_model, plan.seeds, seed))
                _copy_run(run.snapshots, layout.for_seed(new_snapshots, plan.seeds, seed))
        record.write(record_file)
        SeedLogs(logs=logs).write(layout.seed_logs(plan.name))
        first_log.write(layout.training_log(plan.name))
        _write_all_curves(plan, logs)
        # The logs get no checksums: they hold timings, and equal runs should have equal plans.
        plan.in_full.write_beside(plan.folder, snapshots, record_file, command=f"train {plan.name}")


def _finished_run(plan: ModelPlan, seed: int) -> FinishedRun:
    folder = store.finished(plan.run_plan(seed))
    if not folder:
        raise NmtError(f"{plan.label(seed)}: its finished run has left {layout.RESUME}. Start the command again.")
    return FinishedRun(folder)


def _take_run(model: Path, made: Plan, seed: int, run: FinishedRun) -> None:
    """Copies one seed's files out of what `assemble` wrote for a model."""
    seeds = made.settings["seeds"]
    _copy_run(layout.for_seed(model, seeds, seed), run.model)
    _copy_run(layout.for_seed(layout.SNAPSHOTS / model.name, seeds, seed), run.snapshots)
    shutil.copyfile(layout.system_record(model.name), run.record)
    SeedLogs.read(layout.seed_logs(model.name)).logs[seed].write(run.log)


def _write_all_curves(plan: ModelPlan, logs: dict[int, TrainingLog]) -> None:
    """Writes the learning curves of each seed, also of one that was trained earlier, and drops those of other seeds."""
    further = layout.TRAIN_LOGS / plan.name / FURTHER_CURVES
    remove(further)
    write_lines(further / "index.txt", map(str, plan.seeds[1:]))  # DVC warns of an empty folder
    for seed, log in logs.items():
        write_curves(curves_folder(plan, seed), log.losses, log.points)


def _copy_run(source: Path, target: Path) -> None:
    """Copies one run's files, without the folders of further seeds that lie among them."""
    ignored = shutil.ignore_patterns("seed-*")
    shutil.copytree(source, target, ignore=ignored, copy_function=shutil.copyfile, dirs_exist_ok=True)
