"""Opening an experiment's models, students and ensembles by name, each as a `Translator`."""

from pathlib import Path
from typing import Any

from nmt.base import layout
from nmt.base.errors import NmtError
from nmt.base.records import EnsembleRecord
from nmt.experiment import params
from nmt.translation.translator import Translator

FOLDERS = {"models": layout.MODELS, "students": layout.STUDENTS, "ensembles": layout.ENSEMBLES}


def system_folder(name: str) -> Path:
    known = {system: folder / system for key, folder in FOLDERS.items() for system in params.section(key)}
    if name not in known:
        raise NmtError(f"params.yaml has no system named {name}; it has: {', '.join(known)}.")
    return known[name]


def open_system(folder: Path, loading: dict[str, Any]) -> Translator:
    """`loading` holds keywords of `Translator.load`."""
    if (folder / layout.ENSEMBLE).exists() and (
        ensemble := EnsembleRecord.read(folder / layout.ENSEMBLE)
    ).method != "average":
        return Translator.load(ensemble.folders, method=ensemble.method, weights=ensemble.weights, **loading)
    return Translator.load(folder, **loading)
