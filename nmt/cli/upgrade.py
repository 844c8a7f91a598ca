"""`nmt upgrade` brings an experiment folder's copy of the code up to the installed version."""

from pathlib import Path
from typing import Annotated

import typer


def upgrade(folder: Annotated[Path, typer.Argument(help="A folder that `nmt init` made.")] = Path()) -> None:
    """Bring an experiment folder's code up to this version, keeping its parameters, data and results."""
    from nmt.pipeline.folders.upgrading import upgrade_experiment

    upgrade_experiment(folder)
