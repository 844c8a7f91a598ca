from typing import Annotated

import typer

from nmt.base import layout
from nmt.base.files import checksum, write_lines
from nmt.console.entry import run_command
from nmt.experiment.plans import read_plan
from nmt.experiment.revisions import revision


def main(model: Annotated[str, typer.Argument(help="A key of `models` or `students` in params.yaml.")]) -> None:
    """Record the checksum of all that a model learns from, so that DVC retrains it only when that changes."""
    plan = read_plan(model)
    write_lines(
        layout.CHECKSUMS / "parents" / f"{model}.txt",
        [checksum(*plan.inputs()), revision(plan) or "", *plan.trained_on],
    )


if __name__ == "__main__":
    run_command(main)
