"""Exports one of our own models to CTranslate2's format, for use without nmt."""

import json
from pathlib import Path

from nmt.backends.ctranslate2.writing import write_ctranslate2
from nmt.base.files import atomic_folder, write_json
from nmt.console.errors import NmtError
from nmt.translation.kinds.own import NamedOwnModel
from nmt.translation.loading import ctranslate2_obstacle, find_models
from nmt.translation.settings import LoadOptions


def export_ctranslate2(folder: Path, output: Path) -> None:
    """Writes the model, its vocabulary, the tokens that our own searches never choose, and its targets' tags."""
    models, _ = find_models([folder], LoadOptions())
    if obstacle := ctranslate2_obstacle(models):
        raise NmtError(obstacle)
    if not isinstance(models[0], NamedOwnModel):
        raise NmtError(
            f"{folder} is {models[0].description}. Run it with nmt translate --engine ctranslate2, which converts it."
        )
    model = models[0].load_all_directions()
    pieces = model.vocab.pieces
    tags = {
        direction.languages.target: [pieces[token] for token in direction.frame.before]
        for direction in model.directions
        if direction.frame.before
    }
    with atomic_folder(output) as scratch:
        write_ctranslate2(model, scratch)
        (scratch / "suppress.json").write_text(json.dumps([[pieces[token]] for token in model.vocab.unprintable]))
        if tags:
            write_json(scratch / "tags.json", tags)
