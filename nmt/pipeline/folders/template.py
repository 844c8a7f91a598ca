"""The files that an experiment folder is made of.

They are of two kinds. The code files are a copy of this version, and `nmt upgrade` replaces them. The recipe files,
such as params.yaml, are written once and belong to the user from then on.
"""

import hashlib
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from nmt.base import layout
from nmt.base.files import write_json, write_text
from nmt.console.version import VERSION

Files = dict[str, bytes]  # the content of each file, by its path in an experiment folder

# A wheel carries inside the package what a checkout has at its root.
TEMPLATE = layout.PACKAGE / "_template" if (layout.PACKAGE / "_template").is_dir() else layout.PACKAGE.parent
RECIPES = TEMPLATE / "recipes"
RECIPE_NAMES = ["default", *sorted(path.stem for path in RECIPES.glob("*.yaml"))]
PYTHON_CODE = ("nmt", "stages", "architectures/primer.py")  # the other architectures are the user's
OWN_CORPUS = "data/own"
GITIGNORE_DIVIDER = b"# Your own lines go below, where `nmt upgrade` keeps them.\n"
REPLACED_SECTIONS = ("models", "ensembles")  # a recipe replaces these sections of params.yaml, and adds to the others
MANIFEST = ".nmt.json"  # the hash of each code file as nmt wrote it, by which an upgrade detects the user's edits


def code_files() -> Files:
    """Returns the files that `nmt init` copies and `nmt upgrade` replaces."""
    pyproject = tomllib.loads((TEMPLATE / "pyproject.toml").read_text(encoding="utf-8"))
    shipped_beside_code = pyproject["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    files = _read_files(layout.PACKAGE.parent, *PYTHON_CODE) | _read_files(TEMPLATE, *shipped_beside_code)
    our_rules, divider, _ = files[".gitignore"].partition(GITIGNORE_DIVIDER)
    return files | {".gitignore": our_rules + divider}


def recipe_files(recipe: str) -> Files:
    """Returns the files that a recipe gives a new folder.

    They come from recipes/, and not from the checkout's own params.yaml, which its user may have edited.
    """
    return _read_files(RECIPES / recipe, ".")


def _read_files(root: Path, *names: str) -> Files:
    """Reads the named files, and all files below the named folders."""
    files = {}
    for name in names:
        for path in (root / name, *sorted((root / name).rglob("*"))):
            relative = path.relative_to(root)
            if path.is_file() and {"__pycache__", ".ipynb_checkpoints", "_template"}.isdisjoint(relative.parts):
                files[relative.as_posix()] = path.read_bytes()
    return files


def git_hash(content: bytes) -> str:
    """Returns the hash that git gives a file, so that a commit can stand in for a missing manifest."""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def write_manifest(folder: Path, code: Files) -> None:
    """Records the version of a folder's code, and the hash of each file."""
    hashes = {name: git_hash(content) for name, content in code.items()}
    write_json(folder / MANIFEST, {"version": VERSION, "files": hashes})


def apply_recipe(params_path: Path, recipe_path: Path) -> None:
    """Changes params.yaml as a recipe says."""
    change_params(params_path, YAML().load(recipe_path))


def change_params(params_path: Path, changes: dict[str, Any]) -> None:
    """Changes the given values in params.yaml, and keeps its comments."""
    with editing_params(params_path) as params:
        for key, value in changes.items():
            if isinstance(value, dict) and key in params and key not in REPLACED_SECTIONS:
                params[key].update(value)
            else:
                params[key] = value


@contextmanager
def editing_params(params_path: Path) -> Iterator[dict[str, Any]]:
    """Gives the content of params.yaml to a block, and writes back its changes with the file's comments."""
    yaml = YAML()
    yaml.width = 200
    params = yaml.load(params_path)
    yield params
    text = StringIO()
    yaml.dump(params, text)  # given a path, it would write in the locale's encoding
    write_text(params_path, text.getvalue())
