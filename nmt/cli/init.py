"""`nmt init`: a new experiment folder with its own copy of the code."""

from pathlib import Path
from typing import Annotated

import typer

from nmt.base.files import remove, write_bytes
from nmt.cli.repository import create_repository
from nmt.cli.template import OWN_CORPUS, RECIPES, apply_recipe, code_files, recipe_files, write_manifest
from nmt.console.errors import NmtError
from nmt.console.progress import say

NAMES = ["default", *sorted(path.stem for path in RECIPES.glob("*.yaml"))]


def init(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    recipe: Annotated[str, typer.Option(help=f"One of: {', '.join(NAMES)}.")] = "default",
) -> None:
    """Make a self-contained experiment folder, ready for `dvc repro`."""
    if recipe not in NAMES:
        raise NmtError(f"There is no recipe {recipe!r}. The recipes are: {', '.join(NAMES)}.")
    if (existed := folder.exists()) and (folder.is_file() or any(folder.iterdir())):
        raise NmtError(f"{folder} already exists and is not empty.")
    try:
        code = code_files()
        for name, content in (code | recipe_files("default") | recipe_files(recipe)).items():
            write_bytes(folder / name, content)
        (folder / OWN_CORPUS).mkdir()
        if recipe != "default":
            apply_recipe(folder / "params.yaml", RECIPES / f"{recipe}.yaml")
        write_manifest(folder, code)
        create_repository(folder, ignored_too=True)  # a recipe's own text, which lies where a corpus would
    except BaseException:  # half a folder would block the next try
        for made in list(folder.iterdir()) if existed else [folder]:
            remove(made)
        raise
    say(f"Made {folder}. Go there, look over params.yaml, and run `dvc repro`.")
