"""`nmt studies` runs the pipeline in studies/, which answers a lecture's questions."""

import subprocess
import sys
from pathlib import Path

import typer

from nmt.console.errors import NmtError
from nmt.console.progress import say

FOLDER = Path("studies")


def studies() -> None:
    """Test textbook claims on this experiment's corpus, and write reports/studies."""
    if not (FOLDER / "dvc.yaml").exists():
        raise NmtError("There is no studies/dvc.yaml here. Run this in an experiment folder; `nmt init DIR` makes one.")
    _dvc_repro(Path(), "tokenize")  # the studies read the main pipeline's prepared corpus
    _dvc_repro(FOLDER)
    say("See reports/studies/README.md")


def _dvc_repro(folder: Path, *targets: str) -> None:
    """Runs `dvc repro` in a folder, and exits with its code if it fails."""
    exit_code = subprocess.call([sys.executable, "-P", "-m", "dvc", "repro", *targets], cwd=folder)
    if exit_code:
        raise typer.Exit(exit_code)
