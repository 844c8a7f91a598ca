from typing import Annotated

import typer

from nmt.base import params
from nmt.console.entry import run_command
from nmt.ensembles.settings import EnsembleSettings
from nmt.training.settings import TrainSettings


def main(name: Annotated[str, typer.Argument(help="A key of `ensembles` in params.yaml.")]) -> None:
    """Combine trained models into ensembles/NAME."""
    ensemble: EnsembleSettings = params.read(f"ensembles.{name}", EnsembleSettings)

    from nmt.experiment.ensembles import build_ensemble

    build_ensemble(name, ensemble, params.read("train", TrainSettings).device)


if __name__ == "__main__":
    run_command(main)
