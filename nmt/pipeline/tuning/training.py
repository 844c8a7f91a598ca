"""Trains one run of a search, exactly as `nmt train` would, unless it is pruned, diverges or runs out of time."""

import time
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from nmt.base import store
from nmt.base.files import remove
from nmt.base.processes import Processes
from nmt.base.records import TrainingLog
from nmt.base.sets import training_text
from nmt.console.progress import quietly
from nmt.models.hardware import choose_device, true_fp32
from nmt.models.threads import Threads
from nmt.pipeline.runs.seeds import FinishedRun
from nmt.pipeline.runs.trained_plan import TrainedPlan
from nmt.pipeline.runs.training import train_seed
from nmt.pipeline.runs.training_data import TrainingData
from nmt.pipeline.tuning.runs import Outputs, Request, Run
from nmt.training.checkpoints import DivergedError
from nmt.training.selection import Point, best_point
from nmt.training.state import TrainingHistory
from nmt.training.validation import Validation
from nmt.translation.kinds.table import named_model


class Pruned(Exception):
    """Ends a run that cannot win."""

    def __init__(self, run: Run) -> None:
        self.run = run


class OutOfTime(Exception):
    """Ends a run at its deadline. Its save is kept, for a search with more time."""


def train(request: Request, deadline: float) -> Run | None:
    """Trains a run and says how it went, or returns None if the deadline came first."""
    started, cpu_started = time.monotonic(), time.process_time()
    try:
        # Many trials would bury the user in their messages. A model keeps its warnings, for the report.
        with quietly(), warnings.catch_warnings(record=True):
            train_seed(request.plan, request.seed, Processes(), partial(_watch, request, deadline))
            run = _of_finished(request)
    except OutOfTime:
        return None
    except Pruned as pruned:
        run = pruned.run
    except DivergedError:
        run = Run(state="diverged", chosen=_chosen_for(request))
    remove(store.work_folder(request.plan.run_plan(request.seed)))
    # A run that was resumed, or trained by another command, took longer than this job.
    seconds, cpu_seconds = max(run.seconds, time.monotonic() - started), time.process_time() - cpu_started
    return run.model_copy(update={"seconds": seconds, "cpu_seconds": cpu_seconds})


def _watch(request: Request, deadline: float, history: TrainingHistory, steps: int) -> None:
    """Is called after each update, and ends the run if it should not go on."""
    has_just_validated = history.points and history.points[-1]["step"] == history.step
    if has_just_validated and (pruned := _as_pruned(request, _with_shares(history.points, steps))):
        raise Pruned(pruned)
    if time.time() > deadline and history.step < steps:
        raise OutOfTime


def _as_pruned(request: Request, points: list[Point]) -> Run | None:
    """Returns the run up to where it is pruned, or None if these validations do not prune it."""
    pruner = request.pruner
    stopped = pruner and pruner.stopped(Run(state="pruned", points=points).curve(pruner.metric))
    if not stopped:
        return None
    seen = points[: len(stopped)]
    return Run(
        state="pruned", points=seen, kept=best_point(seen, request.plan.train.select), seconds=seen[-1]["seconds"]
    )


def _of_finished(request: Request) -> Run:
    """Reads a finished run from the store.

    It may have been there before. It is then pruned all the same, as a search must not depend on what the store holds.
    """
    folder = store.finished(request.plan.run_plan(request.seed))
    assert folder
    finished = FinishedRun(folder)
    log = TrainingLog.read(finished.log)
    train = request.plan.with_chosen(log.chosen).train
    last = log.points[-1]  # which comes before the planned end, if `patience` stopped the run
    planned_steps = round(last["step"] / last["epoch"] * train.epochs)
    points = _with_shares(log.points, min(planned_steps, train.max_steps or planned_steps))
    return _as_pruned(request, points) or Run(
        state="complete",
        seconds=log.seconds,
        points=points,
        kept=best_point(points, train.select),
        chosen=log.chosen,
        outputs=_translate(request.plan, finished.model) if request.with_outputs else [],
    )


def _with_shares(points: list[Point], steps: int) -> list[Point]:
    return [point | {"share": point["step"] / steps} for point in points]


def _translate(plan: TrainedPlan, folder: Path) -> list[Outputs]:
    """Returns a model's translations of its validation sets, made as they are in training."""
    model, device = named_model(folder).load_all_directions(), choose_device(plan.train.device)
    network = model.network.to(device)
    texts = [training_text(name).read_as(direction) for direction, name in plan.sets.validation.items()]
    outputs = []
    with Threads(device) as threads, true_fp32():
        for sample in Validation(texts, model).samples.values():
            _, lines = sample.loss_and_outputs(network, threads)
            outputs.append(
                Outputs(languages=sample.languages, lines=lines, references=list(map(list, sample.references)))
            )
    return outputs


def _chosen_for(request: Request) -> dict[str, float]:
    """Works out what `auto` chose for a run that has left no log. A search can then start from it all the same."""
    with TemporaryDirectory() as scratch:
        data = TrainingData.prepare(request.plan, request.plan.starting_point(request.seed), Path(scratch, "tokens"))
        return data.sizes | data.chosen
