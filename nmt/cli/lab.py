"""`nmt lab` makes a student's folder for the lab, and opens its notebook."""

import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.pipeline.folders.trust import advice_to_trust, is_trusted

USUAL_FOLDER = Path("my-lab")  # .gitignore names it


def lab(
    folder: Annotated[
        Path | None, typer.Argument(help=f"Your folder for the lab; {USUAL_FOLDER}, or the one that you are in.")
    ] = None,
    jupyter: Annotated[bool, typer.Option(help="Open the notebook in JupyterLab.")] = True,
) -> None:
    """Open the lab, in which you write a translation model piece by piece. Your earlier work is kept."""
    from nmt.pipeline.folders.lab import EXERCISES, is_lab, prepare_lab

    if jupyter and not find_spec("jupyterlab"):
        raise NmtError("nmt lab needs JupyterLab. Run `make lab` instead, or first: python -m pip install jupyterlab")
    folder = folder or (Path() if is_lab(Path()) else USUAL_FOLDER)
    prepare_lab(folder)
    say(f"Your notebook is {folder / EXERCISES}.")
    if not jupyter:
        return
    if not is_trusted(folder):
        raise NmtError(f"The notebook runs the code of {folder}, but {advice_to_trust(folder)}")
    # The notebook must import the folder's own nmt, as only that finds the student's architecture.
    environment = os.environ | {"PYTHONPATH": str(folder.resolve())}
    with subprocess.Popen([sys.executable, "-P", "-m", "jupyterlab", EXERCISES], cwd=folder, env=environment) as server:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for Jupyter, which asks before it shuts down
    raise typer.Exit(server.returncode)
