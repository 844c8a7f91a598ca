"""From an entry of `ensembles` to its folder."""

from typing import Any

from nmt.base import layout
from nmt.base.files import atomic_folder, checksum
from nmt.base.records import SystemRecord
from nmt.base.text import ParallelText
from nmt.console.progress import say
from nmt.ensembles.averaging import average, average_snapshots
from nmt.ensembles.interpolation import MIXES, check_compatible
from nmt.ensembles.record import RECORD_FILE, EnsembleRecord
from nmt.ensembles.settings import EnsembleSettings, shares
from nmt.ensembles.tuning import tune_weights
from nmt.experiment.plans import model_folder
from nmt.hub.loading import load_model
from nmt.models.folder import Model
from nmt.models.hardware import choose_device
from nmt.models.settings import Device

MAX_TOKENS = 256  # of a validation sentence, when tuning


def build_ensemble(name: str, ensemble: EnsembleSettings, device: Device) -> None:
    """Its folder records the members and weights; an average's is also an ordinary model folder."""
    folders = [model_folder(member) for member in ensemble.members]
    models = [load_model(folder) for folder in folders]
    check_compatible(models)
    if ensemble.last:
        models = [
            average_snapshots(model, layout.SNAPSHOTS / member, ensemble.last)
            for model, member in zip(models, ensemble.members, strict=True)
        ]
    if ensemble.weights == "tune":
        weights = _tune(models, ensemble.method, device)
        say(f"{name}: tuned weights {', '.join(f'{weight:.2f}' for weight in weights)}")
    else:
        weights = shares(ensemble.weights, len(models))
    settings: dict[str, Any] = ensemble.model_dump() | {"weights": weights}
    with atomic_folder(layout.ENSEMBLES / name) as folder:
        checksums = {each.as_posix(): checksum(each) for each in folders}
        EnsembleRecord(**settings, folders=[each.as_posix() for each in folders], checksums=checksums).write(
            folder / RECORD_FILE
        )
        if ensemble.method == "average":
            average(models, weights).save(folder)
    seen = {
        each: None for member in ensemble.members for each in SystemRecord.read(layout.system_record(member)).trained_on
    }
    SystemRecord(
        kind=ensemble.method,
        languages=models[0].languages,
        settings=settings,
        members=ensemble.members,
        trained_on=list(seen),
    ).write(layout.system_record(name))


def _tune(models: list[Model], method: str, device: Device) -> list[float]:
    vocab, text = models[0].vocab, ParallelText.open(layout.CLEAN).towards(models[0].languages)
    sides = vocab.encode(text.sources("val")), vocab.encode_targets(text.references("val"))
    sources, targets = ([row[:MAX_TOKENS] for row in side] for side in sides)
    chosen = choose_device(device)
    return tune_weights(
        [model.network.to(chosen) for model in models], MIXES[method], sources, targets, len(vocab), chosen
    )
