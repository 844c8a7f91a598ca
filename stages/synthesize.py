from typing import Annotated

import typer

from nmt.console.entry import run_command
from nmt.experiment.teaching import read_synthetic


def main(name: Annotated[str, typer.Argument(help="A key of `synthetic` in params.yaml.")]) -> None:
    """Translate text into training pairs, going on from the last save if a run was cut short."""
    settings = read_synthetic(name)

    from nmt.experiment.synthesis import synthesize

    synthesize(name, settings)


if __name__ == "__main__":
    run_command(main)
