"""Turns the names of models, or of an ensemble, into an engine that runs them.

There are two steps. `find_models` reads small files only, and says which models are meant. `open_engine` then loads
them. Whatever differs from one kind of model to the next is behind `NamedModel`; kinds/table.py lists the kinds.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, cast

from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.models.direction_matching import refuse_to_guess
from nmt.models.settings import Precision
from nmt.search.ensembles.record import member_folders, read_interpolation
from nmt.search.ensembles.settings import shared_directions, shares
from nmt.translation.engine import Engine
from nmt.translation.kinds.interface import Folder, NamedModel
from nmt.translation.kinds.table import named_model
from nmt.translation.settings import LoadOptions

if TYPE_CHECKING:
    from nmt.models.folder import Model

__all__ = ["Folder", "ctranslate2_obstacle", "directions_of", "find_models", "load_model", "open_engine"]

CTRANSLATE2_ENGINE = "nmt.backends.ctranslate2.engine:Ctranslate2Engine"  # a plug-in, like the kinds of model


def find_models(folders: Sequence[Folder], options: LoadOptions) -> tuple[list[NamedModel], LoadOptions]:
    """Returns the models that the user's names stand for, and the options to open them with.

    An interpolated ensemble's folder stands for its members, and adds its method and weights to the options.
    """
    if not folders:
        raise NmtError("Name at least one model folder.")
    members = folders
    for folder in map(Path, folders):
        if ensemble := read_interpolation(folder):
            members = member_folders(folder, ensemble)
            advice = f"name its members in its place: {' '.join(map(str, members))}"
            if len(folders) > 1:
                raise NmtError(f"{folder} is an ensemble already. To combine it with other models, {advice}")
            if options.weights is not None or options.method not in (None, ensemble.method):
                raise NmtError(f"{folder} has its own method, {ensemble.method}, and weights. For others, {advice}")
            options = options.model_copy(update={"method": ensemble.method, "weights": ensemble.weights})
    models = [named_model(name, options.prefix, options.source_language, options.target_language) for name in members]
    for model in models:
        if len(models) > 1 and not model.has_weights:
            raise NmtError(f"{model.name} is {model.description}, which cannot be in an ensemble.")
    shares(options.weights, len(models))  # stops at bad weights, before anything is loaded
    return models, options


def open_engine(models: Sequence[NamedModel], options: LoadOptions) -> Engine:
    """Loads the models into the engine that the options ask for, unless their kind brings its own."""
    if engine := models[0].own_engine(options):
        return engine
    if options.endpoint or options.key_variable:
        raise NmtError(f"endpoint and key_variable are for a language model's folder, which {models[0].name} is not.")
    models = _in_one_direction(models)
    return _open_in_torch(models, options) if options.engine == "torch" else _open_in_ctranslate2(models, options)


def load_model(name: Folder) -> "Model":
    """Loads one model of any kind that has weights, with all the directions that it was made for."""
    return named_model(name).load_all_directions()


def directions_of(folders: Sequence[Folder], options: LoadOptions | None = None) -> list[Languages]:
    """Returns the directions of a model or an ensemble, as far as they fit the options; none for a public model."""
    models, _ = find_models(folders, options or LoadOptions())
    return _common_directions(models)


def ctranslate2_obstacle(models: Sequence[NamedModel]) -> str | None:
    """Says why CTranslate2 cannot run these models, or returns None if it can."""
    if len(models) > 1:
        return "CTranslate2 runs one model, not an ensemble (unless that is the folder of an average)."
    return models[0].ctranslate2_obstacle()


def _open_in_torch(models: Sequence[NamedModel], options: LoadOptions) -> Engine:
    loaded = [model.load() for model in models]
    from nmt.translation.torch_engine import TorchEngine

    precision = cast(Precision, options.precision)  # the options allow int8 only with CTranslate2
    return TorchEngine(loaded, options.method or "linear", options.weights, options.device, precision)


def _open_in_ctranslate2(models: Sequence[NamedModel], options: LoadOptions) -> Engine:
    if obstacle := ctranslate2_obstacle(models):
        raise NmtError(f"{obstacle} Use the engine torch.")
    if find_spec("ctranslate2") is None:
        raise NmtError("The engine ctranslate2 needs its package: pip install ctranslate2")
    return resolve_name(CTRANSLATE2_ENGINE)(models[0], options.device, options.precision)


def _common_directions(models: Sequence[NamedModel]) -> list[Languages]:
    """Returns the directions that all the models have. Public models state none, and so rule none out."""
    stated = [directions for model in models if (directions := model.directions())]
    if any(len(directions) > 1 for directions in stated):
        return shared_directions(stated)
    return stated[0] if stated else []  # the engine checks that they agree, after it has checked their vocabularies


def _in_one_direction(models: Sequence[NamedModel]) -> list[NamedModel]:
    """Asks each model that has several directions for the one that it shares with the others."""
    if all(len(model.directions()) <= 1 for model in models):
        return list(models)
    common = _common_directions(models)
    refuse_to_guess(models[0].name if len(models) == 1 else "The ensemble", common)
    source = common[0].source if len(common) == 1 else None
    return [replace(model, source_language=source, target_language=common[0].target) for model in models]
