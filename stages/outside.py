from typing import Annotated

import typer

from nmt.base import params
from nmt.console.entry import run_command
from nmt.experiment.outside import OutsideSettings, take_in


def main(name: Annotated[str, typer.Argument(help="A key of `outside` in params.yaml.")]) -> None:
    """Check translations that were made elsewhere against the sets, and copy them to translations/NAME."""
    take_in(name, params.read(f"outside.{name}", OutsideSettings))


if __name__ == "__main__":
    run_command(main)
