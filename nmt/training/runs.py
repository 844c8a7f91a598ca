"""From a plan to finished runs: the weights that each starts from, the pairs that it sees, and what it leaves."""

import shutil
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from nmt.base import layout
from nmt.base.files import atomic_folder, write_lines
from nmt.base.records import SystemRecord, TrainingLog
from nmt.base.sets import CORPUS, training_text
from nmt.base.text import Languages, Pair
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.console.warnings import keeping_warnings
from nmt.hub.directions import can_translate
from nmt.hub.model import HubModel, open_hub
from nmt.hub.settings import HubSettings
from nmt.models.architectures import source_files
from nmt.models.directions import Direction, tagged
from nmt.models.folder import Model, build_network
from nmt.models.processes import Processes
from nmt.models.settings import Architecture
from nmt.models.trial import try_architecture
from nmt.preparation.batching import Batches, TokenPairs, write_tokens
from nmt.preparation.mixing import Mixture
from nmt.preparation.tokenizer import Tokenizer
from nmt.preparation.vocab import Vocabulary
from nmt.training.carry_over import count_by_direction, with_carry_over
from nmt.training.languages import with_languages
from nmt.training.plan import ModelPlan
from nmt.training.seeds import FinishedRun, finished
from nmt.training.selection import choice_in_words
from nmt.training.spelling import Spelling
from nmt.training.start import check_start, directions_of_start, random_origin
from nmt.training.trainer import Trainer
from nmt.training.validation import Validation


def train_seeds(plan: ModelPlan, work: Path, processes: Processes) -> None:
    """Finish a run in `work` for each seed that has none."""
    if isinstance(plan.architecture, Architecture) and source_files(plan.architecture):
        try_architecture(plan.architecture, plan.name)  # a run by hand may have skipped `check`
    check_start(plan, learnt := directions_of_start(plan), directions := plan.course.directions)
    # Weights of other languages do not compete: by copying names they might win, and be saved as what they are not.
    tuning = not plan.uses_vocabulary and all(can_translate(learnt, each) for each in directions)
    data: Mixture | None = None
    for seed in plan.seeds:
        label = plan.name if len(plan.seeds) == 1 else f"{plan.name}, seed {seed}"
        if processes.from_leader(finished(work, seed).folder.exists):
            if processes.leads:
                say(f"{label}: already trained")
            continue
        with keeping_warnings() as warned:
            model, trainer = _starting_point(plan, seed), None
            if plan.train.epochs:
                if isinstance(model, HubModel):
                    tuning = tuning and not model.new_languages
                    if processes.leads and (added := model.additions_in_words()):
                        say(f"{label}: its vocabulary has gained {added}")
                if data is None:
                    data, batches = _prepare(plan, model, work / f"tokens-{processes.rank}")
                    carry_over = count_by_direction(plan.course.data)
                model = with_carry_over(model, carry_over)
                model = with_languages(_with_lengths(model, data.pairs), data.pairs, _learned(plan, model))
                texts = [training_text(name).read_as(each) for each, name in plan.course.val.items()]
                scored = _as_scored(model, validation := Validation(texts, model))
                trainer = Trainer(scored, data, batches, validation, plan.train, seed, work / f"seed-{seed}", processes)
                trainer.run(label, tuning)
                if processes.leads:
                    _announce(plan, trainer, label)
        if processes.leads:
            with atomic_folder(finished(work, seed).folder) as folder:
                _finish(plan, model, trainer, warned, FinishedRun(folder))


def _starting_point(plan: ModelPlan, seed: int) -> Model:
    wanted = plan.course.directions
    if isinstance(plan.architecture, HubSettings):
        torch.manual_seed(seed)
        texts = (training_text(name).read_as(direction) for name, direction in plan.course.data.items())
        pairs = (pair for text in texts for pair in text.pairs("train"))
        return open_hub(plan.architecture, wanted, to_train=plan.train.epochs > 0, pairs=pairs)
    assert isinstance(plan.architecture, Architecture)
    if plan.init:
        parent = Model.load(plan.init)
        network = build_network(plan.architecture, len(parent.vocab))  # anew, as its dropout may differ
        network.set_weights(parent.network.copy_weights())
        directions = tagged(wanted, Vocabulary.load(plan.init), parent.directions)
        for each in [] if plan.train.epochs else directions:
            if each.frame not in (known.frame for known in parent.directions):
                raise NmtError(f"{plan.key}: {plan.init} has no tag for {each.languages.target}; it needs training.")
        return replace(parent, network=network, architecture=plan.architecture, directions=directions)
    vocab = Vocabulary.load(layout.TOKENS)
    origin = random_origin(plan, seed, len(vocab))
    torch.manual_seed(seed)
    network = build_network(plan.architecture, len(vocab))
    network.prepare_to_learn()
    if plan.train.shares_spelling and (table := network.output_layer()[0]).requires_grad:
        Spelling(vocab.pieces, network.device).relate(table)
    return Model(network, plan.architecture, vocab, tagged(wanted, vocab), origin)


def _learned(plan: ModelPlan, start: Model) -> list[Direction]:
    """The directions that the starting weights were trained in: none, if they are random."""
    if isinstance(start, HubModel):
        return start.directions
    return Model.load(plan.init).directions if plan.init else []


def _with_lengths(model: Model, pairs: TokenPairs) -> Model:
    counts = (pairs.in_direction(place).length_counts() for place in range(len(model.directions)))
    return replace(model, directions=[replace(each, length_counts=next(counts)) for each in model.directions])


def _as_scored(model: Model, validation: Validation) -> Model:
    """For the BLEU of minimum-risk training, which goes by the references' script too."""
    known = {direction: sample.languages for direction, sample in validation.samples.items()}
    directions = [replace(each, languages=known.get(each.languages, each.languages)) for each in model.directions]
    return replace(model, directions=directions)


def _prepare(plan: ModelPlan, model: Model, folder: Path) -> tuple[Mixture, Batches]:
    if plan.uses_tokens:
        data = Mixture(TokenPairs.open(layout.TOKENS, model.vocab.special))
    else:
        course, vocab = plan.course, model.vocab
        with atomic_folder(folder) as scratch:
            sizes = [write_tokens(_pairs(name, each, vocab), vocab, scratch) for name, each in course.data.items()]
        places = np.array([course.directions.index(each) for each in course.data.values()], np.int16)
        pairs = replace(TokenPairs.open(folder, vocab.special), directions=places.repeat(sizes))
        data = Mixture(pairs, sizes, list(plan.data.values()))
    if plan.uses_batches:
        return data, Batches.open(layout.BATCHES)
    return data, data.plan(plan.batch, plan.batch_seed, plan.train.pairs)


def _pairs(name: str, languages: Languages, vocab: Tokenizer) -> Iterator[Pair]:
    """A pair that the vocabulary cannot spell would teach the model to drop text."""
    kept, left_out = 0, Counter[str]()
    for source, target in training_text(name).read_as(languages).pairs("train"):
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


def _announce(plan: ModelPlan, trainer: Trainer, label: str) -> None:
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


def _finish(plan: ModelPlan, model: Model, trainer: Trainer | None, warned: list[str], run: FinishedRun) -> None:
    run.model.mkdir()
    model.save(run.model)
    snapshots = trainer.snapshots() if trainer else []
    write_lines(run.snapshots / "index.txt", (path.name for path in snapshots))  # DVC warns of an empty folder
    for path in snapshots:
        shutil.copy(path, run.snapshots)
    settings = plan.settings() | model.architecture.model_dump()  # a Hub model has filled in its prefix and tokens
    record = SystemRecord.of("model", plan.course.directions, settings=settings, trained_on=plan.trained_on)
    record.write(run.record)
    log = trainer.log() if trainer else TrainingLog(hardware="", seconds=0, padding=0, points=[])
    log.model_copy(update={"warnings": warned}).write(run.log)
