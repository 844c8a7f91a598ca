"""One entry of `models`, from an experiment's files to its model folder, snapshots and logs."""

import csv
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from nmt.base import layout
from nmt.base.errors import NmtError
from nmt.base.files import atomic_folder, checksum, remove, stable_hash, write_json, write_text
from nmt.base.text import ParallelText
from nmt.models.folder import Model, build_network
from nmt.models.hardware import choose_device, describe, out_of_memory_names
from nmt.preparation.batching import Batches, TokenPairs, plan_batches, write_tokens
from nmt.preparation.vocab import Vocabulary
from nmt.training.settings import ModelPlan
from nmt.training.team import Team, join_team
from nmt.training.trainer import Trainer
from nmt.training.validation import Validation

PLOTS = {"loss.csv": ("step", "train_loss", "val_loss"), "bleu.csv": ("step", "val_bleu")}


def train_model(plan: ModelPlan, seed: int) -> None:
    """Train once for each of the model's seeds; `seed` is the experiment's own."""
    text = ParallelText.open(layout.CLEAN)
    # DVC deletes a stage's outputs before running it, and runs queued experiments in throwaway folders.
    work = Path(os.environ.get("DVC_ROOT", ".")) / layout.RESUME / f"{plan.name}-{fingerprint(plan, seed):x}"
    device = choose_device(plan.train.device)
    with (
        join_team(device) as team,
        _exclusive(plan.name, work, team),
        out_of_memory_names("batch.tokens"),
        ExitStack() as outputs,
    ):
        parent = Model.load(plan.init) if plan.init else None
        vocab = parent.vocab if parent else Vocabulary.load(layout.TOKENS)
        pairs = (
            _encode(text, vocab, work / f"tokens-{team.rank}")
            if parent
            else TokenPairs.open(layout.TOKENS, vocab.special)
        )
        batches = (
            plan_batches(pairs, plan.batch, seed, plan.train.pairs)
            if plan.own_batches
            else Batches.open(layout.BATCHES)
        )
        validation = Validation(text, vocab)

        for run_seed in plan.seeds:
            torch.manual_seed(run_seed)
            origin = f"{stable_hash(run_seed, plan.architecture.model_dump(exclude={'dropout'}), len(vocab)):x}"
            model = Model(
                build_network(plan.architecture, len(vocab)),
                plan.architecture,
                vocab,
                text.languages,
                pairs.length_counts(),
                origin,
            )
            if parent:
                model.network.load_state_dict(parent.network.state_dict())
                model = replace(model, origin=parent.origin)
            trainer = Trainer(model, pairs, batches, validation, plan.train, run_seed, work / f"seed-{run_seed}", team)
            trainer.run(plan.name if len(plan.seeds) == 1 else f"{plan.name}, seed {run_seed}")
            if not team.leads:
                continue
            if run_seed == plan.seeds[0]:
                folder = outputs.enter_context(atomic_folder(layout.MODELS / plan.name))
                processes = f"{team.size} processes, each: " if team.size > 1 else ""
                _write_records(plan, trainer, processes + describe(device, trainer.dtype))
            model.save(layout.for_seed(folder, plan.seeds, run_seed))


def fingerprint(plan: ModelPlan, seed: int) -> int:
    """Of all that a run depends on: data, settings and code. A save is resumed only under the same fingerprint."""
    code = [Path(str(module.__file__)) for name, module in sorted(sys.modules.items()) if name.startswith("nmt.")]
    data = [layout.CLEAN, layout.TOKENS, layout.BATCHES, *([plan.init] if plan.init else [])]
    return stable_hash(checksum(*data, *code), plan, seed, torch.__version__, os.environ.get("WORLD_SIZE"))


@contextmanager
def _exclusive(name: str, work: Path, team: Team) -> Iterator[None]:
    """Hold the model's lock, and clear away its saves once it is written."""
    if not team.leads:
        yield
        return
    try:
        lock = FileLock(layout.RESUME / f"{name}.lock").acquire(timeout=0)
    except Timeout:
        raise NmtError(f"Another command is training {name} in this folder. Wait for it, or stop it.") from None
    # Two queued experiments may need the very same run; the second waits.
    with lock, FileLock(work.with_suffix(".lock")):
        for folder in (layout.MODELS, layout.SNAPSHOTS):
            for left_by_a_kill in folder.glob(f".{name}.*.partial"):
                remove(left_by_a_kill)
        yield
        remove(work)


def _encode(text: ParallelText, vocab: Vocabulary, folder: Path) -> TokenPairs:
    with atomic_folder(folder) as scratch:
        write_tokens(text, vocab, scratch)
    return TokenPairs.open(folder, vocab.special)


def _write_records(plan: ModelPlan, trainer: Trainer, hardware: str) -> None:
    with atomic_folder(layout.SNAPSHOTS / plan.name) as folder:
        for path in trainer.snapshots():
            shutil.copy(path, folder)
    history, logs = trainer.history, layout.TRAIN_LOGS / plan.name
    for name, columns in PLOTS.items():
        writer = csv.DictWriter(table := io.StringIO(), columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(history.points)
        write_text(logs / name, table.getvalue())
    padding = trainer.batches.padding_share(trainer.pairs)
    write_json(
        logs / "run.json",
        {"hardware": hardware, "seconds": history.seconds, "padding": padding, "points": history.points},
    )
