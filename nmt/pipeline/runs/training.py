"""Trains one seed of a model, from its starting weights to the files that it leaves.

The training loop itself is in nmt/training/trainer.py.
"""

import shutil
import warnings
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from nmt.base import store
from nmt.base.files import write_lines
from nmt.base.processes import Processes
from nmt.base.records import SystemRecord, TrainingLog, point_key
from nmt.base.sets import CORPUS, training_text
from nmt.console.progress import say
from nmt.console.warnings import keeping_warnings
from nmt.data.preparation.batching import TokenPairs
from nmt.models.folder import Model
from nmt.models.hardware import choose_device, out_of_memory_names, repeat_exactly
from nmt.models.threads import Threads
from nmt.pipeline.runs.carry_over import with_carry_over
from nmt.pipeline.runs.languages import with_languages
from nmt.pipeline.runs.seeds import FinishedRun
from nmt.pipeline.runs.trained_plan import StartingPoint, TrainedPlan
from nmt.pipeline.runs.training_data import TrainingData
from nmt.training.length_fit import fit_alpha
from nmt.training.selection import choice_in_words
from nmt.training.trainer import Trainer, Watcher
from nmt.training.validation import Validation


def train_seed(
    plan: TrainedPlan, seed: int, processes: Processes, watch: Watcher | None = None, curves: Path | None = None
) -> None:
    """Leaves one seed's finished run in the store, unless `watch` ends it early. Its curves grow in `curves`."""
    plan.check_start(plan.start_directions(), plan.sets.directions)
    repeat_exactly(choose_device(plan.train.device))
    run_plan, label = plan.run_plan(seed), plan.label(seed)
    with store.working_on(run_plan) if processes.leads else nullcontext():
        if processes.from_leader(lambda: store.finished(run_plan)):  # another command has just trained it
            return
        with keeping_warnings() as warned, out_of_memory_names("batch.tokens, or the model's width"):
            start = plan.starting_point(seed)
            if plan.train.epochs:
                model, data, trainer = _train(plan, start, seed, processes, watch, curves)
            else:
                model, data, trainer = start.build(plan.architecture), None, None
        if processes.leads:
            with store.keeping(run_plan) as result:
                _write_run(plan, data, model, trainer, label, warned, FinishedRun(result))


def _train(
    plan: TrainedPlan, start: StartingPoint, seed: int, processes: Processes, watch: Watcher | None, curves: Path | None
) -> tuple[Model, TrainingData, Trainer]:
    """Trains one seed. The model that it returns also holds what was measured for translating."""
    work, label = store.work_folder(plan.run_plan(seed)), plan.label(seed)
    data = TrainingData.prepare(plan, start, work / f"tokens-{processes.rank}")
    if processes.leads and seed == plan.seeds[0]:
        _announce_start(plan, start, data)
    plan = plan.with_chosen(data.chosen)
    model = with_carry_over(start.build(plan.architecture), data.carry_over)
    model = with_languages(_with_lengths(model, data.mixture.pairs), data.mixture.pairs, start.learned)
    texts = [training_text(name).read_as(direction) for direction, name in plan.sets.validation.items()]
    validation = Validation(texts, model)
    scored = _as_scored(model, validation)
    trainer = Trainer(scored, data.mixture, data.batches, validation, plan.train, seed, work, processes, curves)
    # Weights of other languages do not compete: by copying names they might win, and be saved as what they are not.
    trainer.run(label, data.fine_tuning, watch)
    if processes.leads:
        _announce_choice(plan, trainer, label)
        model = _with_fitted_alphas(model, validation, label)
    return model, data, trainer


def _announce_start(plan: TrainedPlan, start: StartingPoint, data: TrainingData) -> None:
    if start.additions:
        say(f"{plan.name}: its vocabulary has gained {start.additions}")
    if chosen := data.sizes | data.chosen:
        say(f"{plan.name}: chosen from the corpus: " + ", ".join(f"{key} {value:g}" for key, value in chosen.items()))


def _with_lengths(model: Model, pairs: TokenPairs) -> Model:
    """Returns the model with the counts of its pairs' lengths, which search uses for its limit and its length prior."""
    directions = [
        replace(direction, length_counts=pairs.in_direction(index).length_counts())
        for index, direction in enumerate(model.directions)
    ]
    return replace(model, directions=directions)


def _with_fitted_alphas(model: Model, validation: Validation, label: str) -> Model:
    """Returns the model with the exponent of length normalisation that does best on each validation set.

    A direction that has no validation set keeps the exponent that it had.
    """
    directions = []
    with Threads(model.network.device) as threads:
        for direction in model.directions:
            if sample := validation.samples.get(direction.languages):
                alpha = fit_alpha(model.network, sample, threads)
                say(f"{label}: the length rule for {direction.languages} is fitted at alpha {alpha}")
                direction = replace(direction, measured=direction.measured.model_copy(update={"alpha": alpha}))
            directions.append(direction)
    return replace(model, directions=directions)


def _as_scored(model: Model, validation: Validation) -> Model:
    """Returns the model with its languages named as validation scores them, which goes by the references' script too.

    Minimum-risk training needs that to split words for its BLEU in the same way.
    """
    known = {direction: sample.languages for direction, sample in validation.samples.items()}
    directions = [
        replace(direction, languages=known.get(direction.languages, direction.languages))
        for direction in model.directions
    ]
    return replace(model, directions=directions)


def _announce_choice(plan: TrainedPlan, trainer: Trainer, label: str) -> None:
    """Says which weights were kept, and warns if those are the starting weights."""
    choice = choice_in_words(trainer.history.points, plan.train.select)
    if trainer.best["step"]:
        say(f"{label}: {choice}")
        return
    val = " and ".join(
        "the corpus" if name == CORPUS else name for name in dict.fromkeys(plan.sets.validation.values())
    )
    warning = (
        f"{label} gained nothing from training, and {choice}. These scores are on the validation set of {val}: "
        "name the set that you tune for in `val`, or try another learning_rate."
    )
    warnings.warn(warning, stacklevel=2)


def _write_run(
    plan: TrainedPlan,
    data: TrainingData | None,
    model: Model,
    trainer: Trainer | None,
    label: str,
    warned: list[str],
    run: FinishedRun,
) -> None:
    """Writes one seed's model, snapshots, record and log. `data` and `trainer` are None if it had no epochs."""
    run.model.mkdir()
    model.save(run.model)
    snapshots = trainer.snapshots() if trainer else []
    write_lines(run.snapshots / "index.txt", (path.name for path in snapshots))  # DVC warns of an empty folder
    for path in snapshots:
        shutil.copy(path, run.snapshots)
    settings = plan.recorded_settings(model)
    SystemRecord.of("model", plan.sets.directions, settings=settings, trained_on=plan.trained_on).write(run.record)
    chosen = data.sizes | data.chosen | _alphas(model) if data else {}
    log = trainer.log() if trainer else TrainingLog(hardware="", seconds=0, padding=0, points=[])
    carry_over = {str(direction): counts for direction, counts in data.carry_over.items()} if data else {}
    log.model_copy(update={"chosen": chosen, "carry_over": carry_over, "label": label, "warnings": warned}).write(
        run.log
    )


def _alphas(model: Model) -> dict[str, float]:
    """Returns the fitted exponents of length normalisation, under the names that the report shows."""
    if len(model.directions) == 1:
        return {"decode.alpha": model.direction.measured.alpha}
    return {point_key("decode.alpha", direction.languages): direction.measured.alpha for direction in model.directions}
