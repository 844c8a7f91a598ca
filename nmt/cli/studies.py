"""`nmt studies`."""

import os
import subprocess
import sys
from pathlib import Path

import typer

from nmt.console.errors import NmtError
from nmt.console.progress import say

FOLDER = Path("studies")


def studies() -> None:
    """Test eight textbook claims on this experiment's corpus, and write reports/studies."""
    if not (FOLDER / "dvc.yaml").exists():
        raise NmtError("There is no studies/dvc.yaml here. Run this in an experiment folder; `nmt init DIR` makes one.")
    # The second pipeline runs in a folder of its own, with this experiment's code.
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PYTHONPATH": str(Path.cwd()), "PATH": search_path}
    for folder, targets in ((Path(), ["batch"]), (FOLDER, [])):
        if code := subprocess.call([sys.executable, "-m", "dvc", "repro", *targets], cwd=folder, env=environment):
            raise typer.Exit(code)
    say("See reports/studies/README.md")
