"""`nmt init`: a new experiment folder with its own copy of the code."""

import shutil
from pathlib import Path
from typing import Annotated

import typer
from ruamel.yaml import YAML

from nmt.base.errors import NmtError
from nmt.base.progress import say
from nmt.cli.repository import create_repository

PACKAGE = Path(__file__).parents[1]
# A wheel carries these inside the package (pyproject.toml lists them); a checkout has them at its root.
TEMPLATE = PACKAGE / "_template" if (PACKAGE / "_template").is_dir() else PACKAGE.parent
TEMPLATE_FILES = (
    ".dvc/.gitignore",
    ".dvc/config",
    ".dvcignore",
    ".gitattributes",
    ".gitignore",
    "LICENSE",
    "Makefile",
    "constraints.txt",
    "data/own/README.md",
    "dvc.yaml",
    "params.yaml",
    "pretrained/README.md",
    "pyproject.toml",
    "studies/.dvc/config",
    "studies/.dvcignore",
    "studies/.gitignore",
    "studies/dvc.yaml",
    "studies/params.yaml",
)
REPLACED_WHOLE = ("models", "ensembles")


def init(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    recipe: Annotated[
        str, typer.Option(help="default, smoke (a toy, in a minute), multi30k (the benchmark) or multi30k-long.")
    ] = "default",
) -> None:
    """Make a self-contained experiment folder, ready for `dvc repro`."""
    recipes = ["default", *sorted(path.stem for path in (TEMPLATE / "recipes").glob("*.yaml"))]
    if recipe not in recipes:
        raise NmtError(f"There is no recipe {recipe!r}. The recipes are: {', '.join(recipes)}.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise NmtError(f"{folder} already exists and is not empty.")
    for source in (PACKAGE, PACKAGE.with_name("stages"), TEMPLATE / "recipes"):
        shutil.copytree(source, folder / source.name, ignore=shutil.ignore_patterns("__pycache__", "_template"))
    for name in TEMPLATE_FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE / name, folder / name)
    if recipe != "default":
        apply_recipe(folder / "params.yaml", TEMPLATE / "recipes" / f"{recipe}.yaml")
    create_repository(folder)
    say(f"Made {folder}. Go there, look over params.yaml, and run `dvc repro`.")


def apply_recipe(params_path: Path, recipe_path: Path) -> None:
    """Change the values that the recipe names, keeping the comments."""
    yaml = YAML()
    yaml.width = 200
    params = yaml.load(params_path)
    for key, value in yaml.load(recipe_path).items():
        if isinstance(value, dict) and key not in REPLACED_WHOLE:
            params[key].update(value)
        else:
            params[key] = value
    yaml.dump(params, params_path)
