"""From a plan and an experiment's text to a model folder, its snapshots and its logs."""

import csv
import io
import os
import shutil
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

import torch

from nmt.base import layout, params
from nmt.base.files import atomic_folder, stable_hash, write_text
from nmt.base.records import SystemRecord, TrainingLog
from nmt.base.settings import Seed
from nmt.base.text import Languages, Pair, ParallelText
from nmt.console.errors import NmtError
from nmt.experiment.plans import ModelPlan
from nmt.experiment.resume import work_folder, working_in
from nmt.experiment.revisions import pinned, revision
from nmt.experiment.sets import CORPUS, training_text
from nmt.hub.model import open_hub
from nmt.hub.settings import HubSettings
from nmt.models.folder import Model, build_network
from nmt.models.hardware import choose_device, describe, out_of_memory_names, repeat_exactly
from nmt.preparation.batching import Batches, BatchSettings, TokenPairs, write_tokens
from nmt.preparation.mixing import Mixture
from nmt.preparation.tokenizer import Tokenizer
from nmt.preparation.vocab import Vocabulary
from nmt.training.processes import join_team
from nmt.training.trainer import Trainer
from nmt.training.validation import Validation

PLOTS = {"loss.csv": ("step", "train_loss", "val_loss"), "bleu.csv": ("step", "val_bleu")}


def train_model(plan: ModelPlan) -> None:
    """Train once for each of the model's seeds."""
    languages, seed = plan.languages(ParallelText.open(layout.CLEAN).languages), params.read("seed", Seed)
    machine = torch.__version__, torch.get_num_threads(), os.environ.get("WORLD_SIZE")
    work, device = (
        work_folder(plan.name, plan.inputs(), plan, seed, machine, revision(plan)),
        choose_device(plan.train.device),
    )
    repeat_exactly(device)
    with (
        join_team(device) as team,
        working_in(work) if team.leads else nullcontext(),
        out_of_memory_names("batch.tokens, or the model's width"),
        ExitStack() as outputs,
    ):
        folder = outputs.enter_context(atomic_folder(plan.folder)) if team.leads else None
        data: Mixture | None = None
        for run_seed in plan.seeds:
            model, trainer = _starting_point(plan, languages, run_seed), None
            if plan.train.epochs:
                if data is None:
                    data, batches = _prepare(plan, model, seed, work / f"tokens-{team.rank}")
                model = replace(model, length_counts=data.pairs.length_counts())
                validation = Validation(training_text(plan.val).towards(languages), model.vocab)
                trainer = Trainer(
                    model, data, batches, validation, plan.train, run_seed, work / f"seed-{run_seed}", team
                )
                trainer.run(plan.name if len(plan.seeds) == 1 else f"{plan.name}, seed {run_seed}")
            if folder:
                layout.for_seed(folder, plan.seeds, run_seed).mkdir(exist_ok=True)
                model.save(layout.for_seed(folder, plan.seeds, run_seed))
                if run_seed == plan.seeds[0]:
                    _write_records(plan, model, trainer)


def _starting_point(plan: ModelPlan, languages: Languages, seed: int) -> Model:
    torch.manual_seed(seed)
    if isinstance(plan.architecture, HubSettings):
        return open_hub(pinned(plan.architecture), languages)
    if plan.init:
        parent = Model.load(plan.init)
        if parent.languages.source == languages.target or (
            not plan.train.epochs and str(parent.languages) != str(languages)
        ):
            warnings.warn(
                f"{plan.init} translates {parent.languages}, but {plan.name} is to translate {languages}.", stacklevel=2
            )
        network = build_network(plan.architecture, len(parent.vocab))  # anew, as its dropout may differ
        network.set_weights(parent.network.copy_weights())
        return replace(parent, network=network, architecture=plan.architecture, languages=languages)
    vocab = Vocabulary.load(layout.TOKENS)
    origin = f"{stable_hash(seed, plan.architecture.model_dump(exclude={'dropout'}), len(vocab)):x}"
    return Model(build_network(plan.architecture, len(vocab)), plan.architecture, vocab, languages, {}, origin)


def _prepare(plan: ModelPlan, model: Model, seed: int, folder: Path) -> tuple[Mixture, Batches]:
    """The pipeline's own tokens and batches, where they are what the plan asks for."""
    if plan.uses_vocabulary and not plan.reverse and plan.data == {CORPUS: 1}:
        data = Mixture(TokenPairs.open(layout.TOKENS, model.vocab.special))
        if plan.batch == params.read("batch", BatchSettings) and not plan.train.pairs:
            return data, Batches.open(layout.BATCHES)
    else:
        with atomic_folder(folder) as scratch:
            sizes = [
                write_tokens(_pairs(name, model.languages, model.vocab), model.vocab, scratch) for name in plan.data
            ]
        data = Mixture(TokenPairs.open(folder, model.vocab.special), sizes, list(plan.data.values()))
    return data, data.plan(plan.batch, seed, plan.train.pairs)


def _pairs(name: str, languages: Languages, vocab: Tokenizer) -> Iterator[Pair]:
    """A pair that the vocabulary cannot spell would teach the model to drop text."""
    kept, left_out = 0, Counter[str]()
    for source, target in training_text(name).towards(languages).pairs("train"):
        if lost := vocab.unspellable(source) or vocab.unspellable(target, target=True):
            left_out[lost[0]] += 1
        else:
            kept += 1
            yield source, target
    if left_out:
        such = " ".join(character for character, _ in left_out.most_common(8))
        problem = f"{left_out.total():,} pairs of {name} hold characters that the model cannot spell, such as {such}"
        if not kept:
            raise NmtError(f"All {problem}")
        warnings.warn(f"{problem}; it trains on the other {kept:,}.", stacklevel=2)


def _write_records(plan: ModelPlan, model: Model, trainer: Trainer | None) -> None:
    settings = plan.settings() | model.architecture.model_dump()  # a Hub model has filled in its revision and prefix
    SystemRecord(
        kind="model", languages=model.languages, settings=settings, seeds=plan.seeds, trained_on=plan.trained_on
    ).write(layout.system_record(plan.name))
    log = _log(trainer) if trainer else TrainingLog(hardware="", seconds=0, padding=0, points=[])
    log.write(layout.training_log(plan.name))
    for name, columns in PLOTS.items():
        writer = csv.DictWriter(table := io.StringIO(), columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(log.points)
        write_text(layout.TRAIN_LOGS / plan.name / name, table.getvalue())
    with atomic_folder(layout.SNAPSHOTS / plan.name) as folder:
        kept = [Path(shutil.copy(path, folder)).name for path in (trainer.snapshots() if trainer else [])]
        write_text(folder / "index.txt", "".join(f"{name}\n" for name in kept))  # DVC warns of an empty folder


def _log(trainer: Trainer) -> TrainingLog:
    processes = f"{trainer.team.size} processes, each: " if trainer.team.size > 1 else ""
    return TrainingLog(
        hardware=processes + describe(trainer.network.device, trainer.dtype),
        seconds=trainer.history.seconds,
        padding=trainer.batches.padding_share(trainer.data.in_epoch(0)),
        points=trainer.history.points,
    )
