"""From the names of models, or of an ensemble, to an engine that runs them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import cast

from nmt.backends.endpoint.consent import agreed
from nmt.backends.endpoint.settings import is_endpoint, read_endpoint
from nmt.backends.hub.directions import refuse_to_guess
from nmt.backends.hub.loading import ModelName
from nmt.base.old_cache import move_to_data_folder
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.models.settings import Precision
from nmt.search.ensembles.record import member_folders, read_interpolation
from nmt.search.ensembles.settings import shared_directions, shares
from nmt.translation.engine import Engine, model_obstacle
from nmt.translation.settings import LoadOptions

Folder = str | os.PathLike[str]


def find_models(folders: Sequence[Folder], options: LoadOptions) -> tuple[list[ModelName], LoadOptions]:
    """An interpolated ensemble's folder stands for its members, its method and its weights."""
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
    if members[1:] and (served := list(filter(is_endpoint, members))):
        raise NmtError(f"{served[0]} is a language model behind an endpoint, which cannot be in an ensemble.")
    shares(options.weights, len(members))
    direction = options.prefix, options.source_language, options.target_language
    return [ModelName(member, *direction) for member in members], options


def directions_of(folders: Sequence[Folder], options: LoadOptions | None = None) -> list[Languages]:
    """Those that a model or an ensemble was made for, as far as they fit what is asked. Empty for a public model."""
    return _shared(find_models(folders, options or LoadOptions())[0])


def _shared(names: Sequence[ModelName]) -> list[Languages]:
    known = [own for name in names if (own := name.directions())]
    return shared_directions(known) if any(own[1:] for own in known) else next(iter(known), [])


def _narrowed(names: Sequence[ModelName]) -> list[ModelName]:
    """A member that has several directions takes the one that it shares with the others."""
    if not any(name.directions()[1:] for name in names):
        return list(names)
    refuse_to_guess(names[0].name if len(names) == 1 else "The ensemble", shared := _shared(names))
    source = None if shared[1:] else shared[0].source
    return [replace(name, source_language=source, target_language=shared[0].target) for name in names]


def open_engine(names: Sequence[ModelName], options: LoadOptions) -> Engine:
    if is_endpoint(names[0].name):
        return _open_endpoint(names[0], options)
    if options.endpoint or options.key_variable:
        raise NmtError(f"endpoint and key_variable are for a language model's folder, which {names[0].name} is not.")
    names = _narrowed(names)
    if options.engine == "torch":
        models, precision = [name.load() for name in names], cast(Precision, options.precision)
        from nmt.translation.torch_engine import TorchEngine

        return TorchEngine(models, options.method or "linear", options.weights, options.device, precision)
    if obstacle := model_obstacle(names):
        raise NmtError(f"{obstacle} Use the engine torch.")
    if find_spec("ctranslate2") is None:
        raise NmtError("The engine ctranslate2 needs its package: pip install ctranslate2")
    from nmt.backends.ctranslate2.engine import Ctranslate2Engine

    return Ctranslate2Engine(names[0], options.device, options.precision)


def _open_endpoint(name: ModelName, options: LoadOptions) -> Engine:
    record, fitting = read_endpoint(folder := Path(name.name)), name.directions()
    refuse_to_guess(folder, fitting)
    if fitting[1:]:
        raise NmtError(f"{folder} translates {in_words(fitting)}. Choose with --source-language too.")
    move_to_data_folder()
    settings = agreed(folder, record.settings, options.endpoint, options.key_variable)
    from nmt.backends.endpoint.engine import EndpointEngine

    return EndpointEngine(folder, record.model_copy(update={"settings": settings}), fitting[0])
