"""`nmt trust`, and the record of the folders whose code this user lets `nmt` run.

The record lies in the user's data folder, where nothing that is cloned or unpacked can write it. A path alone would
go on vouching for whatever is put there next. So an approval also leaves a random token in the folder, which git
ignores, and holds only while that token is at that path.
"""

import os
import secrets
from pathlib import Path
from typing import Annotated

import typer

from nmt.base import layout
from nmt.base.cache import data_folder
from nmt.base.files import checksum, checksum_of_text, write_text
from nmt.base.params import PARAMS
from nmt.console.errors import NmtError
from nmt.console.progress import say

MARKS = ("dvc.yaml", "nmt/__init__.py", "nmt/cli/main.py", "stages/__init__.py")  # of a folder with its own code
TOKEN = Path(".nmt-trust/token")
QUEUED_RUNS = Path(".dvc/tmp/exps")  # where DVC copies a folder for `dvc exp run --temp` and `--queue`


def trust(
    folder: Annotated[
        Path | None, typer.Argument(help="An experiment folder; the one that you are in unless given.")
    ] = None,
) -> None:
    """Let nmt run an experiment folder's own code, with whatever is later changed or pulled into it."""
    folder = folder or enclosing_experiment() or Path.cwd()
    if not (is_experiment(folder) or (folder / PARAMS).is_file()):
        raise NmtError(f"{folder} is not an experiment folder. Give the folder that holds params.yaml.")
    approve(folder)
    say(f"nmt now runs the code of {folder.resolve()}. To take that back, delete {TOKEN.parent} there.")


def is_experiment(folder: Path) -> bool:
    return all(os.path.isfile(folder / name) for name in MARKS)  # noqa: PTH113 - Path raises where it may not look


def enclosing_experiment() -> Path | None:
    """Returns the nearest folder, from the working directory upwards, that has its own copy of the code."""
    return next(filter(is_experiment, (Path.cwd(), *Path.cwd().parents)), None)


def holds_running_code(folder: Path) -> bool:
    """Tells whether this is the checkout that the user installed, or the folder that a command was handed to."""
    return layout.PACKAGE.resolve() == folder.resolve() / "nmt"


def approve(folder: Path) -> None:
    write_text(folder / TOKEN.with_name(".gitignore"), "*\n")
    write_text(folder / TOKEN, secrets.token_hex())
    write_text(_record(folder), f"{folder.resolve().as_uri()}\n")  # for whoever looks through the records


def is_trusted(folder: Path) -> bool:
    folder = folder.resolve()
    originals = [parent for parent in folder.parents if folder.is_relative_to(parent / QUEUED_RUNS)]
    return any(holds_running_code(place) or _record(place).exists() for place in (folder, *originals))


def _record(folder: Path) -> Path:
    name = checksum_of_text(f"{folder.resolve().as_uri()} {checksum(folder / TOKEN)}")
    return data_folder() / "trusted" / name
