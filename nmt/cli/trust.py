"""`nmt trust` lets nmt run the code of an experiment folder."""

from pathlib import Path
from typing import Annotated

import typer

from nmt.base.params import PARAMS
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.pipeline.folders.trust import TOKEN, approve, enclosing_experiment, is_experiment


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
