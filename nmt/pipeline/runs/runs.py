"""From a plan to finished runs: the weights that each starts from, the pairs that it sees, and what it leaves."""

import shutil
import warnings
from dataclasses import replace
from pathlib import Path

from nmt.backends.hub.model import HubModel
from nmt.base.files import atomic_folder, write_lines
from nmt.base.processes import Processes
from nmt.base.records import SystemRecord, TrainingLog, point_key
from nmt.base.sets import CORPUS, training_text
from nmt.console.progress import say
from nmt.console.warnings import keeping_warnings
from nmt.data.preparation.batching import TokenPairs
from nmt.data.preparation.tokenizer import Tokenizer
from nmt.models.architectures import source_files
from nmt.models.folder import Model
from nmt.models.settings import Architecture
from nmt.models.threads import Threads
from nmt.models.trial import try_architecture
from nmt.pipeline.runs.carry_over import with_carry_over
from nmt.pipeline.runs.languages import with_languages
from nmt.pipeline.runs.plan import ModelPlan
from nmt.pipeline.runs.seeds import FinishedRun, finished
from nmt.pipeline.runs.start import check_start, directions_of_start
from nmt.pipeline.runs.starting_weights import learned_directions, starting_model
from nmt.pipeline.runs.training_data import TrainingData
from nmt.training.length_fit import fit_alpha
from nmt.training.selection import choice_in_words
from nmt.training.trainer import Trainer
from nmt.training.validation import Validation


def train_seeds(plan: ModelPlan, work: Path, processes: Processes) -> None:
    """Finish a run in `work` for each seed that has none."""
    if isinstance(plan.architecture, Architecture) and source_files(plan.architecture):
        try_architecture(plan.architecture, plan.name)  # a run by hand may have skipped `check`
    check_start(plan, directions_of_start(plan), plan.course.directions)
    data: TrainingData | None = None
    vocab: Tokenizer | None = None
    for seed in plan.seeds:
        label = plan.name if len(plan.seeds) == 1 else f"{plan.name}, seed {seed}"
        if processes.from_leader(finished(work, seed).folder.exists):
            if processes.leads:
                say(f"{label}: already trained")
            continue
        with keeping_warnings() as warned:
            model, trainer = starting_model(plan, seed, vocab), None
            vocab = model.vocab
            if plan.train.epochs:
                if data is None:
                    data = TrainingData.prepare(plan, model, work / f"tokens-{processes.rank}")
                    if processes.leads:
                        _announce_start(plan, model, data)
                model, trainer = _train(plan, model, data, seed, label, work, processes)
        if processes.leads:
            with atomic_folder(finished(work, seed).folder) as folder:
                _finish(plan, data, model, trainer, warned, FinishedRun(folder))


def _train(
    plan: ModelPlan, model: Model, data: TrainingData, seed: int, label: str, work: Path, processes: Processes
) -> tuple[Model, Trainer]:
    """One seed's run. The model that it returns also holds what was measured for translating."""
    plan = plan.with_chosen(data.chosen)
    if "dropout" in data.chosen:  # the network was built before that was known
        model = starting_model(plan, seed, model.vocab)
    model = _with_lengths(with_carry_over(model, data.carry_over), data.mixture.pairs)
    model = with_languages(model, data.mixture.pairs, learned_directions(plan, model))
    texts = [training_text(name).read_as(direction) for direction, name in plan.course.val.items()]
    validation = Validation(texts, model)
    scored, folder = _as_scored(model, validation), work / f"seed-{seed}"
    trainer = Trainer(scored, data.mixture, data.batches, validation, plan.train, seed, folder, processes)
    # Weights of other languages do not compete: by copying names they might win, and be saved as what they are not.
    trainer.run(label, data.fine_tuning)
    if processes.leads:
        _announce_choice(plan, trainer, label)
        model = _with_fitted_alphas(model, validation, label)
    return model, trainer


def _announce_start(plan: ModelPlan, model: Model, data: TrainingData) -> None:
    if isinstance(model, HubModel) and (added := model.additions_in_words()):
        say(f"{plan.name}: its vocabulary has gained {added}")
    if chosen := data.sizes | data.chosen:
        say(f"{plan.name}: chosen from the corpus: " + ", ".join(f"{key} {value:g}" for key, value in chosen.items()))


def _with_lengths(model: Model, pairs: TokenPairs) -> Model:
    counts = (pairs.in_direction(place).length_counts() for place in range(len(model.directions)))
    return replace(model, directions=[replace(each, length_counts=next(counts)) for each in model.directions])


def _with_fitted_alphas(model: Model, validation: Validation, label: str) -> Model:
    """A direction that has no validation set keeps the exponent that it had."""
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
    """For the BLEU of minimum-risk training, which goes by the references' script too."""
    known = {direction: sample.languages for direction, sample in validation.samples.items()}
    directions = [replace(each, languages=known.get(each.languages, each.languages)) for each in model.directions]
    return replace(model, directions=directions)


def _announce_choice(plan: ModelPlan, trainer: Trainer, label: str) -> None:
    """Say which weights were kept."""
    choice = choice_in_words(trainer.history.points, plan.train.select)
    if trainer.best["step"]:
        say(f"{label}: {choice}")
        return
    val = " and ".join("the corpus" if name == CORPUS else name for name in dict.fromkeys(plan.course.val.values()))
    warning = (
        f"{label} gained nothing from training, and {choice}. These scores are on the validation set of {val}: "
        "name the set that you tune for in `val`, or try another learning_rate."
    )
    warnings.warn(warning, stacklevel=2)


def _finish(
    plan: ModelPlan,
    data: TrainingData | None,
    model: Model,
    trainer: Trainer | None,
    warned: list[str],
    run: FinishedRun,
) -> None:
    run.model.mkdir()
    model.save(run.model)
    snapshots = trainer.snapshots() if trainer else []
    write_lines(run.snapshots / "index.txt", (path.name for path in snapshots))  # DVC warns of an empty folder
    for path in snapshots:
        shutil.copy(path, run.snapshots)
    settings = plan.settings()
    if isinstance(model, HubModel):  # it has filled in its prefix and tokens
        settings |= model.architecture.model_dump()
    chosen = data.sizes | data.chosen | _alphas(model) if data else {}
    record = SystemRecord.of(
        "model", plan.course.directions, settings=settings, chosen=chosen, trained_on=plan.trained_on
    )
    record.write(run.record)
    log = trainer.log() if trainer else TrainingLog(hardware="", seconds=0, padding=0, points=[])
    log.model_copy(update={"warnings": warned}).write(run.log)


def _alphas(model: Model) -> dict[str, float]:
    if len(model.directions) == 1:
        return {"decode.alpha": model.direction.measured.alpha}
    return {point_key("decode.alpha", direction.languages): direction.measured.alpha for direction in model.directions}
