"""What an experiment folder is made of: a copy of the code, and the files that its user goes on to fill."""

import hashlib
from io import StringIO
from pathlib import Path

from ruamel.yaml import YAML

from nmt.base.files import write_json, write_text

PACKAGE = Path(__file__).parents[1]
# A wheel carries these inside the package (pyproject.toml lists them); a checkout has them at its root.
TEMPLATE = PACKAGE / "_template" if (PACKAGE / "_template").is_dir() else PACKAGE.parent
RECIPES = TEMPLATE / "recipes"
CODE_FOLDERS = ("nmt", "stages", "recipes", "docs")
CODE_FILES = (
    ".gitignore",
    "Makefile",
    "constraints.txt",
    "data/own/README.md",
    "dvc.yaml",
    "pretrained/README.md",
    "pyproject.toml",
    "studies/.gitignore",
    "studies/dvc.yaml",
)
USER_FILES = (
    ".dvc/.gitignore",
    ".dvc/config",
    ".dvcignore",
    ".gitattributes",
    "LICENSE",
    "data/glossary.csv",
    "params.yaml",
    "studies/.dvc/config",
    "studies/.dvcignore",
    "studies/params.yaml",
)
REPLACED_WHOLE = ("models", "ensembles")
FIRST_COMMIT = "Start an experiment"
MANIFEST = ".nmt.json"  # the code as it was given, by which an upgrade tells the user's edits


def files_in(folder: Path) -> dict[str, Path]:
    paths = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {name.as_posix(): path for name, path in paths.items() if not {"__pycache__", "_template"} & set(name.parts)}


def code_files() -> dict[str, Path]:
    """What `nmt upgrade` replaces, by its place in an experiment folder."""
    roots = {name: (PACKAGE.parent if name in ("nmt", "stages") else TEMPLATE) / name for name in CODE_FOLDERS}
    inside = {f"{root}/{name}": path for root, folder in roots.items() for name, path in files_in(folder).items()}
    return inside | {name: TEMPLATE / name for name in CODE_FILES}


def user_files() -> dict[str, Path]:
    """What is written once, and is the user's from then on."""
    return {name: TEMPLATE / name for name in USER_FILES} | {"README.md": RECIPES / "experiment.md"}


def digest(path: Path) -> str:
    """The name that git gives the file's content."""
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def write_manifest(folder: Path) -> None:
    write_json(folder / MANIFEST, {name: digest(path) for name, path in code_files().items()})


def apply_recipe(params_path: Path, recipe_path: Path) -> None:
    """Change the values that the recipe names, keeping the comments."""
    yaml = YAML()
    yaml.width = 200
    params = yaml.load(params_path)
    for key, value in yaml.load(recipe_path).items():
        if isinstance(value, dict) and key in params and key not in REPLACED_WHOLE:
            params[key].update(value)
        else:
            params[key] = value
    yaml.dump(params, text := StringIO())  # given a path, it would write in the locale's encoding
    write_text(params_path, text.getvalue())
