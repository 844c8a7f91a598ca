"""`nmt studies`."""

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
    for folder, targets in ((Path(), ["batch"]), (FOLDER, [])):
        if code := subprocess.call([sys.executable, "-P", "-m", "dvc", "repro", *targets], cwd=folder):
            raise typer.Exit(code)
    say("See reports/studies/README.md")
