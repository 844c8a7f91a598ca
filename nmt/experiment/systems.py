"""Opening an experiment's models, students and ensembles by name, each as a `Translator`."""

from collections.abc import Sequence
from pathlib import Path

from nmt.base import layout, params
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.ensembles.record import RECORD_FILE, EnsembleRecord
from nmt.experiment.options import Keywords
from nmt.hub.loading import ModelName
from nmt.translation.engine import model_obstacle, search_obstacle
from nmt.translation.translator import Folder, Translator

FOLDERS = {"models": layout.MODELS, "students": layout.STUDENTS, "ensembles": layout.ENSEMBLES}


def system_folder(name: str) -> Path:
    known = {system: folder / system for key, folder in FOLDERS.items() for system in params.section(key)}
    if name not in known:
        raise NmtError(f"params.yaml has no system named {name}; it has: {', '.join(known)}.")
    return known[name]


def open_system(folder: Path, loading: Keywords, options: Keywords) -> Translator:
    if (folder / RECORD_FILE).exists() and (ensemble := EnsembleRecord.read(folder / RECORD_FILE)).method != "average":
        return open_models(
            ensemble.folders, loading | {"method": ensemble.method, "weights": ensemble.weights}, options
        )
    return open_models([folder], loading, options)


def open_models(folders: Sequence[Folder], loading: Keywords, options: Keywords) -> Translator:
    """One `engine` serves all systems, so torch stands in where CTranslate2 cannot run the models or the search."""
    if loading["engine"] == "ctranslate2" and (
        obstacle := model_obstacle([ModelName(folder) for folder in folders])
        or search_obstacle(options["search"], options["length"])
    ):
        say(f"{obstacle} Going on with the engine torch.")
        loading = loading | {"engine": "torch"} | ({"precision": "auto"} if loading["precision"] == "int8" else {})
    return Translator.load(folders, **loading)
