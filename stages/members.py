from typing import Annotated

import typer

from nmt.base import layout, params
from nmt.base.files import checksum, write_lines
from nmt.base.text import ParallelText
from nmt.console.entry import run_command
from nmt.ensembles.settings import EnsembleSettings
from nmt.experiment.plans import model_folder


def main(name: Annotated[str, typer.Argument(help="A key of `ensembles` in params.yaml.")]) -> None:
    """Record the checksums of what an ensemble is made from, so that DVC redoes it only when one of them changes."""
    ensemble: EnsembleSettings = params.read(f"ensembles.{name}", EnsembleSettings)
    paths = [model_folder(member) for member in ensemble.members]
    paths += [layout.SNAPSHOTS / member for member in ensemble.members if ensemble.last]
    paths += ParallelText.open(layout.CLEAN).paths("val") if ensemble.weights == "tune" else []
    write_lines(layout.CHECKSUMS / "members" / f"{name}.txt", map(checksum, paths))


if __name__ == "__main__":
    run_command(main)
