"""What an experiment folder is made of: a copy of the code, and the files that its user goes on to fill."""

import hashlib
import tomllib
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from nmt.base.files import write_json, write_text
from nmt.console.version import VERSION

PACKAGE = Path(__file__).parents[1]
# A wheel carries inside the package what a checkout has at its root.
TEMPLATE = PACKAGE / "_template" if (PACKAGE / "_template").is_dir() else PACKAGE.parent
RECIPES = TEMPLATE / "recipes"
PACKAGES = ("nmt", "stages", "architectures/primer.py")  # not the user's architectures
OWN_CORPUS = "data/own"
END_OF_OURS = b"# Your own lines go below, where `nmt upgrade` keeps them.\n"  # in .gitignore
REPLACED_WHOLE = ("models", "ensembles")
FIRST_COMMIT = "Start an experiment"
MANIFEST = ".nmt.json"  # the code as it was given, by which an upgrade tells the user's edits


def code_files() -> dict[str, bytes]:
    """What `nmt upgrade` replaces, by its place in an experiment folder."""
    build = tomllib.loads((TEMPLATE / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["hatch"]["build"]
    files = _read(PACKAGE.parent, *PACKAGES) | _read(TEMPLATE, *build["targets"]["wheel"]["force-include"])
    return files | {".gitignore": b"".join(files[".gitignore"].partition(END_OF_OURS)[:2])}


def recipe_files(recipe: str) -> dict[str, bytes]:
    """What is written once, and is the user's from then on. A checkout's own params.yaml, say, is its user's too."""
    return _read(RECIPES / recipe, ".")


def _read(root: Path, *names: str) -> dict[str, bytes]:
    paths = [path for name in names for path in (root / name, *sorted((root / name).rglob("*"))) if path.is_file()]
    places = [path.relative_to(root) for path in paths]
    skipped = {"__pycache__", "_template"}
    return {place.as_posix(): (root / place).read_bytes() for place in places if skipped.isdisjoint(place.parts)}


def digest(content: bytes) -> str:
    """The name that git gives it."""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def write_manifest(folder: Path, code: dict[str, bytes]) -> None:
    write_json(folder / MANIFEST, {"version": VERSION, "files": {name: digest(code[name]) for name in code}})


def apply_recipe(params_path: Path, recipe_path: Path) -> None:
    change_params(params_path, YAML().load(recipe_path))


def change_params(params_path: Path, changes: dict[str, Any]) -> None:
    """Change the values that are named, keeping the comments."""
    yaml = YAML()
    yaml.width = 200
    params = yaml.load(params_path)
    for key, value in changes.items():
        if isinstance(value, dict) and key in params and key not in REPLACED_WHOLE:
            params[key].update(value)
        else:
            params[key] = value
    yaml.dump(params, text := StringIO())  # given a path, it would write in the locale's encoding
    write_text(params_path, text.getvalue())
