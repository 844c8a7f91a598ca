from typing import Annotated

import typer

from nmt.console.entry import run_command
from stages import combine, decode


def main(name: Annotated[str, typer.Argument(help="A key of `ensembles` in params.yaml.")]) -> None:
    """Combine trained models into ensembles/NAME, and translate the validation and test sets into translations/NAME."""
    combine.main(name)
    decode.main(name)


if __name__ == "__main__":
    run_command(main)
