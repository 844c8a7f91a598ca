"""Writes an ensemble's folder from trained models. The folder needs nothing outside itself."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nmt.base.files import checksum
from nmt.base.text import ParallelText
from nmt.console.progress import say
from nmt.models.folder import Model
from nmt.models.hardware import choose_device
from nmt.models.settings import Device
from nmt.search.ensembles.averaging import average, average_snapshots
from nmt.search.ensembles.interpolation import MIXES, check_compatible
from nmt.search.ensembles.record import RECORD_FILE, EnsembleRecord, own_files
from nmt.search.ensembles.settings import EnsembleSettings, shares
from nmt.search.ensembles.tuning import ValidationSet, tune_weights

MAX_TOKENS = 256  # of a validation sentence, when tuning


@dataclass(frozen=True)
class Member:
    """Holds one trained run that goes into an ensemble."""

    model: Model
    folder: Path  # the folder that the model was loaded from
    snapshots: Path  # the folder of the run's snapshots


def build_ensemble(
    settings: EnsembleSettings, members: list[Member], texts: Sequence[ParallelText], device: Device, folder: Path
) -> EnsembleRecord:
    """Writes the ensemble to `folder`.

    An average is an ordinary model, and an interpolation holds copies of its members.
    Weights are tuned on the val splits of `texts`, each of which is read in one of its directions.
    """
    models = [member.model for member in members]
    check_compatible(models)
    if settings.last:
        models = [
            average_snapshots(model, member.snapshots, settings.last)
            for model, member in zip(models, members, strict=True)
        ]
    if settings.weights == "tune":
        weights = _tune(models, settings.method, texts, device)
        named = [f"{name} {weight:.2f}" for name, weight in zip(settings.members, weights, strict=True)]
        say(f"Tuned weights: {', '.join(named)}")
    else:
        weights = shares(settings.weights, len(models))
    checksums = {}
    if settings.method == "average":
        average(models, weights).save(folder)
    else:
        for number, (name, member) in enumerate(zip(settings.members, members, strict=True), 1):
            place = f"members/{number}-{name.replace('/', '-')}"
            (folder / place).mkdir(parents=True)
            for path in own_files(member.folder):
                shutil.copyfile(path, folder / place / path.name)
            checksums[place] = checksum(folder / place)
    described: dict[str, Any] = settings.model_dump() | {"weights": weights}
    record = EnsembleRecord(format_version=2, **described, folders=list(checksums), checksums=checksums)
    record.write(folder / RECORD_FILE)
    return record


def _tune(models: list[Model], method: str, texts: Sequence[ParallelText], device: Device) -> list[float]:
    """Returns the members' weights, tuned on the val splits of `texts`."""
    vocab, torch_device = models[0].vocab, choose_device(device)
    for model in models:
        model.network.to(torch_device)

    validation_sets = []
    for text in texts:
        members = [model.only([text.languages]).decoder for model in models]
        sources = [row[:MAX_TOKENS] for row in vocab.encode(text.sources("val"))]
        targets = [row[:MAX_TOKENS] for row in vocab.encode_targets(text.references("val"))]
        validation_sets.append(ValidationSet(members, sources, targets))
    return tune_weights(validation_sets, MIXES[method], len(vocab), torch_device)
