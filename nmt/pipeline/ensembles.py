"""Building the entries of `ensembles` in params.yaml from trained models."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nmt.base import layout, params
from nmt.base.files import atomic_folder
from nmt.base.plans import Plan, run_files
from nmt.base.records import SystemRecord
from nmt.base.sets import training_text, val_set_for
from nmt.base.settings import validate
from nmt.base.text import Languages, ParallelText, in_words
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.console.warnings import keeping_warnings
from nmt.models.settings import Device
from nmt.pipeline.systems import folder_of, record_file, record_of, split_member
from nmt.search.ensembles.settings import EnsembleSettings, shared_directions

CODE = (
    "nmt/base",
    "nmt/data/preparation",
    "nmt/models",
    "nmt/search",
    "nmt/translation",
    "nmt/backends",
    "nmt/pipeline/ensembles.py",
)


@dataclass(frozen=True)
class Ensemble:
    """One entry of `ensembles`, with the files that it is made from."""

    name: str
    settings: EnsembleSettings
    directions: list[Languages]
    members: list[Path]  # each member's folder
    snapshots: list[Path]  # the folder of each member's snapshots
    val_texts: list[ParallelText]  # to tune the weights on, if they are tuned
    device: Device  # to tune them on

    @classmethod
    def read(cls, name: str) -> Self:
        """Reads an entry. Its members must have been trained."""
        settings: EnsembleSettings = params.read(f"ensembles.{name}", EnsembleSettings)
        device = validate(Device, params.read("train", dict[str, Any]).get("device", "auto"), "train.device")
        members, snapshots, known_directions = [], [], []
        for member in settings.members:
            model, seed = split_member(member, lambda model: record_of(model).seeds)
            record = record_of(model)
            members.append(layout.for_seed(folder_of(model), record.seeds, seed))
            snapshots.append(layout.for_seed(layout.SNAPSHOTS / model, record.seeds, seed))
            known_directions.append(record.directions)
        directions = shared_directions(known_directions)
        val_texts = _val_texts(name, directions) if settings.weights == "tune" else []
        return cls(name, settings, directions, members, snapshots, val_texts, device)

    @property
    def folder(self) -> Path:
        return layout.ENSEMBLES / self.name

    def plan(self) -> Plan:
        folders = [*self.members, *self.snapshots] if self.settings.last else self.members
        reads = [file for folder in folders for file in run_files(folder)]
        reads += [path for text in self.val_texts for path in text.paths("val")]
        return Plan.of(self.settings.model_dump() | {"device": self.device if self.val_texts else None}, reads, CODE)

    def make(self) -> None:
        """Writes the ensemble's folder, unless it is there already."""
        plan = self.plan().from_keys(f"ensembles.{self.name}")
        plan.require_current_inputs()
        if not plan.is_done(self.folder):
            self._build()
        plan.write_beside(self.folder, record_file(self.name), command=f"ensemble {self.name}")

    def _build(self) -> None:
        # Imported late, so that a run with nothing to do does not wait for torch.
        from nmt.search.ensembles.building import Member, build_ensemble
        from nmt.translation.loading import load_model

        members = [
            Member(load_model(folder), folder, snapshots)
            for folder, snapshots in zip(self.members, self.snapshots, strict=True)
        ]
        with atomic_folder(self.folder) as folder, keeping_warnings() as warned:
            built = build_ensemble(self.settings, members, self.val_texts, self.device, folder)
        SystemRecord.of(
            self.settings.method,
            self.directions,
            settings=self.settings.model_dump() | {"weights": built.weights},
            members=self.settings.members,
            warnings=warned,
        ).write(record_file(self.name))
        say(f"{self.name}: combined {', '.join(self.settings.members)}")


def _val_texts(name: str, directions: list[Languages]) -> list[ParallelText]:
    """Returns a text with a val split for each direction that has one, and stops if none has."""
    texts = [training_text(val).read_as(direction) for direction in directions if (val := val_set_for(direction))]
    if not texts:
        raise NmtError(f"ensembles.{name}.weights: no set has a val split in {in_words(directions)} to tune them on")
    return texts
