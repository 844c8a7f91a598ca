"""`nmt init`: a new experiment folder with its own copy of the code."""

from pathlib import Path
from typing import Annotated

import typer

from nmt.base import layout
from nmt.base.files import remove, write_bytes, write_json
from nmt.base.params import PARAMS, load_all
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.cli.repository import create_repository
from nmt.cli.template import OWN_CORPUS, RECIPES, apply_recipe, change_params, code_files, recipe_files, write_manifest
from nmt.cli.trust import approve
from nmt.console.errors import NmtError
from nmt.console.progress import say

NAMES = ["default", *sorted(path.stem for path in RECIPES.glob("*.yaml"))]


def init(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    recipe: Annotated[str, typer.Option(help=f"One of: {', '.join(NAMES)}.")] = "default",
    corpus: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Your corpus, which is copied: a folder or a file. Repeat it for two files, the source's first.",
        ),
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="LANG", help="The language to translate from.")] = None,
    target: Annotated[str | None, typer.Option(metavar="LANG", help="The language to translate into.")] = None,
) -> None:
    """Make a self-contained experiment folder, ready for `dvc repro`."""
    from nmt.cli.own_corpus import copy_corpus, plan_copies
    from nmt.data.corpus.settings import CorpusSettings

    if recipe not in NAMES:
        raise NmtError(f"There is no recipe {recipe!r}. The recipes are: {', '.join(NAMES)}.")
    if (existed := folder.exists()) and (folder.is_file() or any(folder.iterdir())):
        raise NmtError(f"{folder} already exists and is not empty.")
    changes = {key: language for key, language in (("source", source), ("target", target)) if language is not None}
    if corpus:
        if not (source and target):
            raise NmtError("Give the corpus's languages too, such as `--source en --target de`.")
        changes["name"] = "own"
        copies = plan_copies(corpus, Languages(source, target))  # first, as the new folder may lie among the files

    outermost_new = next((place for place in (*reversed(folder.parents), folder) if not place.exists()), folder)
    try:
        _write_files(folder, recipe)
        if changes:
            change_params(folder / PARAMS, {"corpus": changes})
        settings = validate(CorpusSettings, load_all(folder / PARAMS)["corpus"], "corpus")
        if corpus:  # as `check` would write it, which is too late for the first run
            write_json(folder / layout.OWN_FILES, {"own_files": ["files"]})
        create_repository(folder, ignored_too=True)  # a recipe's own text, which lies where a corpus would
        if corpus:  # after that commit, which is to hold none of the user's text
            copy_corpus(copies, folder / OWN_CORPUS, settings)
        approve(folder)
    except BaseException:  # half a folder would block the next try
        for made in list(folder.iterdir()) if existed else [outermost_new]:
            remove(made)
        raise
    say(f"Made {folder}. Go there, look over params.yaml, and run `dvc repro`.")


def _write_files(folder: Path, recipe: str) -> None:
    code = code_files()
    for name, content in (code | recipe_files("default") | recipe_files(recipe)).items():
        write_bytes(folder / name, content)
    (folder / OWN_CORPUS).mkdir()
    if recipe != "default":
        apply_recipe(folder / PARAMS, RECIPES / f"{recipe}.yaml")
    write_manifest(folder, code)
