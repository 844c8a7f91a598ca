from typing import Annotated

import typer

from nmt.console.entry import run_command
from nmt.experiment.cleaning import clean_synthetic
from nmt.experiment.teaching import read_synthetic


def main(name: Annotated[str, typer.Argument(help="A key of `synthetic` in params.yaml.")]) -> None:
    """Clean and tag the pairs that models made, into data/synthetic/NAME."""
    clean_synthetic(name, read_synthetic(name).tag)


if __name__ == "__main__":
    run_command(main)
