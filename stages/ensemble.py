"""The stage `ensemble` combines trained models, by mixing their predictions or by averaging their weights."""

from typing import Annotated, Any

import typer

from nmt.base import layout, params
from nmt.base.files import atomic_folder
from nmt.base.records import SystemRecord
from nmt.base.sets import training_text, val_set_for
from nmt.base.settings import validate
from nmt.base.text import in_words
from nmt.console.errors import NmtError
from nmt.console.warnings import keeping_warnings
from nmt.models.settings import Device
from nmt.pipeline.systems import folder_of, split_member
from nmt.search.ensembles.settings import EnsembleSettings, shared_directions
from stages.command import BEAM, run_stage


def main(
    name: Annotated[str, typer.Argument(help="A key of `ensembles` in params.yaml.")],
    decode: Annotated[bool, typer.Option(help="Translate the validation and test sets with it.")] = True,
) -> None:
    """Combine trained models into ensembles/NAME.

    Reads that entry of `ensembles`, its members' folders and snapshots/, and the val sets if it tunes weights.

    Writes ensembles/NAME and logs/systems/NAME.json, and what `decode` writes.
    """
    settings: EnsembleSettings = params.read(f"ensembles.{name}", EnsembleSettings)
    device = validate(Device, params.read("train", dict[str, Any]).get("device", "auto"), "train.device")
    runs = [split_member(member, lambda model: _record(model).seeds) for member in settings.members]
    directions = shared_directions([_record(model).directions for model, _ in runs])
    val_texts = [training_text(val).read_as(direction) for direction in directions if (val := val_set_for(direction))]
    if settings.weights == "tune" and not val_texts:
        raise NmtError(f"ensembles.{name}.weights: no set has a val split in {in_words(directions)} to tune them on")

    # Imported late, so that --help and mistakes in params.yaml do not wait for torch.
    from nmt.search.ensembles.building import Member, build_ensemble
    from nmt.translation.loading import load_model

    members = []
    for model, seed in runs:
        seeds = _record(model).seeds
        stored = layout.for_seed(folder_of(model), seeds, seed)
        members.append(Member(load_model(stored), stored, layout.for_seed(layout.SNAPSHOTS / model, seeds, seed)))
    with atomic_folder(layout.ENSEMBLES / name) as folder, keeping_warnings() as warned:
        built = build_ensemble(settings, members, val_texts, device, folder)
    SystemRecord.of(
        settings.method,
        directions,
        settings=settings.model_dump() | {"weights": built.weights},
        members=settings.members,
        warnings=warned,
    ).write(layout.system_record(name))
    if decode:
        from stages.decode import main as decode_system

        decode_system(name)


def _record(model: str) -> SystemRecord:
    """Returns what the stage `train` recorded of a model."""
    return SystemRecord.read(layout.system_record(model))


if __name__ == "__main__":
    run_stage(main, BEAM)
